use smallvec::SmallVec;
use statescope_core::{
    Answer, Callback, Cmp, Delivery, Entity, EventId, EventKind, Intervention, Machine, MessageNo, Nanos, NodeId,
    Observer, Sender, StateId, Status, Symbol, Value, VarId,
};

use super::host::{Question, RecordedHost};

/// One call of the game on a machine, with what the game's code did during it.
#[derive(Clone, Debug, PartialEq)]
pub struct RecordedCall {
    /// What was called.
    pub call: Call,
    /// Each callback that ran, in order. An `update`, a task or a `halt` is listed only if it gave an input.
    pub code: Vec<CodeRun>,
    /// Each guard in code that ran, in order.
    pub guards: Vec<GuardRun>,
    /// The tasks whose answers differed from their last.
    pub tasks: Vec<(NodeId, Status)>,
}

/// What the game, or a debugger, called.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Call {
    Start,
    Stop,
    Tick(Nanos),
    Step,
    Input(Input),
    Debugger(Input),
    SetEntity(Entity),
    SetPosition(Value),
    SetFacing(Value),
    /// Part of a move to a reloaded chart, which cannot be made again.
    Reload,
    SettleMessage(MessageNo, Delivery),
    ExpectPath(StateId, u32),
    ExpectRoute(EventId, StateId),
}

/// What the game or its code gives a machine.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Input {
    Set(VarId, Value),
    Weight(StateId, f32),
    Event {
        kind: EventKind,
        fields: SmallVec<[(Symbol, Value); 1]>,
        sender: Option<Sender>,
    },
    Request(StateId),
    /// An event for another machine. Only code gives this.
    Message {
        kind: EventKind,
        to: Option<Entity>,
        fields: SmallVec<[(Symbol, Value); 1]>,
    },
}

/// One run of a callback.
#[derive(Clone, Debug, PartialEq)]
pub struct CodeRun {
    /// The state that it ran for. A named action has the root here, as its record names no state.
    pub state: StateId,
    /// Which callback.
    pub callback: Callback,
    /// For `event` code, the event that it was given.
    pub event: Option<EventKind>,
    /// What it gave the machine, in order.
    pub inputs: Vec<Input>,
    /// What `event` code answered.
    pub answer: Answer,
    /// What an invoked task answered on entry.
    pub status: Status,
}

/// One run of a guard in code.
#[derive(Clone, Debug, PartialEq)]
pub struct GuardRun {
    /// The guard's name.
    pub guard: Symbol,
    /// The state whose expression called it.
    pub state: StateId,
    /// What it reported.
    pub readings: Vec<GuardReading>,
    /// What it answered.
    pub holds: bool,
}

/// A label, a value, and what the guard compared that with.
pub type GuardReading = (Symbol, Value, Option<(Cmp, Value)>);

impl CodeRun {
    pub(super) fn new(state: StateId, callback: Callback) -> Self {
        Self { state, callback, event: None, inputs: Vec::new(), answer: Answer::Ignored, status: Status::Running }
    }

    pub(super) fn is(&self, state: StateId, callback: Callback) -> bool {
        self.callback == callback && (self.state == state || matches!(callback, Callback::Action(_)))
    }
}

impl RecordedCall {
    /// A call in which no code ran.
    pub(super) fn new(call: Call) -> Self {
        Self { call, code: Vec::new(), guards: Vec::new(), tasks: Vec::new() }
    }

    /// Makes the call on a machine of the same chart. Returns what the machine asked code that the recording did not.
    ///
    /// Of the guards that it did not ask, those in `assumed` hold and the others do not.
    pub fn make<O: Observer>(&self, machine: &mut Machine<O>, assumed: &[Symbol]) -> Vec<Question> {
        let mut host = RecordedHost::new(self, assumed);
        // An input that the machine refuses is in its records, as it is in the recording's.
        match &self.call {
            Call::Start => machine.start(&mut host),
            Call::Stop => machine.stop(&mut host),
            Call::Tick(dt) => machine.tick((*dt).into(), &mut host),
            Call::Step => machine.step(&mut host),
            Call::Input(Input::Set(var, value)) => _ = machine.set_value(*var, *value),
            Call::Input(Input::Weight(layer, weight)) | Call::Debugger(Input::Weight(layer, weight)) => {
                _ = machine.set_weight(*layer, *weight);
            }
            Call::Input(Input::Event { kind, fields, sender }) => _ = machine.send_values(*kind, fields, *sender),
            Call::Input(Input::Request(target)) => _ = machine.request(*target),
            Call::Debugger(Input::Set(var, value)) => machine.intervene(Intervention::Set(*var, *value)),
            Call::Debugger(Input::Event { kind, fields, .. }) => {
                machine.intervene(Intervention::Send(*kind, fields.to_vec()));
            }
            Call::Debugger(Input::Request(target)) => machine.intervene(Intervention::Force(*target)),
            Call::Input(Input::Message { .. }) | Call::Debugger(Input::Message { .. }) => {}
            Call::SettleMessage(no, delivery) => machine.settle_message(*no, *delivery),
            Call::SetPosition(Value::Vec2(position)) => machine.set_position(*position),
            Call::SetPosition(Value::Vec3(position)) => machine.set_position(*position),
            Call::SetFacing(Value::Vec2(direction)) => machine.set_facing(*direction),
            Call::SetFacing(Value::Vec3(direction)) => machine.set_facing(*direction),
            Call::SetPosition(_) | Call::SetFacing(_) | Call::Reload => {}
            Call::SetEntity(entity) => machine.set_entity(*entity),
            Call::ExpectPath(state, within) => _ = machine.expect_path(*state, *within),
            Call::ExpectRoute(id, state) => _ = machine.expect_route(*id, &[*state]),
        }
        host.unanswered
    }
}

use statescope_core::{Asker, Callback, Delivery, NodeOp, Origin, Record, Sender, StateId, Status};

use super::{Call, CodeRun, GuardReading, GuardRun, Input, RecordedCall};
use crate::Replica;
use crate::steps::{StepDecoder, StepItem};

/// Turns the records of a machine whose engine [records origins](crate::Engine::records_origins) into calls.
#[derive(Clone, Debug, Default)]
pub struct CallReader {
    decoder: StepDecoder,
    call: Option<RecordedCall>,
    is_debugger_next: bool,
    /// Whether a `By` has come in the call under way. Until then, an input is the next call.
    in_step: bool,
    /// The position of the run of code that the latest `By` named. None while the chart's own actions run.
    running: Option<usize>,
    /// The position of the first run of code for the event on its route.
    first_of_offer: usize,
    /// Whether the last record was a `By` of `event` code, which makes an answer after it that code's.
    follows_event_code: bool,
    readings: Vec<GuardReading>,
}

impl CallReader {
    /// Reads the next record, with the machine as it was just before. Returns the last call if the record begins another.
    pub fn read(&mut self, machine: &Replica, record: Record) -> Option<RecordedCall> {
        let (call, first) = (&mut self.call, &mut self.first_of_offer);
        self.decoder.decode(machine, record, &mut |item| match (item, &mut *call) {
            (StepItem::Offered(_), Some(call)) => *first = call.code.len(),
            (StepItem::Routed(route), Some(call)) => {
                // Code that ignored the event left no record.
                let mut recorded = call.code.split_off(*first);
                for state in route.asked_code(&machine.chart) {
                    let run = recorded.iter().position(|run| run.state == state).map(|index| recorded.remove(index));
                    let run = run.unwrap_or_else(|| CodeRun::new(state, Callback::Event));
                    call.code.push(CodeRun { event: Some(route.event.1), ..run });
                }
            }
            _ => {}
        });
        let begun = match record {
            Record::Start => Call::Start,
            Record::Stop => Call::Stop,
            Record::Tick { dt } => Call::Tick(dt),
            Record::Step => Call::Step,
            Record::Delivered { no, delivery } if delivery != Delivery::OutboxFull => Call::SettleMessage(no, delivery),
            Record::Reload => Call::Reload,
            Record::Position { at } => Call::SetPosition(at),
            Record::Facing { direction } => Call::SetFacing(direction),
            Record::Identity { entity } => Call::SetEntity(entity),
            Record::Expected { state, within } => Call::ExpectPath(state, within),
            Record::ExpectedRoute { id, state } => Call::ExpectRoute(id, state),
            _ => {
                let input = self.read_within_call(machine, record)?;
                if std::mem::take(&mut self.is_debugger_next) { Call::Debugger(input) } else { Call::Input(input) }
            }
        };
        (self.in_step, self.running) = (false, None);
        self.call.replace(RecordedCall::new(begun))
    }

    /// Whether a call has begun. Records that come before the first are of a call whose start was not read.
    pub fn has_call(&self) -> bool {
        self.call.is_some()
    }

    /// The last call, as far as its records have been read.
    pub fn finish(&mut self) -> Option<RecordedCall> {
        std::mem::take(self).call
    }

    /// Returns an input from outside any call.
    fn read_within_call(&mut self, machine: &Replica, record: Record) -> Option<Input> {
        let chart = &machine.chart;
        let follows_event_code = std::mem::take(&mut self.follows_event_code);
        let input = match record {
            Record::Set { var, value } => Some(Input::Set(var, value)),
            Record::Weight { layer, weight } => Some(Input::Weight(layer, weight)),
            Record::Sent { kind, .. } => Some(Input::Event { kind, fields: Default::default(), sender: None }),
            Record::Posted { kind, to } => Some(Input::Message { kind, to: Some(to), fields: Default::default() }),
            Record::Unaddressed { kind } => Some(Input::Message { kind, to: None, fields: Default::default() }),
            Record::Requested { target, .. } => Some(Input::Request(target)),
            _ => None,
        };
        if input.is_some() && !self.in_step {
            return input;
        }
        if record == Record::Intervened {
            (self.is_debugger_next, self.in_step) = (true, false);
        }
        let RecordedCall { call, code, guards, tasks } = self.call.as_mut()?;
        let latest_input = match (call, self.running) {
            (Call::Input(input) | Call::Debugger(input), _) => Some(input),
            (_, Some(index)) => code.get_mut(index).and_then(|run| run.inputs.last_mut()),
            _ => None,
        };
        match (record, latest_input) {
            (Record::Field { name, value }, Some(Input::Event { fields, .. }))
            | (Record::PostedField { name, value }, Some(Input::Message { fields, .. })) => fields.push((name, value)),
            (Record::Sender { entity, message }, Some(Input::Event { sender, .. })) => {
                *sender = Some(Sender { entity, message });
            }
            (Record::End, _) => self.in_step = false,
            (Record::By { origin }, _) => {
                self.in_step = true;
                self.follows_event_code = matches!(origin, Origin::Code(_, Callback::Event));
                self.running = None;
                if let Origin::Code(state, callback) = origin {
                    let first = if callback == Callback::Event { self.first_of_offer } else { 0 };
                    let listed = code[first..].iter().rposition(|run| run.is(state, callback));
                    let index = listed.map_or(code.len(), |index| first + index);
                    code.extend(listed.is_none().then(|| CodeRun::new(state, callback)));
                    self.running = Some(index);
                }
            }
            (Record::Answered { answer, .. }, _) if follows_event_code => code[self.running?].answer = answer,
            (Record::Enter { state, .. }, _) => {
                code.push(CodeRun::new(state, Callback::Enter));
                code.extend(chart.invoked(state).iter().map(|&node| CodeRun::new(state, Callback::Invoke(node))));
            }
            (Record::Exit { state }, _) => {
                code.push(CodeRun::new(state, Callback::Exit));
                // Unlike a tree's task, an invoked one can be halted several times in one call.
                let nodes = machine.snapshot.memory.nodes();
                let running =
                    chart.invoked(state).iter().filter(|node| nodes[node.index()].status == Some(Status::Running));
                code.extend(running.map(|&node| CodeRun::new(state, Callback::Halt(node))));
            }
            (Record::Called { action }, _) => code.push(CodeRun::new(StateId::ROOT, Callback::Action(action))),
            (Record::Node { node, status: Some(status), .. }, _) => {
                if let Some(run) = code.iter_mut().rfind(|run| run.callback == Callback::Invoke(node)) {
                    run.status = status;
                } else if matches!(chart.nodes()[node.index()].op, Some(NodeOp::Task(_))) {
                    tasks.push((node, status));
                }
            }
            (Record::Reading { label, value }, _) => self.readings.push((label, value, None)),
            (Record::Threshold { cmp, value }, _) => self.readings.last_mut()?.2 = Some((cmp, value)),
            (Record::Checked { guard, holds, asker }, _) => {
                let state = match asker {
                    Asker::Rule(rule) => chart.rule(rule).source,
                    Asker::Node(node) => chart.nodes()[node.index()].state,
                    Asker::Lock(state) | Asker::Action(state) => state,
                    _ => StateId::ROOT,
                };
                guards.push(GuardRun { guard, state, readings: std::mem::take(&mut self.readings), holds });
            }
            _ => code.get_mut(self.running?)?.inputs.extend(input),
        }
        None
    }
}

use smallvec::{SmallVec, smallvec};
use statescope_core::{Answer, Callback, Cx, EventKind, Host, Probe, StateId, Status, Symbol};

use super::{CodeRun, Input, RecordedCall};

/// Something that a machine asked of the game's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Question {
    /// Whether the guard with this name holds, for this state.
    Guard(StateId, Symbol),
    /// What this callback of this state does. `event` code is asked about an event.
    Code(StateId, Callback, Option<EventKind>),
}

/// Stands in for the game's code during one recorded call.
pub(super) struct RecordedHost<'a> {
    call: &'a RecordedCall,
    assumed: &'a [Symbol],
    /// By position in the call, whether each run of code, and of a guard, has been used.
    used_code: SmallVec<[bool; 16]>,
    used_guards: SmallVec<[bool; 16]>,
    /// How many runs of each list have been used without a break, so that a long chain is not searched again and again.
    first_unused: (usize, usize),
    pub unanswered: Vec<Question>,
}

/// Takes the first item that matches and is not used yet.
fn take<'a, T>(items: &'a [T], used: &mut [bool], first: &mut usize, matches: impl Fn(&T) -> bool) -> Option<&'a T> {
    let index = (*first..items.len()).find(|&index| !used[index] && matches(&items[index]))?;
    used[index] = true;
    *first += used[*first..].iter().take_while(|&&used| used).count();
    Some(&items[index])
}

impl<'a> RecordedHost<'a> {
    pub fn new(call: &'a RecordedCall, assumed: &'a [Symbol]) -> Self {
        let (used_code, used_guards) = (smallvec![false; call.code.len()], smallvec![false; call.guards.len()]);
        Self { call, assumed, used_code, used_guards, first_unused: (0, 0), unanswered: Vec::new() }
    }

    /// Repeats the next recorded run of the callback that `cx` is for.
    fn run(&mut self, cx: &mut Cx<'_>) -> Option<&'a CodeRun> {
        let (state, callback) = (cx.state(), cx.callback()?);
        let event = cx.event().map(|event| event.kind).filter(|_| callback == Callback::Event);
        let run = take(&self.call.code, &mut self.used_code, &mut self.first_unused.0, |run| {
            run.is(state, callback) && run.event == event
        });
        let Some(run) = run else {
            if !matches!(callback, Callback::Update | Callback::Task(_) | Callback::Halt(_)) {
                self.unanswered.push(Question::Code(state, callback, event));
            }
            return None;
        };
        for input in &run.inputs {
            match input {
                Input::Set(var, value) => _ = cx.set_value(*var, *value),
                Input::Weight(layer, weight) => _ = cx.set_weight(*layer, *weight),
                Input::Event { kind, fields, .. } => _ = cx.raise_values(*kind, fields),
                Input::Message { kind, to, fields } => _ = cx.send_values_to(*to, *kind, fields),
                Input::Request(target) => _ = cx.request(*target),
            }
        }
        Some(run)
    }
}

impl Host for RecordedHost<'_> {
    fn enter(&mut self, cx: &mut Cx<'_>) {
        self.run(cx);
    }

    fn update(&mut self, cx: &mut Cx<'_>) {
        self.run(cx);
    }

    fn exit(&mut self, cx: &mut Cx<'_>) {
        self.run(cx);
    }

    fn event(&mut self, cx: &mut Cx<'_>) -> Answer {
        self.run(cx).map_or(Answer::Ignored, |run| run.answer)
    }

    fn action(&mut self, _: Symbol, cx: &mut Cx<'_>) {
        self.run(cx);
    }

    fn halt(&mut self, _: Symbol, cx: &mut Cx<'_>) {
        self.run(cx);
    }

    fn task(&mut self, _: Symbol, cx: &mut Cx<'_>) -> Status {
        let run = self.run(cx);
        let Some(callback @ Callback::Task(node)) = cx.callback() else {
            return run.map_or(Status::Running, |run| run.status);
        };
        let changed = self.call.tasks.iter().find(|(other, _)| *other == node).map(|(_, status)| *status);
        changed.or(cx.memory().nodes()[node.index()].status).unwrap_or_else(|| {
            self.unanswered.push(Question::Code(cx.state(), callback, None));
            Status::Running
        })
    }

    fn guard(&mut self, name: Symbol, probe: &mut Probe<'_>) -> bool {
        let state = probe.state();
        let run = take(&self.call.guards, &mut self.used_guards, &mut self.first_unused.1, |run| {
            (run.guard, run.state) == (name, state)
        });
        let Some(run) = run else {
            self.unanswered.push(Question::Guard(state, name));
            return self.assumed.contains(&name);
        };
        for &(label, value, threshold) in &run.readings {
            probe.report_symbol(label, value, threshold);
        }
        run.holds
    }
}

//! Runs the actions of states and rules.

use super::step::Step;
use crate::chart::logic::CompiledAction;
use crate::memory::EventPlace;
use crate::{Asker, Callback, EventId, Fate, Host, Nanos, Observer, Origin, Record, StateId};

/// A list of actions that is being run.
struct ActionRun {
    origin: Origin,
    state: StateId,
    event: Option<EventId>,
    /// Whether the latest `By` record names `origin`.
    is_origin_recorded: bool,
}

impl<H: Host, O: Observer> Step<'_, H, O> {
    #[inline(always)]
    pub fn act(&mut self, actions: &[CompiledAction], origin: Origin, state: StateId, event: Option<EventId>) {
        if !actions.is_empty() {
            self.run_action_list(actions, &mut ActionRun { origin, state, event, is_origin_recorded: false });
        }
    }

    fn run_action_list(&mut self, actions: &[CompiledAction], run: &mut ActionRun) {
        let ActionRun { state, event, .. } = *run;
        for action in actions {
            match *action {
                CompiledAction::Call(action) => {
                    self.emit(Record::Called { action });
                    self.call(state, Callback::Action(action), event, |host, cx| host.action(action, cx));
                    run.is_origin_recorded = false;
                }
                // An action has no caller to report a full queue to; the trace shows it.
                CompiledAction::Raise(kind) => {
                    self.record_origin(run);
                    _ = self.writer.send(kind, &[], true, None);
                }
                CompiledAction::Set(var, ref expr) => {
                    let value = self.evaluate(expr, state, event);
                    if self.writer.data.differs(var, value) {
                        self.record_origin(run);
                        self.emit(Record::Set { var, value });
                    }
                }
                CompiledAction::Send { kind, delay, key } => {
                    self.record_origin(run);
                    if self.writer.send(kind, &[], false, None).is_ok() {
                        self.emit(Record::Scheduled { delay, key });
                        if self.early > Nanos::ZERO {
                            self.emit(Record::Backdated { early: self.early });
                        }
                    }
                }
                CompiledAction::Cancel(id) => {
                    // The event being handled has arrived, so it is too late to cancel it.
                    self.drop_events(Fate::Cancelled, |waiting| {
                        Some(waiting.id) != event
                            && matches!(waiting.place, EventPlace::Scheduled { key, .. } if key == Some(id))
                    });
                }
                CompiledAction::If { ref branches, ref otherwise } => {
                    let taken = branches.iter().find(|(test, _)| self.holds(test, Asker::Action(state), state, event));
                    self.run_action_list(taken.map_or(otherwise, |(_, actions)| actions), run);
                }
            }
        }
    }

    #[inline(always)]
    fn record_origin(&mut self, run: &mut ActionRun) {
        if !std::mem::replace(&mut run.is_origin_recorded, true) {
            self.emit(Record::By { origin: run.origin });
        }
    }
}

//! Runs the actions of states and rules.

use smallvec::SmallVec;

use super::step::Step;
use crate::chart::logic::CompiledAction;
use crate::expr::Expr;
use crate::memory::EventPlace;
use crate::{Asker, Callback, EventId, Fate, Host, Nanos, Observer, Origin, Record, StateId, Symbol, Value};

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
                CompiledAction::Call(action, ref params) => {
                    let params = self.evaluate_fields(params, run);
                    self.emit(Record::Called { action });
                    for &(name, value) in &params {
                        self.emit(Record::Param { name, value });
                    }
                    self.writer.data.params.extend_from_slice(&params);
                    self.call(state, Callback::Action(action), event, |host, cx| host.action(action, cx));
                    self.writer.data.params.clear();
                    run.is_origin_recorded = false;
                }
                // An action has no caller to report a full queue to; the trace shows it.
                CompiledAction::Raise(kind, ref data) => {
                    let data = self.evaluate_fields(data, run);
                    self.record_origin(run);
                    _ = self.writer.send(kind, &data, true, None);
                }
                CompiledAction::SendTo { kind, ref to, ref data } => {
                    let (to, data) = (self.evaluate(to, state, event).entity(), self.evaluate_fields(data, run));
                    self.record_origin(run);
                    self.writer.post(kind, to, &data);
                }
                CompiledAction::Set(var, ref expr) => {
                    let value = self.evaluate(expr, state, event);
                    let chart = self.writer.chart;
                    if let Value::Symbol(symbol) = value
                        && !chart.is_in_enum(value, || chart.var_name(var))
                    {
                        self.emit(Record::Rejected { var, symbol });
                    } else if self.writer.data.differs(var, value) {
                        self.record_origin(run);
                        self.emit(Record::Set { var, value });
                    }
                }
                CompiledAction::Send { kind, delay, delay_var, key, ref data } => {
                    let (delay, data) =
                        (delay_var.map_or(delay, |var| self.read_delay(var)), self.evaluate_fields(data, run));
                    self.record_origin(run);
                    if self.writer.send(kind, &data, false, None).is_ok() {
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

    #[inline]
    fn evaluate_fields(&mut self, fields: &[(Symbol, Expr)], run: &ActionRun) -> SmallVec<[(Symbol, Value); 8]> {
        fields.iter().map(|(name, expr)| (*name, self.evaluate(expr, run.state, run.event))).collect()
    }

    #[inline(always)]
    fn record_origin(&mut self, run: &mut ActionRun) {
        if !std::mem::replace(&mut run.is_origin_recorded, true) {
            self.emit(Record::By { origin: run.origin });
        }
    }
}

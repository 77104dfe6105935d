use std::sync::Arc;

use statescope_core::{Chart, Intervention, Observer, Record, Snapshot, StateId, Symbol, Value};
use statescope_recorder::Tap;

/// Passes a [`StateMachine`](crate::StateMachine)'s records to the recorder, and keeps those that the game will be told of.
#[derive(Debug, Default)]
pub struct MachineObserver {
    pub(crate) tap: Tap,
    /// Whether the next call must list the machine's chart.
    is_replaced: bool,
    pub(crate) outputs: Vec<Output>,
}

/// Something that a machine did, and that has not been reported yet.
#[derive(Debug)]
pub(crate) enum Output {
    Entered(StateId),
    Exited(StateId),
    Called(Symbol),
    /// Of the action before it.
    Param(Symbol, Value),
    /// It has an event for another machine.
    Posted,
    /// It was restored or reloaded. The ids that follow are of this chart.
    Replaced(Arc<Chart>),
}

impl MachineObserver {
    /// The machine's tap, which is off until its first tick.
    pub fn tap(&self) -> &Tap {
        &self.tap
    }
}

impl Observer for MachineObserver {
    // The kind of record is known where this is inlined, so most calls keep nothing of the `match`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn record(&mut self, record: Record) {
        self.tap.record(record);
        self.outputs.push(match record {
            Record::Enter { state, .. } => Output::Entered(state),
            Record::Exit { state } => Output::Exited(state),
            Record::Called { action } => Output::Called(action),
            Record::Param { name, value } => Output::Param(name, value),
            Record::Posted { .. } => Output::Posted,
            _ => return,
        });
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin(&mut self, chart: &Arc<Chart>, snapshot: impl FnOnce() -> Snapshot) {
        self.tap.begin(chart, snapshot);
        if self.is_replaced {
            self.is_replaced = false;
            self.outputs.push(Output::Replaced(Arc::clone(chart)));
        }
    }

    fn restored(&mut self) {
        self.tap.restored();
        self.is_replaced = true;
    }

    fn chart_changed(&mut self) {
        self.tap.chart_changed();
        self.is_replaced = true;
    }

    #[inline]
    fn intervention(&mut self) -> Option<Intervention> {
        self.tap.intervention()
    }
}

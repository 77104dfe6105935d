use std::sync::Arc;

use crate::{Chart, EventKind, Record, Snapshot, StateId, Symbol, Value, VarId};

/// Receives all that happens to one machine. The recorder's tap is one; `()` costs nothing.
pub trait Observer {
    /// Takes the machine's next record.
    fn record(&mut self, record: Record);

    /// A call on the machine begins. `snapshot` gives the machine as it is before the call.
    #[inline]
    fn begin(&mut self, _chart: &Arc<Chart>, _snapshot: impl FnOnce() -> Snapshot)
    where
        Self: Sized,
    {
    }

    /// The machine was replaced by a snapshot, so its earlier records no longer describe it. A call begins next.
    #[inline]
    fn restored(&mut self) {}

    /// The machine has moved to a reloaded chart, so the ids of its earlier records no longer apply. A call begins next.
    #[inline]
    fn chart_changed(&mut self) {
        self.restored();
    }

    /// Whether records are wanted. If not, the machine skips work that only makes records.
    #[inline]
    fn is_listening(&self) -> bool {
        true
    }

    /// Asked before each step, until it has nothing more for the machine to do.
    #[inline]
    fn intervention(&mut self) -> Option<Intervention> {
        None
    }
}

/// What a debugger asks of a machine.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Intervention {
    /// Queue an event with these fields.
    Send(EventKind, Vec<(Symbol, Value)>),
    /// Write a variable, whose type the value must have.
    Set(VarId, Value),
    /// Go to a state in the next step, ranking as a global rule.
    Force(StateId),
}

impl Observer for () {
    #[inline]
    fn record(&mut self, _: Record) {}

    #[inline]
    fn is_listening(&self) -> bool {
        false
    }
}

/// Keeps every record, for tests.
impl Observer for Vec<Record> {
    fn record(&mut self, record: Record) {
        self.push(record);
    }
}

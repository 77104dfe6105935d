use serde::Serialize;
use statescope_core::EventId;
use statescope_trace::{Frame, MachineId};

/// A place in a trace to jump to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Link {
    /// A few words on what is there.
    pub label: String,
    /// The frame that it leads to.
    pub frame: Frame,
    /// The machine that it leads to; none for a gap.
    #[serde(skip)]
    pub machine: Option<MachineId>,
    /// The event to select.
    pub event: Option<EventId>,
}

impl Link {
    pub(crate) fn new(label: impl Into<String>, frame: Frame, machine: MachineId, event: Option<EventId>) -> Self {
        Self { label: label.into(), frame, machine: Some(machine), event }
    }
}

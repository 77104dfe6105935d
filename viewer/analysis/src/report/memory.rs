//! The rest of a machine at the end of a frame.

use statescope_core::def::NodeKind;
use statescope_core::memory::EventPlace;
use statescope_core::{EventId, Literal, Nanos, StateId, Status};

use super::FrameReport;

/// An event that a state holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct HeldEvent<'a> {
    pub id: EventId,
    pub name: &'a str,
    pub holder: StateId,
    /// How long it has been held.
    pub age: Nanos,
}

/// An event that waits in its input buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct BufferedEvent<'a> {
    pub id: EventId,
    pub name: &'a str,
    pub age: Nanos,
    pub limit: Nanos,
}

impl FrameReport {
    /// The events that had no effect, and will be offered again.
    pub fn buffered(&self) -> impl Iterator<Item = BufferedEvent<'_>> {
        let (chart, memory) = (self.chart(), &self.machine.snapshot.memory);
        let kept = memory.events().iter().filter(|event| event.place == EventPlace::Queued { carried: true });
        kept.filter_map(|event| {
            Some(BufferedEvent {
                id: event.id,
                name: chart.event_name(event.kind)?,
                age: memory.now() - event.born,
                limit: chart.buffer_limit(event.kind)?,
            })
        })
    }

    /// The tasks that the active states have invoked, each with its last answer.
    pub fn invoked(&self) -> impl Iterator<Item = (&str, Status)> {
        let nodes = self.chart().nodes().iter().zip(self.machine.snapshot.memory.nodes());
        nodes.filter_map(|(node, memory)| match &node.kind {
            NodeKind::Task(name) if node.invoke.is_some() => Some((name.as_str(), memory.status?)),
            _ => None,
        })
    }

    /// Each variable's name and value.
    pub fn variables(&self) -> impl Iterator<Item = (&str, Literal)> {
        let chart = self.chart();
        chart
            .vars()
            .zip(self.machine.snapshot.memory.vars())
            .map(|(var, &value)| (chart.var_name(var), chart.literal(value)))
    }

    /// The events that states hold.
    pub fn held(&self) -> impl Iterator<Item = HeldEvent<'_>> {
        let memory = &self.machine.snapshot.memory;
        memory.events().iter().filter_map(|event| {
            let EventPlace::Held { holder, since } = event.place else { return None };
            Some(HeldEvent {
                id: event.id,
                name: self.chart().event_name(event.kind)?,
                holder,
                age: memory.now() - since,
            })
        })
    }

    /// The leaves that are on the stack, the oldest first.
    pub fn stacked(&self) -> impl Iterator<Item = StateId> {
        self.machine.snapshot.memory.stack().iter().flat_map(|(_, leaves)| leaves).copied()
    }

    /// The weights of the leaves that show; nothing if all weigh 1.
    pub fn weights(&self) -> Vec<(StateId, f32)> {
        let blend = self.machine.snapshot.blend(self.chart());
        if blend.iter().any(|(_, weight)| *weight != 1.0) { blend } else { Vec::new() }
    }
}

/// `success`, `failure` or `running`.
pub fn status_word(status: Status) -> &'static str {
    match status {
        Status::Success => "success",
        Status::Failure => "failure",
        Status::Running => "running",
    }
}

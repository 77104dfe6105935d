//! Which machines exist. This bypasses the pages, so that the worker learns it during an overload too.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crossbeam_channel::Receiver;
use statescope_trace::MachineId;

use super::sink::Sink;
use super::state::QueueState;

/// A tap's message, with the queue's state when it was sent.
pub(super) enum LifetimeEvent {
    /// Sent once for each machine, before its first snapshot if it has one.
    Created { id: MachineId, name: Arc<str>, state: QueueState, has_snapshot: bool },
    /// Sent only if that could not be written to a page.
    Destroyed { id: MachineId, state: QueueState },
}

/// The worker's end of those messages. It holds each back until the trace has come to its frame.
pub(super) struct Lifetimes {
    events: Receiver<LifetimeEvent>,
    created: VecDeque<(MachineId, Arc<str>, QueueState, bool)>,
    destroyed: VecDeque<(MachineId, QueueState)>,
    /// How many of those were sent before the pages were last counted, and so have no entries left uncounted.
    destroyed_before_count: usize,
    /// New machines whose first snapshot is in the queue, where a gap may yet discard it.
    awaiting_snapshot: BTreeMap<MachineId, Arc<str>>,
}

impl Lifetimes {
    pub fn new(events: Receiver<LifetimeEvent>) -> Self {
        let (created, destroyed, awaiting_snapshot) = Default::default();
        Self { events, created, destroyed, destroyed_before_count: 0, awaiting_snapshot }
    }

    /// Receives messages before and after `count_pages`, so that each machine's creation is reported before its
    /// entries, and its destruction after them.
    pub fn receive_around<T>(&mut self, count_pages: impl FnOnce() -> T) -> T {
        self.receive();
        self.destroyed_before_count = self.destroyed.len();
        let counted = count_pages();
        self.receive();
        counted
    }

    fn receive(&mut self) {
        for event in self.events.try_iter().take(self.events.len()) {
            match event {
                LifetimeEvent::Created { id, name, state, has_snapshot } => {
                    self.created.push_back((id, name, state, has_snapshot));
                }
                LifetimeEvent::Destroyed { id, state } => self.destroyed.push_back((id, state)),
            }
        }
        // Threads may send them out of order around a frame's start.
        if let Some(&(_, _, first, _)) = self.created.front() {
            self.created.make_contiguous().sort_by_key(|(_, _, state, _)| state.frame().since(first.frame()));
        }
    }

    /// Call this before reading a frame's entries.
    pub fn report_created(&mut self, epoch: u32, sink: &mut impl Sink) {
        while let Some((id, name, state, has_snapshot)) =
            self.created.pop_front_if(|(_, _, state, _)| !state.frame().is_after(sink.current_frame()))
        {
            if has_snapshot && state.epoch() == epoch {
                self.awaiting_snapshot.insert(id, name);
            } else {
                sink.unknown(id, name);
            }
        }
    }

    /// Call this after reading a frame's entries, and its gap.
    pub fn report_destroyed(&mut self, epoch: u32, sink: &mut impl Sink) {
        let awaits_gap = |state: QueueState| state.has(QueueState::OVERFLOWED) && state.epoch() == epoch;
        while self.destroyed_before_count > 0
            && let Some((id, _)) = self
                .destroyed
                .pop_front_if(|(_, state)| !state.frame().is_after(sink.current_frame()) && !awaits_gap(*state))
        {
            self.destroyed_before_count -= 1;
            sink.destroyed(id);
        }
    }

    pub fn snapshot_arrived(&mut self, id: MachineId) {
        self.awaiting_snapshot.remove(&id);
    }

    /// Reports the machines whose first snapshot a gap has discarded.
    pub fn report_gap(&mut self, sink: &mut impl Sink) {
        for (id, name) in std::mem::take(&mut self.awaiting_snapshot) {
            sink.unknown(id, name);
        }
    }
}

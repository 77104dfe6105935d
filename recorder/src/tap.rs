use std::fmt;
use std::sync::Arc;

use statescope_core::{Chart, Observer, Record, Snapshot};
use statescope_trace::{MachineId, SnapshotReason};

use crate::queue::{self, Entry, LargeEntry, MachineSnapshot, Queue, QueueState, SpanId, SpanSequence};

/// Carries one machine's records to a [`Recorder`](crate::Recorder). Dropping it records that the machine is gone.
pub struct Tap {
    /// Its latest span, which it may add to for as long as nothing else is written on the thread.
    span: SpanId,
    spans: SpanSequence,
    /// Why its next snapshot is written.
    reason: SnapshotReason,
    /// Whether the worker has been told that the machine exists.
    is_listed: bool,
    queue: Option<Arc<Queue>>,
    #[cfg(feature = "live")]
    interventions_seen: u32,
    /// Boxed twice, to take one word of the machine's first cache line.
    name: Option<Box<Arc<str>>>,
}

impl Tap {
    pub(crate) fn new(queue: Arc<Queue>, id: MachineId, name: Arc<str>) -> Self {
        let mut tap = Self::off();
        (tap.spans.state, tap.spans.machine) = (queue.state().with(QueueState::NEEDS_SNAPSHOT), id);
        (tap.queue, tap.name) = (Some(queue), Some(Box::new(name)));
        tap
    }

    /// A tap that records nothing, so that recorded and unrecorded machines can have one type.
    pub fn off() -> Self {
        Self {
            span: SpanId::MUTED,
            spans: SpanSequence {
                state: QueueState(QueueState::NEEDS_SNAPSHOT),
                machine: MachineId::default(),
                count: 0,
            },
            reason: SnapshotReason::Attached,
            is_listed: false,
            queue: None,
            #[cfg(feature = "live")]
            interventions_seen: 0,
            name: None,
        }
    }

    /// The machine's id in the trace, unless the tap is off.
    pub fn id(&self) -> Option<MachineId> {
        self.queue.as_ref().map(|_| self.spans.machine)
    }

    /// Writes nothing more before the next snapshot.
    #[inline]
    fn mute(&mut self) {
        (self.span, self.spans.state) = (SpanId::MUTED, self.spans.state.with(QueueState::NEEDS_SNAPSHOT));
    }

    /// Writes the machine's whole state, as it is new, restored, or unknown since a gap.
    #[cold]
    fn write_snapshot(&mut self, state: QueueState, chart: &Arc<Chart>, snapshot: impl FnOnce() -> Snapshot) {
        self.mute();
        // If this snapshot is lost, the machine runs on unseen, and a later one is no longer its start or its load.
        let reason = std::mem::replace(&mut self.reason, SnapshotReason::Resumed);
        let (Some(queue), Some(name), false) = (&self.queue, &self.name, state.has(QueueState::CLOSED)) else { return };
        let make = || {
            let (name, chart) = (Arc::clone(name), Arc::clone(chart));
            LargeEntry::Snapshot(MachineSnapshot { name, chart, snapshot: snapshot(), reason })
        };
        let entry = if state.is_open() { queue.reserve_large(make) } else { None };
        if !self.is_listed {
            self.is_listed = queue.created(self.spans.machine, Arc::clone(name), state, entry.is_some());
        }
        let is_after_gap = state.epoch() != self.spans.state.epoch();
        if entry.is_some() {
            (self.spans.state, self.spans.count) = (state, if is_after_gap { 0 } else { self.spans.count });
            self.write_in_new_span(Entry::LARGE, entry);
        } else if state.is_open() && !is_after_gap {
            // After a gap the trace already says that it is unknown, and a new gap would make all others start over.
            queue.overflow();
        }
    }

    #[cold]
    #[inline(never)]
    fn write_in_new_span(&mut self, entry: Entry, large: Option<Box<LargeEntry>>) {
        let Some(queue) = &self.queue else { return };
        if let Some(span) = self.spans.begin_with(queue, entry, large) {
            self.span = span;
        } else {
            queue.overflow();
            self.mute();
        }
    }
}

// Forced inlining is what makes a record cheap, but it would also make a game's debug build slow to compile.
impl Observer for Tap {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn record(&mut self, record: Record) {
        if self.span != SpanId::MUTED {
            let entry = record.into();
            // It needs a new span if another machine has written since, or the page is full.
            if !queue::continue_span(self.span, entry) {
                self.write_in_new_span(entry, None);
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin(&mut self, chart: &Arc<Chart>, snapshot: impl FnOnce() -> Snapshot) {
        let Some(queue) = &self.queue else { return };
        match queue.state() {
            state if state == self.spans.state => {}
            state if state.differs_only_in_frame(self.spans.state) => {
                self.spans.state = state;
                self.span = self.spans.try_begin(queue).unwrap_or(SpanId::NONE);
            }
            state => self.write_snapshot(state, chart, snapshot),
        }
    }

    fn restored(&mut self) {
        self.reason = SnapshotReason::Loaded;
        self.mute();
    }

    fn chart_changed(&mut self) {
        self.reason = SnapshotReason::ChartChanged;
        self.mute();
    }

    #[inline]
    fn is_listening(&self) -> bool {
        self.queue.is_some()
    }

    #[cfg(feature = "live")]
    #[inline]
    fn intervention(&mut self) -> Option<statescope_core::Intervention> {
        self.queue.as_ref()?.debugger.take(self.spans.machine, &mut self.interventions_seen)
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        let (Some(queue), true) = (&self.queue, self.is_listed) else { return };
        queue.remove_machine();
        let (state, id) = (queue.state(), self.spans.machine);
        if state.differs_only_in_frame(self.spans.state) {
            self.spans.state = state;
            if self.spans.begin_with(queue, Entry::destroyed(id), None).is_some() {
                return;
            }
            queue.overflow();
        }
        queue.destroyed_while_unknown(id);
    }
}

impl Default for Tap {
    fn default() -> Self {
        Self::off()
    }
}

impl fmt::Debug for Tap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tap").field("id", &self.id()).field("name", &self.name).finish_non_exhaustive()
    }
}

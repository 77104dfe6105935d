use std::fmt;
use std::sync::Arc;

use statescope_core::{Chart, Observer, Record, Snapshot};

use crate::queue::{self, Entry, Parcel, Position, Queue, Speaker, Stamp};
use statescope_trace::{MachineId, SnapshotReason};

/// The turn of a tap that must not write.
const MUTE: Position = Position::NOWHERE;

/// Carries one machine's records to a [`Recorder`](crate::Recorder). Dropping it records that the machine is gone.
pub struct Tap {
    /// Its latest. It may add to that turn for as long as nothing else is written on the thread.
    turn: Position,
    speaker: Speaker,
    /// Why its next snapshot is written.
    reason: SnapshotReason,
    queue: Option<Arc<Queue>>,
    #[cfg(feature = "live")]
    mail_read: u32,
    /// Boxed twice, to take one word of the machine's first cache line.
    name: Option<Box<Arc<str>>>,
}

impl Tap {
    pub(crate) fn new(queue: Arc<Queue>, id: MachineId, name: Arc<str>) -> Self {
        let mut tap = Self::off();
        (tap.speaker.stamp, tap.speaker.machine) = (queue.stamp().with(Stamp::UNSTATED), id);
        (tap.queue, tap.name) = (Some(queue), Some(Box::new(name)));
        tap
    }

    /// A tap that records nothing, so that recorded and unrecorded machines can have one type.
    pub fn off() -> Self {
        Self {
            turn: MUTE,
            speaker: Speaker { stamp: Stamp(Stamp::UNSTATED), machine: MachineId::default(), turns: 0 },
            reason: SnapshotReason::Attached,
            queue: None,
            #[cfg(feature = "live")]
            mail_read: 0,
            name: None,
        }
    }

    /// The machine's id in the trace, unless the tap is off.
    pub fn id(&self) -> Option<MachineId> {
        self.queue.as_ref().map(|_| self.speaker.machine)
    }

    #[inline]
    fn mute(&mut self) {
        (self.turn, self.speaker.stamp) = (MUTE, self.speaker.stamp.with(Stamp::UNSTATED));
    }

    /// Tells the machine's whole state, as it is new, restored, or back after a gap.
    #[cold]
    fn state(&mut self, stamp: Stamp, chart: &Arc<Chart>, snapshot: impl FnOnce() -> Snapshot) {
        self.mute();
        let (Some(queue), Some(name), true) = (&self.queue, &self.name, stamp.is_open()) else { return };
        let after_gap = stamp.epoch() != self.speaker.stamp.epoch();
        match queue.wrap(|| Parcel::Arrival {
            name: Arc::clone(name),
            chart: Arc::clone(chart),
            snapshot: snapshot(),
            reason: self.reason,
        }) {
            Some(arrival) => {
                self.reason = SnapshotReason::Resumed;
                (self.speaker.stamp, self.speaker.turns) = (stamp, if after_gap { 0 } else { self.speaker.turns });
                self.take_turn(Entry::PARCEL, Some(arrival));
            }
            // The trace already says that it is unknown. A new gap would make all others start over.
            None if after_gap => {}
            None => queue.lose(),
        }
    }

    /// Returns where the entry ends.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(&mut self, entry: Entry) -> Position {
        // It needs a new turn if another machine has written since, or the page is full.
        queue::continue_turn(self.turn, entry).unwrap_or_else(|| self.take_turn(entry, None))
    }

    #[cold]
    #[inline(never)]
    fn take_turn(&mut self, entry: Entry, parcel: Option<Box<Parcel>>) -> Position {
        let Some(queue) = &self.queue else { return Position::NOWHERE };
        let Some((turn, end)) = queue::take_turn(queue, &mut self.speaker, entry, parcel) else {
            queue.lose();
            self.mute();
            return Position::NOWHERE;
        };
        self.turn = turn;
        end
    }
}

// Forced inlining is what makes a record cheap, but it would also make a game's debug build slow to compile.
impl Observer for Tap {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn record(&mut self, record: Record) {
        if self.turn != MUTE {
            self.write(record.into());
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin(&mut self, chart: &Arc<Chart>, snapshot: impl FnOnce() -> Snapshot) {
        let Some(queue) = &self.queue else { return };
        match queue.stamp() {
            stamp if stamp == self.speaker.stamp => {}
            stamp if stamp.differs_only_in_frame(self.speaker.stamp) => {
                self.speaker.stamp = stamp;
                self.turn = queue::begin_turn(queue, &mut self.speaker).unwrap_or(Position::ELSEWHERE);
            }
            stamp => self.state(stamp, chart, snapshot),
        }
    }

    fn restored(&mut self) {
        self.reason = SnapshotReason::Loaded;
        self.mute();
    }

    #[inline]
    fn is_listening(&self) -> bool {
        self.queue.is_some()
    }

    #[cfg(feature = "live")]
    #[inline]
    fn intervention(&mut self) -> Option<statescope_core::Intervention> {
        self.queue.as_ref()?.remote.take(self.speaker.machine, &mut self.mail_read)
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        if let Some(stamp) = self.queue.as_ref().map(|queue| queue.stamp())
            && stamp.differs_only_in_frame(self.speaker.stamp)
        {
            self.speaker.stamp = stamp;
            self.take_turn(Entry::DEPART, None);
        }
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

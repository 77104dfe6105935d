use std::fmt;
use std::sync::Arc;

use statescope_core::{Chart, Observer, Record, Snapshot};

use crate::MachineId;
use crate::queue::{self, Entry, Parcel, Queue, Stamp, Token};

/// Carries one machine's records to a [`Recorder`](crate::Recorder). Dropping it records that the machine is gone.
pub struct Tap {
    token: Token,
    /// As the last call found it.
    stamp: Stamp,
    queue: Option<Arc<Queue>>,
    id: MachineId,
    /// How many it has taken in this epoch.
    turns: u32,
    #[cfg(feature = "live")]
    mail_read: u32,
    /// Boxed twice, to take one word of the machine's first cache line.
    name: Option<Box<Arc<str>>>,
}

impl Tap {
    pub(crate) fn new(queue: Arc<Queue>, id: MachineId, name: Arc<str>) -> Self {
        let mut tap = Self::off();
        (tap.stamp, tap.id) = (queue.stamp().with(Stamp::UNSTATED), id);
        (tap.queue, tap.name) = (Some(queue), Some(Box::new(name)));
        tap
    }

    /// A tap that records nothing, so that recorded and unrecorded machines can have one type.
    pub fn off() -> Self {
        Self {
            token: Token::MUTE,
            stamp: Stamp(Stamp::UNSTATED),
            queue: None,
            id: MachineId::default(),
            turns: 0,
            #[cfg(feature = "live")]
            mail_read: 0,
            name: None,
        }
    }

    /// The machine's id in the trace, unless the tap is off.
    pub fn id(&self) -> Option<MachineId> {
        self.queue.as_ref().map(|_| self.id)
    }

    #[inline]
    fn mute(&mut self) {
        (self.token, self.stamp) = (Token::MUTE, self.stamp.with(Stamp::UNSTATED));
    }

    /// Tells the machine's whole state, as it is new, restored, or back after a gap.
    #[cold]
    fn state(&mut self, stamp: Stamp, chart: &Arc<Chart>, snapshot: impl FnOnce() -> Snapshot) {
        self.mute();
        let (Some(queue), Some(name), true) = (&self.queue, &self.name, stamp.is_open()) else { return };
        let after_gap = stamp.epoch() != self.stamp.epoch();
        match queue.wrap(|| Parcel::Arrival { name: Arc::clone(name), chart: Arc::clone(chart), snapshot: snapshot() })
        {
            Some(arrival) => {
                (self.stamp, self.turns) = (stamp, if after_gap { 0 } else { self.turns });
                self.take_turn(arrival);
            }
            // The trace already says that it is unknown. A new gap would make all others start over.
            None if after_gap => {}
            None => queue.lose(),
        }
    }

    #[cold]
    #[inline(never)]
    fn take_turn(&mut self, entry: Entry) {
        let Some(queue) = &self.queue else { return };
        match queue::take_turn(queue, self.id, &mut self.turns, self.stamp, entry) {
            Some(token) => self.token = token,
            None => {
                queue.lose();
                self.mute();
            }
        }
    }
}

// Forced inlining is what makes a record cheap, but it would also make a game's debug build slow to compile.
impl Observer for Tap {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn record(&mut self, record: Record) {
        if self.token != Token::MUTE && !queue::continue_turn(self.token, record) {
            // Another machine has written since, or the page is full.
            self.take_turn(Entry::Record(record));
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin(&mut self, chart: &Arc<Chart>, snapshot: impl FnOnce() -> Snapshot) {
        let Some(queue) = &self.queue else { return };
        match queue.stamp() {
            stamp if stamp == self.stamp => {}
            stamp if stamp.differs_only_in_frame(self.stamp) => {
                (self.stamp, self.token) = (stamp, queue::begin_turn(queue, self.id, &mut self.turns, stamp));
            }
            stamp => self.state(stamp, chart, snapshot),
        }
    }

    fn restored(&mut self) {
        self.mute();
    }

    #[inline]
    fn is_listening(&self) -> bool {
        self.queue.is_some()
    }

    #[cfg(feature = "live")]
    #[inline]
    fn intervention(&mut self) -> Option<statescope_core::Intervention> {
        self.queue.as_ref()?.remote.take(self.id, &mut self.mail_read)
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        if let Some(stamp) = self.queue.as_ref().map(|queue| queue.stamp())
            && stamp.differs_only_in_frame(self.stamp)
        {
            self.stamp = stamp;
            self.take_turn(Entry::Depart);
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

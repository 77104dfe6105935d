//! The worker's end of the queue: one order out of all threads' pages.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use ringbuf::traits::{Consumer, Observer};
use ringbuf::wrap::Wrap;
use ringbuf::{CachingCons, HeapCons};
use rustc_hash::FxHashMap;

use super::{Entry, FrameStart, Page, Parcel, Queue, ShortFrame, Stamp, Turn};
use crate::MachineId;
use crate::worker::Journal;

/// Reads pages frame by frame, in the order in which they were taken, and each machine's turns in its own order.
pub(crate) struct Merge {
    queue: Arc<Queue>,
    frames: HeapCons<FrameStart>,
    opened: Receiver<Page>,
    recycle: Sender<Page>,
    lanes: Vec<Lane>,
    last_lane: LaneId,
    /// Of the machines that have spoken in this epoch and not departed.
    places: Places,
    epoch: u32,
}

#[derive(Clone, Copy, PartialEq)]
struct LaneId(u32);

/// A page that is being read.
struct Lane {
    id: LaneId,
    page: CachingCons<Page>,
    /// What is left of the entries that it had when last counted. Chasing a writer would slow the writer.
    unread: usize,
    /// Whose entries come next, unless they are to be skipped.
    speaker: Option<MachineId>,
    /// The frame of its next turn, if that has not begun.
    resumes_in: Option<ShortFrame>,
}

/// Why reading a lane stopped.
#[derive(Clone, Copy)]
enum Stop {
    End,
    Until(ShortFrame),
    HeldUp,
    /// The machine's last turn was on this other lane.
    Moved(MachineId, LaneId),
}

type Places = FxHashMap<MachineId, Place>;

struct Place {
    next_turn: u32,
    lane: LaneId,
}

impl Merge {
    pub(super) fn new(
        queue: Arc<Queue>,
        frames: HeapCons<FrameStart>,
        opened: Receiver<Page>,
        recycle: Sender<Page>,
    ) -> Self {
        let places = FxHashMap::default();
        Self { queue, frames, opened, recycle, lanes: Vec::new(), last_lane: LaneId(0), places, epoch: 0 }
    }

    /// Hands the journal all that was written before this call.
    pub fn drain(&mut self, journal: &mut Journal) {
        // In this order: whatever was written before a loss, or before a frame began, is then counted too.
        let (stamp, frames) = (self.queue.stamp(), self.frames.occupied_len());
        for page in self.opened.try_iter() {
            self.last_lane.0 = self.last_lane.0.wrapping_add(1);
            let page = CachingCons::new(page);
            self.lanes.push(Lane { id: self.last_lane, page, unread: 0, speaker: None, resumes_in: None });
        }
        self.lanes.iter_mut().for_each(|lane| lane.unread = lane.page.occupied_len());

        self.read_frame(journal);
        for _ in 0..frames {
            let Some(start) = self.frames.try_pop() else { break };
            self.heed_loss(start.before, journal);
            journal.frame(start.frame, start.time);
            self.read_frame(journal);
        }
        self.heed_loss(stamp, journal);
        let may_reopen = |stamp: Stamp| stamp.epoch() != self.epoch && !stamp.has(Stamp::UNANNOUNCED);
        if may_reopen(stamp) {
            self.queue.restamp(|stamp| if may_reopen(stamp) { stamp.reopened() } else { stamp });
        }
    }

    fn heed_loss(&mut self, stamp: Stamp, journal: &mut Journal) {
        if stamp.has(Stamp::LOST) && stamp.epoch() == self.epoch {
            self.epoch = stamp.reopened().epoch();
            self.places.clear();
            self.lanes.iter_mut().for_each(|lane| lane.speaker = None);
            journal.gap();
        }
    }

    /// Reads all that belongs to the journal's frame, or came too late for an earlier one.
    fn read_frame(&mut self, journal: &mut Journal) {
        loop {
            let (mut moved, mut held_up, mut index) = (false, false, 0);
            while index < self.lanes.len() {
                let Lane { unread, resumes_in, .. } = self.lanes[index];
                if unread > 0 && resumes_in.is_none_or(|frame| !frame.is_after(journal.now())) {
                    held_up |= self.read_lane(index, journal);
                    moved |= self.lanes[index].unread != unread;
                }
                match self.lanes[index].is_finished() {
                    true => _ = self.recycle.try_send(self.lanes.remove(index).page.into_rb_ref()),
                    false => index += 1,
                }
            }
            if !(moved && held_up) {
                return;
            }
        }
    }

    /// Returns whether it had to stop because an earlier turn of some machine is still to be read on another page.
    fn read_lane(&mut self, index: usize, journal: &mut Journal) -> bool {
        loop {
            let (id, now, epoch) = (self.lanes[index].id, journal.now(), self.epoch as u16);
            let stop = self.lanes[index].read(&self.queue, &mut self.places, journal, |turn, places| {
                let machine = turn.machine;
                if turn.frame.is_after(now) {
                    return Err(Stop::Until(turn.frame));
                } else if machine == Queue::NOBODY || turn.epoch != epoch {
                    return Ok(None);
                }
                let place = places.entry(machine).or_insert(Place { next_turn: 0, lane: id });
                if place.next_turn != turn.number {
                    return Err(Stop::HeldUp);
                } else if place.lane != id {
                    return Err(Stop::Moved(machine, std::mem::replace(&mut place.lane, id)));
                }
                place.next_turn = turn.number.wrapping_add(1);
                Ok(Some(machine))
            });
            let Stop::Moved(machine, from) = stop else { return matches!(stop, Stop::HeldUp) };
            // All of its last turn is on the other page by now, counted or not.
            if let Some(lane) = self.lanes.iter_mut().find(|lane| lane.id == from && lane.speaker == Some(machine)) {
                lane.unread = lane.page.occupied_len();
                lane.read(&self.queue, &mut self.places, journal, |_, _| Err(Stop::End));
                lane.speaker = None;
            }
        }
    }
}

impl Lane {
    /// Reads entries where they lie. `begin` says whose a turn's entries are, or why to stop before it.
    #[inline]
    fn read(
        &mut self,
        queue: &Queue,
        places: &mut Places,
        journal: &mut Journal,
        begin: impl Fn(&Turn, &mut Places) -> Result<Option<MachineId>, Stop>,
    ) -> Stop {
        let ((front, back), mut count, mut stop) = (self.page.as_mut_slices(), 0, Stop::End);
        for entry in front.iter_mut().chain(back).take(self.unread) {
            match (&*entry, self.speaker) {
                (Entry::Record(record), Some(machine)) => journal.record(machine, *record),
                (Entry::Turn(turn), _) => match begin(turn, places) {
                    Ok(speaker) => self.speaker = speaker,
                    Err(why) => {
                        (stop, self.speaker) = (why, None);
                        break;
                    }
                },
                (Entry::Depart, Some(machine)) => {
                    places.remove(&machine);
                    journal.depart(machine);
                }
                (Entry::Parcel(_), speaker) => unpack(std::mem::replace(entry, Entry::Depart), speaker, queue, journal),
                (Entry::Record(_) | Entry::Depart, None) => {}
            }
            count += 1;
        }
        self.unread -= self.page.skip(count);
        self.resumes_in = if let Stop::Until(frame) = stop { Some(frame) } else { None };
        stop
    }

    #[inline]
    fn is_finished(&self) -> bool {
        self.unread == 0 && !self.page.write_is_held() && self.page.is_empty()
    }
}

#[cold]
fn unpack(entry: Entry, speaker: Option<MachineId>, queue: &Queue, journal: &mut Journal) {
    let Entry::Parcel(parcel) = entry else { return };
    queue.release(&parcel);
    match (*parcel, speaker) {
        (Parcel::Note(text), _) => journal.note(&text),
        (Parcel::Arrival { name, chart, snapshot }, Some(machine)) => journal.arrive(machine, name, &chart, snapshot),
        (Parcel::Arrival { .. }, None) => {}
    }
}

/// However the worker ends, writers stop, and taps that outlive it do not keep the pool.
impl Drop for Merge {
    fn drop(&mut self) {
        self.queue.restamp(|stamp| stamp.with(Stamp::CLOSED));
        self.queue.spare.try_iter().chain(self.opened.try_iter()).for_each(drop);
    }
}

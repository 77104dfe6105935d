//! The worker's end of the queue: one order out of all threads' pages.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use ringbuf::HeapCons;
use ringbuf::traits::{Consumer, Observer};
use rustc_hash::FxHashMap;

use super::entry::{Content, Turn};
use super::stamp::ShortFrame;
use super::{FrameStart, Page, Parcel, Queue, Stamp};
use crate::worker::Journal;
use statescope_trace::MachineId;

/// Reads pages frame by frame, in the order in which they were taken, and each machine's turns in its own order.
pub(crate) struct Merge {
    queue: Arc<Queue>,
    frames: HeapCons<FrameStart>,
    opened: Receiver<Arc<Page>>,
    recycle: Sender<Arc<Page>>,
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
    page: Arc<Page>,
    /// The word to read next.
    next: usize,
    /// The words that it had when last counted. Chasing a writer would slow the writer.
    written: usize,
    /// Whether its writer had left it by then.
    is_left: bool,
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
        opened: Receiver<Arc<Page>>,
        recycle: Sender<Arc<Page>>,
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
            self.lanes.push(Lane::new(self.last_lane, page));
        }
        self.lanes.iter_mut().for_each(Lane::count);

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
                let Lane { next, written, resumes_in, .. } = self.lanes[index];
                if next < written && resumes_in.is_none_or(|frame| !frame.is_after(journal.now())) {
                    held_up |= self.read_lane(index, journal);
                    moved |= self.lanes[index].next != next;
                }
                match self.lanes[index].is_finished() {
                    true => _ = self.recycle.try_send(self.lanes.remove(index).page),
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
                lane.count();
                lane.read(&self.queue, &mut self.places, journal, |_, _| Err(Stop::End));
                lane.speaker = None;
            }
        }
    }
}

impl Lane {
    fn new(id: LaneId, page: Arc<Page>) -> Self {
        Self { id, page, next: 0, written: 0, is_left: false, speaker: None, resumes_in: None }
    }

    fn count(&mut self) {
        // In this order, so that a page that was left is counted whole.
        self.is_left = self.page.is_left();
        self.written = self.page.written();
    }

    /// Reads entries up to the count. `begin` says whose a turn's entries are, or why to stop before it.
    #[inline]
    fn read(
        &mut self,
        queue: &Queue,
        places: &mut Places,
        journal: &mut Journal,
        begin: impl Fn(Turn, &mut Places) -> Result<Option<MachineId>, Stop>,
    ) -> Stop {
        self.resumes_in = None;
        while self.next < self.written {
            let (entry, next) = self.page.read(self.next);
            match (entry.open(), self.speaker) {
                (Some(Content::Record(record)), Some(machine)) => journal.record(machine, record),
                (Some(Content::Turn(turn)), _) => match begin(turn, places) {
                    Ok(speaker) => self.speaker = speaker,
                    Err(stop) => {
                        self.speaker = None;
                        self.resumes_in = if let Stop::Until(frame) = stop { Some(frame) } else { None };
                        return stop;
                    }
                },
                (Some(Content::Depart), Some(machine)) => {
                    places.remove(&machine);
                    journal.destroyed(machine);
                }
                (Some(Content::Parcel), speaker) => unpack(&self.page, speaker, queue, journal),
                _ => {}
            }
            self.next = next;
        }
        Stop::End
    }

    #[inline]
    fn is_finished(&self) -> bool {
        self.is_left && self.next == self.written
    }
}

#[cold]
fn unpack(page: &Page, speaker: Option<MachineId>, queue: &Queue, journal: &mut Journal) {
    let Some(parcel) = page.take_parcel() else { return };
    queue.release(&parcel);
    match (*parcel, speaker) {
        (Parcel::Note(text), _) => journal.note(&text),
        (Parcel::Arrival { name, chart, snapshot, reason }, Some(machine)) => {
            journal.snapshot(machine, name, &chart, snapshot, reason)
        }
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

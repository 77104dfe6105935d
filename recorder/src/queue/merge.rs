//! The worker's end of the queue: one order out of all threads' pages.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use ringbuf::traits::{Consumer, Observer};
use ringbuf::wrap::Wrap;
use ringbuf::{CachingCons, HeapCons};
use rustc_hash::FxHashMap;

use super::{Entry, FrameStart, Page, Parcel, Queue, Stamp, Turn};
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
    places: FxHashMap<MachineId, Place>,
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
    /// A turn that has been read, but has not come yet.
    waiting: Option<Turn>,
}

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
            self.lanes.push(Lane { id: self.last_lane, page, unread: 0, speaker: None, waiting: None });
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
                self.read_turn(index, journal);
                while let Some(turn) = self.lanes[index].waiting.filter(|turn| !turn.frame.is_after(journal.now())) {
                    if !self.begin_turn(index, turn, journal) {
                        held_up = true;
                        break;
                    }
                    moved = true;
                    self.read_turn(index, journal);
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

    /// Fails if an earlier turn of the machine is still to be read on another page.
    #[inline]
    fn begin_turn(&mut self, index: usize, turn: Turn, journal: &mut Journal) -> bool {
        let (lane, machine) = (self.lanes[index].id, turn.machine);
        let counts = machine != Queue::NOBODY && turn.epoch == self.epoch as u16;
        if counts {
            let place = self.places.entry(machine).or_insert(Place { next_turn: 0, lane });
            if place.next_turn != turn.number {
                return false;
            }
            let last = std::mem::replace(place, Place { next_turn: turn.number.wrapping_add(1), lane }).lane;
            if last != lane {
                self.finish_turn(last, machine, journal);
            }
        }
        let lane = &mut self.lanes[index];
        (lane.waiting, lane.speaker) = (None, counts.then_some(machine));
        true
    }

    /// The machine has moved to another page, so all of its last turn is there by now, counted or not.
    fn finish_turn(&mut self, lane: LaneId, machine: MachineId, journal: &mut Journal) {
        if let Some(index) = self.lanes.iter().position(|other| other.id == lane && other.speaker == Some(machine)) {
            self.lanes[index].unread = self.lanes[index].page.occupied_len();
            self.read_turn(index, journal);
            self.lanes[index].speaker = None;
        }
    }

    /// Reads up to the next turn.
    fn read_turn(&mut self, index: usize, journal: &mut Journal) {
        let lane = &mut self.lanes[index];
        while lane.waiting.is_none() && lane.unread > 0 {
            lane.unread -= 1;
            match (lane.page.try_pop(), lane.speaker) {
                (Some(Entry::Record(record)), Some(machine)) => journal.record(machine, record),
                (Some(Entry::Turn(turn)), _) => (lane.waiting, lane.speaker) = (Some(turn), None),
                (Some(Entry::Depart), Some(machine)) => {
                    self.places.remove(&machine);
                    journal.depart(machine);
                }
                (Some(Entry::Parcel(parcel)), speaker) => {
                    self.queue.release(&parcel);
                    match (*parcel, speaker) {
                        (Parcel::Note(text), _) => journal.note(&text),
                        (Parcel::Arrival { name, chart, snapshot }, Some(machine)) => {
                            journal.arrive(machine, name, &chart, snapshot);
                        }
                        (Parcel::Arrival { .. }, None) => {}
                    }
                }
                _ => {}
            }
        }
    }
}

impl Lane {
    #[inline]
    fn is_finished(&self) -> bool {
        self.unread == 0 && self.waiting.is_none() && !self.page.write_is_held() && self.page.is_empty()
    }
}

/// However the worker ends, writers stop, and taps that outlive it do not keep the pool.
impl Drop for Merge {
    fn drop(&mut self) {
        self.queue.restamp(|stamp| stamp.with(Stamp::CLOSED));
        self.queue.spare.try_iter().chain(self.opened.try_iter()).for_each(drop);
    }
}

//! Reads two traces side by side. Inputs change in nearly every frame, so they are compared and forgotten as they come.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use statescope_trace::format::Decoder;
use statescope_trace::{Frame, MachineId};

use super::digest::{Digest, Digests};
use crate::Trace;
use crate::coverage::{Coverage, Unseen};

/// A round reads about this many records, and more for each machine so far, as it must pair them all.
const ROUND: u64 = 1 << 20;
const PER_MACHINE: u64 = 32;

/// Two traces that have been read.
pub(super) struct Lockstep<'a> {
    sides: [Side<'a>; 2],
    frames: (Frame, Frame),
    /// The first frame in which the inputs of a pair differ.
    pub inputs: FxHashMap<[MachineId; 2], Frame>,
}

struct Side<'a> {
    trace: &'a Trace,
    digests: Digests<'a>,
    coverage: Coverage,
    replay: Decoder,
    next_block: usize,
}

impl<'a> Side<'a> {
    fn new(trace: &'a Trace, other: &'a Trace) -> Self {
        let mut coverage = Coverage::default();
        coverage.set_ends(trace);
        Self { trace, digests: Digests::new(other), coverage, replay: Decoder::default(), next_block: 0 }
    }

    /// The frame at which it has had a round's worth of records.
    fn round_end(&self) -> Option<Frame> {
        let (wanted, mut records) = (ROUND + PER_MACHINE * self.digests.machines.len() as u64, 0);
        let mut headers = self.trace.blocks()[self.next_block..].iter().map(|block| block.header());
        let full = headers.find(|header| {
            records += u64::from(header.records);
            records >= wanted
        });
        full.map(|header| header.last)
    }

    fn read_through(&mut self, frame: Frame) {
        let mut visitor = (&mut self.digests, &mut self.coverage);
        self.next_block = self.trace.replay_through(&mut self.replay, self.next_block, frame, &mut visitor);
    }
}

impl<'a> Lockstep<'a> {
    /// Compares the inputs from the first to the last of `frames`.
    pub fn read(a: &'a Trace, b: &'a Trace, frames: (Frame, Frame)) -> Self {
        let mut both = Self { sides: [Side::new(a, b), Side::new(b, a)], frames, inputs: FxHashMap::default() };
        let mut from = frames.0;
        loop {
            let until = both.sides.iter().filter_map(Side::round_end).fold(frames.1, Frame::min);
            both.round((from, until));
            if until == frames.1 || a.is_cancelled() || b.is_cancelled() {
                return both;
            }
            from = from.max(until.plus(1));
        }
    }

    fn round(&mut self, frames: (Frame, Frame)) {
        let [a, b] = &mut self.sides;
        rayon::join(|| a.read_through(frames.1), || b.read_through(frames.1));
        if frames.0 <= frames.1 {
            let pairs = self.pairs().into_iter().filter_map(|[a, b]| a.zip(b));
            let open = pairs.filter(|(a, b)| !self.inputs.contains_key(&[a.id, b.id]));
            let first = |(a, b): (&Digest, &Digest)| {
                Some((
                    [a.id, b.id],
                    a.inputs.first_difference(&b.inputs, frames, self.unseen_of([Some(a.id), Some(b.id)]))?,
                ))
            };
            let found: Vec<_> = open.filter_map(first).collect();
            self.inputs.extend(found);
        }
        let machines = self.sides.iter_mut().flat_map(|side| &mut side.digests.machines);
        machines.for_each(|machine| machine.inputs.forget_through(frames.1));
    }

    /// What each trace does not show, as far as it has been read.
    pub fn coverage(&self) -> [&Coverage; 2] {
        self.sides.each_ref().map(|side| &side.coverage)
    }

    /// What either trace may lack of a pair of machines.
    pub fn unseen_of(&self, ids: [Option<MachineId>; 2]) -> impl Iterator<Item = &Unseen> + Clone {
        self.coverage().into_iter().zip(ids).flat_map(|(coverage, id)| {
            coverage.of_any_machine().chain(id.map_or(&[][..], |id| coverage.of_machine(id)))
        })
    }

    /// The machines that exist in the frames, matched by name and then in order of appearance.
    pub fn pairs(&self) -> Vec<[Option<&Digest>; 2]> {
        let [a, b] = self
            .sides
            .each_ref()
            .map(|side| side.digests.machines.iter().filter(|digest| digest.states.exists_in(self.frames)));
        let mut unmatched = FxHashMap::<&str, VecDeque<&Digest>>::default();
        b.clone().for_each(|digest| unmatched.entry(&digest.name).or_default().push_back(digest));
        let mut pairs: Vec<_> =
            a.map(|digest| [Some(digest), unmatched.get_mut(&*digest.name).and_then(VecDeque::pop_front)]).collect();
        pairs.extend(b.filter_map(|digest| Some([None, Some(unmatched.get_mut(&*digest.name)?.pop_front()?)])));
        pairs
    }
}

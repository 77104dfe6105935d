//! Segments stand alone, so the two halves of a trace can be read at once.

use super::{Change, Lane, Overview, intern};
use crate::Trace;

impl Overview {
    /// None if the trace cannot be halved, or has a gap: what is known after one depends on all that came before.
    pub(super) fn of_halves(trace: &Trace) -> Option<Self> {
        let blocks = trace.blocks();
        let middle = trace.segments().nth(trace.segments().count() / 2).filter(|segment| segment.start > 0)?.start;
        if blocks.array_windows().any(|[a, b]| a.header().number.wrapping_add(1) != b.header().number) {
            return None;
        }
        let read = |blocks, continues| {
            let mut half = Self { continues, ..Self::default() };
            trace.replay_blocks(blocks, &mut half);
            Some(half).filter(|half| half.gaps.is_empty())
        };
        let (first, second) = rayon::join(|| read(0..middle, false), || read(middle..blocks.len(), true));
        let (mut whole, mut second) = first.zip(second)?;
        for mut lane in second.lanes {
            for Change { set, .. } in &mut lane.changes {
                *set = set.map(|set| intern(&mut whole.sets, &mut whole.set_ids, &second.sets[set as usize]));
            }
            let position = *whole.lane_of.entry(lane.id).or_insert(whole.lanes.len());
            match whole.lanes.get_mut(position) {
                Some(earlier) => earlier.append(lane),
                None => whole.lanes.push(lane),
            }
        }
        whole.notes.append(&mut second.notes);
        whole.frame = second.frame;
        Some(whole)
    }
}

impl Lane {
    fn append(&mut self, later: Self) {
        // A segment may begin in the middle of a frame, of a wait for a lock, or of a hold.
        self.changes.pop_if(|last| later.changes.first().is_some_and(|next| next.frame == last.frame));
        self.changes.extend(later.changes);
        let ends = self.marks.last().zip(later.marks.first());
        let repeats = ends.is_some_and(|(last, next)| (last.id, last.outcome) == (next.id, next.outcome));
        self.marks.extend(&later.marks[repeats.into()..]);
        let earlier = self.holds.len();
        for hold in later.holds {
            let carried = self.holds[..earlier].iter_mut().rev().take_while(|_| hold.from == later.born);
            match carried.into_iter().find(|open| open.to.is_none() && open.id == hold.id) {
                Some(open) => (open.to, open.expired) = (hold.to, hold.expired),
                None => self.holds.push(hold),
            }
        }
        (self.chart, self.gone, self.active) = (later.chart, later.gone, later.active);
    }
}

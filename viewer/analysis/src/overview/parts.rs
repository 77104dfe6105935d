//! Segments stand alone, so the parts of a trace can be read on all cores at once.

use std::ops::Range;

use rayon::prelude::*;

use super::{Change, Lane, Overview, intern};
use crate::Trace;
use crate::messages::MessageLog;
use crate::trace::Pass;

/// More than one, so that a core which is busy with something else holds up less.
const PARTS_A_CORE: usize = 4;

impl Overview {
    /// None if the trace has a gap: what is known after one depends on all that came before.
    pub(super) fn of_parts(trace: &Trace) -> Option<Self> {
        if trace.blocks().array_windows().any(|[a, b]| a.header().number.wrapping_add(1) != b.header().number) {
            return None;
        }
        let segments: Vec<Range<usize>> = trace.segments().collect();
        let size = segments.len().div_ceil(PARTS_A_CORE * rayon::current_num_threads()).max(1);
        let pass = Pass::of(trace.blocks().len());
        let read = |part: &[Range<usize>]| {
            let blocks = part.first()?.start..part.last()?.end;
            let continues = blocks.start > 0;
            let messages = if continues { MessageLog::of_later_part() } else { MessageLog::default() };
            let mut overview = Self { continues, messages, ..Self::default() };
            trace.replay_share(blocks, &pass, &mut overview, |_| true);
            Some(overview).filter(|overview| overview.coverage.is_whole())
        };
        segments.par_chunks(size).map(read).try_reduce_with(|earlier, later| Some(earlier.append(later))).flatten()
    }

    fn append(mut self, mut later: Self) -> Self {
        let sets: Vec<u32> = later.sets.iter().map(|set| intern(&mut self.sets, &mut self.set_ids, set)).collect();
        for mut lane in later.lanes {
            for Change { set, .. } in &mut lane.changes {
                *set = set.map(|set| sets[set as usize]);
            }
            let position = *self.lane_of.entry(lane.id).or_insert(self.lanes.len());
            match self.lanes.get_mut(position) {
                Some(earlier) => earlier.append(lane),
                None => self.lanes.push(lane),
            }
        }
        self.messages.append(later.messages);
        self.labels.append(&later.labels);
        self.has_positions |= later.has_positions;
        self.notes.append(&mut later.notes);
        self.coverage.append_whole(&later.coverage);
        Self { frame: later.frame, ..self }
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
        self.reloads.extend(later.reloads);
        (self.chart, self.gone, self.active) = (later.chart, later.gone, later.active);
    }
}

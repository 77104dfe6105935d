use std::cell::Cell;

use statescope_trace::Frame;

/// A value from each frame on in which it changed.
#[derive(Debug)]
pub(super) struct Changes<T> {
    /// Apart from the rest, which in a crowd is cold memory: a change then only writes there, and need not wait for it.
    latest: Option<(Frame, T)>,
    earlier: Vec<(Frame, T)>,
    /// The position of the last answer among the earlier ones. Playback asks for the same or the next, which saves a search.
    last_read: Cell<usize>,
}

impl<T> Default for Changes<T> {
    fn default() -> Self {
        Self { latest: None, earlier: Vec::new(), last_read: Cell::new(0) }
    }
}

impl<T> Changes<T> {
    #[inline(always)]
    pub fn set(&mut self, frame: Frame, value: T) {
        if let Some(before) = self.latest.replace((frame, value)).filter(|(last, _)| *last != frame) {
            self.earlier.push(before);
        }
    }

    pub fn last(&self) -> Option<&T> {
        self.latest.as_ref().map(|(_, value)| value)
    }

    /// Of the change that holds in `frame`. The latest comes after the earlier ones.
    #[inline]
    fn position(&self, frame: Frame) -> Option<usize> {
        if self.latest.as_ref()?.0 <= frame {
            return Some(self.earlier.len());
        }
        let holds = |index: usize| {
            self.earlier.get(index).is_some_and(|(from, _)| *from <= frame)
                && self.earlier.get(index + 1).is_none_or(|(next, _)| *next > frame)
        };
        let near = [0, 1, -1].into_iter().filter_map(|step| self.last_read.get().checked_add_signed(step));
        let search = || self.earlier.partition_point(|(from, _)| *from <= frame).checked_sub(1);
        let mut likely = self.earlier.len().checked_sub(1).into_iter().chain(near);
        likely.find(|&index| holds(index)).or_else(search).inspect(|&index| self.last_read.set(index))
    }

    #[inline]
    fn get(&self, position: usize) -> Option<&T> {
        self.earlier.get(position).or(self.latest.as_ref()).map(|(_, value)| value)
    }

    #[inline]
    pub fn at(&self, frame: Frame) -> Option<&T> {
        self.get(self.position(frame)?)
    }

    /// The values from frame `last` back to `first`.
    pub fn latest_first(&self, first: Frame, last: Frame) -> impl Iterator<Item = &T> {
        let [first, last] = [first, last].map(|frame| self.position(frame));
        let positions = last.map_or(0..0, |last| first.unwrap_or(0).min(last)..last + 1);
        positions.rev().filter_map(|position| self.get(position))
    }

    pub fn forget_before(&mut self, frame: Frame) {
        self.earlier.drain(..self.position(frame).unwrap_or(0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_frame_has_the_last_value_set_up_to_it_in_any_order_of_asking() {
        let mut changes = Changes::default();
        for (frame, value) in [(2, 'x'), (2, 'a'), (3, 'b'), (5, 'c'), (6, 'd'), (9, 'y'), (9, 'e')] {
            changes.set(Frame(frame), value);
        }
        let read = |changes: &Changes<char>, frames: &[u64]| -> String {
            frames.iter().map(|&frame| *changes.at(Frame(frame)).unwrap_or(&'-')).collect()
        };
        assert_eq!(read(&changes, &[1, 2, 3, 4, 5, 6, 8, 9, 20, 2, 7, 0, 4]), "-abbcddeead-b");
        assert_eq!(changes.latest_first(Frame(4), Frame(9)).collect::<String>(), "edcb");
        assert_eq!(changes.latest_first(Frame(0), Frame(1)).count(), 0);
        changes.forget_before(Frame(5));
        assert_eq!(read(&changes, &[4, 5, 9]), "-ce");
    }
}

//! Where the states were in the layout before an edit, so that the next one can move them as little as it must.

use std::collections::{BTreeSet, HashMap};

use kurbo::{Point, Rect, Vec2};
use statescope_core::{Chart, StateId};

use super::Layout;

/// Across and down: 1, or -1 for mirrored.
pub(super) type Mirror = (f64, f64);
pub(super) const MIRRORS: [Mirror; 4] = [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)];

/// An earlier layout, in the ids of a later version of its chart.
#[derive(Clone, Debug, Default)]
pub struct PreviousLayout {
    /// Of each state that has kept its parent.
    centres: HashMap<StateId, Point>,
    /// The states that were collapsed.
    pub collapsed: BTreeSet<StateId>,
}

impl PreviousLayout {
    /// States match by name. One that is new takes the place of the only sibling that is gone, as it was renamed.
    pub fn new(old: &Chart, layout: &Layout, new: &Chart) -> Self {
        let (mut previous, mut pending) = (Self::default(), vec![(StateId::ROOT, StateId::ROOT)]);
        while let Some((was, now)) = pending.pop() {
            let gone = old.children(was).iter().filter(|&&child| new.child(now, old.state_name(child)).is_none());
            let renamed = itertools::Itertools::exactly_one(gone).ok().copied();
            let counterpart = |&child: &StateId| Some((old.child(was, new.state_name(child)).or(renamed)?, child));
            pending.extend(new.children(now).iter().filter_map(counterpart));
            previous
                .centres
                .extend(layout.shown(was).filter(|shown| shown.state == was).map(|shown| (now, shown.rect.center())));
            previous
                .collapsed
                .extend((layout.collapsed().contains(&was) && !new.children(now).is_empty()).then_some(now));
        }
        previous
    }

    /// How far these siblings have moved among themselves, in all, when they are mirrored so.
    pub(super) fn movement(&self, children: &[StateId], rects: &[Rect], (x, y): Mirror) -> f64 {
        let step = |(child, rect): (&StateId, &Rect)| {
            Some(Point::new(rect.center().x * x, rect.center().y * y) - *self.centres.get(child)?)
        };
        let steps: Vec<Vec2> = children.iter().zip(rects).filter_map(step).collect();
        let common = steps.iter().fold(Vec2::ZERO, |sum, &step| sum + step) / steps.len().max(1) as f64;
        steps.iter().map(|&step| (step - common).hypot()).sum()
    }

    /// The same, when they are mirrored the best way.
    pub(super) fn least_movement(&self, children: &[StateId], rects: &[Rect]) -> f64 {
        MIRRORS.into_iter().map(|mirror| self.movement(children, rects, mirror)).fold(f64::INFINITY, f64::min)
    }
}

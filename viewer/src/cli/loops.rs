//! Folds the transitions of a chain that looped, of which there are hundreds in one frame.

use std::cell::RefCell;
use std::collections::BTreeMap;

use statescope_core::{Nanos, Record, RuleId};
use statescope_trace::{Frame, MachineId, Replica, Transition, Visitor};

/// A line of the log.
pub enum Line {
    Transition(Transition),
    Note(String),
}

/// The rules of each loop that has not been folded yet.
pub type Loops = RefCell<BTreeMap<(Frame, MachineId), Vec<RuleId>>>;

pub struct LoopFinder<'a> {
    pub loops: &'a Loops,
    pub frame: Frame,
}

impl Visitor for LoopFinder<'_> {
    fn begin_frame(&mut self, frame: Frame, _: Nanos) {
        self.frame = frame;
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        if let Record::Cycle { rule } = record {
            let mut loops = self.loops.borrow_mut();
            let rules = loops.entry((self.frame, machine.id)).or_default();
            rules.extend((!rules.contains(&rule)).then_some(rule));
        }
    }
}

/// Gives the lines for one frame's transitions. A loop is named first, and keeps its first two turns and its end.
pub fn fold(transitions: &mut Vec<Transition>, loops: &Loops, mut emit: impl FnMut(Line)) {
    let loops = loops.borrow();
    let cycle = |transition: &Transition| loops.get(&(transition.frame, transition.machine));
    let mut counts = BTreeMap::<MachineId, (usize, usize)>::new();
    for transition in transitions.iter().filter(|transition| cycle(transition).is_some()) {
        counts.entry(transition.machine).or_default().1 += 1;
    }
    for transition in transitions.drain(..) {
        let Some((rules, (seen, count))) = cycle(&transition).zip(counts.get_mut(&transition.machine)) else {
            emit(Line::Transition(transition));
            continue;
        };
        *seen += 1;
        let note = |text: String| {
            Line::Note(format!(
                "{:>6} {:>9.3}s  {}: {text}",
                transition.frame,
                transition.time.as_secs(),
                transition.name
            ))
        };
        let kept = 2 * rules.len();
        if *seen == 1 {
            emit(note(format!("a chain looped, and was cut off: {}", transition.chart.describe_cycle(rules))));
        }
        if seen == count && *count > kept + 1 {
            emit(note(format!("{} more transitions; --json lists them", *count - kept - 1)));
        }
        if *seen <= kept || seen == count {
            emit(Line::Transition(transition));
        }
    }
}

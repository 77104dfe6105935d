//! One machine of a log.

use compact_str::CompactString;
use rustc_hash::FxHashSet;
use statescope_core::{Fate, Record, StateId};
use statescope_trace::Engine;

use super::clock::Clock;
use super::line::Change;
use crate::build::{ChartIndex, ForeignMachine, LimitReached, OfferedEvent, TraceBuilder};
use crate::derive;

const JUMP: &str = "it leaves a state that the log had not entered, as other lines may too; \
    lines are missing, or several machines share the log";

/// The lines that name one machine, which may turn out to be other output.
#[derive(Debug, Default)]
pub(super) struct LoggedMachine {
    /// Whether its lines are known to be transitions.
    pub is_real: bool,
    /// How many lines it has, and the number of the first.
    pub lines: u64,
    pub first_line: u64,
    /// Its latest line while it was not known to be real.
    pub passed_over: Option<(u64, Change)>,
    /// The chart of its kind, once a line of it has been written.
    pub chart: Option<ChartIndex>,
    /// Whether its kind is among those that are known to be real.
    pub has_real_kind: bool,
    /// Until it is real: the states that its lines enter.
    entered: FxHashSet<CompactString>,
    machine: Option<ForeignMachine>,
}

impl LoggedMachine {
    /// Counts a line. A machine is real once it leaves a state that it had entered.
    pub fn count(&mut self, number: u64, change: &Change) {
        const MAX_STATES: usize = 64;
        self.first_line = if self.lines == 0 { number } else { self.first_line };
        self.lines += 1;
        self.is_real = self.is_real || change.from.as_ref().is_some_and(|from| self.entered.contains(from));
        if !self.is_real && self.entered.len() < MAX_STATES {
            self.entered.insert(change.to.clone());
        }
    }

    /// Writes a transition. `chart` is the one that it gets if this is its first.
    pub fn apply(
        &mut self,
        (number, change): (u64, &Change),
        chart: ChartIndex,
        clock: &Clock,
        to: &mut TraceBuilder,
    ) -> Result<(), LimitReached> {
        let from = change.from.as_deref();
        to.join(chart, &change.machine, from.into_iter().chain([&*change.to]))?;
        let new = || ForeignMachine::new(change.machine.as_str().into(), chart, Engine::Foreign, None, to);
        let machine = self.machine.get_or_insert_with(new);
        let chart = &mut to[machine.chart];
        let left =
            from.and_then(|from| machine.active().iter().rev().copied().find(|&state| chart.ends_in(state, from)));
        let source = left.map_or_else(|| from.map_or(Ok(StateId::ROOT), |from| chart.active_state(from)), Ok)?;
        let target = if from == Some(&change.to) { source } else { chart.active_state(&change.to)? };
        let event = change.event.as_ref().map(|event| chart.event(event)).transpose()?;

        // The source is known only from here on, and gets a frame of its own to be seen in.
        let is_unknown = machine.is_unknown(to);
        if from.is_some() && (!machine.active().contains(&source) || is_unknown) {
            let is_first_of_region = to[machine.chart].is_in_other_region(source, machine.active());
            if !machine.active().is_empty() && !is_unknown && !is_first_of_region {
                to.warnings.once(number, JUMP);
                clock.begin_frame(to);
                machine.mark_unknown(false, to);
            }
            clock.begin_frame(to);
            let before = to[machine.chart].moved(if is_unknown { &[] } else { machine.active() }, source);
            machine.snapshot(&before, to);
        } else if is_unknown {
            clock.begin_frame(to);
            machine.snapshot(&to[machine.chart].closure(&[target]), to);
            return Ok(());
        }
        clock.begin_frame(to);
        machine.advance(to);
        // Several lines may be of one frame.
        if change.frame.is_some() {
            machine.begin_step(Record::Step, to);
        }
        if source == target && source != StateId::ROOT {
            machine.reenter(source);
        }
        let after = to[machine.chart].moved(machine.active(), target);
        if !machine.active().is_empty() {
            if let Some(kind) = event {
                machine.offer(&OfferedEvent::new(kind, Some(Fate::Consumed)), to);
            }
            derive::explain_change(machine, &after, to);
        }
        machine.activate(&after, to);
        to.warn_of_chart(machine.chart, number);
        to.encode_if_due();
        Ok(())
    }
}

//! Console logs with `[HFSM] Idle -> Run @ 8123000000` among other output.

use statescope_core::{Nanos, StateId};
use statescope_trace::{Engine, Gap};

use super::Importer;
use crate::ReadError;
use crate::lines::each_parsed;

use crate::build::ForeignMachine;
use crate::build::TraceBuilder;
use crate::build::{GrowingChart, LimitReached, names};

const TAG: &str = "[HFSM]";
const JUMP: &str = "it leaves a state that the log had not entered, as other lines may too; \
    lines are missing, or several machines share the log";

/// One transition, as a log prints it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Change<'a> {
    from: &'a str,
    to: &'a str,
    /// On a steady clock.
    time: Nanos,
}

impl<'a> Change<'a> {
    /// All that a line holds, as threads that print at once can leave out a line break.
    pub fn parse_all(line: &'a str) -> Vec<Result<Self, &'static str>> {
        line.split(TAG).skip(1).filter_map(Self::after_tag).collect()
    }

    /// A line's last. None for other output. A logger may put anything before the tag, and a colour or a unit after the time.
    pub fn parse(line: &'a str) -> Option<Result<Self, &'static str>> {
        Self::parse_all(line).pop()
    }

    fn after_tag(text: &'a str) -> Option<Result<Self, &'static str>> {
        let (from, rest) = text.split_once("->")?;
        let change = rest.split_once('@').and_then(|(to, time)| {
            let time = time.trim_start();
            let (digits, after) = time.split_at(time.find(|c: char| !c.is_ascii_digit()).unwrap_or(time.len()));
            let has_fraction =
                after.strip_prefix(['.', ',']).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
            let time = Nanos(digits.parse().ok().filter(|_| !has_fraction)?);
            names(to).next().map(|_| Self { from: from.trim(), to: to.trim(), time })
        });
        Some(change.ok_or("expected `[HFSM] From -> To @ NANOSECONDS`"))
    }
}

/// The one machine of a log. Each of its transitions is a frame.
#[derive(Debug, Default)]
pub(super) struct Console {
    machine: Option<ForeignMachine>,
    /// Added to the clock once it has gone back.
    offset: Nanos,
}

impl Importer for Console {
    fn detect(line: &str) -> Option<Result<Self, ReadError>> {
        matches!(Change::parse(line), Some(Ok(_))).then(|| Ok(Self::default()))
    }

    fn hint(line: &str) -> Option<String> {
        Change::parse(line)?.err().map(str::to_owned)
    }

    fn read(&mut self, text: &str, line_number: &mut u64, to: &mut TraceBuilder) {
        each_parsed(text, line_number, Change::parse_all, |number, line, changes| {
            for change in changes {
                to.warnings.check_encoding(number, line);
                match change.map(|change| self.apply(number, change, to)) {
                    Ok(Ok(())) => continue,
                    Ok(Err(limit)) => to.warnings.once(number, limit.0),
                    Err(why) => to.warnings.line(number, why),
                }
                self.skip(number, line, to);
            }
        });
    }

    fn skip(&mut self, _: u64, _: &str, to: &mut TraceBuilder) {
        if to.has_begun() {
            to.next_frame(to.now().1);
            to.gap(Gap::Unreadable);
        }
    }

    fn is_cut_short(&self, line: &str, to: &TraceBuilder) -> bool {
        Change::parse(line).is_some_and(|change| change.map_or(true, |change| self.goes_back(change, to)))
    }
}

impl Console {
    /// Whether a line's time is earlier than the last, as one that lost its last digits is.
    pub fn goes_back(&self, change: Change<'_>, to: &TraceBuilder) -> bool {
        change.time + self.offset < to.now().1
    }

    fn apply(&mut self, number: u64, change: Change<'_>, to: &mut TraceBuilder) -> Result<(), LimitReached> {
        if self.goes_back(change, to) {
            self.offset = to.now().1 - change.time;
            to.warnings.line(number, "the clock goes back; times go on from the line before");
        }
        let time = change.time + self.offset;
        let machine = self.machine.get_or_insert_with(|| {
            let chart = to.add_chart(GrowingChart::new("HFSM"));
            ForeignMachine::new("HFSM".into(), chart, Engine::Foreign, None, to)
        });
        let chart = &mut to[machine.chart];
        let has_source = names(change.from).next().is_some();
        let left = machine.active().iter().rev().copied().find(|&state| chart.ends_in(state, change.from));
        let source = left.map_or_else(|| chart.path(change.from), Ok)?;
        let target = if change.from == change.to { source } else { chart.path(change.to)? };
        let (before, after) = (chart.closure(&[source]), chart.closure(&[target]));

        // The source is known only from here on, and gets a frame of its own to be seen in.
        let is_unknown = machine.is_unknown(to);
        if has_source && (left.is_none() || is_unknown) {
            if !machine.active().is_empty() && !is_unknown {
                to.warnings.once(number, JUMP);
                to.next_frame(time);
                machine.mark_unknown(false, to);
            }
            to.next_frame(time);
            machine.snapshot(&before, to);
        } else if is_unknown {
            to.next_frame(time);
            machine.snapshot(&after, to);
            return Ok(());
        }
        to.next_frame(time);
        machine.advance(to);
        if source == target && source != StateId::ROOT {
            machine.reenter(source);
        }
        machine.activate(&after, to);
        to.encode_if_due();
        Ok(())
    }
}

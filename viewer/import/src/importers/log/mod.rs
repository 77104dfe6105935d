//! Logs with lines such as `Idle -> Run` among other output.

mod clock;
mod line;
mod machine;
mod pattern;
mod preview;
pub(super) mod stamp;

use std::collections::VecDeque;

use compact_str::CompactString;
use rustc_hash::{FxHashMap, FxHashSet};
use statescope_trace::Gap;

pub(super) use self::clock::Clock;
use self::line::{Change, Syntax, TAGGED_FORM};
use self::machine::LoggedMachine;
pub use self::pattern::Pattern;
pub use self::preview::{LogPreview, PreviewLine};
use self::stamp::Time;
use super::Importer;
use crate::ReadError;
use crate::build::{ChartIndex, GrowingChart, TraceBuilder, kind_of};
use crate::lines::each_parsed;

/// How many transitions wait, as later lines tell what earlier ones mean.
const WINDOW: usize = 1 << 16;
const MAX_MACHINES: usize = 1 << 16;
const TOO_MANY: &str = "a log has at most 65,536 machines; the lines of further ones are left out";

#[derive(Debug, Default)]
pub(crate) struct Log {
    syntax: Syntax,
    /// Each with its line's number. None is a damaged line.
    waiting: VecDeque<(u64, Option<Change>)>,
    machines: FxHashMap<CompactString, LoggedMachine>,
    /// The [kinds](kind_of) of the machines that are real. One line is then enough for another of the kind.
    real_kinds: FxHashSet<String>,
    charts: FxHashMap<String, ChartIndex>,
    clock: Clock,
    /// How many more times with no unit have a fraction than are too large for seconds.
    votes_for_seconds: i64,
    /// The last time that came with the tag.
    last_time: Option<Time>,
    has_stamps: bool,
    has_warned_of_others: bool,
}

impl Importer for Log {
    fn detect(line: &str) -> Option<Result<Self, ReadError>> {
        let is_tagged = matches!(Syntax::Tagged.read(line).pop(), Some(Ok(_)));
        is_tagged.then(|| Ok(Self { syntax: Syntax::Tagged, ..Self::default() }))
    }

    fn read(&mut self, text: &str, line_number: &mut u64, to: &mut TraceBuilder) {
        let syntax = self.syntax.clone();
        each_parsed(
            text,
            line_number,
            |line| syntax.read(line),
            |number, line, changes| {
                for change in changes.drain(..) {
                    to.warnings.check_encoding(number, line);
                    if !self.hold(number, change.inspect_err(|why| to.warnings.line(number, why)).ok()) {
                        to.warnings.once(number, TOO_MANY);
                    }
                }
                self.release(WINDOW, to);
            },
        );
    }

    fn skip(&mut self, number: u64, _: &str, _: &mut TraceBuilder) {
        self.hold(number, None);
    }

    fn is_cut_short(&self, line: &str, _: &TraceBuilder) -> bool {
        // A time that lost its last digits is earlier than the one before.
        let nanos = |time: Option<Time>| time.map(|time| Clock::default().convert(self.with_unit(time)));
        let last = matches!(self.syntax, Syntax::Tagged).then(|| self.syntax.read(line).pop()).flatten();
        last.is_some_and(|change| change.map_or(true, |change| nanos(change.time) < nanos(self.last_time)))
    }

    fn pause(&mut self, to: &mut TraceBuilder) {
        self.release(0, to);
    }

    fn finish(&mut self, to: &mut TraceBuilder) {
        self.release(0, to);
        if let Some((first, count)) =
            self.left_out().filter(|_| !std::mem::replace(&mut self.has_warned_of_others, true))
        {
            to.warnings.line(first, format_args!("{}. It is left out; --pattern reads such lines", unsure(count)));
        }
    }

    fn joins_charts(&self) -> bool {
        true
    }

    fn summary(&self, lines: u64) -> Option<String> {
        const NAMED: usize = 4;
        let mut real: Vec<_> = self.machines.iter().filter(|(_, machine)| machine.is_real).collect();
        real.sort_unstable_by_key(|(name, machine)| (machine.first_line, *name));
        let matched: u64 = real.iter().map(|(_, machine)| machine.lines).sum();
        let mut names = real.iter().take(NAMED).map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        names.extend((real.len() > NAMED).then(|| format!(" and {} more", real.len() - NAMED)));
        let of = if real.len() > 1 { format!(", of {names}") } else { String::new() };
        let times =
            if self.has_stamps || matched == 0 { "" } else { "; they have no times, so those shown are made up" };
        Some(format!("{matched} of {lines} lines matched as transitions{of}{times}"))
    }
}

fn unsure(count: u64) -> String {
    let lines = if count == 1 { "it looks".to_owned() } else { format!("it and {} more look", count - 1) };
    format!("{lines} like `From -> To`, but no other line goes on from there, so it may not be a transition")
}

impl Log {
    pub fn new(pattern: Option<Pattern>) -> Self {
        Self { syntax: pattern.map_or(Syntax::Arrows, Syntax::Pattern), ..Self::default() }
    }

    /// Takes a line of a text whose format is not known yet.
    pub fn probe(&mut self, number: u64, line: &str) {
        for change in self.syntax.read(line) {
            self.hold(number, change.ok());
        }
        if self.is_full() && !self.has_machine() {
            self.waiting.pop_front();
        }
    }

    /// Whether some of the lines so far are a machine's transitions.
    pub fn has_machine(&self) -> bool {
        !self.real_kinds.is_empty()
    }

    /// Whether no more lines can wait.
    pub fn is_full(&self) -> bool {
        self.waiting.len() >= WINDOW
    }

    /// Why lines that look like transitions gave no machine.
    pub fn doubt(&self) -> Option<String> {
        self.left_out().map(|(first, count)| format!("line {first}: {}", unsure(count)))
    }

    /// The number of the first line that looks like a transition and is of no machine, and how many such there are.
    fn left_out(&self) -> Option<(u64, u64)> {
        let others = || self.machines.values().filter(|machine| !machine.is_real);
        Some((others().map(|machine| machine.first_line).min()?, others().map(|machine| machine.lines).sum()))
    }

    /// Returns whether there was room for its machine.
    fn hold(&mut self, number: u64, change: Option<Change>) -> bool {
        /// Whole numbers from here on are nanoseconds, and not seconds that happen to have no fraction.
        const LARGE: u64 = 1_000_000;
        if let Some(change) = &change {
            if self.machines.len() == MAX_MACHINES && !self.machines.contains_key(&change.machine) {
                return false;
            }
            let machine = self.machines.entry(change.machine.clone()).or_default();
            machine.is_real |= !matches!(self.syntax, Syntax::Arrows);
            machine.count(number, change);
            if machine.is_real && !std::mem::replace(&mut machine.has_real_kind, true) {
                self.real_kinds.insert(kind_of(&change.machine).to_owned());
            }
            self.has_stamps |= machine.is_real && change.time.is_some();
            self.last_time = change.time;
            self.votes_for_seconds += match change.time {
                Some(Time::Fractional(_)) => 1,
                Some(Time::Whole(LARGE..)) => -1,
                _ => 0,
            };
        }
        self.waiting.push_back((number, change));
        true
    }

    fn with_unit(&self, time: Time) -> Time {
        if self.votes_for_seconds > 0 { time.in_seconds() } else { time }
    }

    /// Writes the transitions that wait, but for the last `kept`.
    fn release(&mut self, kept: usize, to: &mut TraceBuilder) {
        while self.waiting.len() > kept
            && let Some((number, change)) = self.waiting.pop_front()
        {
            if change.is_none_or(|change| !self.apply(number, change, to)) && to.has_begun() {
                to.next_frame(to.now().1);
                to.gap(Gap::Unreadable);
            }
        }
    }

    /// Returns whether the line could be read.
    fn apply(&mut self, number: u64, change: Change, to: &mut TraceBuilder) -> bool {
        let time = change.time.map(|time| self.with_unit(time));
        if let Some(Time::Fractional(_)) = time {
            to.warnings.line(number, TAGGED_FORM);
            return false;
        }
        let Some(machine) = self.machines.get_mut(&change.machine) else { return true };
        machine.is_real = machine.is_real || self.real_kinds.contains(kind_of(&change.machine));
        if !machine.is_real {
            machine.passed_over = Some((number, change));
            return true;
        }
        let chart = *machine.chart.get_or_insert_with(|| {
            let kind = kind_of(&change.machine);
            *self.charts.entry(kind.to_owned()).or_insert_with(|| to.add_chart(GrowingChart::new(kind)))
        });
        let earlier = machine.passed_over.take();
        let mut lines = earlier.iter().map(|(number, change)| (*number, change)).chain([(number, &change)]);
        let written = lines.try_for_each(|(own, change)| {
            // A line that was passed over keeps its time only if no other has come since.
            if own == number || !to.has_begun() {
                self.clock.set(own, change.frame, if own == number { time } else { change.time }, to);
            }
            if let Some(doubt) = change.doubt {
                to.warnings.once(own, doubt);
            }
            machine.apply((own, change), chart, &self.clock, to)
        });
        written.inspect_err(|limit| to.warnings.once(number, limit.0)).is_ok()
    }
}

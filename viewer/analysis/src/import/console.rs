//! Console logs with `[HFSM] Idle -> Run @ 8123000000` among other output.

use statescope_core::{Nanos, StateId};
use statescope_trace::Engine;

use super::backlog::Backlog;
use super::outline::{Full, Outline, names};
use super::speaker::Speaker;

const TAG: &str = "[HFSM]";
const JUMP: &str = "it leaves a state that the log had not entered, as other lines may too; \
    lines are missing, or several machines share the log";

/// One transition, as a log tells it.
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
    speaker: Option<Speaker>,
    /// Added to the clock once it has gone back.
    offset: Nanos,
}

impl Console {
    /// Whether a line's time is earlier than the last, as one that lost its last digits is.
    pub fn goes_back(&self, change: Change<'_>, to: &Backlog) -> bool {
        change.time + self.offset < to.now().1
    }

    pub fn hear(&mut self, number: u64, change: Change<'_>, to: &mut Backlog) -> Result<(), Full> {
        if self.goes_back(change, to) {
            self.offset = to.now().1 - change.time;
            to.warnings.line(number, "the clock goes back; times go on from the line before");
        }
        let time = change.time + self.offset;
        let speaker = self.speaker.get_or_insert_with(|| {
            let outline = to.add_outline(Outline::new("HFSM"));
            Speaker::new("HFSM".into(), outline, Engine::Foreign, to)
        });
        let outline = &mut to[speaker.outline];
        let has_source = names(change.from).next().is_some();
        let left = speaker.active().iter().rev().copied().find(|&state| outline.ends_in(state, change.from));
        let source = left.map_or_else(|| outline.path(change.from), Ok)?;
        let target = if change.from == change.to { source } else { outline.path(change.to)? };
        let (before, after) = (outline.closure(&[source]), outline.closure(&[target]));

        // The source is known only from here on, and gets a frame of its own to be seen in.
        if has_source && left.is_none() {
            if !speaker.active().is_empty() {
                to.warnings.first(number, JUMP);
            }
            to.next_frame(time);
            speaker.restate(&before, to);
        }
        to.next_frame(time);
        speaker.attend(to);
        if source == target && source != StateId::ROOT {
            speaker.reenter(source);
        }
        speaker.activate(&after, to);
        to.keep_up();
        Ok(())
    }
}

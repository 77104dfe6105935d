//! JSON that a logger has put after a prefix of its own: `[10:00:00] INFO {"machine": ...}`.

use statescope_trace::Frame;

use super::Line;
use crate::importers::log::{Clock, stamp};

#[derive(Debug, Default)]
pub(super) struct Prefixed {
    /// How many lines were meant for us.
    pub lines: u64,
    /// Whether a line has had a frame or a time of its own, which the logger's would contradict.
    has_own_stamps: bool,
    clock: Clock,
}

impl Prefixed {
    /// Returns whether the line is meant for us. If the game gives no frames or times, it gets those of its prefix.
    pub fn admit(&mut self, prefix: &str, line: &mut Line<'_>) -> bool {
        if !is_meant(line) {
            return false;
        }
        self.lines += 1;
        self.has_own_stamps |= line.frame.is_some() || line.time.is_some();
        if !self.has_own_stamps {
            let stamp = stamp::find(prefix);
            (line.frame, line.time) = (stamp.frame.map(Frame), stamp.time.map(|time| self.clock.convert(time)));
        }
        true
    }
}

/// What comes before a line's JSON object, and the object, as far as there is one.
pub(super) fn split(line: &str) -> Option<(&str, &str)> {
    let is_object = |&start: &usize| line[start + 1..].trim_start().starts_with('"');
    let (prefix, rest) = line.split_at(line.match_indices('{').map(|(start, _)| start).find(is_object)?);
    // A list of objects is no log.
    (prefix.trim() != "[").then(|| (prefix, rest.rfind('}').map_or(rest, |end| &rest[..=end])))
}

/// Whether an object in a log is meant for us, as a game logs other objects too.
fn is_meant(line: &Line<'_>) -> bool {
    let has_rules_or_vars = line.detail.as_ref().is_some_and(|it| !it.candidates.is_empty() || it.vars.is_some());
    let has_chart = line.setup.as_ref().is_some_and(|setup| setup.chart.is_some());
    line.is_ours() || line.frame.is_some() || has_rules_or_vars || has_chart
}

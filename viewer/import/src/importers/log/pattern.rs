use std::str::FromStr;

use compact_str::CompactString;
use regex::Regex;
use statescope_core::closest;

use super::line::Change;
use super::stamp;
use crate::{InputErrorKind, ReadError};

const GROUPS: [&str; 6] = ["to", "from", "machine", "event", "time", "frame"];

/// A regular expression that finds a log's transitions.
///
/// Its named groups are `to`, and optionally `from`, `machine`, `event`, `time` and `frame`.
#[derive(Clone, Debug)]
pub struct Pattern(Regex);

impl FromStr for Pattern {
    type Err = ReadError;

    fn from_str(text: &str) -> Result<Self, ReadError> {
        let invalid = |why: String| ReadError::new(InputErrorKind::Invalid, why);
        let regex = Regex::new(text).map_err(|error| invalid(error.to_string()))?;
        if let Some(name) = regex.capture_names().flatten().find(|name| !GROUPS.contains(name)) {
            let help =
                closest(name, GROUPS).map(|meant| format!("\nhelp: did you mean `{meant}`?")).unwrap_or_default();
            return Err(invalid(format!("the group `{name}` is none of {}{help}", GROUPS.join(", "))));
        }
        if !regex.capture_names().any(|name| name == Some("to")) {
            let help = r"help: name the state that is entered, as in `enters (?<to>\w+)`";
            return Err(invalid(format!("the pattern has no group `to`\n{help}")));
        }
        Ok(Self(regex))
    }
}

impl Pattern {
    /// As it was written.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// None for a line that it does not match. What it has no group for is looked for before the match.
    pub(super) fn read(&self, line: &str) -> Option<Change> {
        let found = self.0.captures(line)?;
        let group = |name| found.name(name).map(|group| group.as_str().trim()).filter(|text| !text.is_empty());
        let owned = |name| group(name).map(CompactString::new);
        let before = stamp::find(&line[..found.get(0)?.start()]);
        let mut change = Change { to: owned("to")?, time: before.time, frame: before.frame, ..Change::default() };
        (change.from, change.event) = (owned("from"), owned("event"));
        change.machine = owned("machine").unwrap_or_else(|| crate::UNNAMED.into());
        if let Some(text) = group("time") {
            change.time = stamp::number(text).map(stamp::Time::in_seconds).or_else(|| stamp::find(text).time);
            change.doubt = change.time.is_none().then_some("its `time` is neither seconds nor a time of day");
        }
        if let Some(text) = group("frame") {
            change.frame = text.parse().ok();
            change.doubt = change.frame.is_none().then_some("its `frame` is not a whole number").or(change.doubt);
        }
        Some(change)
    }
}

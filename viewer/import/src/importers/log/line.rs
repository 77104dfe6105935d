//! One line of a log, as a transition.

use std::sync::LazyLock;

use regex::Regex;

use super::Pattern;
use super::stamp::{self, Time};
use crate::build::names;

pub(super) const TAG: &str = "[HFSM]";
pub(super) const TAGGED_FORM: &str = "expected `[HFSM] From -> To @ NANOSECONDS`";
const UNITLESS: &str =
    "its number may be a time in any unit, a frame or an id, so it is not used; --pattern can name it";

const SPACED: &str = "its state's name may have a space, but only the first word is used; --pattern can take all of it";

/// Words after which a number counts something else than machines.
const COUNTERS: [&str; 7] = ["tick", "step", "turn", "line", "update", "iteration", "at"];
/// Words that say nothing of which machine a line is about.
const FILLERS: &str = "trace debug info information notice warn warning error verbose log logtemp display d i v w e \
    state states machine statemachine fsm transition transitions transitioning transitioned change changed changing \
    changes switch switched switching going goes went moved moving now in from to is the of";

fn regex(pattern: &str) -> Regex {
    const NAME: &str = r"[\p{Alphabetic}_]\w*(?:(?:[/.]|::)\w+)*";
    Regex::new(&pattern.replace("NAME", NAME)).expect("it is fixed")
}

static COLOUR: LazyLock<Regex> = LazyLock::new(|| regex(r"\x1b\[[0-9;]*[A-Za-z]"));
static ARROW: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?x) (?:^|[^\w/.]) ['"`\[]? (?<from>NAME) ['"`\]]?
        (?: :'(?<outcome>[^']*)' | \s* --? [\[(]? (?<label>NAME) [\])]? )? \s* (?:-+>|=+>|→) \s* ['"`\[]? (?<to>NAME) ['"`\]]?"#,
    )
});
static FROM_TO: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?i:state|transition).*?\bfrom:? (?:state )?['"`\[]?(?<from>NAME)['"`\]]? to:? (?:state )?['"`\[]?(?<to>NAME)['"`\]]?"#,
    )
});
static EVENT: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?:^\W*on (?:event )?|\b(?:event|trigger)[:= ] *)['"`]?(NAME)"#));
/// `Goblin 2`, or `Enemy (2)` as Unity names a copy.
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| regex(r"(NAME) (\(\d+\)|\d+)(?:$|[\s:\]'])"));
static MORE_WORDS: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?: \p{Lu}\w*)+\s*$"));
static AT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?-u)@ *(\d+(?:[.,]\d+)?(?: ?[mun]?s\b)?)"));

/// One transition, as a log prints it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Change {
    pub machine: String,
    pub from: Option<String>,
    pub to: String,
    pub event: Option<String>,
    pub time: Option<Time>,
    pub frame: Option<u64>,
    /// What of the line could not be used.
    pub doubt: Option<&'static str>,
}

/// Which lines are transitions.
#[derive(Clone, Debug, Default)]
pub(super) enum Syntax {
    /// `[HFSM] Idle -> Run @ 8123000000`.
    Tagged,
    /// `Idle -> Run`, if the lines of its machine follow on from each other.
    #[default]
    Arrows,
    Pattern(Pattern),
}

impl Syntax {
    /// All that a line holds, as threads that print at once can leave out a line break. An error is a damaged one.
    pub fn read(&self, line: &str) -> Vec<Result<Change, &'static str>> {
        let plain = || COLOUR.replace_all(line, "");
        match self {
            Self::Tagged => line.split(TAG).skip(1).filter_map(tagged).collect(),
            Self::Arrows if !line.contains(['>', '→']) && !line.contains("from") => Vec::new(),
            Self::Arrows => plain().split('\r').filter_map(arrow).map(Ok).collect(),
            Self::Pattern(pattern) => plain().split('\r').filter_map(|line| pattern.read(line)).map(Ok).collect(),
        }
    }
}

/// A logger may put anything before the tag, and a colour or a unit after the time.
fn tagged(text: &str) -> Option<Result<Change, &'static str>> {
    let (from, rest) = text.split_once("->")?;
    let change = rest.split_once('@').and_then(|(to, time)| {
        let time = time.trim_start();
        let end = time.find(|c: char| !c.is_ascii_digit() && !".,".contains(c)).unwrap_or(time.len());
        let unit = time[end..].trim_start().split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        let number = time[..end].trim_end_matches(['.', ',']);
        let with_unit = (!unit.is_empty()).then(|| stamp::number(&format!("{number}{unit}"))).flatten();
        let time = Some(with_unit.or_else(|| stamp::number(number))?);
        let from = names(from).next().map(|_| from.trim().to_owned());
        names(to).next()?;
        Some(Change { machine: "HFSM".to_owned(), from, to: to.trim().to_owned(), time, ..Change::default() })
    });
    Some(change.ok_or(TAGGED_FORM))
}

fn arrow(line: &str) -> Option<Change> {
    let found = ARROW.captures(line).or_else(|| FROM_TO.captures(line))?;
    let (from, to) = (found.name("from")?, found.name("to")?);
    let (before, after) = (&line[..from.start()], &line[to.end()..]);
    // A call such as `player->update()`, or a chain that may be a path as well as several transitions.
    if after.starts_with('(') || ["->", "=>", "→"].iter().any(|arrow| after.trim_start().starts_with(arrow)) {
        return None;
    }
    let stamp = stamp::find(before);
    let at = AT.captures(after).and_then(|at| stamp::number(&at[1]));
    let event = found.name("outcome").or(found.name("label")).or_else(|| EVENT.captures(after)?.get(1));
    let is_unitless = matches!(at, Some(Time::Whole(_)));
    let (time, frame) = (at.filter(|_| !is_unitless).map(Time::in_seconds).or(stamp.time), stamp.frame);
    let has_number = is_unitless || words(&stamp.rest).next().is_some_and(|word| word.parse::<u64>().is_ok());
    Some(Change {
        machine: machine(&stamp.rest),
        from: Some(from.as_str().replace("::", "/")),
        to: to.as_str().replace("::", "/"),
        event: event.map(|event| event.as_str().to_owned()).filter(|event| !event.is_empty()),
        time,
        frame,
        doubt: (has_number && time.is_none() && frame.is_none())
            .then_some(UNITLESS)
            .or_else(|| MORE_WORDS.is_match(after).then_some(SPACED)),
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_#.".contains(c)).filter(|word| !word.is_empty())
}

/// The words before a transition, without levels, source files and the usual phrases. Only a number that ends the name stays.
fn machine(prefix: &str) -> String {
    let is_name = |word: &&str| {
        word.starts_with(|c: char| c.is_alphabetic() || "_#".contains(c))
            && !word.contains('.')
            && !FILLERS.split(' ').any(|filler| filler.eq_ignore_ascii_case(word))
    };
    let mut parts: Vec<&str> = words(prefix).filter(is_name).collect();
    let last = parts.last().filter(|last| !COUNTERS.iter().any(|counter| counter.eq_ignore_ascii_case(last)));
    let number = last.and_then(|last| NUMBERED.captures_iter(prefix).find(|found| found[1] == **last)?.get(2));
    parts.extend(number.map(|number| number.as_str()));
    let name = parts.join(" ");
    if name.is_empty() { crate::UNNAMED.to_owned() } else { crate::shortened(&name).into_owned() }
}

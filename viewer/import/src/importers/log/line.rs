//! One line of a log, as a transition.

use std::sync::LazyLock;

use compact_str::{CompactString, CompactStringExt};
use memchr::memmem::Finder;
use regex::{Captures, Regex};
use smallvec::SmallVec;

use super::Pattern;
use super::stamp::{self, Time};
use crate::build::has_names;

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
    pub machine: CompactString,
    pub from: Option<CompactString>,
    pub to: CompactString,
    pub event: Option<CompactString>,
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
    pub fn read(&self, line: &str) -> SmallVec<[Result<Change, &'static str>; 1]> {
        let plain = || COLOUR.replace_all(line, "");
        let mut changes = SmallVec::new();
        match self {
            Self::Tagged => after_tags(line).filter_map(tagged).for_each(|change| changes.push(change)),
            Self::Arrows if !line.contains(['>', '→']) && !line.contains("from") => {}
            Self::Arrows => changes.extend(plain().split('\r').filter_map(arrow).map(Ok)),
            Self::Pattern(pattern) => changes.extend(plain().split('\r').filter_map(|line| pattern.read(line)).map(Ok)),
        }
        changes
    }
}

/// What follows each tag, up to the next.
fn after_tags(line: &str) -> impl Iterator<Item = &str> {
    static FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(TAG));
    let next = |text: &str| FINDER.find(text.as_bytes());
    let mut rest = next(line).map(|start| &line[start..]);
    std::iter::from_fn(move || {
        let text = &rest?[TAG.len()..];
        let end = next(text);
        rest = end.map(|end| &text[end..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

/// A logger may put anything before the tag, and a colour or a unit after the time.
fn tagged(text: &str) -> Option<Result<Change, &'static str>> {
    let arrow = text.as_bytes().array_windows().position(|pair| pair == b"->")?;
    let (from, rest) = (&text[..arrow], &text[arrow + 2..]);
    let change = rest.split_once(['@']).and_then(|(to, time)| {
        let time = time.trim_start();
        let end = stamp::number_length(time);
        let unit = time[end..].trim_start().split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        let number = time[..end].trim_end_matches(['.', ',']);
        let with_unit = (!unit.is_empty()).then(|| stamp::number(&format!("{number}{unit}"))).flatten();
        let time = Some(with_unit.or_else(|| stamp::number(number))?);
        let (machine, from) = (CompactString::const_new("HFSM"), has_names(from).then(|| from.trim().into()));
        has_names(to).then(|| Change { machine, from, to: to.trim().into(), time, ..Change::default() })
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
    let at = captures(&AT, after).and_then(|at| stamp::number(&at[1]));
    let event = found.name("outcome").or(found.name("label")).or_else(|| captures(&EVENT, after)?.get(1));
    let is_unitless = matches!(at, Some(Time::Whole(_)));
    let (time, frame) = (at.filter(|_| !is_unitless).map(Time::in_seconds).or(stamp.time), stamp.frame);
    let has_number = is_unitless || words(&stamp.rest).next().is_some_and(|word| word.parse::<u64>().is_ok());
    Some(Change {
        machine: machine(&stamp.rest),
        from: Some(path(from.as_str())),
        to: path(to.as_str()),
        event: event.filter(|event| !event.is_empty()).map(|event| event.as_str().into()),
        time,
        frame,
        doubt: (has_number && time.is_none() && frame.is_none())
            .then_some(UNITLESS)
            .or_else(|| MORE_WORDS.is_match(after).then_some(SPACED)),
    })
}

/// For a pattern that most lines lack: `Regex::captures` allocates before it searches.
fn captures<'a>(regex: &Regex, text: &'a str) -> Option<Captures<'a>> {
    regex.is_match(text).then(|| regex.captures(text))?
}

fn path(name: &str) -> CompactString {
    if name.contains([':']) { name.replace("::", "/").into() } else { name.into() }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '#' | '.')).filter(|word| !word.is_empty())
}

/// The words before a transition, without levels, source files and the usual phrases. Only a number that ends the name stays.
fn machine(prefix: &str) -> CompactString {
    static FILLER_LIST: LazyLock<Vec<&str>> = LazyLock::new(|| FILLERS.split(' ').collect());
    let is_name = |word: &&str| {
        word.starts_with(|c: char| c.is_alphabetic() || "_#".contains(c))
            && !word.contains('.')
            && !FILLER_LIST.iter().any(|filler| filler.eq_ignore_ascii_case(word))
    };
    let mut parts: SmallVec<[&str; 4]> = words(prefix).filter(is_name).collect();
    let last = parts.last().filter(|last| !COUNTERS.iter().any(|counter| counter.eq_ignore_ascii_case(last)));
    let number = last.and_then(|last| NUMBERED.captures_iter(prefix).find(|found| found[1] == **last)?.get(2));
    parts.extend(number.map(|number| number.as_str()));
    let name = parts.join_compact(" ");
    if name.is_empty() { crate::UNNAMED.into() } else { crate::shortened(&name).into() }
}

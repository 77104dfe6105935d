//! What is typed into the search box.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use statescope_core::expr::Expr;
use statescope_core::{Chart, Problem};
use statescope_trace::{Frame, ReadingLabels};

use crate::overview::{Lane, Overview};
use crate::{Trace, frames, names};

const KEYS: [&str; 6] = ["machine", "state", "event", "outcome", "frames", "when"];
const OUTCOMES: [&str; 7] = ["consumed", "ignored", "pending", "queued", "lost", "expired", "dropped"];

/// A search. All of its parts must match.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// Each is part of the name of the machine, the state or the event, or of the outcome. In lower case.
    pub(super) words: Vec<String>,
    pub(super) machine: Option<Pattern>,
    pub(super) state: Option<Pattern>,
    pub(super) event: Option<Pattern>,
    pub(super) outcome: Option<&'static str>,
    pub(super) frames: RangeInclusive<Frame>,
    pub(super) condition: Option<String>,
}

/// A whole name in any case, in which `*` stands for any text.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pattern {
    typed: String,
    lower: wildmatch::WildMatch,
}

impl Pattern {
    fn new(text: &str) -> Option<Self> {
        Some(Self { typed: text.to_owned(), lower: wildmatch::WildMatch::new(&text.to_lowercase()) })
    }

    pub fn matches(&self, name: &str) -> bool {
        self.lower.matches(&name.to_lowercase())
    }

    /// The problem, if it matches none of `names`.
    fn require<'a>(&self, what: &str, names: impl Iterator<Item = &'a str>) -> Option<Problem> {
        let names: Vec<&str> = names.collect();
        (!names.iter().any(|name| self.matches(name))).then(|| self.unknown(what, names))
    }

    fn unknown<'a>(&self, what: &str, names: impl IntoIterator<Item = &'a str>) -> Problem {
        let names: BTreeSet<&str> = names.into_iter().collect();
        Problem::new(format!("the trace has no {what} named {:?}", self.typed)).suggest(&self.typed, names)
    }

    /// Whether it matches a tail of the path.
    pub fn matches_path(&self, path: &str) -> bool {
        self.matches(path) || path.match_indices('/').any(|(at, _)| self.matches(&path[at + 1..]))
    }
}

impl Query {
    /// Reads plain words, `machine:`, `state:`, `event:`, `outcome:`, `frames:A..B`, and a guard expression.
    ///
    /// A value with spaces goes in quotes. Text with an operator is an expression; `when:` makes any text one.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let (words, machine, state, event, outcome, condition) = Default::default();
        let mut query = Self { words, machine, state, event, outcome, frames: Frame::ALL, condition };
        let (mut rest, mut is_condition) = (Vec::new(), false);
        for token in tokens(text) {
            let keyed = token.split_once(':').filter(|(key, _)| key.chars().all(char::is_alphabetic));
            let Some((key, raw)) = keyed else {
                rest.push(token);
                continue;
            };
            let value = unquoted(raw);
            match key.to_lowercase().as_str() {
                "when" => (is_condition, _) = (true, rest.push(raw)),
                key if value.is_empty() && KEYS.contains(&key) => {
                    return Err(Problem::new(format!("`{key}:` needs a value right after it")));
                }
                "machine" => query.machine = Pattern::new(value),
                "state" => query.state = Pattern::new(value),
                "event" => query.event = Pattern::new(value),
                "outcome" => query.outcome = Some(outcome_word(&value.to_lowercase())?),
                "frames" | "frame" => query.frames = frames::parse_range(value)?,
                // A name may have a colon too.
                _ if statescope_core::closest(key, KEYS).is_none() => rest.push(token),
                _ => return Err(Problem::new(format!("`{key}:` is unknown")).suggest(key, KEYS)),
            }
        }
        let has_operator =
            |token: &&str| unquoted(token) == *token && token.contains(['<', '>', '=', '!', '&', '|', '(']);
        if is_condition || rest.iter().any(has_operator) {
            query.condition = Some(rest.join(" "));
        } else {
            query.words = rest.iter().map(|word| unquoted(word).to_lowercase()).collect();
        }
        Ok(query)
    }

    /// Fails if its expression fits none of a trace's charts, so that it could find nothing.
    pub fn check(&self, trace: &Trace) -> Result<(), Problem> {
        let charts = || trace.charts().iter().map(|(_, chart)| &**chart);
        // Only the records have the labels of the values that guards report.
        self.check_charts(charts(), &ReadingLabels::default())
            .or_else(|_| self.check_charts(charts(), &Overview::of(trace).labels))
    }

    fn check_charts<'a>(&self, charts: impl Iterator<Item = &'a Chart>, labels: &ReadingLabels) -> Result<(), Problem> {
        // The chart that has the most of its names is the one meant, so that chart's problem names the wrong word.
        let Some(text) = &self.condition else { return Ok(()) };
        let known_names = |chart: &Chart| {
            let words = text.split(|c: char| !(c.is_alphanumeric() || c == '_'));
            words.filter(|&word| chart.find_var(word).is_ok() || chart.guard_names().any(|name| name == word)).count()
        };
        let problems: Option<Vec<(usize, Problem)>> = charts
            .map(|chart| Some((known_names(chart), Expr::condition_with(text, chart, labels.of(chart)).err()?)))
            .collect();
        let problems = problems.unwrap_or_default();
        let most = problems.iter().map(|(known, _)| *known).max();
        let best = problems.into_iter().filter(|(known, _)| Some(*known) == most).map(|(_, problem)| problem);
        crate::likeliest(best.collect()).map_or(Ok(()), Err)
    }

    /// A likely reason why it finds nothing: its machine, state or event is none of the trace's, or its
    /// expression does not fit that machine. It may replay the trace.
    pub fn hint(&self, trace: &Trace) -> Option<Problem> {
        let charts = || trace.charts().iter().map(|(_, chart)| chart);
        let state = || {
            let pattern = self.state.as_ref()?;
            let states = || charts().flat_map(|chart| chart.states().iter().map(move |&state| (chart, state)));
            let is_known = states().any(|(chart, state)| pattern.matches_path(&chart.place(state)));
            (!is_known).then(|| pattern.unknown("state", states().map(|(chart, state)| chart.state_name(state))))
        };
        let event = || self.event.as_ref()?.require("event", charts().flat_map(|chart| names::events(chart)));
        let machine = || {
            let (pattern, overview) = (self.machine.as_ref()?, Overview::of(trace));
            let lanes = overview.lanes().iter().filter(|lane| pattern.matches(&lane.name));
            let ids: BTreeSet<_> = lanes.flat_map(Lane::charts).collect();
            let charts = ids.into_iter().filter_map(|id| Some(&**trace.charts().get(id)?));
            pattern
                .require("machine", overview.names().map(|name| &**name))
                .or_else(|| self.check_charts(charts, &overview.labels).err())
        };
        state().or_else(event).or_else(machine)
    }

    pub(super) fn picks(&self, machine: &str) -> bool {
        self.machine.as_ref().is_none_or(|pattern| pattern.matches(machine))
    }
}

fn outcome_word(word: &str) -> Result<&'static str, Problem> {
    let word = if word == "held" { "pending" } else { word };
    let unknown = || Problem::new(format!("there is no outcome {word:?}")).suggest(word, OUTCOMES);
    OUTCOMES.into_iter().find(|known| *known == word).ok_or_else(unknown)
}

/// Splits at the spaces that are not in quotes. A quote inside a word is part of it.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let (mut quote, mut last) = (None, ' ');
    let ends_token = move |c: char| {
        match c {
            '"' | '\'' if quote.is_none() && !last.is_alphanumeric() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
        last = c;
        quote.is_none() && c.is_whitespace()
    };
    text.split(ends_token).filter(|token| !token.is_empty())
}

fn unquoted(text: &str) -> &str {
    ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

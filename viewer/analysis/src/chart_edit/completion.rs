//! The names that could complete what the user is typing.

use std::ops::Range;

use statescope_core::def::Action;
use statescope_core::expr::{function_names, written_name};
use statescope_core::{Chart, EventKind, StateId};

/// Which names a field takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Vocabulary {
    Nothing,
    Expression,
    Actions,
    /// Events, and constants for their limits.
    Events,
    /// Constants and variables.
    Numbers,
    States,
}

/// What can replace a range of a field's text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Completions {
    pub range: Range<usize>,
    pub names: Vec<String>,
}

impl Vocabulary {
    /// The names that begin as the last word of `typed` does, whatever its case.
    pub fn complete(self, chart: &Chart, typed: &str) -> Completions {
        let before = typed.trim_end_matches(|c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '/'));
        // A slash is part of a state's path, and otherwise divides.
        let is_state = self == Self::States || before.trim_end_matches(['\'', '"']).ends_with("In(");
        let start = if is_state { before.len() } else { typed.rfind('/').map_or(0, |at| at + 1).max(before.len()) };
        let (before, word) = typed.split_at(start);

        let events = || (0..).map_while(|index| chart.event_name(EventKind::at(index))).map(str::to_owned);
        let constants = || chart.constants().iter().map(|(name, _)| name.clone());
        let values = || chart.vars().map(|var| chart.var_name(var).to_owned()).chain(constants());
        let is_after = |words: &[&str]| {
            before.split_whitespace().next_back().is_some_and(|last| words.contains(&last.trim_start_matches(';')))
        };
        let mut names: Vec<String> = match self {
            Self::Nothing => Vec::new(),
            _ if is_state => chart
                .states()
                .iter()
                .filter(|&&state| state != StateId::ROOT)
                .map(|&state| chart.short_path(state))
                .collect(),
            Self::Events if before.trim_end().ends_with(':') => constants().collect(),
            Self::Events => events().collect(),
            Self::Numbers => values().collect(),
            _ if before.ends_with("event.") => {
                let fields = chart.to_def().events.into_iter().flat_map(|event| event.fields);
                fields.map(|(name, _)| name).chain(["sender".to_owned()]).collect()
            }
            _ if before.ends_with('\'') => chart.to_def().enums.into_iter().flat_map(|(_, values)| values).collect(),
            Self::Actions if is_after(&["raise", "send", "cancel"]) => events().collect(),
            _ if word.is_empty() => Vec::new(),
            _ => {
                let guards = chart.guard_names().filter(|name| written_name(name) == *name);
                let mut names: Vec<String> = values().map(|name| written_name(&name)).collect();
                names.extend(guards.chain(["elapsed", "event.", "true", "false", "null", "self"]).map(str::to_owned));
                names.extend(function_names().map(|name| format!("{name}(")));
                if self == Self::Actions {
                    names.extend(action_names(chart).chain(["raise ", "send ", "cancel ", "if "]).map(str::to_owned));
                }
                names
            }
        };
        let (wanted, mut seen) = (word.to_lowercase(), rustc_hash::FxHashSet::default());
        let begins = |name: &str| name.trim_start_matches('{').to_lowercase().starts_with(&wanted);
        names.retain(|name| {
            name != word
                && !name.starts_with("done.")
                && (begins(name) || name.rsplit('/').next().is_some_and(begins))
                && seen.insert(name.clone())
        });
        Completions { range: start..typed.len(), names }
    }
}

/// The code that the chart calls already, which a game has therefore bound.
fn action_names(chart: &Chart) -> impl Iterator<Item = &str> {
    let of_states =
        chart.states().iter().flat_map(|&state| chart.state(state).entry.iter().chain(&chart.state(state).exit));
    of_states.chain(chart.rules().flat_map(|rule| &chart.rule(rule).actions)).filter_map(|action| match action {
        Action::Call(name) | Action::CallWith { name, .. } => Some(name.as_str()),
        _ => None,
    })
}

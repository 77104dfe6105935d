//! The edits, and the names by which they find their place.

use std::fmt;

use statescope_core::def::{RuleDef, Trigger};
use statescope_core::{Chart, Problem, ProblemKind, RuleId, StateId};

use crate::chart_text::time_text;

/// One change of a chart. A text is as the user typed it, and an empty one removes its field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChartEdit {
    /// Adds a child with this name. A first child becomes the initial one.
    AddState(StatePath, String),
    /// Renames a state, or the chart, and every reference to it.
    RenameState(StatePath, String),
    /// Moves the first state into the second. Rules keep their targets.
    MoveState(StatePath, StatePath),
    /// Deletes a state, with what is in it and the rules that lead there.
    DeleteState(StatePath),
    /// Changes a field of a state.
    SetState(StatePath, StateField, String),
    /// Adds a rule after the state's others for this trigger, with a target or as a reaction.
    AddRule(StatePath, RuleTrigger, Option<StatePath>),
    /// Gives a rule another trigger, as the last one for it.
    SetTrigger(RuleKey, RuleTrigger),
    /// Changes a field of a rule.
    SetRule(RuleKey, RuleField, String),
    /// Deletes a rule.
    DeleteRule(RuleKey),
    /// Declares a name, or gives it another value.
    Declare(Declaration, String, String),
    /// Renames a variable or a constant, and every reference to it.
    Rename(Declaration, String, String),
    /// Removes a declaration.
    Undeclare(Declaration, String),
}

/// A state's names from below the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StatePath(pub Vec<String>);

/// A rule, as the `position`th of its state's rules for a trigger.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct RuleKey {
    pub source: StatePath,
    pub trigger: RuleTrigger,
    pub position: usize,
}

/// What makes a rule a candidate.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RuleTrigger {
    /// This event.
    Event(String),
    /// A time in ms, a constant or a variable.
    After(String),
    /// Polled once a step.
    When,
    /// Tried in every round.
    Always,
    /// The state's children have finished.
    Done,
    /// A global rule for these events, with commas between them. With none it is polled.
    Global(String),
}

/// A field of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StateField {
    /// `parallel`, `final`, `history` or `deep history`.
    Kind,
    /// The initial child, or the default of a history node.
    Initial,
    /// `shallow` or `deep`.
    Remember,
    /// Actions, with `;` between them.
    Entry,
    /// Actions, with `;` between them.
    Exit,
    /// A guard.
    Lock,
    /// Events, each with a limit or none: `Dodge: 250, Jump`.
    Defer,
}

/// A field of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RuleField {
    /// A state, several with commas between them, `push STATE` or `pop`.
    Target,
    /// An expression, or the name of a guard in code.
    Guard,
    /// Actions, with `;` between them.
    Actions,
    /// A whole number or a constant.
    Priority,
    /// `true`.
    Reenter,
    /// A time in ms or a constant.
    Fade,
}

/// What the root declares by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Declaration {
    /// With its first value.
    Variable,
    /// With its value.
    Constant,
    /// An event, with the limit of its input buffer.
    Buffer,
}

impl StatePath {
    /// The path of a state.
    pub fn of(chart: &Chart, state: StateId) -> Self {
        let below_root = chart.lineage(state).take_while(|&state| state != StateId::ROOT);
        let mut names: Vec<String> = below_root.map(|state| chart.state_name(state).to_owned()).collect();
        names.reverse();
        Self(names)
    }

    /// The path of a child.
    #[must_use]
    pub fn child(&self, name: &str) -> Self {
        Self([&self.0[..], &[name.to_owned()]].concat())
    }

    /// The path of the parent. The root's is its own.
    #[must_use]
    pub fn parent(&self) -> Self {
        Self(self.0.split_last().map(|(_, above)| above.to_vec()).unwrap_or_default())
    }

    /// The state in a chart.
    pub fn find(&self, chart: &Chart) -> Result<StateId, Problem> {
        let state = self.0.iter().try_fold(StateId::ROOT, |parent, name| chart.child(parent, name));
        state.ok_or_else(|| Problem::new(format!("there is no state {self}")).with_kind(ProblemKind::UnknownName))
    }
}

impl fmt::Display for StatePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("/"))
    }
}

impl RuleTrigger {
    /// A rule has one for each of its events, as a file lists it under each.
    fn all_of(rule: &RuleDef) -> Vec<Self> {
        match &rule.trigger {
            Trigger::On(events) if rule.global => vec![Self::Global(events.join(", "))],
            _ if rule.global => vec![Self::Global(String::new())],
            Trigger::On(events) => events.iter().cloned().map(Self::Event).collect(),
            Trigger::After(delay) => vec![Self::After(time_text(*delay, rule.delay_name.as_ref()))],
            Trigger::When => vec![Self::When],
            Trigger::Always => vec![Self::Always],
            Trigger::Done => vec![Self::Done],
        }
    }

    /// Its event or its delay, if it is of a kind that has one.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Event(text) | Self::After(text) | Self::Global(text) => Some(text),
            Self::When | Self::Always | Self::Done => None,
        }
    }

    /// The same kind of trigger with another event or delay.
    #[must_use]
    pub fn with_text(&self, text: &str) -> Self {
        let text = text.trim().to_owned();
        match self {
            Self::Event(_) => Self::Event(text),
            Self::After(_) => Self::After(text.strip_suffix(" ms").map_or_else(|| text.clone(), str::to_owned)),
            Self::Global(_) => Self::Global(text),
            _ => self.clone(),
        }
    }
}

impl RuleKey {
    /// The keys of a state's rules, in their order.
    pub fn all_of(chart: &Chart, state: StateId) -> Vec<(Self, RuleId)> {
        let (source, mut counts) = (StatePath::of(chart, state), rustc_hash::FxHashMap::default());
        let mut keys = Vec::new();
        for &rule in chart.rules_of(state) {
            for trigger in RuleTrigger::all_of(chart.rule(rule)) {
                let count: &mut usize = counts.entry(trigger.clone()).or_default();
                keys.push((Self { source: source.clone(), trigger, position: *count }, rule));
                *count += 1;
            }
        }
        keys
    }

    /// A rule's keys. It has several if it is for several events.
    pub fn of(chart: &Chart, rule: RuleId) -> impl Iterator<Item = Self> + use<> {
        let keys = Self::all_of(chart, chart.rule(rule).source).into_iter();
        keys.filter(move |(_, other)| *other == rule).map(|(key, _)| key)
    }

    /// The rule in a chart.
    pub fn find(&self, chart: &Chart) -> Result<RuleId, Problem> {
        let found = Self::all_of(chart, self.source.find(chart)?).into_iter().find(|(key, _)| key == self);
        found.map(|(_, rule)| rule).ok_or_else(|| Problem::new(format!("{} has no such rule", self.source)))
    }
}

//! A controller's parameters as variables, and a transition's conditions on them.

use rustc_hash::FxHashMap;
use statescope_core::expr::written_name;
use statescope_core::{Cmp, Literal, StateId};

use super::asset::{Object, Yaml};
use crate::charts::draft::Draft;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Float,
    Int,
    Bool,
    Trigger,
}

/// What must hold for a transition, or for several that are taken as one.
#[derive(Clone, Default)]
pub(super) struct Conditions<'a> {
    pub terms: Vec<String>,
    /// The triggers that taking it resets.
    pub triggers: Vec<&'a str>,
}

impl Conditions<'_> {
    /// Adds the conditions of a later transition, given that the terms in `known` hold. Fails if they cannot hold.
    pub fn and(&self, later: Self, known: &[String]) -> Option<Self> {
        let mut both = self.clone();
        both.triggers.extend(later.triggers);
        for term in later.terms {
            let holds = |term: &String| both.terms.contains(term) || known.contains(term);
            if holds(&opposite(&term)) {
                return None;
            } else if !holds(&term) {
                both.terms.push(term);
            }
        }
        Some(both)
    }
}

/// For a term that tests a bool, the term for its other value.
pub(super) fn opposite(term: &str) -> String {
    term.strip_prefix('!').map_or_else(|| format!("!{term}"), String::from)
}

pub(super) struct Parameters<'a>(FxHashMap<&'a str, (Kind, f64)>);

impl<'a> Parameters<'a> {
    pub fn declare(controller: &'a Object<'_>, draft: &mut Draft) -> Self {
        let mut parameters = FxHashMap::default();
        for parameter in controller.get("m_AnimatorParameters").list() {
            // The values of `AnimatorControllerParameterType`.
            let (kind, key) = match parameter.get("m_Type").text() {
                "1" => (Kind::Float, "m_DefaultFloat"),
                "3" => (Kind::Int, "m_DefaultInt"),
                "4" => (Kind::Bool, "m_DefaultBool"),
                "9" => (Kind::Trigger, "m_DefaultBool"),
                _ => continue,
            };
            let (name, first) = (parameter.get("m_Name").text(), parameter.get(key).number().unwrap_or_default());
            let literal = match kind {
                Kind::Float => Literal::Float(first),
                Kind::Int => Literal::Int(first as i64),
                Kind::Bool | Kind::Trigger => Literal::Bool(first != 0.0),
            };
            draft.variable(name, literal);
            parameters.entry(name).or_insert((kind, first));
        }
        Self(parameters)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The parameter that a condition tests, and how. A bool is compared with 0.
    fn test<'c>(&self, condition: &'c Yaml<'_>) -> Option<(&'c str, Kind, Cmp, f64)> {
        let name = condition.get("m_ConditionEvent").text();
        let &(kind, _) = self.0.get(name)?;
        // The key is misspelt in Unity's files.
        let threshold = condition.get("m_EventTreshold").number();
        // The values of `AnimatorConditionMode`.
        let (cmp, threshold) = match (kind, condition.get("m_ConditionMode").text()) {
            (Kind::Bool | Kind::Trigger, "1") => (Cmp::Ne, 0.0),
            (Kind::Bool, "2") => (Cmp::Eq, 0.0),
            (Kind::Float | Kind::Int, "3") => (Cmp::Gt, threshold?),
            (Kind::Float | Kind::Int, "4") => (Cmp::Lt, threshold?),
            (Kind::Int, "6") => (Cmp::Eq, threshold?),
            (Kind::Int, "7") => (Cmp::Ne, threshold?),
            _ => return None,
        };
        Some((name, kind, cmp, threshold))
    }

    pub fn conditions(&self, transition: &'a Object<'_>, source: StateId, draft: &mut Draft) -> Conditions<'a> {
        let mut all = Conditions::default();
        for condition in transition.get("m_Conditions").list() {
            let term = match self.test(condition) {
                Some((name, Kind::Trigger, ..)) => {
                    all.triggers.push(name);
                    written_name(name)
                }
                Some((name, Kind::Bool, Cmp::Ne, _)) => written_name(name),
                Some((name, Kind::Bool, ..)) => format!("!{}", written_name(name)),
                Some((name, _, cmp, threshold)) => format!("{} {cmp} {threshold}", written_name(name)),
                None => {
                    let name = format!("condition on {}", condition.get("m_ConditionEvent").text());
                    draft.guard_in_code(source, transition.line, &name, "the parameter is missing or has another type")
                }
            };
            all.terms.push(term);
        }
        all
    }

    /// Whether a transition's conditions hold for the parameters' default values.
    pub fn hold_at_first(&self, transition: &Object<'_>) -> bool {
        transition.get("m_Conditions").list().iter().all(|condition| {
            self.test(condition).is_some_and(|(name, _, cmp, threshold)| match (self.0[name].1, cmp) {
                (first, Cmp::Gt) => first > threshold,
                (first, Cmp::Lt) => first < threshold,
                (first, _) => (first == threshold) == (cmp == Cmp::Eq),
            })
        })
    }
}

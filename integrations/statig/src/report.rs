//! A chart and a dispatch as the members of JSON lines.

use serde_json::{Value, json};
use statig::Outcome;

use crate::hooks::{Chart, Dispatch, Rule};

impl Chart {
    /// `is_stepped` says that its events are `()`, so that a rule without an event is polled.
    pub(crate) fn declaration(&self, name: &str, is_stepped: bool) -> Value {
        let mut rules = Vec::new();
        for rule in self.rules {
            // A rule for any event is shown under each event that tries it.
            for event in if is_stepped { &[""] } else { rule.events } {
                let mut declared = self.describe(rule);
                declared["event"] = json!(event);
                rules.push(declared);
            }
        }
        json!({"chart": name, "states": self.states, "initial": self.initial, "rules": rules})
    }

    fn describe(&self, rule: &Rule) -> Value {
        json!({"source": self.states[rule.source], "target": self.states[rule.target], "guard": rule.guard})
    }

    /// `event` is the event's `Debug` text, and `now` the state after it.
    pub(crate) fn step(&self, event: &str, dispatch: &Dispatch, now: usize) -> Option<Value> {
        let (taker, outcome) = dispatch.answers.last()?;
        let name = event.split(['(', '{']).next().unwrap_or_default().trim();
        let is_for_event = |rule: &&Rule| rule.events.is_empty() || rule.events.contains(&name);
        let winner = dispatch.reached.map(|rule| &self.rules[rule]).filter(|rule| rule.source == *taker);

        let refused = self.rules.iter().filter(is_for_event).filter(|rule| is_refused(rule, dispatch));
        let mut candidates: Vec<_> = refused.map(|rule| self.candidate(rule, false, dispatch)).collect();
        let source = self.states[*taker];
        match (outcome, winner.filter(|rule| self.contains(rule.target, now))) {
            (Outcome::Transition(()), Some(rule)) => candidates.push(self.candidate(rule, true, dispatch)),
            (Outcome::Transition(()), None) => candidates.push(json!({"source": source, "target": self.states[now]})),
            // With no candidate, the state's rule for the event would be taken to have run.
            (Outcome::Handled, _) if candidates.is_empty() && !name.is_empty() => {
                candidates.push(json!({"source": source}));
            }
            _ => {}
        }

        if name.is_empty() && candidates.is_empty() {
            return None;
        }
        let mut line = json!({"candidates": candidates});
        if !name.is_empty() {
            line["event"] = json!(name);
            line["route"] = dispatch.answers.iter().map(|(state, _)| self.states[*state]).collect();
            line["status"] = json!(if *outcome == Outcome::Super { "ignored" } else { "consumed" });
        }
        if !name.is_empty() && event != name {
            line["data"] = json!(event[name.len()..].trim());
        }
        if *outcome == Outcome::Transition(()) {
            line["active"] = json!(self.states[now]);
        }
        Some(line)
    }

    fn contains(&self, outer: usize, inner: usize) -> bool {
        self.states[inner].strip_prefix(self.states[outer]).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    fn candidate(&self, rule: &Rule, holds: bool, dispatch: &Dispatch) -> Value {
        let mut candidate = self.describe(rule);
        candidate["holds"] = json!(holds);
        let on_the_way =
            dispatch.branches.iter().filter(|at| rule.branches.iter().any(|(point, _)| *point == at.point));
        let readings: Vec<_> = on_the_way.flat_map(|at| &at.readings).collect();
        if !readings.is_empty() {
            candidate["values"] = json!(readings);
        }
        candidate
    }
}

fn is_refused(rule: &Rule, dispatch: &Dispatch) -> bool {
    let went_elsewhere = |&(point, needed)| dispatch.branches.iter().any(|at| at.point == point && at.taken != needed);
    rule.branches.iter().any(went_elsewhere)
}

//! A variable that a state sets on entry, and that one way out sets back and another does not.

use statescope_core::memory::Memory;
use statescope_core::{Action, Chart, RuleId, StateId};

use super::{Finding, Kind};
use crate::names::sets;

/// This many of the rules that do not set it back are named.
const NAMED: usize = 3;

#[derive(Clone, Debug)]
pub(super) struct MissingReset {
    pub state: StateId,
    var: String,
    value: String,
    resets: RuleId,
    pub others: Vec<RuleId>,
}

/// The variables to which actions give a value that is written out, with those values.
fn fixed_writes(actions: &[Action]) -> impl Iterator<Item = (&String, &str)> {
    let is_fixed =
        |text: &str| matches!(text, "true" | "false" | "null") || text.parse::<f64>().is_ok() || text.starts_with('\'');
    actions.iter().filter_map(move |action| match action {
        Action::Set { var, to } if is_fixed(to.trim()) => Some((var, to.trim())),
        _ => None,
    })
}

pub(super) fn missing_resets(chart: &Chart) -> Vec<MissingReset> {
    let (memory, mut found) = (Memory::new(chart), Vec::new());
    for &state in chart.states() {
        for (var, value) in fixed_writes(&chart.state(state).entry) {
            let sources = chart.subtree(state).iter().copied().chain(chart.lineage(state).skip(1));
            let exits = sources.flat_map(|source| chart.rules_of(source)).filter_map(|&rule| {
                let domain = chart.rule_domain(&memory, rule)?;
                let comes_back = chart.rule(rule).targets.iter().any(|&target| chart.contains(state, target));
                (domain != state && chart.contains(domain, state) && !comes_back).then_some((rule, domain))
            });
            let exits: Vec<_> = exits.collect();
            let sets_back =
                |rule| fixed_writes(&chart.rule(rule).actions).any(|(other, to)| other == var && to != value);
            let Some(&(resets, _)) = exits.iter().find(|(rule, _)| sets_back(*rule)) else { continue };
            let others: Vec<RuleId> =
                exits.into_iter().filter(|&exit| !deals_with(chart, exit, state, var)).map(|(rule, _)| rule).collect();
            if !others.is_empty() {
                found.push(MissingReset { state, var: var.clone(), value: value.to_owned(), resets, others });
            }
        }
    }
    found
}

/// Whether a rule that exits `state` writes the variable on its way, or asks about it first.
fn deals_with(chart: &Chart, (rule, domain): (RuleId, StateId), state: StateId, var: &str) -> bool {
    let below_domain = |state| chart.lineage(state).take_while(|&above| above != domain);
    let def = chart.rule(rule);
    let mut entered = def.targets.iter().flat_map(|&target| below_domain(target));
    sets(&def.actions, var)
        || below_domain(state).any(|exited| sets(&chart.state(exited).exit, var))
        || entered.any(|entered| sets(&chart.state(entered).entry, var))
        || chart.guard(rule).is_some_and(|guard| guard.vars().any(|read| chart.var_name(read) == var))
}

impl MissingReset {
    pub fn finding(&self, chart: &Chart) -> Finding {
        let Self { state, var, value, resets, others } = self;
        let (place, rule) = (chart.short_path(*state), |rule: &RuleId| format!("`{}`", chart.describe_rule(*rule)));
        let mut named: Vec<String> = others.iter().take(NAMED).map(rule).collect();
        named.extend((others.len() > NAMED).then(|| format!("{} more", others.len() - NAMED)));
        let title = format!("{}: {var} stays {value} on some ways out of {place}", chart.name());
        let detail = format!(
            "{place} sets it on entry, and {} sets it back. It is not set back by {}. An exit action of {place} would cover every way out.",
            rule(resets),
            named.join(", or by "),
        );
        Finding { state: Some(*state), rule: others.first().copied(), ..Finding::new(Kind::NotReset, title, detail) }
    }
}

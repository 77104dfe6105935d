//! Warns where a chart runs differently here than in XState or SCXML, because our semantics differ on purpose.

use std::collections::BTreeSet;

use super::MAX_PROBLEMS;
use crate::def::{Semantics, StateKind, Trigger};
use crate::{Chart, Depth, Nanos, Position, Problem, RuleId, StateId};

/// Comparing rules with each other costs the square of their count, so it stops here.
const MAX_RULE_PAIRS: usize = 1_000_000;

/// `explicit_reentry` is given for a file of XState 4, and holds the rules that say whether they exit their source.
pub(super) fn find(chart: &Chart, explicit_reentry: Option<&BTreeSet<Position>>) -> Vec<Problem> {
    let mut finder = DifferenceFinder { chart, warnings: Vec::new() };
    let is_xstate = chart.def.semantics == Semantics::Native;
    if is_xstate && has_own_features(chart) {
        return Vec::new();
    }
    let engine = if is_xstate { "XState" } else { "SCXML" };
    finder.exits_when_done(engine);
    finder.rules_above_regions(engine, is_xstate);
    if is_xstate {
        finder.wildcards();
        finder.always_in_regions();
        for &state in chart.states() {
            finder.xstate_state(state);
        }
        for rule in chart.rules() {
            finder.xstate_rule(rule, explicit_reentry);
        }
    }
    finder.warnings
}

/// Whether the chart uses what XState lacks, so that it was written for this engine.
fn has_own_features(chart: &Chart) -> bool {
    let in_rules = chart.def.rules.iter().any(|rule| {
        rule.global
            || rule.trigger == Trigger::When
            || rule.stack.is_some()
            || rule.priority != 0
            || rule.fade > Nanos::ZERO
    });
    in_rules
        || !chart.def.buffers.is_empty()
        || !chart.def.enums.is_empty()
        || chart.def.states.iter().any(|state| {
            !state.defer.is_empty()
                || state.remember.is_some()
                || state.lock.is_some()
                || state.weight.is_some()
                || state.tree.is_some()
        })
}

/// Whether one event could trigger both, with names matching by prefix.
fn share_an_event(a: &[String], b: &[String]) -> bool {
    let takes = |prefix: &str, name: &str| {
        prefix == "*" || name.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    a.iter().any(|a| b.iter().any(|b| takes(a, b) || takes(b, a)))
}

struct DifferenceFinder<'a> {
    chart: &'a Chart,
    warnings: Vec<Problem>,
}

impl DifferenceFinder<'_> {
    fn warn(&mut self, state: StateId, position: Option<Position>, message: &str, help: &str) {
        if self.warnings.len() < MAX_PROBLEMS {
            self.warnings.push(Problem::new(message).help(help).at(self.chart.place(state), position));
        }
    }

    fn warn_of_state(&mut self, state: StateId, message: &str, help: &str) {
        self.warn(state, self.chart.state(state).position, message, help);
    }

    fn warn_of_rule(&mut self, rule: RuleId, message: &str, help: &str) {
        let rule = self.chart.rule(rule);
        self.warn(rule.source, rule.position, message, help);
    }

    /// The state below which a rule exits, or none for a reaction.
    fn domain(&self, rule: RuleId) -> Option<StateId> {
        let rule = self.chart.rule(rule);
        let targets: Vec<StateId> = rule.targets.iter().map(|&target| self.chart.stands_for(target)).collect();
        rule.moves().then(|| self.chart.domain(rule.source, &targets, rule.reenter))
    }

    fn exits_when_done(&mut self, engine: &str) {
        let chart = self.chart;
        let ends_root = |&state: &StateId| {
            chart.state(state).kind == StateKind::Final
                && chart.lineage(state).skip(2).all(|above| chart.is_parallel(above))
        };
        let active_at_end: BTreeSet<StateId> =
            chart.states().iter().copied().filter(ends_root).flat_map(|state| chart.lineage(state)).collect();
        for state in active_at_end.into_iter().filter(|&state| !chart.state(state).exit.is_empty()) {
            let message =
                format!("{engine} runs this state's exit actions when the machine is done; here they wait for `stop`");
            self.warn_of_state(state, &message, "call `stop`, or move them to the final state's entry");
        }
    }

    /// The W3C algorithm looks for a rule from each leaf, so a region with none reaches the states above the regions.
    /// That shows only if the two rules do not conflict. XState does the same for `always`.
    fn rules_above_regions(&mut self, engine: &str, only_always: bool) {
        let chart = self.chart;
        let pairs = chart.rules().flat_map(|inner| {
            let above = chart.lineage(chart.rule(inner).source).skip(1).skip_while(|&state| !chart.is_parallel(state));
            above.flat_map(|state| chart.rules_of(state)).map(move |&outer| (inner, outer))
        });
        let exits_nothing = |rule| self.domain(rule).is_none_or(|domain| chart.is_leaf(domain));
        let both_run = |&(inner, outer): &(RuleId, RuleId)| {
            let together = match (&chart.rule(inner).trigger, &chart.rule(outer).trigger) {
                (Trigger::Always, Trigger::Always) => true,
                (Trigger::On(a), Trigger::On(b)) => !only_always && share_an_event(a, b),
                _ => false,
            };
            together && (exits_nothing(inner) || exits_nothing(outer))
        };
        let passed_over: BTreeSet<RuleId> =
            pairs.take(MAX_RULE_PAIRS).filter(both_run).map(|(_, outer)| outer).collect();
        for rule in passed_over {
            let message = format!(
                "{engine} also takes this rule when only some regions below have one; here it is taken only if none has"
            );
            self.warn_of_rule(rule, &message, "move it to a region of its own");
        }
    }

    /// XState collects `always` rules in the order in which their leaves were entered, and not in chart order.
    fn always_in_regions(&mut self) {
        let chart = self.chart;
        let always: Vec<RuleId> = chart.rules().filter(|&rule| chart.rule(rule).trigger == Trigger::Always).collect();
        let pairs = always
            .iter()
            .enumerate()
            .flat_map(|(index, &later)| always[..index].iter().map(move |&earlier| (earlier, later)));
        let order_shows = |&(a, b): &(RuleId, RuleId)| {
            let (first, second) = (chart.rule(a), chart.rule(b));
            let above = chart.common_ancestor(first.source, second.source);
            let exits_both = |rule| self.domain(rule).is_some_and(|domain| chart.contains(domain, above));
            chart.is_parallel(above)
                && ![first.source, second.source].contains(&above)
                && (exits_both(a) || exits_both(b) || !first.actions.is_empty() && !second.actions.is_empty())
        };
        let rules: BTreeSet<RuleId> = pairs.take(MAX_RULE_PAIRS).filter(order_shows).map(|(_, later)| later).collect();
        for rule in rules {
            let message = "when this `always` rule and one of another region both hold, XState puts the state that was entered first before the other; here chart order decides";
            self.warn_of_rule(rule, message, "give them guards that do not hold together");
        }
    }

    /// In XState a timer is an event, which a `*` sees unless the timer's own rule is found first.
    fn wildcards(&mut self) {
        let chart = self.chart;
        // By state, the timers' rules at or below it: all of them, and those with a guard.
        let mut counts = vec![(0, 0); chart.states().len()];
        let mut has_timer = vec![false; counts.len()];
        for rule in chart.def.rules.iter().filter(|rule| matches!(rule.trigger, Trigger::After(_))) {
            has_timer[rule.source.index()] = true;
            for state in chart.lineage(rule.source) {
                counts[state.index()].0 += 1;
                counts[state.index()].1 += usize::from(rule.guard.is_some());
            }
        }
        for rule in chart.rules() {
            let source = chart.rule(rule).source;
            let has_timer_outside = |state: StateId| {
                chart.parent(state).is_some_and(|parent| {
                    has_timer[parent.index()]
                        || chart.is_parallel(parent) && counts[parent.index()].0 > counts[state.index()].0
                })
            };
            if matches!(&chart.rule(rule).trigger, Trigger::On(events) if events.iter().any(|event| event == "*"))
                && (counts[source.index()].1 > 0 || chart.lineage(source).any(has_timer_outside))
            {
                self.warn_of_rule(
                    rule,
                    "in XState this `*` also takes the events of `after` timers; here a timer is no event",
                    "name the events that it should take",
                );
            }
        }
    }

    fn xstate_state(&mut self, state: StateId) {
        let chart = self.chart;
        let is_shallow_history = |&node: &StateId| chart.state(node).kind == StateKind::History(Depth::Shallow);
        if !chart.state(state).initial_actions.is_empty()
            && let Some(parent) = chart.parent(state)
            && (chart.is_parallel(parent) || chart.children(parent).iter().any(is_shallow_history))
        {
            let message = "XState skips the actions of this `initial` when history or a target in another region enters the state; here they run";
            self.warn_of_state(state, message, "move them to an `entry`");
        }
        // A JavaScript object lists the keys that are whole numbers first, in ascending order.
        let key_order = |region| {
            let name = chart.state_name(region);
            name.parse().ok().filter(|number: &u32| number.to_string() == name).unwrap_or(u32::MAX)
        };
        if chart.is_parallel(state) && !chart.substates(state).map(key_order).is_sorted() {
            let message = "XState puts the regions that are named by numbers first; here they keep the file's order";
            self.warn_of_state(state, message, "write them first, in ascending order");
        }
    }

    fn xstate_rule(&mut self, id: RuleId, explicit_reentry: Option<&BTreeSet<Position>>) {
        let chart = self.chart;
        let (rule, root, domain) = (chart.rule(id), chart.state(StateId::ROOT), self.domain(id));
        if domain.is_some_and(|domain| domain != rule.source && chart.contains(rule.source, domain)) {
            let message = "XState restarts every region for this rule; here it moves only the region that it targets";
            self.warn_of_rule(id, message, "give it a target in each region, or move it into the region");
        }
        let enters_root = if rule.source == StateId::ROOT {
            rule.reenter && rule.moves()
        } else {
            rule.targets.contains(&StateId::ROOT)
        };
        let has_actions = [&root.entry, &root.exit, &root.initial_actions].iter().any(|actions| !actions.is_empty());
        if enters_root && (has_actions || !chart.timers(StateId::ROOT).is_empty()) {
            let message =
                "XState runs the root's actions and starts its timers again for this rule; here the root is never left";
            self.warn_of_rule(id, message, "put the states inside one parent, and reenter that");
        }
        let is_own_history =
            |&target: &StateId| chart.is_history(target) && chart.contains(chart.stands_for(target), rule.source);
        if rule.targets.iter().any(is_own_history) {
            let message = "XState's exits and entries do not pair up for a rule that targets the history of a state that it is in; here they do";
            self.warn_of_rule(id, message, "target the history from outside its parent");
        }
        let may_keep_source = |&target: &StateId| {
            let above = chart.common_ancestor(rule.source, chart.stands_for(target));
            above == rule.source || above == chart.stands_for(target) || chart.is_parallel(above)
        };
        if rule.trigger == Trigger::Always && rule.targets.iter().all(may_keep_source) {
            let message =
                "XState takes this `always` rule again only after an event; here in every tick while its guard holds";
            self.warn_of_rule(id, message, "make its guard false once it has run");
        }
        if let (Some(explicit), Some(position)) = (explicit_reentry, rule.position)
            && rule.targets.contains(&rule.source)
            && !explicit.contains(&position)
        {
            let message = "XState 4 exits and enters the source of this rule; here, as in XState 5, it stays active";
            self.warn_of_rule(id, message, "add `\"reenter\": true`, or `false`");
        }
    }
}

//! The full text of what a picture shortens.

use egui::{RichText, Ui};
use statescope_core::def::StateKind;
use statescope_core::{Chart, Depth, RuleId, StateId};

use crate::widgets::{arrows, bold};
use statescope_picture::words::{describe_rule, state_actions, tree_outline};
use statescope_picture::{Font, deferral};

const MOST_RULES: usize = 16;

/// Shortens text to a few lines, so that a tooltip stays on the screen.
fn brief(text: &str) -> String {
    Font::LABEL.shorten(text, 3000.0)
}

pub fn state(ui: &mut Ui, chart: &Chart, state: StateId) {
    ui.set_max_width(ui.spacing().tooltip_width);
    ui.label(RichText::new(brief(&chart.place(state))).font(bold()));
    for fact in facts(chart, state) {
        ui.weak(fact);
    }
    rules(ui, chart, chart.rules_of(state));
}

/// A state's kind, initial child, history, lock, actions, deferred events and tree, a line each.
pub fn facts(chart: &Chart, state: StateId) -> Vec<String> {
    let def = chart.state(state);
    let memory = |depth| if depth == Depth::Deep { "active leaves" } else { "active child" };
    let names = |states: &[StateId]| states.iter().map(|&at| chart.state_name(at)).collect::<Vec<_>>().join(", ");
    let facts = [
        match def.kind {
            StateKind::Plain => None,
            StateKind::Parallel => Some("parallel: all its children are active together".to_owned()),
            StateKind::Final => Some("final: entering it finishes its parent".to_owned()),
            StateKind::History(depth) => Some(format!("history: stands for its parent's last {}", memory(depth))),
        },
        (!def.initial.is_empty()).then(|| format!("initial: {}", names(&def.initial))),
        def.remember.map(|depth| format!("remembers its {}", memory(depth))),
        def.lock.as_ref().map(|lock| format!("locked while {lock}")),
    ];
    let deferred = def.defer.iter().take(MOST_RULES).map(|defer| format!("defers {}", deferral(defer)));
    facts
        .into_iter()
        .flatten()
        .chain(state_actions(chart, state))
        .chain(deferred)
        .chain(tree_outline(chart, state, MOST_RULES))
        .map(|fact| brief(&fact))
        .collect()
}

pub fn rules(ui: &mut Ui, chart: &Chart, rules: &[RuleId]) {
    ui.set_max_width(ui.spacing().tooltip_width);
    for &rule in rules.iter().take(MOST_RULES) {
        let priority = Some(chart.rule(rule).priority).filter(|&priority| priority != 0);
        let priority = priority.map(|priority| format!(", priority {priority}")).unwrap_or_default();
        ui.label(brief(&arrows(&format!("{}{priority}", describe_rule(chart, rule)))));
    }
    if rules.len() > MOST_RULES {
        ui.weak(format!("and {} more", rules.len() - MOST_RULES));
    }
}

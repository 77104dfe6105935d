//! A chart as a Mermaid state diagram.

use std::fmt::Write;

use statescope_core::def::StateKind;
use statescope_core::{Chart, StateId};

/// Its states and transitions. Reactions, actions and variables are left out.
pub fn mermaid(chart: &Chart) -> String {
    let mut text = String::from("stateDiagram-v2\n");
    let from_root = chart.rules_of(StateId::ROOT).iter().any(|&rule| !chart.rule(rule).targets.is_empty());
    if from_root || chart.is_parallel(StateId::ROOT) {
        state(chart, StateId::ROOT, 1, &mut text)
    } else {
        inside(chart, StateId::ROOT, 1, &mut text)
    }
    for rule in chart.rules().map(|rule| chart.rule(rule)) {
        for target in &rule.targets {
            _ = writeln!(text, "    s{} --> s{} : {}", rule.source.index(), target.index(), escape(&rule.label()));
        }
    }
    text
}

/// Mermaid reads `#35;` as a character, so no name can be taken for its syntax or for HTML.
fn escape(text: &str) -> String {
    text.chars()
        .map(
            |c| {
                if c.is_alphanumeric() || " _.,!=+*/".contains(c) {
                    c.to_string()
                } else {
                    format!("#{};", u32::from(c))
                }
            },
        )
        .collect()
}

fn state(chart: &Chart, id: StateId, depth: usize, text: &mut String) {
    let (indent, number) = ("    ".repeat(depth), id.index());
    let history = if chart.is_history(id) { " (history)" } else { "" };
    _ = writeln!(text, "{indent}state \"{}{history}\" as s{number}", escape(chart.state_name(id)));
    if !chart.children(id).is_empty() {
        _ = writeln!(text, "{indent}state s{number} {{");
        inside(chart, id, depth + 1, text);
        _ = writeln!(text, "{indent}}}");
    }
}

fn inside(chart: &Chart, parent: StateId, depth: usize, text: &mut String) {
    let indent = "    ".repeat(depth);
    for (index, &child) in chart.children(parent).iter().enumerate() {
        if index > 0 && chart.is_parallel(parent) {
            _ = writeln!(text, "{indent}--");
        }
        state(chart, child, depth, text);
        if chart.state(child).kind == StateKind::Final {
            _ = writeln!(text, "{indent}s{} --> [*]", child.index());
        }
    }
    for child in chart.state(parent).initial.iter().filter_map(|&target| chart.child_towards(parent, target)) {
        _ = writeln!(text, "{indent}[*] --> s{}", child.index());
    }
}

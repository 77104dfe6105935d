//! How a chart names a state in a target.

use statescope_core::{Chart, StateId};

/// The names from below `top` down to `state`, with dots between them.
fn below(chart: &Chart, top: StateId, state: StateId) -> String {
    let lineage = chart.lineage(state).take_while(|&other| other != top);
    let mut names: Vec<String> = lineage.map(|state| chart.state_name(state).replace('.', "\\.")).collect();
    names.reverse();
    names.join(".")
}

/// `target` as the `initial` of `state`, or as the default of a history node.
pub fn initial_text(chart: &Chart, state: StateId, target: StateId) -> String {
    below(chart, chart.stands_for(state), target)
}

/// `target` in a rule of `source`: relative if it is near, and else from the root.
pub fn target_text(chart: &Chart, source: StateId, target: StateId) -> String {
    match chart.parent(source) {
        _ if target == StateId::ROOT => format!("#{}", chart.name()),
        _ if source != target && chart.contains(source, target) => format!(".{}", below(chart, source, target)),
        Some(parent) if parent != target && chart.contains(parent, target) => below(chart, parent, target),
        _ => format!("#{}.{}", chart.name(), below(chart, StateId::ROOT, target)),
    }
}

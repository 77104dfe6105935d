//! What a line declares of a chart.

use serde::Deserialize;
use statescope_core::def::{Node, NodeKind, StateKind, Trigger};
use statescope_core::{Nanos, StateId, limits};

use super::apply::{given, named};
use super::line::Setup;
use crate::build::{GrowingChart, LimitReached};

/// A node of a behaviour tree.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a node must be a name, or an object with `kind` and `children`")]
pub(crate) enum DeclaredNode {
    Name(String),
    Object {
        kind: Option<String>,
        name: Option<String>,
        #[serde(default)]
        children: Vec<DeclaredNode>,
    },
}

/// `after` is in seconds.
pub(super) fn trigger(event: Option<&str>, after: Option<f64>) -> Result<Trigger, LimitReached> {
    match (event.filter(|event| !event.is_empty()), after) {
        (Some(event), _) => Ok(Trigger::On(vec![event.to_owned()])),
        (None, Some(delay)) if (0.0..1e9).contains(&delay) => Ok(Trigger::After(Nanos::from_secs(delay))),
        (None, Some(_)) => Err(LimitReached("`after` must be a number of seconds, 0 or more")),
        (None, None) => Ok(Trigger::When),
    }
}

pub(super) fn declare(setup: &Setup, chart: &mut GrowingChart) -> Result<(), LimitReached> {
    // The user's file goes before what the game says of it.
    if chart.joined().is_some() {
        return Ok(());
    }
    setup.states.iter().try_for_each(|path| chart.path(path).map(drop))?;
    chart.declares_states |= !setup.states.is_empty();
    for path in &setup.parallel {
        let parallel = chart.active_state(path)?;
        chart.set_kind(parallel, StateKind::Parallel);
    }
    for path in &setup.initial {
        let state = chart.active_state(path)?;
        if let Some(parent) = chart.parent(state).filter(|&parent| chart.kind(parent) != StateKind::Parallel) {
            chart.set_initial(parent, state);
        }
    }
    for rule in &setup.rules {
        let source = named(rule.source.as_deref().unwrap_or_default(), &[], StateId::ROOT, chart)?;
        let target = given(rule.target.as_deref()).map(|target| named(target, &[], source, chart)).transpose()?;
        let guard = given(rule.guard.as_deref()).map(|guard| chart.guard(guard)).transpose()?;
        chart.rule(source, trigger(rule.event.as_deref(), rule.after)?, guard, target)?;
        chart.declares_rules = true;
    }
    for (path, top) in &setup.trees {
        let (state, mut names) = (chart.active_state(path)?, Vec::new());
        let tree = node(top, 1, &mut names)?;
        chart.add_tree(state, tree, names)?;
    }
    Ok(())
}

/// Adds the names of the node and of those below it to `names`, depth first.
fn node(declared: &DeclaredNode, depth: usize, names: &mut Vec<String>) -> Result<Node, LimitReached> {
    let (kind, name, children) = match declared {
        DeclaredNode::Name(name) => (None, Some(name.as_str()), &[][..]),
        DeclaredNode::Object { kind, name, children } => {
            (given(kind.as_deref()), given(name.as_deref()), &children[..])
        }
    };
    names.push(name.unwrap_or_default().to_owned());
    let kind = match (kind, children.len()) {
        _ if depth > limits::NESTING => return Err(LimitReached("a behaviour tree has at most 32 levels")),
        (_, 0) => NodeKind::Task(name.or(kind).unwrap_or("task").to_owned()),
        (Some("sequence"), _) => NodeKind::Sequence,
        (Some("selector"), _) => NodeKind::Selector,
        (Some("reactive_sequence"), _) => NodeKind::ReactiveSequence,
        (Some("reactive_selector"), _) => NodeKind::ReactiveSelector,
        (Some("invert"), 1) => NodeKind::Invert,
        (Some("succeed"), 1) => NodeKind::Succeed,
        (Some("fail"), 1) => NodeKind::Fail,
        _ => {
            return Err(LimitReached(
                "a node's `kind` must be sequence, selector, reactive_sequence or reactive_selector, \
                 or with one child invert, succeed or fail",
            ));
        }
    };
    let children = children.iter().map(|child| node(child, depth + 1, names)).collect::<Result<_, _>>()?;
    Ok(Node { kind, children, number_name: None })
}

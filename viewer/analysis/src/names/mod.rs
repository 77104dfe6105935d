//! Machines, frames and events as people name them.

pub mod frames;
mod link;
mod machines;

use statescope_core::def::Trigger;
use statescope_core::{Action, Chart, EventKind, Problem};

pub use self::link::Link;
pub use self::machines::MachineFilter;

/// Of the problems that a name has in several charts, a near miss is the likeliest to be about the chart meant.
pub fn likeliest(problems: Vec<Problem>) -> Option<Problem> {
    let is_near = |problem: &Problem| problem.help.as_ref().is_some_and(|help| !help.starts_with("the choices"));
    problems.into_iter().min_by_key(|problem| !is_near(problem))
}

/// The events that a chart mentions or its machines were sent, in the order of their ids.
pub(crate) fn events(chart: &Chart) -> impl Iterator<Item = &str> {
    (0..chart.name_counts().0).map_while(|kind| chart.event_name(EventKind::at(kind)))
}

/// The events that a chart's rules name.
pub(crate) fn awaited_events(chart: &Chart) -> impl Iterator<Item = &str> {
    let lists = chart.rules().filter_map(|rule| match &chart.rule(rule).trigger {
        Trigger::On(names) => Some(names),
        _ => None,
    });
    lists.flatten().map(String::as_str).filter(|name| *name != "*")
}

/// Whether any of these actions may write the variable with this name.
pub(crate) fn sets(actions: &[Action], name: &str) -> bool {
    actions.iter().any(|action| match action {
        Action::Set { var, .. } => var == name,
        Action::If { branches, otherwise } => {
            sets(otherwise, name) || branches.iter().any(|(_, then)| sets(then, name))
        }
        _ => false,
    })
}

/// A problem with its help on one line.
pub fn one_line(problem: &Problem) -> String {
    problem.help.iter().fold(problem.message.clone(), |message, help| format!("{message}; {help}"))
}

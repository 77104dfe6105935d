//! Whether a type and a chart have the same names and types.

use super::{Described, Description, FieldDescription};
use crate::def::{Action, StateKind};
use crate::{BuildError, Chart, Problem, ProblemKind, StateId, Type, VarId};

impl Chart {
    /// Checks that the chart has all that a derived type names, and that the type has all of its kind in the chart.
    ///
    /// A type needs no variant for a parent state, or for an event that the chart raises itself. Where a type that was
    /// never checked does not fit, a send fails, a state is not active, a write does nothing, and a read gives zero.
    pub fn bind<T: Described>(&self) -> Result<(), BuildError> {
        let binding = self.binding::<T>();
        let mut problems: Vec<Problem> = Vec::new();
        problems.extend(binding.states.iter().filter_map(|state| state.as_ref().err().cloned()));
        problems.extend(binding.vars.iter().filter_map(|var| var.as_ref().err().cloned()));
        problems.extend(
            binding
                .events
                .iter()
                .filter_map(|event| event.as_ref().and_then(|event| event.fits.as_ref()).err().cloned()),
        );
        let lacks = |part: &str, what: &str, name: &str| {
            Problem::new(format!("it has no {part} for the {what} {name:?}")).with_kind(ProblemKind::UnknownName)
        };
        match T::DESCRIPTION {
            Description::States(_) => {
                let is_leaf = |&state: &StateId| {
                    self.substates(state).next().is_none() && !matches!(self.row(state).kind, StateKind::History(_))
                };
                let missing = (1..self.rows.len())
                    .map(StateId::at)
                    .filter(is_leaf)
                    .filter(|leaf| binding.variants[leaf.index()].is_none());
                problems.extend(
                    missing.map(|leaf| lacks("variant", "state", &self.path(leaf)).at("", self.state(leaf).position)),
                );
            }
            Description::Events(events) => {
                let missing =
                    self.events_from_outside().into_iter().filter(|name| events.iter().all(|(other, _)| other != name));
                problems.extend(missing.map(|name| lacks("variant", "event", name)));
            }
            Description::Vars(fields) => {
                // The SCXML loader adds variables whose names start with `$`.
                let names = self.vars().map(|var| self.var_name(var)).filter(|name| !name.starts_with('$'));
                problems.extend(
                    names
                        .filter(|name| fields.iter().all(|field| field.name != *name))
                        .map(|name| lacks("field", "variable", name)),
                );
            }
            Description::Symbols(_) => {}
        }
        let problems = problems
            .into_iter()
            .map(|problem| problem.within(format_args!("`{}` does not fit the chart {}", T::NAME, self.name())));
        BuildError::check(problems.collect())
    }

    /// The events that the chart mentions, except those that its own actions, states and tasks raise or send.
    fn events_from_outside(&self) -> Vec<&str> {
        let states = self.def.states.iter().flat_map(|state| [&state.entry, &state.exit, &state.initial_actions]);
        let mut pending: Vec<&Action> =
            states.chain(self.def.rules.iter().map(|rule| &rule.actions)).flatten().collect();
        let (mut own, mut sent_away) = (Vec::new(), Vec::new());
        while let Some(action) = pending.pop() {
            match action {
                Action::Raise(event) | Action::RaiseWith { event, .. } | Action::Send { event, .. } => {
                    own.push(event.as_str())
                }
                Action::SendTo { event, .. } => sent_away.push(event.as_str()),
                Action::If { branches, otherwise } => {
                    pending.extend(branches.iter().flat_map(|(_, actions)| actions).chain(otherwise))
                }
                _ => {}
            }
        }
        let is_awaited = |name: &str| {
            self.def.rules.iter().any(|rule| matches!(&rule.trigger, crate::def::Trigger::On(events) if events.iter().any(|event| event == name)))
        };
        let is_built_in = |name: &str| {
            name == "*" || ["done.state.", "done.invoke.", "error.invoke."].iter().any(|start| name.starts_with(start))
        };
        let mentioned =
            (0..self.fixed_name_counts().0).filter_map(|index| self.event_name(crate::EventKind::at(index)));
        mentioned
            .filter(|name| !is_built_in(name) && !own.contains(name) && (!sent_away.contains(name) || is_awaited(name)))
            .collect()
    }
}

pub(super) fn var(chart: &Chart, field: &FieldDescription) -> Result<VarId, Problem> {
    let var = chart.find_var(field.name)?;
    same_type(chart, "variable", field, chart.var_type(var)).map(|()| var)
}

pub(super) fn event(chart: &Chart, name: &str, fields: &[FieldDescription]) -> Result<(), Problem> {
    let kind = chart.find_event(name)?;
    for field in fields {
        same_type(chart, "field", field, chart.declared_field(kind, field.name)?.1)
            .map_err(|problem| problem.within(name))?;
    }
    let mut declared = chart.all_fields(kind, &[]).filter_map(|(field, _)| chart.symbol_text(field));
    match declared.find(|name| fields.iter().all(|field| field.name != *name)) {
        Some(field) => Err(Problem::new(format!("its variant for {name} lacks the field {field:?}"))
            .with_kind(ProblemKind::UnknownName)),
        None => Ok(()),
    }
}

fn same_type(chart: &Chart, what: &str, field: &FieldDescription, ty: Type) -> Result<(), Problem> {
    let (name, values) = (field.name, chart.enum_values(field.name).unwrap_or_default());
    let message = if ty != field.ty {
        format!("the {what} {name:?} is {ty} in the chart, and {} in Rust", field.ty)
    } else if ty != Type::Symbol {
        return Ok(());
    } else if let Some(value) = field.symbols.iter().find(|value| values.iter().all(|other| other != *value)) {
        format!("the chart's `enums` do not give {name:?} the value {value:?}")
    } else if let Some(value) = values.iter().find(|value| !field.symbols.contains(&value.as_str())) {
        format!("the enum of the {what} {name:?} has no variant for {value:?}")
    } else {
        return Ok(());
    };
    Err(Problem::new(message).with_kind(ProblemKind::WrongType))
}

//! From the actions of a definition to those that a machine runs.

use super::compile::{Compiler, Site};
use super::logic::{CompiledAction, Fields};
use crate::def::Action;
use crate::error::{brief, over_limit};
use crate::expr::Wanted;
use crate::{Problem, Type, limits};

impl Compiler<'_> {
    pub(super) fn actions(
        &mut self,
        actions: &[Action],
        site: Site<'_>,
        depth: usize,
    ) -> Result<Box<[CompiledAction]>, Problem> {
        over_limit("`if` actions inside each other", depth, limits::NESTING)?;
        actions.iter().map(|action| self.action(action, site, depth)).collect()
    }

    fn action(&mut self, action: &Action, site: Site<'_>, depth: usize) -> Result<CompiledAction, Problem> {
        Ok(match action {
            Action::Call(name) => CompiledAction::Call(self.symbol(name)?, Fields::default()),
            Action::CallWith { name, params } => {
                CompiledAction::Call(self.symbol(name)?, self.fields(params, None, site)?)
            }
            Action::Raise(event) => CompiledAction::Raise(self.event(event)?, Fields::default()),
            Action::RaiseWith { event, data } => {
                CompiledAction::Raise(self.event(event)?, self.fields(data, Some(event), site)?)
            }
            Action::Set { var: name, to } => {
                let var = self.chart.find_var(name)?;
                let value = self.expr_for(to, Wanted::Stored(self.chart.var_type(var), name), site);
                CompiledAction::Set(
                    var,
                    value.map_err(|problem| problem.within(format_args!("`{name} = {}`", brief(to))))?,
                )
            }
            Action::Send { event, delay, delay_name, id, data } => CompiledAction::Send {
                kind: self.event(event)?,
                delay: *delay,
                delay_var: self.chart.delay_var(delay_name.as_ref())?,
                key: id.as_ref().map(|id| self.symbol(id)).transpose()?,
                data: self.fields(data, Some(event), site)?,
            },
            Action::SendTo { event, to, data } => CompiledAction::SendTo {
                kind: self.event(event)?,
                to: self
                    .expr(to, Type::Entity, site)
                    .map_err(|problem| problem.within(format_args!("`to {}`", brief(to))))?,
                data: self.fields(data, None, site)?,
            },
            Action::Cancel(id) => CompiledAction::Cancel(self.symbol(id)?),
            Action::If { branches, otherwise } => {
                let branches = branches.iter().map(|(test, actions)| {
                    let test = self
                        .expr(test, Type::Bool, site)
                        .map_err(|problem| problem.within(format_args!("`if {}`", brief(test))))?;
                    Ok((test, self.actions(actions, site, depth + 1)?))
                });
                CompiledAction::If {
                    branches: branches.collect::<Result<_, Problem>>()?,
                    otherwise: self.actions(otherwise, site, depth + 1)?,
                }
            }
        })
    }

    /// The fields of one of the machine's own events must be declared. Parameters, and the fields of an event for
    /// another machine, have the types of their expressions.
    fn fields(
        &mut self,
        fields: &[(String, String)],
        own_event: Option<&String>,
        site: Site<'_>,
    ) -> Result<Fields, Problem> {
        over_limit("fields in one action", fields.len(), limits::ACTION_FIELDS)?;
        let chart = self.chart;
        let compiled = fields.iter().enumerate().map(|(index, (name, text))| {
            if fields[..index].iter().any(|(earlier, _)| earlier == name) {
                return Err(Problem::new(format!("{name:?} is given twice")));
            }
            let wanted = match own_event {
                None => Wanted::Any,
                Some(event) => {
                    let declared =
                        chart.def.events.get(self.event(event)?.index()).map_or(&[][..], |event| &event.fields);
                    let Some((_, default)) = declared.iter().find(|(field, _)| field == name) else {
                        return Err(Problem::new(format!("the event {event} has no field named {name:?}"))
                            .help("declare the field in the chart")
                            .suggest(name, declared.iter().map(|(field, _)| field)));
                    };
                    Wanted::Stored(chart.resolved(default).ty(), name)
                }
            };
            let value = self.expr_for(text, wanted, site);
            Ok((
                self.symbol(name)?,
                value.map_err(|problem| problem.within(format_args!("`{name}: {}`", brief(text))))?,
            ))
        });
        compiled.collect()
    }
}

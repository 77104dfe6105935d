//! Puts the values of constants where a definition names them.

use rustc_hash::FxHashMap;

use super::Chart;
use crate::def::{Action, ChartDef, Defer, Node, NodeKind, Trigger};
use crate::{Literal, Nanos, Problem, ProblemKind, StateId};

struct Constants<'a> {
    values: FxHashMap<&'a str, &'a Literal>,
    vars: &'a [(String, Literal)],
}

impl Chart {
    /// The value of the constant with this name.
    pub fn constant(&self, name: &str) -> Option<&Literal> {
        self.constants.fixed_number(name).map(|index| &self.def.constants[index].1)
    }

    /// Each constant's name and value.
    pub fn constants(&self) -> &[(String, Literal)] {
        &self.def.constants
    }

    /// A first value or a default, with a constant's name replaced by its value.
    pub(crate) fn resolved<'a>(&'a self, literal: &'a Literal) -> &'a Literal {
        if let Literal::Symbol(name) = literal { self.constant(name).unwrap_or(literal) } else { literal }
    }

    pub(super) fn apply_constants(&mut self) -> Result<(), Problem> {
        let ChartDef { states, rules, constants, vars, buffers, .. } = &mut self.def;
        let constants = Constants { values: constants.iter().map(|(name, value)| (&**name, value)).collect(), vars };
        let of_buffers = buffers.iter_mut().try_for_each(|buffer| constants.limit(buffer));
        let of_states = states.iter_mut().enumerate().try_for_each(|(index, state)| {
            let mut apply = || {
                if let Some(name) = &state.weight_name {
                    state.weight = Some(constants.number(name)? as f32);
                }
                state.defer.iter_mut().try_for_each(|defer| constants.limit(defer))?;
                if let Some(tree) = &mut state.tree {
                    constants.node(tree)?;
                }
                [&mut state.entry, &mut state.exit, &mut state.initial_actions]
                    .into_iter()
                    .try_for_each(|list| constants.actions(list))
            };
            apply().map_err(|problem| (problem, StateId::at(index), state.position))
        });
        let of_rules = rules.iter_mut().try_for_each(|rule| {
            let mut apply = || {
                if let (Trigger::After(delay), Some(name)) = (&mut rule.trigger, &rule.delay_name) {
                    *delay = constants.delay(name)?;
                }
                if let Some(name) = &rule.fade_name {
                    rule.fade = constants.time(name)?;
                }
                if let Some(name) = &rule.priority_name {
                    rule.priority = constants.whole(name)?;
                }
                constants.actions(&mut rule.actions)
            };
            apply().map_err(|problem| (problem, rule.source, rule.position))
        });
        of_buffers.map_err(|problem| problem.within("`buffer`"))?;
        of_states.and(of_rules).map_err(|(problem, state, position)| {
            problem.at(if state.index() < self.rows.len() { self.place(state) } else { String::new() }, position)
        })
    }
}

impl Constants<'_> {
    fn wrong(name: &str, value: &Literal, needed: &str) -> Problem {
        Problem::new(format!("{name} is {value}, where {needed} is needed")).with_kind(ProblemKind::WrongType)
    }

    fn get(&self, name: &str) -> Result<&Literal, Problem> {
        self.values.get(name).copied().ok_or_else(|| {
            let mut names: Vec<&str> = self.values.keys().copied().collect();
            names.sort_unstable();
            Problem::new(format!("there is no constant named {name:?}")).suggest(name, names)
        })
    }

    fn number(&self, name: &str) -> Result<f64, Problem> {
        let value = self.get(name)?;
        value.as_number().ok_or_else(|| Self::wrong(name, value, "a number"))
    }

    fn whole<T: TryFrom<i64>>(&self, name: &str) -> Result<T, Problem> {
        let value = self.get(name)?;
        let whole = if let Literal::Int(whole) = *value { T::try_from(whole).ok() } else { None };
        whole.ok_or_else(|| Self::wrong(name, value, "a whole number in range"))
    }

    fn time(&self, name: &str) -> Result<Nanos, Problem> {
        let value = self.get(name)?;
        let millis = value.as_number().filter(|millis| millis.is_finite() && *millis >= 0.0);
        millis.map(Nanos::from_millis).ok_or_else(|| Self::wrong(name, value, "a time in ms, 0 or more,"))
    }

    /// A delay may also be a variable, which has no time until it is read.
    fn delay(&self, name: &str) -> Result<Nanos, Problem> {
        if !self.values.contains_key(name) && self.vars.iter().any(|(var, _)| var == name) {
            return Ok(Nanos::ZERO);
        }
        self.time(name).map_err(|problem| match problem.kind {
            ProblemKind::UnknownName => {
                let known = self.values.keys().copied().chain(self.vars.iter().map(|(var, _)| &**var));
                let mut known: Vec<&str> = known.collect();
                known.sort_unstable();
                Problem::new(format!("the delay {name:?} is no constant and no variable")).suggest(name, known)
            }
            _ => problem,
        })
    }

    fn limit(&self, defer: &mut Defer) -> Result<(), Problem> {
        if let Some(name) = &defer.limit_name {
            defer.limit = Some(self.time(name)?);
        }
        Ok(())
    }

    // These two keep a list, as a definition may be nested past the limit that is checked later.
    fn actions(&self, actions: &mut [Action]) -> Result<(), Problem> {
        let mut pending: Vec<&mut Action> = actions.iter_mut().collect();
        while let Some(action) = pending.pop() {
            match action {
                Action::Send { delay, delay_name: Some(name), .. } => *delay = self.delay(name)?,
                Action::If { branches, otherwise } => {
                    pending.extend(branches.iter_mut().flat_map(|(_, actions)| actions).chain(otherwise));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn node(&self, top: &mut Node) -> Result<(), Problem> {
        let mut pending = vec![top];
        while let Some(node) = pending.pop() {
            match (&mut node.kind, &node.number_name) {
                (NodeKind::Wait(time) | NodeKind::Timeout(time) | NodeKind::Cooldown(time), Some(name)) => {
                    *time = self.time(name)?;
                }
                (NodeKind::Repeat(times) | NodeKind::Retry(times), Some(name)) => *times = self.whole(name)?,
                _ => {}
            }
            pending.extend(&mut node.children);
        }
        Ok(())
    }
}

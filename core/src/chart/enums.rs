//! The values that a symbol may take.

use super::Chart;
use crate::{Problem, ProblemKind, Value};

impl Chart {
    /// The values that the variable, and the fields of events, with this name may take, if the chart lists them.
    #[inline]
    pub fn enum_values(&self, name: &str) -> Option<&[String]> {
        if self.def.enums.is_empty() {
            return None;
        }
        self.enums.fixed_number(name).map(|index| &*self.def.enums[index].1)
    }

    /// Fails if the variable or field with this name may not take this symbol.
    pub(crate) fn check_enum(&self, name: &str, text: &str) -> Result<(), Problem> {
        match self.enum_values(name) {
            Some(values) if !values.iter().any(|value| value == text) => {
                Err(Problem::new(format!("'{text}' is no value of {name}")).suggest(text, values))
            }
            _ => Ok(()),
        }
    }

    /// Whether the variable or field whose name `name` gives may take this value.
    #[inline]
    pub(crate) fn is_in_enum<'a>(&'a self, value: Value, name: impl FnOnce() -> &'a str) -> bool {
        match value {
            Value::Symbol(symbol) if !self.def.enums.is_empty() => {
                let text = self.symbol_text(symbol).unwrap_or_default();
                self.enum_values(name()).is_none_or(|values| values.iter().any(|value| value == text))
            }
            _ => true,
        }
    }

    /// Each enum must belong to a symbol, and have that symbol's first value.
    pub(super) fn validate_enums(&self) -> Result<(), Problem> {
        let declared = || self.def.vars.iter().chain(self.def.events.iter().flat_map(|event| &event.fields));
        let mut is_used = vec![false; self.def.enums.len()];
        for (name, first) in declared() {
            let Some(index) = self.enums.fixed_number(name) else { continue };
            is_used[index] = true;
            match self.resolved(first) {
                crate::Literal::Symbol(text) => {
                    self.check_enum(name, text).map_err(|problem| problem.within("its first value"))?
                }
                other => {
                    let problem = Problem::new(format!("{name} has an enum, but it is {}", other.ty()));
                    return Err(problem.with_kind(ProblemKind::WrongType));
                }
            }
        }
        let Some(index) = is_used.iter().position(|is_used| !is_used) else { return Ok(()) };
        let name = &self.def.enums[index].0;
        Err(Problem::new(format!("the enum {name:?} is of no variable or field"))
            .suggest(name, declared().map(|(name, _)| name)))
    }
}

//! Constants, and the numbers and times that may name one.

use std::str::FromStr;

use jsonc_parser::ast::Value;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

use super::JsonReader;
use super::value::{Members, literal};
use crate::expr::lex;
use crate::file::millis;
use crate::{Literal, Nanos, Position, Problem, Tunable};

/// The names that the root defines. They are read first, as a file's keys come in any order.
#[derive(Default)]
pub(super) struct Tuning {
    pub constants: BTreeSet<String>,
    pub vars: BTreeSet<String>,
    /// The `delays` that cannot be constants, as XState keeps their names apart from the context's.
    delays: BTreeMap<String, Nanos>,
}

impl JsonReader<'_> {
    pub(super) fn constants(&mut self, root: Members<'_>) -> Result<Vec<(String, Literal)>, Problem> {
        let mut in_context = FxHashSet::default();
        for var in root.get("context").and_then(Value::as_object).iter().flat_map(|context| &context.properties) {
            self.tuning.vars.insert(var.name.as_str().to_owned());
            in_context.insert(var.name.as_str());
            in_context.extend(var.value.as_string_lit().map(|text| &*text.value));
        }
        let mut constants = Vec::new();
        for (key, wanted) in
            [("constants", "an object of names and values"), ("delays", "an object of names and times")]
        {
            let Some(value) = root.get(key) else { continue };
            for (name, member) in self.object(wanted, value)?.iter() {
                if key == "delays" {
                    let time = self.time(&member.value)?;
                    if in_context.contains(name) || name == "elapsed" || !name.chars().all(lex::is_name_char) {
                        self.tuning.delays.insert(name.to_owned(), time);
                        continue;
                    }
                }
                if self.tuning.vars.contains(name) || !self.tuning.constants.insert(name.to_owned()) {
                    return Err(
                        self.error(member, Problem::new(format!("{name:?} is already a variable or a constant")))
                    );
                }
                let value = literal(&member.value)
                    .ok_or_else(|| self.expected("a number, a bool, text or a vector", &member.value))?;
                constants.push((name.to_owned(), value));
            }
        }
        Ok(constants)
    }

    pub(super) fn tunable_time(&self, value: &Value<'_>) -> Result<Tunable<Nanos>, Problem> {
        self.tunable(value, || self.time(value))
    }

    pub(super) fn tunable_number<T: FromStr + Default>(
        &self,
        wanted: &str,
        value: &Value<'_>,
    ) -> Result<Tunable<T>, Problem> {
        self.tunable(value, || self.number(wanted, value))
    }

    fn tunable<T: Default>(
        &self,
        value: &Value<'_>,
        plain: impl Fn() -> Result<T, Problem>,
    ) -> Result<Tunable<T>, Problem> {
        match value.as_string_lit().map(|name| &*name.value) {
            Some(name) if self.tuning.constants.contains(name) => Ok(name.into()),
            Some(name) if !self.tuning.constants.is_empty() && name.starts_with(char::is_alphabetic) => {
                let problem = Problem::new(format!("there is no constant named {name:?}"));
                Err(self.error(value, problem.suggest(name, &self.tuning.constants)))
            }
            _ => Ok(Tunable { value: plain()?, name: None }),
        }
    }

    /// A time in ms, or the name of a constant or a variable. Any other name is refused.
    pub(super) fn delay(&mut self, text: &str, at: Position) -> Option<Tunable<Nanos>> {
        let Tuning { constants, vars, delays } = &self.tuning;
        if let Some(time) = millis(text).or_else(|| delays.get(text).copied()) {
            return Some(time.into());
        }
        if constants.contains(text) || vars.contains(text) {
            return Some(text.into());
        }
        let help = match crate::closest(text, constants.iter().chain(vars).map(String::as_str)) {
            Some(meant) => format!("did you mean {meant:?}?"),
            None => "write a number of ms, 0 or more, or give the name a time in the root's `constants`".to_owned(),
        };
        self.loader.unsupported(&format!("the delay {text:?}"), &help, at);
        None
    }
}

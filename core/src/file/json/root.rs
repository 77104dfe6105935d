//! The keys that only the root has.

use jsonc_parser::ast::Value;

use super::JsonReader;
use super::value::literal;
use crate::def::EventDef;
use crate::{BuildError, Literal, Problem, State};

pub(super) const ROOT_KEYS: &[&str] =
    &["buffer", "constants", "context", "delays", "enums", "events", "global", "guards"];

impl JsonReader<'_> {
    pub(super) fn root(&mut self, value: &Value<'_>) -> Result<State, BuildError> {
        let members = self.object("a chart, which is an object", value)?;
        if members.get("states").is_none() {
            let problem = Problem::new("this is no chart: it has no `states`");
            return Err(match members.iter().find(|(key, _)| crate::closest(key, ["states"]).is_some()) {
                Some((key, member)) if key != "states" => self.error(member, problem.suggest(key, ["states"])),
                _ => self.error(value, problem),
            }
            .into());
        }
        let constants = self.constants(members)?;
        self.is_definition = members.get("transitions").is_some() && members.get("key").is_some();
        if self.is_definition {
            let message = "this is a stringified XState machine, which has lost its `always` rules, its context, the targets of its history nodes and any guard that is a function";
            self.loader.warn(Problem::new(message).help("export `machine.config` instead"), self.at(value));
        }
        let name = members.get("id").map(|id| self.text("an id", id)).transpose()?;
        let root = State { constants, ..self.state(name.unwrap_or("Chart"), value, self.at(value))? };
        // What XState calls a root that has no id.
        Ok(if name.is_none() { root.id("(machine)") } else { root })
    }

    pub(super) fn context(&mut self, value: &Value<'_>) -> Result<(), Problem> {
        // The Stately editor exports a function as its source text.
        if value.as_string_lit().is_some() {
            self.loader.unsupported("a `context` in code", "write each variable with its first value", self.at(value));
            return Ok(());
        }
        for (name, var) in self.object("an object of variables and their first values", value)?.iter() {
            match (literal(&var.value), &var.value) {
                (None, Value::Object(_) | Value::Array(_)) => {
                    let problem = Problem::new(format!("{name:?} is left out, as a variable holds no list or object"));
                    self.loader.warn(problem.help("keep it in the game's own data"), self.at(var));
                }
                (None, Value::NumberLit(_)) => return Err(self.expected("a finite decimal number", &var.value)),
                (first, _) => self.loader.vars.push((name.to_owned(), first)),
            }
        }
        Ok(())
    }

    pub(super) fn enums(&self, value: &Value<'_>) -> Result<Vec<(String, Vec<String>)>, Problem> {
        let enums = self.object("an object of names and their values", value)?.iter();
        enums
            .map(|(name, values)| Ok((name.to_owned(), self.texts("a value, which is text", &values.value)?)))
            .collect()
    }

    pub(super) fn events(&self, value: &Value<'_>) -> Result<Vec<EventDef>, Problem> {
        let mut events = Vec::new();
        for (name, event) in self.object("an object of events and their fields", value)?.iter() {
            let fields =
                self.object("an object of fields and their defaults", &event.value)?.iter().map(|(name, field)| {
                    let default = literal(&field.value).or(field.value.as_null_keyword().map(|_| Literal::NoEntity));
                    Ok((
                        name.to_owned(),
                        default
                            .ok_or_else(|| self.expected("a bool, a number, text, a vector or null", &field.value))?,
                    ))
                });
            events.push(EventDef { name: name.to_owned(), fields: fields.collect::<Result<_, Problem>>()? });
        }
        Ok(events)
    }
}

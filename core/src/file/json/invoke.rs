//! Tasks that a state invokes.

use jsonc_parser::ast::Value;

use super::JsonReader;
use crate::def::Trigger;
use crate::{Invoke, Problem, State};

const KEYS: &[&str] = &["src", "id", "onDone", "onError", "onSnapshot", "input", "data", "systemId"];

/// Our name for an event, where XState has its own for the end of a task.
pub(super) fn event_name(written: &str) -> String {
    let ends = [("xstate.done.actor.", "done"), ("xstate.error.actor.", "error"), ("error.platform.", "error")];
    let renamed = ends.iter().find_map(|(prefix, how)| Some(format!("{how}.invoke.{}", written.strip_prefix(prefix)?)));
    renamed.unwrap_or_else(|| written.to_owned())
}

impl JsonReader<'_> {
    pub(super) fn invoke(&mut self, state: &mut State, value: &Value<'_>) -> Result<(), Problem> {
        let members = self.object("an object with `src`", value)?;
        self.check_keys(members, KEYS);
        // XState 4 also writes `{"type": name}`.
        let source = members.get("src").and_then(|source| {
            source.as_string_lit().or(source.as_object().and_then(|source| source.get_string("type")))
        });
        let name = source.map(|source| &*source.value).filter(|name| !name.is_empty());
        if name.is_none() {
            self.loader.unsupported("an `invoke` that names no task", "write the task's name in `src`", self.at(value));
        }
        let mut invoke = Invoke::new(name.unwrap_or("task"));
        invoke.id = members.get("id").map(|id| self.text("an id", id)).transpose()?.map(str::to_owned);
        for (key, member) in members.present() {
            // The builder gives them their events, which have no fields.
            let mut holder = State::new("");
            match key {
                // A stringified machine has these rules in `on` too.
                "onDone" | "onError" if !self.is_definition => {
                    self.rules(&mut holder, &Trigger::On(Vec::new()), &member.value)?;
                    if key == "onDone" { &mut invoke.on_done } else { &mut invoke.on_error }.append(&mut holder.rules);
                }
                "onSnapshot" => {
                    self.loader.unsupported("`onSnapshot`", "let the task raise an event", self.at(member));
                    self.rules(state, &Trigger::On(vec!["invoke snapshot".into()]), &member.value)?;
                }
                "input" | "data" if member.value.as_object().is_none_or(|input| !input.properties.is_empty()) => {
                    let problem = Problem::new(format!("the task does not get its `{key}`"));
                    self.loader.warn(problem.help("let its code read variables"), self.at(member));
                }
                _ => {}
            }
        }
        state.invoke.push(invoke);
        Ok(())
    }
}

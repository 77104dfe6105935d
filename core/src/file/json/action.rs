use jsonc_parser::ast::Value;

use super::JsonReader;
use super::value::{Members, items};
use crate::def::Action;
use crate::file::loader::EventScope;
use crate::{Nanos, Problem};

/// The key that says what an action does, with the keys that go with it.
const FORMS: &[&[&str]] = &[&["raise"], &["set"], &["send", "delay", "id"], &["cancel"], &["if", "then", "else"]];

impl JsonReader<'_> {
    pub(super) fn actions(&mut self, value: &Value<'_>, events: &EventScope) -> Result<Vec<Action>, Problem> {
        let mut actions = Vec::new();
        items(value).iter().try_for_each(|action| self.action(action, events, &mut actions))?;
        Ok(actions)
    }

    pub(super) fn actions_of(
        &mut self,
        of: Members<'_>,
        key: &str,
        events: &EventScope,
    ) -> Result<Vec<Action>, Problem> {
        of.get(key).map_or(Ok(Vec::new()), |actions| self.actions(actions, events))
    }

    fn action(&mut self, value: &Value<'_>, events: &EventScope, actions: &mut Vec<Action>) -> Result<(), Problem> {
        if let Value::StringLit(name) = value {
            actions.push(Action::Call(name.value.to_string()));
            return Ok(());
        }
        // JSON has no functions: a list holds `null` for one, and a stringified machine its empty name.
        let name = value.as_object().and_then(|action| action.get_string("type"));
        if value.as_null_keyword().is_some() || name.is_some_and(|name| name.value.is_empty()) {
            self.loader.unsupported(
                "an action that the export lost",
                "write `set`, `raise` or the action's name",
                self.at(value),
            );
            return Ok(());
        }
        let members = self.object("an action, which is a name or an object", value)?;
        if let Some(name) = members.get("type") {
            actions.push(match self.text("an action's name", name)? {
                name if name.starts_with("xstate.") => self.built_in(name, value, members)?,
                _ => Action::Call(self.code_name(value)?.to_owned()),
            });
            return Ok(());
        }
        let Some((form, subject)) = self.form(members, FORMS)? else {
            self.check_keys(members, &[&["type"], &FORMS.concat()[..]].concat());
            let help = "an action has `type`, `raise`, `set`, `send`, `cancel` or `if`";
            self.loader.unsupported("an action that does not say what it does", help, self.at(value));
            return Ok(());
        };
        match form {
            "set" => {
                for (var, to) in self.object("an object of variables and expressions", subject)?.iter() {
                    actions.push(self.loader.set(var, &self.source_text(&to.value)?, events, self.at(to)));
                }
            }
            "if" => {
                let branch = (self.guard(subject, events)?, self.actions_of(members, "then", events)?);
                actions
                    .push(Action::If { branches: vec![branch], otherwise: self.actions_of(members, "else", events)? });
            }
            "raise" => actions.push(Action::raise(self.text("an event's name", subject)?)),
            "send" => actions.push(self.send(subject, members, true)?),
            _ => actions.push(Action::Cancel(self.text("the id of a `send`", subject)?.to_owned())),
        }
        Ok(())
    }

    /// Which of `forms` an object has, by its first key, and that key's value. Two at once are an error.
    pub(super) fn form<'a>(
        &mut self,
        members: Members<'a>,
        forms: &[&[&'static str]],
    ) -> Result<Option<(&'static str, &'a Value<'a>)>, Problem> {
        let mut found = forms.iter().filter_map(|keys| Some((keys, members.get(keys[0])?)));
        let Some((keys, subject)) = found.next() else { return Ok(None) };
        if let Some((other, value)) = found.next() {
            let problem = Problem::new(format!("one object cannot have both `{}` and `{}`", keys[0], other[0]));
            return Err(self.error(value, problem.help("give each an object of its own")));
        }
        self.check_keys(members, keys);
        Ok(Some((keys[0], subject)))
    }

    /// Without an `id`, ours is cancelled by the event's name, and XState's not at all.
    fn send(&mut self, event: &Value<'_>, members: Members<'_>, name_is_id: bool) -> Result<Action, Problem> {
        let event = self.text("an event's name", event)?;
        let delay = match members.get("delay") {
            Some(delay) => self.delay(&self.source_text(delay)?, self.at(delay)),
            None => None,
        };
        let id = members.get("id").map(|id| self.text("an id", id)).transpose()?.or(name_is_id.then_some(event));
        Ok(Action::Send { event: event.to_owned(), delay: delay.unwrap_or(Nanos::ZERO), id: id.map(str::to_owned) })
    }

    /// One of XState's own actions. Only those that raise or cancel a bare event can run.
    fn built_in(&mut self, name: &str, value: &Value<'_>, members: Members<'_>) -> Result<Action, Problem> {
        let params = members.get("params").map_or(Ok(members), |params| self.object("an object", params))?;
        let event = params.get("event").and_then(|event| match event {
            Value::Object(object) if object.properties.len() == 1 => Some(&object.get("type")?.value),
            Value::StringLit(_) => Some(event),
            _ => None,
        });
        match (name, event, params.get("sendId")) {
            ("xstate.raise", Some(event), _) if params.get("delay").is_some() => self.send(event, params, false),
            ("xstate.raise", Some(event), _) => Ok(Action::raise(self.text("an event's name", event)?)),
            ("xstate.cancel", _, Some(id)) => Ok(Action::Cancel(self.text("an id", id)?.to_owned())),
            _ => {
                let help = "use `set`, `raise`, `send` or a named action";
                self.loader.unsupported(&format!("the action `{name}`"), help, self.at(value));
                Ok(Action::Call(name.to_owned()))
            }
        }
    }

    /// The name in `{"type": name}`.
    pub(super) fn code_name<'a>(&mut self, value: &'a Value<'a>) -> Result<&'a str, Problem> {
        const WANTED: &str = "an object with the code's name as `type`";
        let members = self.object(WANTED, value)?;
        self.check_keys(members, &["type", "params"]);
        let name = self.text("a name", members.get("type").ok_or_else(|| self.expected(WANTED, value))?)?;
        let is_empty = |params: &Value<'_>| params.as_object().is_some_and(|params| params.properties.is_empty());
        if let Some(params) = members.get("params").filter(|params| !is_empty(params)) {
            let problem = Problem::new(format!("the code bound to {name:?} does not get these `params`"));
            self.loader.warn(problem.help("use a name for each case, or a variable"), self.at(params));
        }
        Ok(name)
    }
}

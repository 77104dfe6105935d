use jsonc_parser::ast::Value;

use super::JsonReader;
use super::value::{Members, items};
use crate::def::Action;
use crate::file::loader::{Destination, EventScope};
use crate::{Nanos, Problem, Tunable};

/// The key that says what an action does, with the keys that go with it.
const FORMS: &[&[&str]] =
    &[&["raise", "data"], &["set"], &["send", "delay", "id", "data", "to"], &["cancel"], &["if", "then", "else"]];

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
                _ => match (self.code_name(value)?.to_owned(), self.params(members, events)?) {
                    (name, params) if params.is_empty() => Action::Call(name),
                    (name, params) => Action::CallWith { name, params },
                },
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
                    actions.push(self.loader.set(var, &self.expression(&to.value)?, events, self.at(to)));
                }
            }
            "if" => {
                let branch = (self.guard(subject, events)?, self.actions_of(members, "then", events)?);
                actions
                    .push(Action::If { branches: vec![branch], otherwise: self.actions_of(members, "else", events)? });
            }
            "raise" => {
                let event = self.text("an event's name", subject)?.to_owned();
                let data = self.data(members, Some(&event), events)?;
                actions.push(if data.is_empty() { Action::Raise(event) } else { Action::RaiseWith { event, data } });
            }
            "send" => actions.push(match members.get("to") {
                Some(to) => self.send_to(subject, to, members, events)?,
                None => self.send(subject, members, true, events)?,
            }),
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
    fn send(
        &mut self,
        event: &Value<'_>,
        members: Members<'_>,
        name_is_id: bool,
        events: &EventScope,
    ) -> Result<Action, Problem> {
        let event = self.text("an event's name", event)?;
        let delay = match members.get("delay") {
            Some(delay) => self.delay(&self.source_text(delay)?, self.at(delay)),
            None => None,
        };
        let id = members.get("id").map(|id| self.text("an id", id)).transpose()?.or(name_is_id.then_some(event));
        let Tunable { value: delay, name: delay_name } = delay.unwrap_or(Nanos::ZERO.into());
        let data = self.data(members, Some(event), events)?;
        Ok(Action::Send { event: event.to_owned(), delay, delay_name, id: id.map(str::to_owned), data })
    }

    fn send_to(
        &mut self,
        event: &Value<'_>,
        to: &Value<'_>,
        members: Members<'_>,
        events: &EventScope,
    ) -> Result<Action, Problem> {
        if let Some(extra) = members.get("delay").or(members.get("id")) {
            let problem = Problem::new("an event for another machine has no `delay` or `id`");
            return Err(self.error(extra, problem.help("send it from an `after` rule")));
        }
        let event = self.text("an event's name", event)?.to_owned();
        let to = self.loader.note(
            self.text("an expression that gives an entity", to)?,
            Destination::Recipient,
            events,
            self.at(to),
        );
        Ok(Action::SendTo { event, to, data: self.data(members, None, events)? })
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
            ("xstate.raise", Some(event), _) if params.get("delay").is_some() => {
                self.send(event, params, false, &EventScope::Any)
            }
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
        self.text("a name", members.get("type").ok_or_else(|| self.expected(WANTED, value))?)
    }
}

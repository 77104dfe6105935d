use jsonc_parser::ast::{ObjectProp, Value};

use super::JsonReader;
use super::root::ROOT_KEYS;
use super::rule::AFTER_EVENT;
use super::value::{Members, items};
use crate::def::{Defer, StateKind, Trigger};
use crate::file::loader::EventScope;
use crate::{BuildError, Depth, Position, Problem, State};

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "id", "type", "initial", "states", "entry", "exit", "on", "always", "after", "onDone", "when", "defer", "remember",
    "lock", "weight", "tree", "history", "target", "invoke", "activities", "output", "onEntry", "onExit", "parallel",
];

const DEPTHS: &[(&str, Depth)] = &[("shallow", Depth::Shallow), ("deep", Depth::Deep)];

const KINDS: &[(&str, StateKind)] = &[
    ("parallel", StateKind::Parallel),
    ("final", StateKind::Final),
    ("history", StateKind::History(Depth::Shallow)),
    ("atomic", StateKind::Plain),
    ("compound", StateKind::Plain),
];

impl JsonReader<'_> {
    pub(super) fn state(&mut self, name: &str, value: &Value<'_>, at: Position) -> Result<State, BuildError> {
        let mut state = self.loader.open(name, at)?;
        let members = self.object("a state, which is an object", value)?;
        self.check_keys(members, &[KEYS, ROOT_KEYS].concat());
        state.def.kind = self.kind(members)?;
        if let Some(children) = members.get("states") {
            for (name, child) in self.object("an object of states by name", children)?.iter() {
                state.children.push(self.state(name, &child.value, self.at(child))?);
            }
        }
        let on = members.get("on").and_then(Value::as_object).filter(|_| self.is_definition);
        let events = on.into_iter().flat_map(|on| &on.properties);
        let timers = events.filter(|event| event.name.as_str().starts_with(AFTER_EVENT)).count();
        for (key, member) in members.present() {
            let result = self.state_key(&mut state, key, member, timers);
            self.loader.note_error(result)?;
        }
        self.loader.close();
        Ok(state)
    }

    fn kind(&self, members: Members<'_>) -> Result<StateKind, Problem> {
        let history = match members.get("history") {
            None => None,
            Some(Value::BooleanLit(flag)) => flag.value.then_some(Depth::Shallow),
            Some(depth) => Some(self.choice("history", depth, DEPTHS)?),
        };
        let parallel = members.get("parallel").map_or(Ok(false), |flag| self.flag(flag))?;
        let kind = members.get("type").map(|kind| self.choice("type", kind, KINDS)).transpose()?;
        Ok(match (kind, history) {
            (Some(StateKind::History(_)) | None, Some(depth)) if members.get("states").is_none() => {
                StateKind::History(depth)
            }
            (Some(kind), _) => kind,
            (None, _) if parallel => StateKind::Parallel,
            (None, _) => StateKind::Plain,
        })
    }

    /// `timers` counts the state's delays in a stringified machine.
    fn state_key(
        &mut self,
        state: &mut State,
        key: &str,
        member: &ObjectProp<'_>,
        timers: usize,
    ) -> Result<(), Problem> {
        let (value, at) = (&member.value, self.at(member));
        let is_history = matches!(state.def.kind, StateKind::History(_));
        self.loader.is_xstate_4 |= matches!(key, "onEntry" | "onExit" | "parallel" | "activities");
        match key {
            _ if ROOT_KEYS.contains(&key) && !self.loader.in_root() => {
                return Err(self.error(member, Problem::new(format!("only the root can have `{key}`"))));
            }
            "context" => self.context(value)?,
            "enums" => state.enums = self.enums(value)?,
            "buffer" => state.buffers = self.limits(value)?,
            "events" => state.events = self.events(value)?,
            "guards" => self.guards.extend(self.texts("the name of a guard in code", value)?),
            "global" => self.global(state, value)?,

            "id" if !self.loader.in_root() => state.def.id = Some(self.text("an id", value)?.to_owned()),
            // XState ignores it there too.
            "initial" if state.def.kind == StateKind::Parallel => {}
            "initial" => self.initial(state, value)?,
            "target" if is_history => state.initial = self.texts("a state's name", value)?,
            "target" => self.loader.warn(Problem::new("only a history node has a `target`, so it is ignored"), at),
            "history" if !is_history && value.as_boolean_lit().is_none_or(|flag| flag.value) => {
                let problem = Problem::new("only a history node has `history`, so it is ignored");
                self.loader.warn(problem.help("did you mean \"remember\"?"), at);
            }
            "entry" | "onEntry" | "exit" | "onExit" => {
                let written = items(value);
                // XState appends the actions that start and cancel a state's timers.
                let mut actions = Vec::new();
                for action in &written[..written.len().saturating_sub(timers)] {
                    actions.extend(self.actions(action, &EventScope::Any)?);
                }
                let list = if matches!(key, "entry" | "onEntry") { &mut state.def.entry } else { &mut state.def.exit };
                list.extend(actions);
            }
            "on" => self.on(state, value)?,
            "after" => self.after(state, value)?,
            "always" => self.rules(state, &Trigger::Always, value)?,
            "when" => self.rules(state, &Trigger::When, value)?,
            "onDone" if state.children.is_empty() && !items(value).is_empty() => {
                self.loader.unsupported("`onDone` on a leaf", "only a state with a final child is ever done", at);
                self.rules(state, &Trigger::On(vec!["done".into()]), value)?;
            }
            "onDone" => self.rules(state, &Trigger::Done, value)?,
            "defer" => state.def.defer = self.defer(value)?,
            "remember" => state.def.remember = Some(self.choice(key, value, DEPTHS)?),
            "lock" => state.def.lock = Some(self.guard(value, &EventScope::of(&Trigger::When))?),
            "weight" => {
                let weight = self.tunable_number("a weight, which is a number", value)?;
                (state.def.weight, state.def.weight_name) = (Some(weight.value), weight.name);
            }
            "tree" => state.def.tree = Some(self.node(value)?),
            "invoke" => items(value).iter().try_for_each(|invoke| self.invoke(state, invoke))?,
            "activities" if !items(value).is_empty() => {
                self.loader.unsupported("`activities`", "start the work in `entry` and stop it in `exit`", at);
            }
            "output" => self.loader.warn(Problem::new("a done event carries nothing, so `output` is ignored"), at),
            _ => {}
        }
        Ok(())
    }

    fn initial(&mut self, state: &mut State, value: &Value<'_>) -> Result<(), Problem> {
        let mut targets = Some(value);
        if value.as_object().is_some() {
            let members = self.object("a child's name", value)?;
            self.check_keys(members, &["target", "actions"]);
            state.def.initial_actions = self.actions_of(members, "actions", &EventScope::Any)?;
            targets = members.get("target");
        }
        state.initial = self.texts("a child's name", targets.unwrap_or(value))?;
        Ok(())
    }

    fn defer(&self, value: &Value<'_>) -> Result<Vec<Defer>, Problem> {
        if value.as_object().is_none() {
            let events = self.texts("an event's name", value)?;
            return Ok(events.into_iter().map(|event| Defer { limit_name: None, event, limit: None }).collect());
        }
        self.limits(value)
    }

    fn limits(&self, value: &Value<'_>) -> Result<Vec<Defer>, Problem> {
        let limited = self.object("an object of events and limits", value)?.iter().map(|(event, limit)| {
            let limit = limit.value.as_null_keyword().is_none().then(|| self.tunable_time(&limit.value)).transpose()?;
            Ok(Defer {
                event: event.to_owned(),
                limit: limit.as_ref().map(|limit| limit.value),
                limit_name: limit.and_then(|limit| limit.name),
            })
        });
        limited.collect()
    }
}

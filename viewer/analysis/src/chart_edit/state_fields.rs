//! Reads and changes the fields of a state.

use statescope_core::def::StateKind;
use statescope_core::{Depth, Problem};

use super::actions::split;
use super::json_text::{JsonText, Kind, Node, object, one_or_many, quoted, scalar};
use super::{Document, StateField, StatePath};

impl Document {
    /// A field of a state, as the user would type it.
    pub fn state_field(&self, path: &StatePath, field: StateField) -> String {
        let (json, Ok(node), Ok(state)) = (&self.json, self.json.state(path), path.find(self.chart())) else {
            return String::new();
        };
        if field == StateField::Kind {
            return kind_text(self.chart().state(state).kind).to_owned();
        }
        let Some(value) = node.get(self.key_of(path, node, field)) else { return String::new() };
        let list = |items: Vec<String>| items.join(", ");
        match field {
            StateField::Entry | StateField::Exit => json.actions_text(value),
            StateField::Defer if value.kind == Kind::Object => list(
                value
                    .children
                    .iter()
                    .map(|held| match held.kind {
                        Kind::Null => held.name().to_owned(),
                        _ => format!("{}: {}", held.name(), json.plain(held)),
                    })
                    .collect(),
            ),
            _ => {
                let value = value.get("target").or(value.get("type")).unwrap_or(value);
                list(value.items().iter().map(|item| json.plain(item).to_owned()).collect())
            }
        }
    }

    /// XState 4's key, if the state has that.
    fn key_of(&self, path: &StatePath, node: &Node, field: StateField) -> &'static str {
        let either = |key, old| if node.get(key).is_none() && node.get(old).is_some() { old } else { key };
        match field {
            StateField::Kind => "type",
            StateField::Initial if path.find(self.chart()).is_ok_and(|state| self.chart().is_history(state)) => {
                "target"
            }
            StateField::Initial => "initial",
            StateField::Remember => "remember",
            StateField::Entry => either("entry", "onEntry"),
            StateField::Exit => either("exit", "onExit"),
            StateField::Lock => "lock",
            StateField::Defer => "defer",
        }
    }

    pub(super) fn set_state(&self, path: &StatePath, field: StateField, text: &str) -> Result<JsonText, Problem> {
        let (json, node) = (&self.json, self.json.state(path)?);
        let (key, given) = (self.key_of(path, node, field), Some(text).filter(|text| !text.is_empty()));
        let value = match field {
            StateField::Kind => return self.set_kind(path, text),
            StateField::Initial => {
                let is_one = self.chart().find_initial(path.find(self.chart())?, text).is_ok();
                let targets = one_or_many(if is_one {
                    vec![quoted(text)]
                } else {
                    split(text, ",").into_iter().map(quoted).collect()
                });
                match node.get(key).filter(|initial| initial.kind == Kind::Object && targets.is_some()) {
                    Some(initial) => return json.spliced(json.set(initial, "target", targets)),
                    None => targets,
                }
            }
            StateField::Remember | StateField::Lock => given.map(quoted),
            StateField::Entry | StateField::Exit => json.actions_json(node.get(key), text)?,
            StateField::Defer => given.map(held_events),
        };
        json.spliced(json.set(node, key, value))
    }

    fn set_kind(&self, path: &StatePath, text: &str) -> Result<JsonText, Problem> {
        let (chart, is_deep) = (self.chart(), text == "deep history");
        let kind = Some(if is_deep { "history" } else { text }).filter(|kind| !kind.is_empty());
        let mut changes =
            vec![("type", kind.map(quoted)), ("history", is_deep.then(|| quoted("deep"))), ("parallel", None)];
        let (state, node) = (path.find(chart)?, self.json.state(path)?);
        match (kind, chart.substates(state).next()) {
            (Some("parallel"), _) => changes.push(("initial", None)),
            (None, Some(first)) if node.get("initial").is_none() => {
                changes.push(("initial", Some(quoted(&crate::chart_text::initial_text(chart, state, first)))));
            }
            _ => {}
        }
        changes.extend((kind != Some("history") && chart.is_history(state)).then_some(("target", None)));
        let set = |json: JsonText, (key, value)| json.spliced(json.set(json.state(path)?, key, value));
        changes.into_iter().try_fold(self.json.spliced(Vec::new())?, set)
    }
}

fn kind_text(kind: StateKind) -> &'static str {
    match kind {
        StateKind::Plain => "",
        StateKind::Parallel => "parallel",
        StateKind::Final => "final",
        StateKind::History(Depth::Shallow) => "history",
        StateKind::History(Depth::Deep) => "deep history",
    }
}

fn held_events(text: &str) -> String {
    let events = split(text, ",");
    if text.contains(':') {
        object(events.into_iter().map(|held| match held.rsplit_once(':') {
            Some((event, limit)) => (event.trim(), scalar(limit.trim_end_matches(" ms"))),
            None => (held, "null".to_owned()),
        }))
    } else {
        format!("[{}]", events.into_iter().map(quoted).collect::<Vec<_>>().join(", "))
    }
}

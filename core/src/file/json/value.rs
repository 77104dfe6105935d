//! JSON values as the types that a chart needs, with errors that say what was found instead.

use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;
use rustc_hash::FxHashMap;

use super::JsonReader;
use crate::file::millis;
use crate::{Literal, Nanos, Position, Problem, ProblemKind};

/// Keys that only editors and type checkers read.
const METADATA: &[&str] = &[
    "comment",
    "description",
    "meta",
    "order",
    "predictableActionArguments",
    "preserveActionOrder",
    "schema",
    "schemas",
    "tags",
    "tsTypes",
    "types",
    "version",
];

/// Keys that a stringified XState machine adds, which repeat what the others say.
const DEFINITION_KEYS: &[&str] = &["delay", "event", "eventType", "key", "source", "transitions"];

/// The members of an object in their order, no key twice.
#[derive(Clone, Copy)]
pub(super) struct Members<'a>(&'a [ObjectProp<'a>]);

impl<'a> Members<'a> {
    pub fn iter(self) -> impl Iterator<Item = (&'a str, &'a ObjectProp<'a>)> {
        self.0.iter().map(|member| (member.name.as_str(), member))
    }

    /// Those that are not `null`, which exporters write for what is absent.
    pub fn present(self) -> impl Iterator<Item = (&'a str, &'a ObjectProp<'a>)> {
        self.iter().filter(|(_, member)| !matches!(member.value, Value::NullKeyword(_)))
    }

    pub fn get(self, key: &str) -> Option<&'a Value<'a>> {
        self.present().find(|(name, _)| *name == key).map(|(_, member)| &member.value)
    }
}

/// The items of a list, or a lone value as a list of one.
pub(super) fn items<'a>(value: &'a Value<'a>) -> &'a [Value<'a>] {
    if let Value::Array(list) = value { &list.elements } else { std::slice::from_ref(value) }
}

pub(super) fn literal(value: &Value<'_>) -> Option<Literal> {
    match value {
        Value::BooleanLit(flag) => Some(flag.value.into()),
        Value::StringLit(text) => Some(text.value.to_string().into()),
        Value::NumberLit(number) => Some(Literal::parse(number.value)).filter(|number| number.ty().is_number()),
        Value::Array(list) => {
            let parts = list
                .elements
                .iter()
                .map(|part| part.as_number_lit()?.value.parse().ok().filter(|part: &f32| part.is_finite()));
            match parts.collect::<Option<Vec<f32>>>()?[..] {
                [x, y] => Some([x, y].into()),
                [x, y, z] => Some([x, y, z].into()),
                _ => None,
            }
        }
        _ => None,
    }
}

impl JsonReader<'_> {
    pub(super) fn at(&self, part: &impl Ranged) -> Position {
        self.loader.position(part.start())
    }

    pub(super) fn error(&self, part: &impl Ranged, problem: Problem) -> Problem {
        self.loader.place(problem, self.at(part))
    }

    pub(super) fn expected(&self, wanted: &str, value: &Value<'_>) -> Problem {
        let found = match value {
            Value::StringLit(text) => format!("{:?}", crate::file::draw_only::excerpt(&text.value)),
            Value::NumberLit(number) => number.value.to_owned(),
            Value::BooleanLit(flag) => flag.value.to_string(),
            Value::Object(_) => "an object".to_owned(),
            Value::Array(_) => "a list".to_owned(),
            Value::NullKeyword(_) => "null".to_owned(),
        };
        self.error(
            value,
            Problem::new(format!("expected {wanted}, but found {found}")).with_kind(ProblemKind::WrongType),
        )
    }

    pub(super) fn object<'a>(&self, wanted: &str, value: &'a Value<'a>) -> Result<Members<'a>, Problem> {
        let Value::Object(object) = value else { return Err(self.expected(wanted, value)) };
        let members = Members(&object.properties);
        let mut seen = FxHashMap::default();
        for (key, member) in members.iter() {
            if let Some(first) = seen.insert(key, member) {
                let problem = Problem::new(format!("the key {key:?} is already on line {}", self.at(first).line))
                    .with_kind(ProblemKind::Syntax);
                return Err(self.error(member, problem.help("keep one; several rules or actions go in a list")));
            }
        }
        Ok(members)
    }

    /// Warns of each key that is neither known nor an editor's.
    pub(super) fn check_keys(&mut self, members: Members<'_>, known: &[&str]) {
        for (key, member) in members.iter().filter(|(key, _)| !known.contains(key)) {
            let is_derived = self.is_definition && DEFINITION_KEYS.contains(&key);
            if !is_derived && !METADATA.contains(&key) && !key.starts_with(['$', '_']) && !key.starts_with("x-") {
                self.loader.warn_unknown("key", key, known, self.at(member));
            }
        }
    }

    pub(super) fn text<'a>(&self, wanted: &str, value: &'a Value<'a>) -> Result<&'a str, Problem> {
        value.as_string_lit().map(|text| &*text.value).ok_or_else(|| self.expected(wanted, value))
    }

    pub(super) fn texts(&self, wanted: &str, value: &Value<'_>) -> Result<Vec<String>, Problem> {
        items(value).iter().map(|item| self.text(wanted, item).map(str::to_owned)).collect()
    }

    pub(super) fn flag(&self, value: &Value<'_>) -> Result<bool, Problem> {
        value.as_boolean_lit().map(|flag| flag.value).ok_or_else(|| self.expected("true or false", value))
    }

    pub(super) fn number<T: std::str::FromStr>(&self, wanted: &str, value: &Value<'_>) -> Result<T, Problem> {
        value.as_number_lit().and_then(|number| number.value.parse().ok()).ok_or_else(|| self.expected(wanted, value))
    }

    pub(super) fn time(&self, value: &Value<'_>) -> Result<Nanos, Problem> {
        let time = value.as_number_lit().and_then(|number| millis(number.value));
        time.ok_or_else(|| self.expected("a time in ms, 0 or more", value))
    }

    pub(super) fn choice<T: Copy>(&self, key: &str, value: &Value<'_>, choices: &[(&str, T)]) -> Result<T, Problem> {
        let names = || choices.iter().map(|(name, _)| *name);
        let text = self.text(&format!("one of {}", names().collect::<Vec<_>>().join(", ")), value)?;
        let chosen = choices.iter().find(|(name, _)| *name == text).map(|(_, choice)| *choice);
        chosen.ok_or_else(|| {
            self.error(value, Problem::new(format!("`{key}` cannot be {text:?}")).suggest(text, names()))
        })
    }
}

//! How each type of a record's fields is spelled.

use std::borrow::Cow;

use serde::Serialize;
use statescope_core::{
    Answer, Asker, Callback, CandidateNo, Cmp, Delivery, Entity, EventId, EventKind, Fate, Loss, MessageNo, Nanos,
    NodeId, Origin, RuleId, ShapeKind, StateId, Status, Symbol, Value, VarId, Wait,
};
use statescope_trace::{Engine, Gap, SnapshotReason};

use super::names::ChartNames;
use crate::scalar::{BITS, Scalar};

pub(super) type Member<'a> = (Cow<'a, str>, Scalar<'a>);

/// The members of one line's object.
#[derive(Clone, Copy)]
pub(super) struct Members<'a>(pub &'a [Member<'a>]);

impl<'a> Members<'a> {
    #[inline(always)]
    pub fn get(self, key: &str) -> Option<&'a Scalar<'a>> {
        self.0
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, scalar)| scalar)
            .filter(|scalar| !matches!(scalar, Scalar::Null))
    }
}

/// Lines being written.
pub(super) struct LineBuffer(pub Vec<u8>);

impl LineBuffer {
    #[inline]
    pub fn raw(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    /// Adds a member, which is not the first, whose value is JSON already.
    #[inline]
    pub fn spelled(&mut self, key: &str, json: &str) {
        [",\"", key, "\":", json].into_iter().for_each(|part| self.raw(part));
    }

    /// Adds a member, which is not the first.
    #[inline]
    pub fn member(&mut self, key: &str, value: impl Serialize) {
        self.spelled(key, "");
        // Neither memory nor the plain data given here can fail.
        _ = serde_json::to_writer(&mut self.0, &value);
    }
}

pub(super) trait Field: Sized {
    fn put(self, key: &str, out: &mut LineBuffer, names: &ChartNames);
    fn get(key: &str, from: Members<'_>, names: &ChartNames) -> Option<Self>;
}

macro_rules! fields {
    ($($ty:ty: |$value:ident, $key:ident, $out:ident, $names:pat_param| $put:expr, |$scalar:ident| $get:expr;)*) => {$(
        impl Field for $ty {
            #[inline]
            fn put(self, $key: &str, $out: &mut LineBuffer, $names: &ChartNames) {
                let $value = self;
                $put
            }

            #[inline(always)]
            #[allow(unused_variables)]
            fn get(key: &str, from: Members<'_>, $names: &ChartNames) -> Option<Self> {
                let $scalar = from.get(key)?;
                $get
            }
        }
    )*};
}

macro_rules! numbers {
    ($($ty:ident),*; $($id:ident),*) => {
        fields!($($ty: |value, key, out, _| out.member(key, value), |scalar| number(scalar);)*);
        fields!($($id: |value, key, out, _| out.member(key, value), |scalar| number(scalar).map($id);)*);
    };
}

macro_rules! named {
    ($($ty:ident in $list:ident),*) => {
        fields!($($ty:
            |value, key, out, names| out.spelled(key, names.$list.spelled(value.index())),
            |scalar| match scalar {
                Scalar::Text(name) => names.$list.position(name).map($ty::at),
                _ => number(scalar).map($ty),
            };
        )*);
    };
}

/// An enum that is spelled as one word.
pub(super) trait Word: Sized {
    fn word(self) -> &'static str;
    fn of(word: &str) -> Option<Self>;
}

macro_rules! words {
    ($($ty:ident { $($variant:ident $word:literal),* })*) => {$(
        impl Word for $ty {
            fn word(self) -> &'static str {
                #[allow(unreachable_patterns, reason = "some of these types are non-exhaustive")]
                match self { $(Self::$variant => $word,)* _ => unreachable!("every variant is listed") }
            }

            fn of(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)* _ => None }
            }
        }

        fields!($ty: |value, key, out, _| out.member(key, value.word()), |scalar| Word::of(scalar.text()?););
    )*};
}

numbers!(u8, u16, u32, u64; Nanos, EventId, CandidateNo, NodeId, Entity, MessageNo);
named!(StateId in states, EventKind in events, Symbol in symbols, VarId in vars);
words! {
    Answer { Ignored "ignored", Pending "pending", Consumed "consumed" }
    Wait { Lock "lock", Behind "behind", Buffer "buffer" }
    Delivery {
        Queued "queued", Stopped "stopped", QueueFull "queue_full", WrongFields "wrong_fields",
        NoSuchMachine "no_such_machine", Collected "collected", OutboxFull "outbox_full"
    }
    ShapeKind { Circle "circle", Line "line", Cone "cone", Label "label" }
    Status { Success "success", Failure "failure", Running "running" }
    Cmp { Eq "==", Ne "!=", Lt "<", Le "<=", Gt ">", Ge ">=" }
    SnapshotReason {
        Keyframe "keyframe", Attached "attached", Loaded "loaded", Resumed "resumed", ChartChanged "chart_changed",
        Unrecorded "unrecorded"
    }
    Engine { Native "native", NativeFormat1 "native_format_1", Foreign "foreign", Inferred "inferred" }
    Gap { Overload "overload", Missing "missing", Unreadable "unreadable", NotKept "not_kept" }
    Fate {
        Consumed "consumed", Lost "lost", Ignored "ignored", Expired "expired", QueueFull "queue_full",
        Superseded "superseded", Cancelled "cancelled", Looped "looped", Stopped "stopped",
        Crashed "crashed", Unanswered "unanswered", Unknown "unknown"
    }
}

fields! {
bool:
    |value, key, out, _| out.member(key, value),
    |scalar| if let Scalar::Bool(value) = scalar { Some(*value) } else { None };
f32: |value, key, out, _| put_float(value.into(), key, out), |scalar| scalar.float().map(|value| value as f32);
RuleId:
    |rule, key, out, names| {
        out.member(key, rule);
        out.spelled("rule_text", names.rules.spelled(rule.index()));
    },
    |scalar| number(scalar).map(RuleId);
}

/// A vector or an entity has a `type`. A vector's components are `x`, `y` and `z`.
impl Field for Value {
    #[inline]
    fn put(self, key: &str, out: &mut LineBuffer, names: &ChartNames) {
        match self {
            Self::Bool(value) => out.member(key, value),
            Self::Int(value) => out.member(key, value),
            Self::Float(value) => put_float(value, key, out),
            Self::Symbol(symbol) => symbol.put(key, out, names),
            Self::Vec2(_) | Self::Vec3(_) => {
                out.member("type", "vector");
                for (axis, part) in ["x", "y", "z"].into_iter().zip(self.components()) {
                    part.put(axis, out, names);
                }
            }
            Self::Entity(_) | Self::NoEntity => {
                out.member("type", "entity");
                out.member(key, self.entity());
            }
        }
    }

    #[inline(always)]
    fn get(key: &str, from: Members<'_>, names: &ChartNames) -> Option<Self> {
        let part = |axis| Field::get(axis, from, names);
        Some(match (from.get(key), from.get("type").and_then(Scalar::text)) {
            (_, Some("entity")) => Option::<Entity>::get(key, from, names)?.into(),
            (None, Some("vector")) if from.get("z").is_none() => Self::Vec2([part("x")?, part("y")?]),
            (None, Some("vector")) => Self::Vec3([part("x")?, part("y")?, part("z")?]),
            (Some(Scalar::Bool(value)), _) => Self::Bool(*value),
            (Some(scalar @ Scalar::Whole(_)), _) => Self::Int(number(scalar)?),
            (Some(Scalar::Negative(value)), _) => Self::Int(*value),
            (Some(Scalar::Float(value)), _) => Self::Float(*value),
            (scalar, _) => Self::Symbol(Symbol::at(names.symbols.position(scalar?.text()?)?)),
        })
    }
}

#[inline]
pub(super) fn number<T: TryFrom<u64>>(scalar: &Scalar<'_>) -> Option<T> {
    scalar.whole()?.try_into().ok()
}

fn put_float(value: f64, key: &str, out: &mut LineBuffer) {
    if value.is_finite() {
        out.member(key, value)
    } else {
        out.member(key, serde_json::json!({"float": value.to_string(), BITS: value.to_bits()}))
    }
}

impl<T: Field> Field for Option<T> {
    fn put(self, key: &str, out: &mut LineBuffer, names: &ChartNames) {
        if let Some(value) = self {
            value.put(key, out, names);
        }
    }

    #[inline(always)]
    fn get(key: &str, from: Members<'_>, names: &ChartNames) -> Option<Self> {
        from.get(key).map_or(Some(None), |_| T::get(key, from, names).map(Some))
    }
}

/// A word for the reason, and under `by` what it names.
impl Field for Loss {
    fn put(self, key: &str, out: &mut LineBuffer, names: &ChartNames) {
        macro_rules! put {
            ($word:literal $(, $by:ident)?) => {{
                out.member(key, $word);
                $($by.put("by", out, names);)?
            }};
        }
        match self {
            Self::Outranked(winner) => put!("outranked", winner),
            Self::Satisfied(rule) => put!("satisfied", rule),
            Self::Locked(state) => put!("locked", state),
            Self::StackFull => put!("stack_full"),
            Self::SourceLeft => put!("source_left"),
            Self::Said(text) => put!("said", text),
            _ => unreachable!("every variant is listed"),
        }
    }

    fn get(key: &str, from: Members<'_>, names: &ChartNames) -> Option<Self> {
        match from.get(key)?.text()? {
            "outranked" => Field::get("by", from, names).map(Self::Outranked),
            "satisfied" => Field::get("by", from, names).map(Self::Satisfied),
            "locked" => Field::get("by", from, names).map(Self::Locked),
            "stack_full" => Some(Self::StackFull),
            "source_left" => Some(Self::SourceLeft),
            "said" => Field::get("by", from, names).map(Self::Said),
            _ => None,
        }
    }
}

/// Writes a word under `$key`, and each part under the name of its variable.
macro_rules! put_kind {
    ($key:ident, $out:ident, $names:ident; $word:literal $(, $part:ident)*) => {{
        $out.member($key, $word);
        $($part.put(stringify!($part), $out, $names);)*
    }};
}

/// A word for who asked, and the rule, state or node under its own key. Version 1 has neither.
impl Field for Asker {
    fn put(self, key: &str, out: &mut LineBuffer, names: &ChartNames) {
        match self {
            Self::Rule(rule) => put_kind!(key, out, names; "rule", rule),
            Self::Lock(state) => put_kind!(key, out, names; "lock", state),
            Self::Node(node) => put_kind!(key, out, names; "node", node),
            Self::Action(state) => put_kind!(key, out, names; "action", state),
            _ => {}
        }
    }

    fn get(key: &str, from: Members<'_>, names: &ChartNames) -> Option<Self> {
        match from.get(key).and_then(Scalar::text) {
            Some("rule") => Field::get("rule", from, names).map(Self::Rule),
            Some("lock") => Field::get("state", from, names).map(Self::Lock),
            Some("node") => Field::get("node", from, names).map(Self::Node),
            Some("action") => Field::get("state", from, names).map(Self::Action),
            _ => Some(Self::Unknown),
        }
    }
}

/// A word for the kind, and the state, rule, action or node under its own key.
impl Field for Origin {
    fn put(self, key: &str, out: &mut LineBuffer, names: &ChartNames) {
        match self {
            Self::Rule(rule) => put_kind!(key, out, names; "rule", rule),
            Self::Entry(state) => put_kind!(key, out, names; "entry_action", state),
            Self::Exit(state) => put_kind!(key, out, names; "exit_action", state),
            Self::Initial(state) => put_kind!(key, out, names; "initial_action", state),
            Self::Finished(state) => put_kind!(key, out, names; "finished", state),
            Self::Code(state, Callback::Enter) => put_kind!(key, out, names; "enter_code", state),
            Self::Code(state, Callback::Update) => put_kind!(key, out, names; "update_code", state),
            Self::Code(state, Callback::Exit) => put_kind!(key, out, names; "exit_code", state),
            Self::Code(state, Callback::Event) => put_kind!(key, out, names; "event_code", state),
            Self::Code(state, Callback::Action(action)) => put_kind!(key, out, names; "action_code", state, action),
            Self::Code(state, Callback::Task(node)) => put_kind!(key, out, names; "task_code", state, node),
            Self::Code(state, Callback::Invoke(node)) => put_kind!(key, out, names; "invoke_code", state, node),
            Self::Code(state, Callback::Halt(node)) => put_kind!(key, out, names; "halt_code", state, node),
            _ => put_kind!(key, out, names; "unknown"),
        }
    }

    fn get(key: &str, from: Members<'_>, names: &ChartNames) -> Option<Self> {
        let (state, node) = (|| Field::get("state", from, names), || Field::get("node", from, names));
        Some(match from.get(key)?.text()? {
            "rule" => Self::Rule(Field::get("rule", from, names)?),
            "entry_action" => Self::Entry(state()?),
            "exit_action" => Self::Exit(state()?),
            "initial_action" => Self::Initial(state()?),
            "finished" => Self::Finished(state()?),
            "enter_code" => Self::Code(state()?, Callback::Enter),
            "update_code" => Self::Code(state()?, Callback::Update),
            "exit_code" => Self::Code(state()?, Callback::Exit),
            "event_code" => Self::Code(state()?, Callback::Event),
            "action_code" => Self::Code(state()?, Callback::Action(Field::get("action", from, names)?)),
            "task_code" => Self::Code(state()?, Callback::Task(node()?)),
            "invoke_code" => Self::Code(state()?, Callback::Invoke(node()?)),
            "halt_code" => Self::Code(state()?, Callback::Halt(node()?)),
            _ => Self::Unknown,
        })
    }
}

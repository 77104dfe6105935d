//! The lines that other engines print, as `docs/json-lines.md` describes them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use compact_str::CompactString;
use serde::Deserialize;
use serde::de::{Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use smallvec::SmallVec;
use statescope_core::{Cmp, Fate, Nanos, Status};
use statescope_trace::Frame;

use super::declare::DeclaredNode;
use crate::json_value::{Json, Object};
use crate::scalar::Scalar;

/// One line. What most lines have is borrowed, and the rest is boxed.
#[derive(Debug, Default)]
pub(crate) struct Line<'a> {
    pub machine: Option<Cow<'a, str>>,
    pub instance: Option<Cow<'a, str>>,
    pub frame: Option<Frame>,
    pub time: Option<Nanos>,
    pub active: Option<SmallVec<[Cow<'a, str>; 1]>>,
    pub detail: Option<Box<Detail>>,
    pub setup: Option<Box<Setup>>,
}

/// What happened, beyond the active path.
#[derive(Debug, Default)]
pub(crate) struct Detail {
    pub vars: Option<Json>,
    pub event: Option<CompactString>,
    pub from: Option<CompactString>,
    pub route: SmallVec<[CompactString; 3]>,
    pub status: Option<EventStatus>,
    pub data: Option<Json>,
    pub candidates: Vec<CandidateMember>,
    pub nodes: BTreeMap<String, Option<NodeStatus>>,
    pub expect: Vec<String>,
    pub within: u32,
    pub destroyed: bool,
    pub note: Option<String>,
    pub dropped: Option<u64>,
    pub position: Option<Json>,
    pub facing: Option<Json>,
    pub shapes: Option<Json>,
    pub outline: Option<Json>,
    pub up: Option<Json>,
}

/// What holds regardless of the frame.
#[derive(Debug, Default)]
pub(crate) struct Setup {
    pub game: Option<String>,
    pub run: Option<String>,
    pub token: Option<String>,
    pub chart: Option<String>,
    pub states: Vec<String>,
    pub parallel: Vec<String>,
    pub initial: Vec<String>,
    pub rules: Vec<DeclaredRule>,
    pub trees: BTreeMap<String, DeclaredNode>,
}

impl Setup {
    pub fn declares(&self) -> bool {
        !(self.states.is_empty() && self.rules.is_empty() && self.initial.is_empty() && self.trees.is_empty())
    }
}

/// What a node of a behaviour tree answered, in any case, as engines print their enums.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct NodeStatus(pub Status);

impl TryFrom<String> for NodeStatus {
    type Error = &'static str;

    fn try_from(word: String) -> Result<Self, Self::Error> {
        Ok(Self(match word.to_ascii_lowercase().as_str() {
            "running" => Status::Running,
            "success" => Status::Success,
            "failure" => Status::Failure,
            _ => return Err("a node's status must be running, success, failure or null"),
        }))
    }
}

/// How an event ended; none if it is held.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EventStatus(pub Option<Fate>);

#[derive(Debug, Deserialize)]
pub(crate) struct CandidateMember {
    pub source: Option<String>,
    pub target: Option<String>,
    pub guard: Option<String>,
    pub holds: Option<Flag>,
    pub values: Option<Readings>,
    pub shapes: Option<Json>,
    pub won: Option<Flag>,
    pub reason: Option<String>,
    pub after: Option<f64>,
    pub waits: Option<Waits>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "`waits` must be true, or what the rule waits for")]
pub(crate) enum Waits {
    For(String),
    Flag(Flag),
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "`values` must be an object, or a list of objects with `name` and `value`")]
pub(crate) enum Readings {
    Listed(Vec<ReadingMember>),
    Named(Object),
}

#[derive(Debug, Deserialize)]
pub(crate) struct ReadingMember {
    pub name: String,
    pub value: Json,
    op: Option<String>,
    pub threshold: Option<Json>,
}

impl ReadingMember {
    pub fn comparison(&self) -> Option<Cmp> {
        Cmp::ALL.into_iter().find(|cmp| Some(cmp.sign()) == self.op.as_deref().map(str::trim))
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct DeclaredRule {
    /// None for the root.
    pub source: Option<String>,
    pub target: Option<String>,
    pub event: Option<String>,
    pub after: Option<f64>,
    pub guard: Option<String>,
}

/// A bool, which C++ prints as 0 or 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flag(pub bool);

impl<'de> Deserialize<'de> for Flag {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Scalar::deserialize(from)? {
            Scalar::Bool(value) => Ok(Self(value)),
            Scalar::Whole(number @ (0 | 1)) => Ok(Self(number == 1)),
            _ => Err(D::Error::custom("expected true or false")),
        }
    }
}

impl Line<'_> {
    /// Whether it can only be meant for us, unlike `{"event": "login"}` in a console's log.
    pub fn is_ours(&self) -> bool {
        let declares = |setup: &Setup| {
            !setup.states.is_empty()
                || setup.chart.is_some() && setup.declares()
                || setup.game.is_some() && setup.run.is_some()
        };
        self.active.is_some()
            || self.machine.is_some() && self.detail.as_deref().is_some_and(Detail::concerns_a_machine)
            || self.setup.as_deref().is_some_and(declares)
            || self.detail.as_deref().is_some_and(|detail| detail.outline.as_ref().and_then(Json::as_array).is_some())
    }
}

impl Detail {
    pub fn concerns_a_machine(&self) -> bool {
        let lists = !self.candidates.is_empty() || !self.expect.is_empty() || !self.nodes.is_empty();
        let is_placed = self.position.is_some() || self.facing.is_some() || self.shapes.is_some();
        lists || is_placed || self.vars.is_some() || self.event.is_some() || self.destroyed
    }
}

impl EventStatus {
    fn named(word: &str) -> Option<Self> {
        Some(Self(match word.trim().to_ascii_lowercase().as_str() {
            "consumed" | "handled" => Some(Fate::Consumed),
            "ignored" | "unhandled" => Some(Fate::Ignored),
            "pending" | "deferred" | "held" => None,
            "lost" => Some(Fate::Lost),
            "expired" => Some(Fate::Expired),
            "dropped" => Some(Fate::Cancelled),
            _ => return None,
        }))
    }
}

impl<'de> Deserialize<'de> for Line<'de> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(LineVisitor)
    }
}

struct LineVisitor;

impl<'de> Visitor<'de> for LineVisitor {
    type Value = Line<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("one JSON object a line")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Line<'de>, A::Error> {
        const NAME: &str = "text or a number";
        const COUNT: &str = "a whole number, 0 or more";
        const STATUS: &str = "consumed, ignored, pending, lost, expired or dropped";
        let owned = |scalar: Scalar<'de>| scalar.into_name().map(Cow::into_owned);
        let compact = |scalar: Scalar<'de>| scalar.into_name().map(CompactString::from);
        let paths = |map: &mut A| -> Result<Vec<String>, A::Error> {
            Ok(map.next_value::<Option<Paths<'de>>>()?.into_iter().flat_map(|all| all.0).map(Cow::into_owned).collect())
        };
        let seconds =
            |scalar: Scalar<'de>| scalar.float().filter(|time| (0.0..1e10).contains(time)).map(Nanos::from_secs);

        let mut line = Line::default();
        while let Some(key) = map.next_key::<Scalar<'de>>()? {
            let key = key.text().unwrap_or_default();
            macro_rules! take {
                ($wanted:expr, $convert:expr) => {
                    take(&mut map, key, $wanted, $convert)?
                };
            }
            let (detail, setup) = (&mut line.detail, &mut line.setup);
            match key {
                "machine" => line.machine = take!(NAME, Scalar::into_name),
                "instance" => line.instance = take!(NAME, Scalar::into_name),
                "frame" => line.frame = take!(COUNT, |scalar| scalar.whole().map(Frame)),
                "time" => line.time = take!("a number of seconds, 0 or more", seconds),
                "active" => line.active = map.next_value::<Option<Paths<'de>>>()?.map(|paths| paths.0),

                "vars" => detail.get_or_insert_default().vars = map.next_value()?,
                "event" => detail.get_or_insert_default().event = take!(NAME, compact),
                "from" => detail.get_or_insert_default().from = map.next_value().map(compact)?,
                "route" => {
                    let (route, paths) =
                        (&mut detail.get_or_insert_default().route, map.next_value::<Option<Paths<'de, 4>>>()?);
                    *route = paths.iter().flat_map(|all| &all.0).map(CompactString::new).collect();
                }
                "status" => {
                    detail.get_or_insert_default().status = take!(STATUS, |scalar| EventStatus::named(scalar.text()?))
                }
                "data" => detail.get_or_insert_default().data = map.next_value()?,
                "candidates" => {
                    detail.get_or_insert_default().candidates = map.next_value::<Option<_>>()?.unwrap_or_default()
                }
                "nodes" => detail.get_or_insert_default().nodes = map.next_value::<Option<_>>()?.unwrap_or_default(),
                "expect" => detail.get_or_insert_default().expect = paths(&mut map)?,
                "within" => {
                    detail.get_or_insert_default().within =
                        take!(COUNT, |scalar| scalar.whole()?.try_into().ok()).unwrap_or(0)
                }
                "destroyed" => {
                    detail.get_or_insert_default().destroyed =
                        map.next_value::<Option<Flag>>()?.is_some_and(|flag| flag.0)
                }
                "position" => detail.get_or_insert_default().position = map.next_value()?,
                "facing" => detail.get_or_insert_default().facing = map.next_value()?,
                "shapes" => detail.get_or_insert_default().shapes = map.next_value()?,
                "outline" => detail.get_or_insert_default().outline = map.next_value()?,
                "up" => detail.get_or_insert_default().up = map.next_value()?,
                "note" => detail.get_or_insert_default().note = take!(NAME, owned),
                "dropped" => detail.get_or_insert_default().dropped = take!(COUNT, |scalar| scalar.whole()),

                "game" => setup.get_or_insert_default().game = take!(NAME, owned),
                "run" => setup.get_or_insert_default().run = take!(NAME, owned),
                "token" => setup.get_or_insert_default().token = take!(NAME, owned),
                "chart" => setup.get_or_insert_default().chart = take!(NAME, owned),
                "states" => setup.get_or_insert_default().states = paths(&mut map)?,
                "parallel" => setup.get_or_insert_default().parallel = paths(&mut map)?,
                "initial" => setup.get_or_insert_default().initial = paths(&mut map)?,
                "trees" => setup.get_or_insert_default().trees = map.next_value::<Option<_>>()?.unwrap_or_default(),
                "rules" => setup.get_or_insert_default().rules = map.next_value::<Option<_>>()?.unwrap_or_default(),
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(line)
    }
}

/// The next value, or none for `null`.
#[inline]
fn take<'de, A: MapAccess<'de>, T>(
    map: &mut A,
    key: &str,
    wanted: &str,
    convert: impl FnOnce(Scalar<'de>) -> Option<T>,
) -> Result<Option<T>, A::Error> {
    match map.next_value()? {
        Scalar::Null => Ok(None),
        scalar => convert(scalar).map(Some).ok_or_else(|| A::Error::custom(format_args!("`{key}` must be {wanted}"))),
    }
}

/// One path, or a list of them. Up to `N` need no allocation.
struct Paths<'a, const N: usize = 1>(SmallVec<[Cow<'a, str>; N]>);

impl<'de, const N: usize> Deserialize<'de> for Paths<'de, N> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Paths(SmallVec::new()))
    }
}

impl<'de, const N: usize> Visitor<'de> for Paths<'de, N> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a path or a list of paths")
    }

    fn visit_borrowed_str<E: Error>(mut self, path: &'de str) -> Result<Self, E> {
        self.0.push(path.into());
        Ok(self)
    }

    fn visit_str<E: Error>(mut self, path: &str) -> Result<Self, E> {
        self.0.push(path.to_owned().into());
        Ok(self)
    }

    /// An enum's number is a name too.
    fn visit_u64<E: Error>(self, number: u64) -> Result<Self, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(path) = list.next_element::<Scalar<'de>>()? {
            self.0.push(path.into_name().ok_or_else(|| A::Error::custom("a path must be text"))?);
        }
        Ok(self)
    }
}

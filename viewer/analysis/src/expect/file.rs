//! Expectations as users write them.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use statescope_core::file::plain_text;
use statescope_core::{Position, Problem, closest};
use statescope_trace::Frame;

use crate::{InputError, read_text};

/// One thing that should be true of a trace. States are named by any unambiguous tail of their path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Expectation {
    /// The machines that it is about; `*` stands for any text. Without it, all whose chart has its states.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    /// It applies at the end of this frame.
    #[serde(deserialize_with = "frame", skip_serializing_if = "Option::is_none")]
    pub frame: Option<Frame>,
    /// It applies to each event of this name; with `frame`, only to those of that frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on: Option<String>,
    /// Only to events that arrive while this state is active.
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    pub in_state: Option<String>,
    /// How many frames later the path may be reached.
    #[serde(deserialize_with = "whole", skip_serializing_if = "Option::is_none")]
    pub within: Option<u32>,
    /// The states that should be active at a frame's end.
    #[serde(deserialize_with = "one_or_many", serialize_with = "one_alone", skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
    /// The states that the event should visit, the leaf first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<Vec<String>>,
    /// The state that should consume the event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consumed_by: Option<String>,
    /// States that should never be active together.
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub never: Vec<String>,
    /// An expression that should hold at the end of every frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub always: Option<String>,
    /// Where its file has it.
    #[serde(skip)]
    pub position: Option<Position>,
}

const KEYS: [&str; 10] = ["machine", "frame", "on", "in", "within", "path", "route", "consumed_by", "never", "always"];

fn one_or_many<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a state, or a list of states")]
    enum States {
        One(String),
        Many(Vec<String>),
    }
    States::deserialize(from).map(|states| match states {
        States::One(state) => vec![state],
        States::Many(states) => states,
    })
}

/// Other programs write `30.0` for 30.
fn whole<'de, D: Deserializer<'de>, T: TryFrom<u64>>(from: D) -> Result<Option<T>, D::Error> {
    let Some(value) = Option::<serde_json::Value>::deserialize(from)? else { return Ok(None) };
    let float = value.as_f64().filter(|float| *float >= 0.0 && float.fract() == 0.0);
    let number = value.as_u64().or(float.map(|float| float as u64)).and_then(|number| T::try_from(number).ok());
    number
        .map(Some)
        .ok_or_else(|| serde::de::Error::custom(format!("expected a whole number of frames, but found {value}")))
}

fn frame<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Frame>, D::Error> {
    Ok(whole(from)?.map(Frame))
}

fn one_alone<S: Serializer>(states: &[String], to: S) -> Result<S::Ok, S::Error> {
    if let [state] = states { state.serialize(to) } else { states.serialize(to) }
}

impl Expectation {
    /// Fails if its keys do not make sense together.
    pub fn validate(&self) -> Result<(), Problem> {
        let (on, has_path, never) = (self.on.is_some(), !self.path.is_empty(), !self.never.is_empty());
        let about_event = self.route.is_some() || self.consumed_by.is_some();
        let wrong = match () {
            () if !(has_path || about_event || never || self.always.is_some()) => {
                "it expects nothing: give `path`, `route`, `consumed_by`, `never` or `always`"
            }
            () if self.always.is_some() && (on || has_path || never || self.frame.is_some()) => {
                "`always` holds for the whole trace, and goes only with `machine`"
            }
            () if never && (on || has_path || self.frame.is_some()) => {
                "`never` holds for the whole trace, and goes only with `machine`"
            }
            () if !on && (about_event || self.in_state.is_some()) => {
                "`route`, `consumed_by` and `in` need an event: add `on`"
            }
            () if has_path && !on && self.frame.is_none() => "`path` needs a time: add `frame` or `on`",
            () if self.within.is_some() && !has_path => "`within` goes with `path`",
            () => return Ok(()),
        };
        Err(Problem::new(wrong).at("", self.position))
    }
}

/// `After Dodge in Hit, be in Alive/Action/Roll within 30 frames`.
impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(text) = &self.always {
            return write!(f, "Always {text}");
        }
        if !self.never.is_empty() {
            return write!(f, "Never be in {}", self.never.join(" and "));
        }
        let place = self.in_state.as_ref().map(|state| format!(" in {state}")).unwrap_or_default();
        match (&self.on, self.frame) {
            (Some(event), Some(frame)) => write!(f, "After {event}{place} in frame {frame}, ")?,
            (Some(event), None) => write!(f, "After {event}{place}, ")?,
            (None, frame) => write!(f, "In frame {}, ", frame.unwrap_or_default())?,
        }
        let within = within_words(self.within.unwrap_or(0));
        let claims = [
            (!self.path.is_empty()).then(|| format!("be in {}{within}", self.path.join(" and "))),
            self.route.as_ref().map(|route| format!("the route is {}", route.join(" -> "))),
            self.consumed_by.as_ref().map(|state| format!("{state} consumes it")),
        ];
        f.write_str(&claims.into_iter().flatten().collect::<Vec<_>>().join(", and "))
    }
}

pub(super) fn within_words(frames: u32) -> String {
    match frames {
        0 => String::new(),
        1 => " within 1 frame".to_owned(),
        _ => format!(" within {frames} frames"),
    }
}

/// An expectation file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expectations {
    /// In the file's order.
    pub list: Vec<Expectation>,
    /// Keys that were ignored.
    pub warnings: Vec<Problem>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object such as {\"expect\": [...]}")]
struct Listed<T> {
    expect: Vec<T>,
}

impl Expectations {
    /// Where the expectations of a trace are picked up from: `NAME.expect.json` beside it.
    pub fn path_beside(trace: &Path) -> PathBuf {
        trace.with_extension("expect.json")
    }

    /// Reads a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, InputError> {
        Self::parse(&read_text(path.as_ref())?).map_err(InputError::of(path.as_ref()))
    }

    /// Reads a file's text. As in a chart file, comments and trailing commas are fine.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        // They become spaces, so positions stay. Whatever this stumbles on, the parser names better.
        let mut text = plain_text(text)?.into_owned();
        _ = json_strip_comments::strip(&mut text);
        let text = text.as_str();
        if text.trim().is_empty() {
            return Err(Problem::new("the file is empty").help(r#"write {"expect": [...]}"#));
        }
        let problem = |error: serde_json::Error| {
            let position = Position { line: error.line() as u32, column: error.column() as u32 };
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let lead_in = if error.is_data() { "" } else { "this is not valid JSON: " };
            Problem::new(format!("{lead_in}{cause}")).at("", Some(position))
        };
        let mut list = serde_json::from_str::<Listed<Expectation>>(text).map_err(problem)?.expect;
        let (mut warnings, mut position, mut done) = (Vec::new(), Position { line: 1, column: 1 }, 0);
        for (expectation, raw) in
            list.iter_mut().zip(serde_json::from_str::<Listed<&RawValue>>(text).map_err(problem)?.expect)
        {
            let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
            for c in text[std::mem::replace(&mut done, start)..start].chars() {
                position = if c == '\n' {
                    Position { line: position.line + 1, column: 1 }
                } else {
                    Position { column: position.column + 1, ..position }
                };
            }
            expectation.position = Some(position);
            let keys: serde_json::Map<_, _> = serde_json::from_str(raw.get()).unwrap_or_default();
            for key in keys.keys().filter(|key| !KEYS.contains(&key.as_str())) {
                // A misspelt key would quietly change what is checked. Two letters are near to anything.
                match closest(key, KEYS.into_iter().filter(|known| known.len() > 2 || known.eq_ignore_ascii_case(key)))
                {
                    Some(meant) => {
                        return Err(Problem::new(format!("the key {key:?} is unknown"))
                            .suggest(key, [meant])
                            .at("", Some(position)));
                    }
                    None => warnings.push(
                        Problem::new(format!("the key {key:?} is unknown, and is ignored")).at("", Some(position)),
                    ),
                }
            }
            expectation.validate()?;
        }
        Ok(Self { list, warnings })
    }

    /// The text of a file with these expectations, one a line.
    pub fn to_text(list: &[Expectation]) -> String {
        let lines: Vec<String> =
            list.iter().map(|expectation| format!("\n  {}", serde_json::json!(expectation))).collect();
        format!("{{\"expect\": [{}\n]}}\n", lines.join(","))
    }
}

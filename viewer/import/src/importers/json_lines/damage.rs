//! What a line that cannot be read may have changed.

use serde_json::Value as Json;
use statescope_core::Nanos;
use statescope_trace::Frame;

use super::machines::Slots;
use crate::json::{is_json, salvage, salvage_machine};

#[derive(Debug, Default)]
pub(super) struct Damage {
    /// The name and the instance of the one machine that it is about. None if it may be about any.
    pub machine: Option<(String, Option<String>)>,
    pub frame: Option<Frame>,
    pub time: Option<Nanos>,
    pub may_set_vars: bool,
}

impl Damage {
    /// None for a line that is other output of the game. An empty one stands for a line that was too long to keep.
    pub fn of(line: &str, slots: &Slots) -> Option<Self> {
        let has_any = |keys: &[&str]| keys.iter().any(|key| line.contains(&format!("\"{key}\"")));
        let names_a_change = has_any(&["machine", "active", "dropped"])
            || slots.has_unnamed() && has_any(&["event", "vars", "candidates", "expect", "destroyed"]);
        let is_fragment = line.starts_with('{') && !is_json(line) || line.ends_with('}') && !line.contains('{');
        if !(names_a_change || is_fragment || line.is_empty() || line.contains('\0')) {
            return None;
        }
        let is_whole = line.ends_with('}');
        let as_name = |json: &Json| json.as_str().map_or_else(|| json.to_string(), str::to_owned);
        let machine = salvage_machine(line).filter(|_| !has_any(&["dropped"])).and_then(|name| {
            match &salvage::<Json>(line, "instance")[..] {
                [] if is_whole || !slots.has_instances => Some((as_name(&name), None)),
                [Some(instance)] => Some((as_name(&name), Some(as_name(instance)))),
                _ => None,
            }
        });
        let frame = salvage(line, "frame").first().copied().flatten().map(Frame);
        let time = salvage(line, "time").first().copied().flatten().filter(|time| (0.0..1e10).contains(time));
        Some(Self { machine, frame, time: time.map(Nanos::from_secs), may_set_vars: !is_whole || has_any(&["vars"]) })
    }
}

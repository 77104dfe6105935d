use compact_str::CompactString;
use serde::Deserialize;

use super::actor::ReceivedEvent;
use crate::json_value::Json;

/// One line from the inspector.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Message {
    #[serde(rename = "type")]
    pub kind: MessageKind,
    pub session_id: CompactString,
    /// Milliseconds since 1970, as text.
    #[serde(default)]
    created_at: Json,
    pub name: Option<CompactString>,
    pub parent_id: Option<CompactString>,
    /// The session that sent an event.
    pub source_id: Option<CompactString>,
    /// JSON in a string.
    pub definition: Option<Box<serde_json::Value>>,
    #[serde(default)]
    pub(super) event: ReceivedEvent,
    #[serde(default)]
    pub snapshot: Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub(crate) enum MessageKind {
    #[serde(rename = "@xstate.actor")]
    Actor,
    #[serde(rename = "@xstate.event")]
    Event,
    #[serde(rename = "@xstate.snapshot")]
    Snapshot,
    #[serde(other)]
    Other,
}

impl Message {
    /// Whether a line may be one. It is cheaper than parsing.
    pub fn is_likely(line: &str) -> bool {
        line.contains("\"@xstate.")
    }

    pub fn millis(&self) -> Option<f64> {
        self.created_at.as_f64().or_else(|| self.created_at.as_str()?.parse().ok())
    }
}

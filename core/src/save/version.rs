//! Reads a save of any version.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{DeserializeSeed, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{Saved, SavedMachine};

/// The fields of [`SavedMachine`], in order. A new version only adds to the end.
const FIELDS: &[&str] = &[
    "version",
    "life",
    "now_ns",
    "next_event",
    "active",
    "vars",
    "events",
    "requests",
    "history",
    "stack",
    "weights",
    "fades",
    "trees",
    "warned",
    "entity",
    "senders",
    "delays",
    "last_message",
    "outbox",
];
const FIELDS_OF_VERSION_1: usize = 14;

/// Comes first and refuses an unknown number, so that a later layout fails for the right reason.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(super) struct Version;

const LATEST: u32 = 2;

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        LATEST
    }
}

impl TryFrom<u32> for Version {
    type Error = String;
    fn try_from(number: u32) -> Result<Self, String> {
        match number {
            1..=LATEST => Ok(Self),
            _ => Err(format!("the machine was saved in version {number}, and this build reads up to version {LATEST}")),
        }
    }
}

impl<'de> Deserialize<'de> for Saved {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Saved", FIELDS, SavedVisitor).map(Self)
    }
}

struct SavedVisitor;

impl<'de> Visitor<'de> for SavedVisitor {
    type Value = SavedMachine;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a saved machine")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<SavedMachine, A::Error> {
        SavedMachine::deserialize(MapAccessDeserializer::new(map))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<SavedMachine, A::Error> {
        let version: u32 = seq.next_element()?.ok_or_else(|| A::Error::invalid_length(0, &self))?;
        let remaining = if version == 1 { FIELDS_OF_VERSION_1 } else { FIELDS.len() } - 1;
        SavedMachine::deserialize(SeqAccessDeserializer::new(VersionFields { version: Some(version), remaining, seq }))
    }
}

/// Ends after the last field of the save's version. A format without names would read on into the game's next data.
struct VersionFields<A> {
    /// The first field, which has been taken from `seq` already.
    version: Option<u32>,
    remaining: usize,
    seq: A,
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for VersionFields<A> {
    type Error = A::Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, A::Error> {
        if let Some(version) = self.version.take() {
            return seed.deserialize(version.into_deserializer()).map(Some);
        }
        let Some(remaining) = self.remaining.checked_sub(1) else { return Ok(None) };
        self.remaining = remaining;
        self.seq.next_element_seed(seed)
    }
}

//! Any JSON value that a line carries, in a third of the room of `serde_json::Value` and with no hash table.

use std::fmt;

use compact_str::CompactString;
use indexmap::IndexMap;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Number;
use smallvec::SmallVec;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Json {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(CompactString),
    Array(Box<[Json]>),
    Object(Object),
}

/// Members in the order of the text, each key once. That order does not count when two are compared.
#[derive(Clone, Debug, Default)]
pub(crate) struct Object(Box<[Member]>);

type Member = (CompactString, Json);

impl Json {
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_f64(&self) -> Option<f64> {
        if let Self::Number(number) = self { number.as_f64() } else { None }
    }

    pub fn as_array(&self) -> Option<&[Json]> {
        if let Self::Array(list) = self { Some(list) } else { None }
    }

    pub fn as_object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    /// A member, if this is an object that has it.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.as_object()?.iter().find(|(other, _)| *other == key).map(|(_, value)| value)
    }

    /// A member's value, in whose place null is left.
    pub fn take(&mut self, key: &str) -> Option<Json> {
        let Self::Object(Object(members)) = self else { return None };
        members.iter_mut().find(|(other, _)| other == key).map(|(_, value)| std::mem::take(value))
    }

    /// Takes out a member with its key.
    pub fn remove(&mut self, key: &str) -> Option<Json> {
        let Self::Object(Object(members)) = self else { return None };
        let position = members.iter().position(|(other, _)| other == key)?;
        let mut rest = std::mem::take(members).into_vec();
        let (_, value) = rest.remove(position);
        *members = rest.into();
        Some(value)
    }
}

/// A member that is missing reads as null.
impl std::ops::Index<&str> for Json {
    type Output = Json;

    #[inline]
    fn index(&self, key: &str) -> &Json {
        self.get(key).unwrap_or(&Self::Null)
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Object {
    /// Up to this many keys are compared with each other, and more are hashed.
    const FEW: usize = 16;

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    fn sorted(&self) -> Vec<&Member> {
        let mut members: Vec<_> = self.0.iter().collect();
        members.sort_unstable_by_key(|(key, _)| key);
        members
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        let has_same_keys = self.iter().map(|(key, _)| key).eq(other.iter().map(|(key, _)| key));
        if has_same_keys { self.0 == other.0 } else { self.sorted() == other.sorted() }
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Json::deserialize(from)? {
            Json::Object(object) => Ok(object),
            _ => Err(D::Error::custom("expected an object")),
        }
    }
}

impl<'de> Deserialize<'de> for Json {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(JsonVisitor)
    }
}

struct JsonVisitor;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    crate::scalar::visits! {
        visit_unit() => Json::Null;
        visit_bool(value: bool) => Json::Bool(value);
        visit_u64(value: u64) => Json::Number(value.into());
        visit_i64(value: i64) => Json::Number(value.into());
        visit_f64(value: f64) => Number::from_f64(value).map_or(Json::Null, Json::Number);
        visit_str(value: &str) => Json::String(value.into());
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Json, A::Error> {
        let mut items = SmallVec::<[Json; 4]>::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(Json::Array(items.drain(..).collect()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Json, A::Error> {
        let (mut members, mut may_repeat) = (SmallVec::<[Member; 8]>::new(), false);
        while let Some(key) = object.next_key::<CompactString>()? {
            may_repeat = may_repeat || members.len() == Object::FEW || members.iter().any(|(other, _)| *other == key);
            members.push((key, object.next_value()?));
        }
        Ok(Json::Object(Object(if may_repeat {
            // A repeated key keeps its first place and its last value.
            members.into_iter().collect::<IndexMap<_, _>>().into_iter().collect()
        } else {
            members.drain(..).collect()
        })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_prints_and_compares_as_serde_json_does() {
        let many: String = (0..40).map(|number| format!(r#""k{}":{number},"#, number % 30)).collect();
        let texts = [
            r#"{"a":1,"b":[true,null,-2,1.5,"é\n"],"c":{}}"#,
            r#"{"c":{},"b":[true,null,-2,1.5,"é\n"],"a":1}"#,
            r#"{"a":1,"b":2,"a":3}"#,
            r#"{"b":2,"a":3}"#,
            r#"{"b":2,"a":3.0}"#,
            r#"{"b":2}"#,
            &format!(r#"{{{many}"last":18446744073709551615}}"#),
        ];
        let read = |text| {
            (serde_json::from_str::<Json>(text).unwrap(), serde_json::from_str::<serde_json::Value>(text).unwrap())
        };
        let values = texts.map(read);
        for (ours, theirs) in &values {
            assert_eq!(ours.to_string(), theirs.to_string());
            for (our_other, their_other) in &values {
                assert_eq!(ours == our_other, theirs == their_other, "{ours} and {our_other}");
            }
        }
    }
}

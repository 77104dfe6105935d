//! Lines of JSON, whole or damaged.

use serde::de::{DeserializeOwned, IgnoredAny};

pub(crate) fn is_json(line: &str) -> bool {
    line.starts_with('{') && serde_json::from_str::<IgnoredAny>(line).is_ok()
}

/// Why a line is not the JSON that it should be. Its own "line 1" would only mislead.
pub(crate) fn describe(error: &serde_json::Error) -> String {
    let (text, place) = (error.to_string(), format!(" at line {} column {}", error.line(), error.column()));
    match text.strip_suffix(&place) {
        Some(cause) => format!("{} at column {}", crate::shortened(cause), error.column()),
        None => crate::shortened(&text).into_owned(),
    }
}

/// The value of each member called `key` in a line that is not valid JSON. One that is cut or damaged is `None`.
pub(crate) fn salvage<T: DeserializeOwned>(line: &str, key: &str) -> Vec<Option<T>> {
    let quoted = format!("\"{key}\"");
    let values = line.split(&quoted).skip(1).filter_map(|rest| rest.trim_start().strip_prefix(':'));
    let whole_value = |rest: &str| {
        let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<T>();
        let value = stream.next()?.ok()?;
        rest[stream.byte_offset()..].trim_start().starts_with([',', '}']).then_some(value)
    };
    values.map(whole_value).collect()
}

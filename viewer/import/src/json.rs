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

/// The value of `machine` in a damaged line, unless the line may be parts of several.
pub(crate) fn salvage_machine(line: &str) -> Option<serde_json::Value> {
    let (before, _) = line.split_once("\"machine\"")?;
    let [name] = <[_; 1]>::try_from(salvage(line, "machine")).ok()?;
    name.filter(|_| before.matches('{').count() == 1 && !before.contains('}'))
}

/// The line with each bare `NaN` or infinity as text, if it has any. Python, C and JavaScript print them so.
pub(crate) fn quote_non_finite(line: &str) -> Option<String> {
    let (mut quoted, mut rest) = (String::new(), line);
    while let Some(first) = rest.chars().next() {
        let length = if first == '"' {
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
            strings.next()?.ok().map(|_| strings.byte_offset())?
        } else {
            rest.find(|c: char| !(c.is_ascii_alphanumeric() || "+-.()".contains(c))).unwrap_or(rest.len())
        };
        let token;
        (token, rest) = rest.split_at(length.max(first.len_utf8()));
        quoted.push_str(match token.to_ascii_lowercase().as_str() {
            "nan" | "-nan" | "nan(ind)" | "-nan(ind)" => "\"NaN\"",
            "inf" | "infinity" => "\"Infinity\"",
            "-inf" | "-infinity" => "\"-Infinity\"",
            _ => token,
        });
    }
    (quoted != line).then_some(quoted)
}

//! Points and outlines in JSON, as other engines' lines and the twin both spell them.

use serde_json::json;
use statescope_core::Value;
use statescope_trace::{Outline, Up};

use crate::json_value::Json;

/// `[x, y]`, `[x, y, z]`, or an object with those keys.
pub(crate) fn vector(json: &Json) -> Option<Value> {
    // A number that JSON cannot spell comes as text.
    let number = |part: &Json| part.as_f64().or_else(|| part.as_str()?.trim().parse().ok()).map(|part| part as f32);
    let parts: smallvec::SmallVec<[&Json; 3]> = match json {
        Json::Array(parts) => parts.iter().collect(),
        Json::Object(_) => ["x", "y", "z"].iter().map_while(|&axis| json.get(axis)).collect(),
        _ => return None,
    };
    match parts[..] {
        [x, y] => Some([number(x)?, number(y)?].into()),
        [x, y, z] => Some([number(x)?, number(y)?, number(z)?].into()),
        _ => None,
    }
}

/// A list of lines, each a list of points.
pub(crate) fn outline(lines: &Json, up: Option<&Json>) -> Result<Outline, &'static str> {
    let line = |line: &Json| line.as_array()?.iter().map(vector).collect::<Option<Vec<Value>>>();
    let lines = lines.as_array().and_then(|lines| lines.iter().map(line).collect::<Option<Vec<_>>>());
    let lines = lines.ok_or("`outline` must be a list of lines, each a list of points such as [x, y]")?;
    if lines.iter().map(Vec::len).sum::<usize>() > Outline::MOST_POINTS {
        return Err("`outline` has more than 50,000 points");
    }
    let up = up.map_or(Ok(Up::default()), |up| serde_json::from_str(&up.to_string()));
    Ok(Outline::of_values(lines).up(up.map_err(|_| r#"`up` must be "y", "-y" or "z""#)?))
}

pub(crate) fn outline_lines(outline: &Outline) -> serde_json::Value {
    let part = |part: &f32| if part.is_finite() { json!(part) } else { json!(part.to_string()) };
    let point = |point: &Value| point.components().iter().map(part).collect::<serde_json::Value>();
    outline.lines().iter().map(|line| line.iter().map(point).collect::<serde_json::Value>()).collect()
}

//! How two charts differ, in the words of a chart file.

use serde_json::{Value, json};
use statescope_core::Chart;

/// One line for each difference: `Alive/Attack on Dodge guard: "stamina >= 10" -> "stamina >= 8"`.
pub fn differences(a: &Chart, b: &Chart) -> Vec<String> {
    let mut lines = Vec::new();
    compare_states("", &super::json(a), &super::json(b), &mut lines);
    lines
}

/// Each key of either object, with its value in both.
fn members<'a>(a: &'a Value, b: &'a Value) -> impl Iterator<Item = (&'a str, &'a Value, &'a Value)> {
    let keys = |value: &'a Value| value.as_object().into_iter().flat_map(|object| object.keys());
    keys(a).chain(keys(b).filter(move |key| a.get(key).is_none())).map(move |key| (key.as_str(), &a[key], &b[key]))
}

fn compare_states(path: &str, a: &Value, b: &Value, lines: &mut Vec<String>) {
    for (key, a, b) in members(a, b) {
        if key != "states" {
            compare(format!("{path} {key}").trim_start(), a, b, lines);
            continue;
        }
        for (name, a, b) in members(a, b) {
            let path = if path.is_empty() { name.to_owned() } else { format!("{path}/{name}") };
            match (a.is_null(), b.is_null()) {
                (true, _) => lines.push(format!("the state {path} is new")),
                (_, true) => lines.push(format!("the state {path} is gone")),
                _ => compare_states(&path, a, b, lines),
            }
        }
    }
}

fn compare(place: &str, a: &Value, b: &Value, lines: &mut Vec<String>) {
    let text = |value: &Value| if value.is_null() { "none".to_owned() } else { value.to_string() };
    match (a, b) {
        _ if a == b => {}
        (Value::Object(_), Value::Object(_)) => {
            members(a, b).for_each(|(key, a, b)| compare(&format!("{place} {key}"), a, b, lines))
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter()
                .zip(b)
                .enumerate()
                .for_each(|(index, (a, b))| compare(&format!("{place} {}", index + 1), a, b, lines));
        }
        // A rule with only a target is written as that.
        (Value::String(target), Value::Object(rule)) if rule.contains_key("target") => {
            compare(place, &json!({"target": target}), b, lines)
        }
        (Value::Object(rule), Value::String(target)) if rule.contains_key("target") => {
            compare(place, a, &json!({"target": target}), lines)
        }
        _ => lines.push(format!("{place}: {} -> {}", text(a), text(b))),
    }
}

//! Names and labels, in both directions.
//!
//! A label is `trigger [guard] / action`, as in UML. Mermaid shows `#35;` as a character, and a character that is
//! written so is never taken for syntax, by Mermaid or by [`Label::parse`].

use statescope_core::Nanos;
use statescope_core::def::{RuleDef, Trigger};

/// Writes a name so that it can be taken neither for Mermaid's syntax nor for HTML.
pub fn escape(text: &str) -> String {
    escape_all_but(text, " _.,!=+*/")
}

fn escape_all_but(text: &str, kept: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        // Mermaid trims a text, and takes any line with `direction LR` in it for that statement.
        let ends_keyword =
            || text[..at].get(at.saturating_sub(9)..).is_some_and(|word| word.eq_ignore_ascii_case("direction"));
        let is_lost = c == ' ' && (at == 0 || at + 1 == text.len() || ends_keyword());
        if (c.is_alphanumeric() || kept.contains(c)) && !is_lost {
            escaped.push(c);
        } else {
            escaped.push_str(&format!("#{};", u32::from(c)));
        }
    }
    escaped
}

pub(super) fn unescape(text: &str) -> String {
    let text =
        ["<br>", "<br/>", "<br />", "\\n"].iter().fold(text.trim().to_owned(), |text, end| text.replace(end, " "));
    let mut pieces = text.split('#');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let character = |(code, rest)| match code {
            "quot" => Some(('"', rest)),
            "amp" => Some(('&', rest)),
            "lt" => Some(('<', rest)),
            "gt" => Some(('>', rest)),
            _ => Some((char::from_u32(str::parse(code).ok()?)?, rest)),
        };
        let (first, rest) = piece.split_once(';').and_then(character).unwrap_or(('#', piece));
        plain.push(first);
        plain.push_str(rest);
    }
    plain
}

/// What makes a rule a candidate, as the label of its arrow.
pub fn label(rule: &RuleDef) -> String {
    let event = |name: &String| {
        let escaped = escape_all_but(name, " _.*");
        // An event's name may be a word that means another trigger.
        let is_keyword = matches!(name.as_str(), "done" | "always" | "each step") || name.starts_with("after ");
        if is_keyword { format!("#{};{}", name.as_bytes()[0], &escaped[1..]) } else { escaped }
    };
    let trigger = match (&rule.trigger, &rule.delay_name) {
        (Trigger::When, _) if rule.guard.is_some() => String::new(),
        (Trigger::When, _) => "each step".to_owned(),
        (Trigger::On(events), _) => events.iter().map(event).collect::<Vec<_>>().join(", "),
        (Trigger::Done, _) => "done".to_owned(),
        (Trigger::Always, _) => "always".to_owned(),
        (Trigger::After(_), Some(name)) => format!("after {}", escape_all_but(name, "_")),
        (Trigger::After(delay), None) => format!("after {} ms", delay.as_millis()),
    };
    let guard = rule.guard.as_ref().map(|guard| format!(" [{}]", escape(guard))).unwrap_or_default();
    (trigger + &guard).trim_start().to_owned()
}

pub(super) struct Label<'t> {
    /// Still escaped.
    pub trigger: &'t str,
    pub guard: Option<String>,
    pub action: Option<String>,
}

impl<'t> Label<'t> {
    pub fn parse(text: &'t str) -> Self {
        let given = |text: &str| Some(unescape(text)).filter(|text| !text.is_empty());
        let bracketed = text.split_once('[').and_then(|(trigger, rest)| Some((trigger, rest.rsplit_once(']')?)));
        let with_guard = bracketed.filter(|(_, (_, rest))| rest.trim().is_empty() || rest.trim().starts_with('/'));
        if let Some((trigger, (guard, rest))) = with_guard {
            return Self {
                trigger: trigger.trim(),
                guard: given(guard),
                action: given(rest.trim().trim_start_matches('/')),
            };
        }
        // A slash inside a word, as in `on/off`, is part of the name.
        let (trigger, action) =
            text.split_once(" /").or_else(|| text.strip_prefix('/').map(|action| ("", action))).unwrap_or((text, ""));
        let without_breaks = ["<br>", "<br/>", "<br />", "->", "=>"]
            .iter()
            .fold(trigger.to_owned(), |text, sign| text.replace(sign, ""));
        if ["<", ">", "==", "!=", "&&", "||"].iter().any(|sign| without_breaks.contains(sign)) {
            return Self { trigger: "", guard: given(text), action: None };
        }
        Self { trigger: trigger.trim(), guard: None, action: given(action) }
    }

    /// The time in `after 400 ms`, `after 1.5s` or `after 400`.
    pub fn delay(&self) -> Option<Nanos> {
        let time = self.trigger.strip_prefix("after ")?;
        let (number, unit) = time.split_at(time.find(char::is_alphabetic).unwrap_or(time.len()));
        let number = number.trim().parse().ok().filter(|number: &f64| *number >= 0.0)?;
        match unit {
            "" | "ms" => Some(Nanos::from_millis(number)),
            "s" | "sec" | "second" | "seconds" => Some(Nanos::from_secs(number)),
            _ => None,
        }
    }
}

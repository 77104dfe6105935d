//! JavaScript as one of our expressions.

use super::ScxmlReader;
use crate::Position;
use crate::expr::lex::{self, Token};
use crate::file::draw_only::excerpt;

/// The text outside quotes and the text inside them, in turn, each with whether it is quoted.
fn split_quotes(source: &str) -> Vec<(&str, bool)> {
    let (mut pieces, mut rest) = (Vec::new(), source);
    while let Some(start) = rest.find(['\'', '"']) {
        let end = rest[start + 1..].find(&rest[start..=start]).map_or(rest.len(), |length| start + length + 2);
        pieces.extend([(&rest[..start], false), (&rest[start..end], true)]);
        rest = &rest[end..];
    }
    pieces.push((rest, false));
    pieces
}

/// Whether evaluating it would write a variable.
pub(super) fn assigns(source: &str) -> bool {
    split_quotes(source).into_iter().filter(|(_, quoted)| !quoted).any(|(code, _)| {
        let compares = ["===", "!==", "==", "!=", "<=", ">=", "=>"];
        let rest = compares.into_iter().fold(code.to_owned(), |code, operator| code.replace(operator, " "));
        rest.contains('=') || rest.contains("++") || rest.contains("--")
    })
}

/// What our parser would accept with another meaning than JavaScript's, and how to write it instead.
fn misread(source: &str) -> Option<(&'static str, &'static str)> {
    let tokens = lex::tokens(source).ok()?;
    tokens.iter().find_map(|(token, span)| match token {
        Token::Operator("-") if source[span.end..].starts_with('-') => Some(("`--`", "write `x - 1`")),
        Token::Quoted(text) if text.contains('\\') => Some(("the escape", "write the character itself")),
        Token::Name(_) if source[span.start..].starts_with('{') => {
            Some(("the object", "use a variable for each value"))
        }
        Token::Int(_) if span.len() > 1 && source[span.start..].starts_with('0') => {
            Some(("the octal number", "leave out the leading 0"))
        }
        _ => None,
    })
}

impl ScxmlReader<'_> {
    /// Translates an expression. What has no counterpart here fails later, when the chart is checked.
    pub(super) fn expression(&mut self, source: &str, at: Position) -> String {
        let source = source.trim().trim_end_matches(';');
        if let Some((construct, help)) = misread(source) {
            self.loader.unsupported(&format!("{construct} in `{}`", excerpt(source)), help, at);
        }
        let translate = |(text, quoted): (&str, bool)| {
            // Not `Math.round`, which takes -0.5 up where ours takes it down.
            let names = [
                ("_event.data.", "event."),
                ("Math.abs(", "abs("),
                ("Math.min(", "min("),
                ("Math.max(", "max("),
                ("Math.floor(", "floor("),
            ];
            names.iter().filter(|_| !quoted).fold(text.to_owned(), |text, (theirs, ours)| text.replace(theirs, ours))
        };
        split_quotes(source).into_iter().map(translate).collect()
    }
}

//! Godot's expressions as ours. A part that only the game can evaluate becomes a guard in code.

use std::ops::Range;

use statescope_core::{StateId, limits};

use crate::charts::draft::Draft;

/// Translates a condition. The result can stand beside a `&&`.
pub(super) fn condition(text: &str, state: StateId, line: u32, draft: &mut Draft) -> String {
    let tokens = tokens(text);
    let mut translator = Translator { text, state, line, draft };
    if tokens.is_empty() || tokens.len() > limits::EXPRESSION_TOKENS {
        return translator.in_code(if tokens.is_empty() { "(empty)" } else { text });
    }
    translator.translate(&tokens, true)
}

/// The guard that holds when this one does not.
pub(super) fn negated(guard: &str) -> String {
    let is_braced_name = guard.starts_with('{') && guard.find('}') == Some(guard.len() - 1);
    if is_braced_name || guard.chars().all(is_word_char) { format!("!{guard}") } else { format!("!({guard})") }
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

type Token<'t> = (&'t str, Range<usize>);

fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next().filter(|_| tokens.len() <= limits::EXPRESSION_TOKENS) {
        let length = match first {
            '"' | '\'' => rest[1..].find(first).map(|length| length + 2),
            '0'..='9' => rest.find(|c| !is_word_char(c) && c != '.'),
            _ if is_word_char(first) => rest.find(|c| !is_word_char(c)),
            _ if ["==", "!=", "<=", ">=", "&&", "||"].iter().any(|sign| rest.starts_with(sign)) => Some(2),
            _ => Some(first.len_utf8()),
        };
        let (start, length) = (text.len() - rest.len(), length.unwrap_or(rest.len()));
        tokens.push((&rest[..length], start..start + length));
        rest = rest[length..].trim_start();
    }
    tokens
}

/// Splits at the operators that are outside all brackets.
fn split<'a, 't>(tokens: &'a [Token<'t>], operators: [&str; 2]) -> Vec<&'a [Token<'t>]> {
    let mut depth = 0;
    let is_operator = |(token, _): &Token<'_>| {
        depth += depth_change(token);
        depth == 0 && operators.contains(token)
    };
    tokens.split(is_operator).collect()
}

fn depth_change(token: &str) -> i32 {
    i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"))
}

fn is_balanced(tokens: &[Token<'_>]) -> bool {
    tokens.iter().try_fold(0, |depth, (token, _)| Some(depth + depth_change(token)).filter(|&depth| depth >= 0))
        == Some(0)
}

/// Whether a comparison means the same in both languages.
fn is_shared(tokens: &[Token<'_>]) -> bool {
    let word = |index: usize| tokens.get(index).map_or("", |(token, _)| token);
    let is_float = |token: &str| token.contains('.') && token.parse::<f64>().is_ok();
    (0..tokens.len()).all(|index| match word(index) {
        "==" | "!=" | "<" | "<=" | ">" | ">=" | "+" | "-" | "*" | "(" | ")" | "," | "abs" | "min" | "max" | "clamp" => {
            true
        }
        // Godot divides two integers to an integer.
        "/" => is_float(word(index + 1)),
        "self" | "null" | "elapsed" | "in" | "not" | "PI" | "TAU" | "INF" | "NAN" => false,
        token if token.starts_with(['"', '\'']) => !token.contains('\\'),
        token => token.starts_with(is_word_char) && word(index + 1) != "(",
    })
}

struct Translator<'a> {
    text: &'a str,
    state: StateId,
    line: u32,
    draft: &'a mut Draft,
}

impl Translator<'_> {
    fn translate(&mut self, tokens: &[Token<'_>], brackets_or: bool) -> String {
        for (operators, sign) in [(["or", "||"], " || "), (["and", "&&"], " && ")] {
            let parts = split(tokens, operators);
            if parts.len() > 1 {
                let joined = parts.into_iter().map(|part| self.translate(part, true)).collect::<Vec<_>>().join(sign);
                return if brackets_or && sign == " || " { format!("({joined})") } else { joined };
            }
        }
        match tokens {
            // Unlike our `!`, Godot's binds more loosely than a comparison.
            [("not" | "!", _), rest @ ..] => negated(&self.translate(rest, false)),
            [("(", _), inner @ .., (")", _)] if is_balanced(inner) => self.translate(inner, brackets_or),
            [] => self.in_code(self.text),
            [(_, first), ..] => {
                let text = &self.text[first.start..tokens[tokens.len() - 1].1.end];
                let has_logic = tokens.iter().any(|(token, _)| matches!(*token, "and" | "or"));
                if is_shared(tokens) && !has_logic { text.replace('\n', " ") } else { self.in_code(text) }
            }
        }
    }

    fn in_code(&mut self, text: &str) -> String {
        let name = text.split_whitespace().collect::<Vec<_>>().join(" ");
        self.draft.guard_in_code(self.state, self.line, &name, "only Godot can evaluate this")
    }
}

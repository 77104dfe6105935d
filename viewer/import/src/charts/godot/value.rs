//! The values in Godot's text files.

use std::borrow::Cow;

use statescope_core::{Problem, limits};

use crate::charts::{over_limit, syntax_error};

pub(super) enum Value<'t> {
    /// A number, `true`, `false` or `null`.
    Word(&'t str),
    Text(Cow<'t, str>),
    List(Vec<Value<'t>>),
    /// Keys and values in turn.
    Dictionary(Vec<Value<'t>>),
    /// A type's name and its first argument, such as `SubResource("a")` or `Array[Guard]([])`.
    Call(&'t str, Box<Value<'t>>),
}

pub(super) static ABSENT: Value<'static> = Value::Word("");

impl<'t> Value<'t> {
    /// A word, a string, or the argument of a `NodePath` or a reference.
    pub fn text(&self) -> &str {
        match self {
            Self::Word(word) => word,
            Self::Text(text) => text,
            Self::Call(_, argument) => argument.text(),
            Self::List(_) | Self::Dictionary(_) => "",
        }
    }

    pub fn number(&self) -> Option<f64> {
        let text = if let Self::Call(..) = self { "" } else { self.text() };
        text.trim().parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn is_true(&self) -> bool {
        self.text() == "true"
    }

    pub fn list(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            Self::Call(_, argument) => argument.list(),
            _ => &[],
        }
    }

    pub fn entries(&self) -> &[[Self; 2]] {
        match self {
            Self::Dictionary(items) => items.as_chunks().0,
            Self::Call(_, argument) => argument.entries(),
            _ => &[],
        }
    }
}

pub(super) struct Scanner<'t> {
    pub rest: &'t str,
    pub line: u32,
}

impl<'t> Scanner<'t> {
    fn advance(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += memchr::memchr_iter(b'\n', taken.as_bytes()).count() as u32;
        self.rest = rest;
        taken
    }

    pub fn until(&mut self, ends: impl Fn(char) -> bool) -> &'t str {
        self.advance(self.rest.find(ends).unwrap_or(self.rest.len()))
    }

    /// The next character that is neither space nor in a comment.
    pub fn peek(&mut self) -> Option<char> {
        loop {
            self.until(|c| !c.is_whitespace());
            if !self.rest.starts_with(';') {
                return self.rest.chars().next();
            }
            self.until(|c| c == '\n');
        }
    }

    pub fn take(&mut self, sign: char) -> bool {
        self.peek() == Some(sign) && !self.advance(1).is_empty()
    }

    pub fn word(&mut self) -> &'t str {
        self.peek();
        self.until(|c| !(c.is_alphanumeric() || matches!(c, '_' | '.' | '-' | '+')))
    }

    pub fn unexpected(&self, wanted: &str) -> Problem {
        let found = self.rest.chars().next().map_or("the end of the file".to_owned(), |found| format!("{found:?}"));
        syntax_error(self.line, format!("expected {wanted}, and found {found}"))
    }

    pub fn value(&mut self, depth: usize) -> Result<Value<'t>, Problem> {
        over_limit(self.line, "levels of brackets", depth, limits::DEPTH)?;
        // These mark a string as a StringName or a NodePath.
        _ = self.take('&') || self.take('^') || self.take('@');
        if self.take('"') {
            return self.string().map(Value::Text);
        } else if self.take('[') {
            return self.items(']', usize::MAX, depth).map(Value::List);
        } else if self.take('{') {
            return self.items('}', usize::MAX, depth).map(Value::Dictionary);
        }
        let word = self.word();
        if word.is_empty() {
            return Err(self.unexpected("a value"));
        }
        if matches!(word, "Array" | "Dictionary") && self.rest.starts_with('[') {
            self.value(depth + 1)?;
        }
        if !(self.rest.starts_with('(') && self.take('(')) {
            return Ok(Value::Word(word));
        }
        // A packed array can have millions of arguments, and none is of use here.
        let first = self.items(')', 1, depth)?.pop();
        Ok(Value::Call(word, Box::new(first.unwrap_or(Value::Word("")))))
    }

    /// The first `kept` values up to a closing bracket.
    fn items(&mut self, closing: char, kept: usize, depth: usize) -> Result<Vec<Value<'t>>, Problem> {
        let mut items = Vec::new();
        while !self.take(closing) {
            let item = self.value(depth + 1)?;
            if items.len() < kept {
                items.push(item);
            }
            if !(self.take(',') || self.take(':') || self.peek() == Some(closing)) {
                return Err(self.unexpected(&format!("`,` or `{closing}`")));
            }
        }
        Ok(items)
    }

    /// The rest of a string whose opening quote has been taken.
    pub fn string(&mut self) -> Result<Cow<'t, str>, Problem> {
        let line = self.line;
        let is_special = |c| c == '"' || c == '\\';
        let mut text = Cow::Borrowed(self.until(is_special));
        while !self.take('"') {
            let escaped = self.rest.chars().nth(1).ok_or_else(|| syntax_error(line, "this string is never closed"))?;
            self.advance(1 + escaped.len_utf8());
            let code = self.rest.get(..4).filter(|_| escaped == 'u').and_then(|hex| u32::from_str_radix(hex, 16).ok());
            text.to_mut().push(match (escaped, code) {
                (_, Some(code)) => {
                    self.advance(4);
                    char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
                }
                ('n', _) => '\n',
                ('r', _) => '\r',
                ('t', _) => '\t',
                _ => escaped,
            });
            text.to_mut().push_str(self.until(is_special));
        }
        Ok(text)
    }
}

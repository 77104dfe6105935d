//! JSON with comments, changed by replacing ranges of its text.
//!
//! The parser's own editor cannot move a value with its comments, and spreads a one-line object over several lines.

use std::ops::Range;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions};
use statescope_core::{Position, Problem, ProblemKind};

#[derive(Debug)]
pub(super) struct JsonText {
    pub text: String,
    pub root: Node,
    /// Where each comma is.
    commas: Vec<usize>,
}

#[derive(Debug)]
pub(super) struct Node {
    pub span: Range<usize>,
    /// For a member of an object: its key, and where that is.
    pub key: Option<(String, Range<usize>)>,
    pub kind: Kind,
    pub children: Vec<Node>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Kind {
    Object,
    List,
    Text(String),
    Null,
    /// A number or a bool.
    Word,
}

/// A range of the text, and what takes its place.
pub(super) type Splice = (Range<usize>, String);

/// A text as a JSON string.
pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// JSON for what a user typed: a number or a bool as it is, and anything else as a string.
pub(super) fn scalar(text: &str) -> String {
    let is_bare = text.parse::<serde_json::Value>().is_ok_and(|value| value.is_number() || value.is_boolean());
    if is_bare { text.trim().to_owned() } else { quoted(text.trim()) }
}

/// An object on one line, from its keys and the JSON of its values.
pub(super) fn object<K: AsRef<str>>(members: impl IntoIterator<Item = (K, String)>) -> String {
    let members: Vec<_> =
        members.into_iter().map(|(key, value)| format!("{}: {value}", quoted(key.as_ref()))).collect();
    format!("{{{}}}", members.join(", "))
}

/// A list of these values, or the only one, or nothing.
pub(super) fn one_or_many(mut items: Vec<String>) -> Option<String> {
    if items.len() > 1 { Some(format!("[{}]", items.join(", "))) } else { items.pop() }
}

impl Node {
    fn new(value: &Value<'_>) -> Self {
        let (kind, children) = match value {
            Value::Object(object) => {
                let members = object.properties.iter().map(|member| {
                    let key = (member.name.as_str().to_owned(), member.name.start()..member.name.end());
                    Self { key: Some(key), ..Self::new(&member.value) }
                });
                (Kind::Object, members.collect())
            }
            Value::Array(list) => (Kind::List, list.elements.iter().map(Self::new).collect()),
            Value::StringLit(text) => (Kind::Text(text.value.to_string()), Vec::new()),
            Value::NullKeyword(_) => (Kind::Null, Vec::new()),
            Value::NumberLit(_) | Value::BooleanLit(_) => (Kind::Word, Vec::new()),
        };
        Self { span: value.start()..value.end(), key: None, kind, children }
    }

    pub fn name(&self) -> &str {
        self.key.as_ref().map_or("", |(name, _)| name)
    }

    pub fn text(&self) -> Option<&str> {
        if let Kind::Text(text) = &self.kind { Some(text) } else { None }
    }

    /// The member with this key, even if it is `null`.
    pub fn member(&self, key: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.key.as_ref().is_some_and(|(name, _)| name == key))
    }

    /// The member with this key. As in a chart file, `null` counts as absent.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.member(key).filter(|member| member.kind != Kind::Null)
    }

    /// The items of a list, or a lone value as a list of one.
    pub fn items(&self) -> &[Self] {
        if self.kind == Kind::List { &self.children } else { std::slice::from_ref(self) }
    }

    /// Where it starts, with its key.
    pub fn start(&self) -> usize {
        self.key.as_ref().map_or(self.span.start, |(_, key)| key.start)
    }

    /// Itself, and each descendant down to the value that starts at `offset`.
    pub fn lineage_of(&self, offset: usize) -> Vec<&Self> {
        let mut lineage = vec![self];
        while let Some(child) =
            lineage.last().copied().filter(|node| node.span.start != offset).and_then(|node| node.child_at(offset))
        {
            lineage.push(child);
        }
        lineage
    }

    fn child_at(&self, offset: usize) -> Option<&Self> {
        self.children.get(self.children.partition_point(|child| child.span.end <= offset))
    }
}

impl JsonText {
    pub fn new(text: String) -> Result<Self, Problem> {
        let syntax =
            |cause: String| Problem::new(format!("this is not valid JSON: {cause}")).with_kind(ProblemKind::Syntax);
        let collect = CollectOptions { comments: CommentCollectionStrategy::Off, tokens: true };
        let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
        let parsed =
            jsonc_parser::parse_to_ast(&text, &collect, &options).map_err(|error| syntax(error.kind().to_string()))?;
        let root = Node::new(&parsed.value.ok_or_else(|| syntax("it is empty".to_owned()))?);
        let commas = parsed.tokens.iter().flatten().filter(|token| token.token == Token::Comma);
        let commas = commas.map(|token| token.range.start).collect();
        Ok(Self { text, root, commas })
    }

    /// The text with these changes, which must not overlap.
    pub fn spliced(&self, mut splices: Vec<Splice>) -> Result<Self, Problem> {
        splices.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut done) = (String::with_capacity(self.text.len()), 0);
        for (range, new) in splices {
            text += &self.text[done..range.start.max(done)];
            text += &new;
            done = done.max(range.end);
        }
        Self::new(text + &self.text[done..])
    }

    pub fn source(&self, node: &Node) -> &str {
        &self.text[node.span.clone()]
    }

    /// A value as a user would type it: a string without its quotes.
    pub fn plain<'a>(&'a self, node: &'a Node) -> &'a str {
        node.text().unwrap_or_else(|| self.source(node))
    }

    /// The offset of a position that the chart's loader gave.
    pub fn offset(&self, Position { line, column }: Position) -> Option<usize> {
        let is_break = |&(at, end): &(usize, &str)| end == "\n" || !self.text[at..].starts_with("\r\n");
        let starts = self.text.match_indices(['\n', '\r']).filter(is_break).map(|(at, _)| at + 1);
        let start = std::iter::once(0).chain(starts).nth(line as usize - 1)?;
        self.text[start..].char_indices().nth(column as usize - 1).map(|(at, _)| start + at)
    }

    pub fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |at| at + 1)
    }

    /// The indent of the line that `offset` is on.
    pub fn indent_at(&self, offset: usize) -> &str {
        let line = &self.text[self.line_start(offset)..offset];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// One level of indent.
    pub fn indent_unit(&self) -> &str {
        let first = self.root.children.first().map(|first| self.indent_at(first.start()));
        first.filter(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    fn begins_line(&self, offset: usize) -> bool {
        self.text[..offset].trim_end_matches([' ', '\t']).ends_with('\n')
    }

    /// Where the line ends, if only space or a comment follows `offset` on it.
    fn line_end(&self, offset: usize) -> Option<usize> {
        let length = self.text[offset..].find(['\r', '\n'])?;
        let rest = self.text[offset..offset + length].trim();
        let is_comment = rest.starts_with("//") || rest.starts_with("/*") && rest.find("*/") == Some(rest.len() - 2);
        (rest.is_empty() || is_comment).then_some(offset + length)
    }

    fn comma_after(&self, parent: &Node, item: &Node) -> Option<usize> {
        let next = self.commas.get(self.commas.partition_point(|&comma| comma < item.span.end));
        next.copied().filter(|&comma| comma < parent.span.end)
    }

    /// Where an item ends, with its comma.
    fn item_end(&self, parent: &Node, item: &Node) -> usize {
        self.comma_after(parent, item).map_or(item.span.end, |comma| comma + 1)
    }

    /// Replaces a string or a key, in the quotes that it has if the new text allows.
    pub fn rewrite(&self, span: &Range<usize>, new: &str) -> Splice {
        let is_word = new.starts_with(char::is_alphabetic) && new.chars().all(|c| c.is_alphanumeric() || c == '_');
        let text = match self.text[span.clone()].chars().next() {
            Some('\'') if !new.contains(['\'', '\\']) => format!("'{new}'"),
            Some(first) if first.is_alphabetic() && is_word && !matches!(new, "true" | "false" | "null") => {
                new.to_owned()
            }
            _ => quoted(new),
        };
        (span.clone(), text)
    }

    /// Adds an item at the end of an object or a list, on a line of its own if the last one has that.
    pub fn append(&self, parent: &Node, item: &str) -> Vec<Splice> {
        self.append_commented(parent, &Commented { item: item.to_owned(), ..Commented::default() }, false)
    }

    /// The same, with comments. With `own_line`, even a first item gets a line of its own.
    pub fn append_commented(&self, parent: &Node, new: &Commented, own_line: bool) -> Vec<Splice> {
        let (newline, last) = (self.newline(), parent.children.last());
        let outer = self.indent_at(parent.start());
        let last_line = parent.children.iter().rfind(|item| self.begins_line(item.start()));
        let indent = last_line
            .map_or_else(|| outer.to_owned() + self.indent_unit(), |last| self.indent_at(last.start()).to_owned());
        let has_lines =
            last_line.is_some() || last.is_none() && own_line || !new.above.is_empty() || !new.beside.is_empty();

        let end = last.map_or(parent.span.start + 1, |last| self.item_end(parent, last));
        let needs_comma = last.is_some_and(|last| last.span.end == end);
        let comma = if last.is_some() && !needs_comma { "," } else { "" };
        let mut splices = Vec::from_iter(needs_comma.then(|| (end..end, ",".to_owned())));
        let item = new.item.replace(&format!("\n{}", new.indent), &format!("\n{indent}"));
        if has_lines {
            let line_end = self.line_end(end);
            let mut text: String = new.above.iter().map(|line| format!("{newline}{indent}{line}")).collect();
            text += &format!("{newline}{indent}{item}{comma}{}", new.beside);
            if line_end.is_none() && (last.is_none() || !new.beside.is_empty()) {
                text += &format!("{newline}{outer}");
            }
            let at = line_end.unwrap_or(end);
            splices.push((at..at, text));
        } else {
            splices.push((end..end, format!("{}{item}{comma}", if last.is_some() { " " } else { "" })));
        }
        splices
    }

    /// Sets, adds or removes a member of an object.
    pub fn set(&self, object: &Node, key: &str, value: Option<String>) -> Vec<Splice> {
        match (object.member(key), value) {
            (Some(old), Some(value)) => vec![(old.span.clone(), value)],
            (Some(old), None) => self.remove(object, |item| item.span == old.span),
            (None, Some(value)) => self.append(object, &format!("{}: {value}", quoted(key))),
            (None, None) => Vec::new(),
        }
    }

    /// Removes items of an object or a list, each with the comment that ends its line.
    pub fn remove(&self, parent: &Node, is_removed: impl Fn(&Node) -> bool) -> Vec<Splice> {
        let last_kept = parent.children.iter().rfind(|item| !is_removed(item));
        let mut ranges = Vec::new();
        for item in parent.children.iter().filter(|item| is_removed(item)) {
            let (start, end) = (item.start(), self.item_end(parent, item));
            let after_space = self.text[..start].trim_end_matches([' ', '\t']).len();
            let line_break =
                || self.text[..after_space].strip_suffix('\n').map(|text| text.trim_end_matches('\r').len());
            ranges.push(match (self.line_end(end), line_break()) {
                (Some(line_end), Some(line_break)) => line_break..line_end,
                (line_end, None) if line_end.is_some() || last_kept.is_none_or(|kept| kept.start() < start) => {
                    after_space..end
                }
                _ => start..self.text.len() - self.text[end..].trim_start_matches([' ', '\t']).len(),
            });
        }
        let loses_last =
            parent.children.last().is_some_and(|last| is_removed(last) && self.comma_after(parent, last).is_none());
        let dangling = last_kept.filter(|_| loses_last).and_then(|kept| self.comma_after(parent, kept));
        ranges.into_iter().chain(dangling.map(|comma| comma..comma + 1)).map(|range| (range, String::new())).collect()
    }

    /// An item with the comments that belong to it, and the splice that removes those above it.
    pub fn commented(&self, parent: &Node, item: &Node) -> (Commented, Splice) {
        let (start, end) = (item.start(), self.item_end(parent, item));
        let mut new = Commented {
            item: self.text[start..item.span.end].to_owned(),
            indent: self.indent_at(start).to_owned(),
            ..Commented::default()
        };
        let mut above = self.line_start(start)..self.line_start(start);
        if self.begins_line(start) {
            new.beside =
                self.line_end(end).map(|line_end| self.text[end..line_end].trim_end().to_owned()).unwrap_or_default();
            for line in
                self.text[..above.end].split_inclusive('\n').rev().take_while(|line| line.trim().starts_with("//"))
            {
                new.above.insert(0, line.trim().to_owned());
                above.start -= line.len();
            }
        }
        // With the line break before them, as `remove` takes the one after them.
        let newline = if new.above.is_empty() { 0 } else { self.newline().len() };
        (new, (above.start.saturating_sub(newline)..above.end - newline, String::new()))
    }
}

/// An item of an object or a list, with its comments.
#[derive(Default)]
pub(super) struct Commented {
    pub item: String,
    /// The indent of its first line, which its other lines have too.
    pub indent: String,
    pub above: Vec<String>,
    pub beside: String,
}

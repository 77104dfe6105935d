//! The statements of a state diagram: its nodes, where each is drawn, and its arrows.

use rustc_hash::FxHashMap;
use statescope_core::{Problem, limits};

use super::{EXTRA_PREFIX, Extra};
use crate::charts::{over_limit, syntax_error};

/// The inside of a composite state, or of one of its concurrent regions. The diagram itself is node 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Scope {
    pub node: usize,
    pub region: usize,
}

#[derive(Default)]
pub(super) struct Node<'t> {
    pub id: &'t str,
    /// The text in `state "text" as id`.
    pub title: Option<&'t str>,
    /// The word in `<<choice>>`.
    pub stereotype: &'t str,
    pub scope: Scope,
    pub line: u32,
}

pub(super) struct Arrow<'t> {
    /// Absent for `[*]`.
    pub from: Option<usize>,
    pub to: Option<usize>,
    pub label: &'t str,
    pub scope: Scope,
    pub line: u32,
}

#[derive(Default)]
pub(super) struct Diagram<'t> {
    pub title: Option<&'t str>,
    pub nodes: Vec<Node<'t>>,
    pub by_id: FxHashMap<&'t str, usize>,
    pub arrows: Vec<Arrow<'t>>,
    /// Our comments, each with its line and the number of arrows before it.
    pub extras: Vec<(Extra, u32, usize)>,
    open: Vec<Scope>,
    /// The node that a `{` opens.
    last_declared: usize,
}

impl<'t> Diagram<'t> {
    /// Reads the first state diagram of a text, which may be Markdown.
    pub fn parse(text: &'t str) -> Result<Self, Problem> {
        let mut diagram = Self::default();
        let mut lines = text.lines().map(str::trim).zip(1..);
        let line = loop {
            let (text, line) = lines.next().ok_or_else(|| {
                syntax_error(1, "it has no state diagram")
                    .help("one starts with the line `stateDiagram-v2`; other diagrams are not read")
            })?;
            match text.split_once(':') {
                _ if matches!(text.split_whitespace().next(), Some("stateDiagram" | "stateDiagram-v2")) => break line,
                Some(("title", title)) => diagram.title = Some(title.trim().trim_matches(['"', '\''])),
                _ if is_fence(text) => diagram.title = None,
                _ => {}
            }
        };
        diagram.nodes.push(Node { line, ..Node::default() });

        while let Some((text, line)) = lines.next().filter(|(text, _)| !is_fence(text)) {
            if let Some(json) = text.strip_prefix(EXTRA_PREFIX) {
                let extra = serde_json::from_str(json)
                    .map_err(|error| syntax_error(line, format!("this comment cannot be read: {error}")))?;
                diagram.extras.push((extra, line, diagram.arrows.len()));
                continue;
            }
            let code =
                if text.starts_with("%%{") { text } else { text.split("%%").next().unwrap_or_default().trim_end() };
            match end_of_block(code) {
                Some(end) if !code.ends_with(end) && !lines.any(|(text, _)| text.ends_with(end)) => {
                    return Err(syntax_error(line, format!("`{end}` is missing after this")));
                }
                Some(_) => {}
                None => diagram.statements(code, line)?,
            }
        }
        match diagram.open.last() {
            Some(scope) => Err(syntax_error(diagram.nodes[scope.node].line, "the `{` of this state is never closed")),
            None => Ok(diagram),
        }
    }

    fn scope(&self) -> Scope {
        self.open.last().copied().unwrap_or_default()
    }

    /// As in Mermaid, a node is drawn in the last composite state that mentions it.
    fn mention(&mut self, id: &'t str, line: u32) -> Result<usize, Problem> {
        if id.is_empty() || id == "[*]" {
            return Err(syntax_error(line, "a state's id is missing").help("an id is one word, with no `-` or `:`"));
        }
        let index = *self.by_id.entry(id).or_insert(self.nodes.len());
        if index == self.nodes.len() {
            over_limit(line, "states", index, limits::STATES)?;
            self.nodes.push(Node { id, line, ..Node::default() });
        }
        if !self.open.is_empty() && self.open.iter().all(|scope| scope.node != index) {
            self.nodes[index].scope = self.scope();
        }
        Ok(index)
    }

    fn statements(&mut self, mut rest: &'t str, line: u32) -> Result<(), Problem> {
        while !rest.is_empty() {
            let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
            let is_keyword = !after.trim_start().starts_with(['-', ':']);
            rest = match word {
                _ if word.starts_with('#') || word.starts_with("accTitle") || word.starts_with("accDescr") => "",
                "direction" | "classDef" | "class" | "style" | "click" | "scale" | "hide" | "note" if is_keyword => "",
                "state" if is_keyword => self.declaration(after.trim_start(), line)?,
                "}" | "--" if self.open.is_empty() => {
                    return Err(syntax_error(line, format!("`{word}` is outside any `state {{`")));
                }
                "}" => {
                    self.open.pop();
                    after
                }
                "--" => {
                    let last = self.open.len() - 1;
                    self.open[last].region += 1;
                    after
                }
                _ if word.starts_with('{') && self.last_declared > 0 => {
                    self.open.push(Scope { node: std::mem::take(&mut self.last_declared), region: 0 });
                    over_limit(line, "levels of states", self.open.len(), limits::DEPTH)?;
                    &rest[1..]
                }
                _ => self.arrow_or_state(rest, line)?,
            }
            .trim_start_matches(|c: char| c.is_whitespace() || c == ';');
        }
        Ok(())
    }

    /// Reads what follows `state`, and returns the rest of the line.
    fn declaration(&mut self, text: &'t str, line: u32) -> Result<&'t str, Problem> {
        let (title, text) = match text.strip_prefix('"') {
            Some(quoted) => {
                let named = quoted
                    .split_once('"')
                    .and_then(|(title, rest)| Some((Some(title), rest.trim_start().strip_prefix("as")?)));
                named.ok_or_else(|| syntax_error(line, "expected `state \"name\" as id`"))?
            }
            None => (None, text),
        };
        let text = text.trim_start();
        let (id, rest) =
            text.split_at(text.find(|c: char| c.is_whitespace() || "{<[:".contains(c)).unwrap_or(text.len()));
        let (index, rest) = (self.mention(id, line)?, rest.trim_start());
        self.last_declared = index;
        let node = &mut self.nodes[index];
        node.title = title.or(node.title);
        if rest.starts_with("<<") || rest.starts_with("[[") {
            node.stereotype = rest.trim_matches(['<', '>', '[', ']']);
            return Ok("");
        }
        // What else can stand before the brace is a class or a description.
        Ok(rest.find('{').map_or("", |at| &rest[at..]))
    }

    /// Returns the rest of the line.
    fn arrow_or_state(&mut self, text: &'t str, line: u32) -> Result<&'t str, Problem> {
        let (from, rest) = self.end(text, line)?;
        let Some(rest) = rest.strip_prefix("-->") else {
            if rest.starts_with('-') {
                return Err(syntax_error(line, "this is no statement of a state diagram")
                    .help("an arrow is `-->`, and an id has no `-`"));
            }
            return Ok(if rest.starts_with(':') { "" } else { rest });
        };
        let (to, rest) = self.end(rest.trim_start(), line)?;
        let (label, rest) = rest.strip_prefix(':').map_or(("", rest), |label| (label.trim(), ""));
        over_limit(line, "arrows", self.arrows.len(), limits::RULES)?;
        self.arrows.push(Arrow { from, to, label, scope: self.scope(), line });
        Ok(rest)
    }

    /// Reads an id or `[*]`, with any `:::class` after it.
    fn end(&mut self, text: &'t str, line: u32) -> Result<(Option<usize>, &'t str), Problem> {
        let split = |text: &'t str| {
            text.split_at(text.find(|c: char| c.is_whitespace() || ":-{;".contains(c)).unwrap_or(text.len()))
        };
        let (id, rest) = split(text);
        let rest = rest.trim_start();
        let rest = rest.strip_prefix(":::").map_or(rest, |class| split(class.trim_start()).1.trim_start());
        Ok((if id == "[*]" { None } else { Some(self.mention(id, line)?) }, rest))
    }
}

fn is_fence(line: &str) -> bool {
    line.starts_with("```") || line.starts_with("~~~")
}

/// What ends the statement that starts on this line, if that can be on a later one.
fn end_of_block(line: &str) -> Option<&'static str> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["note", "left" | "right", ..] if !line.contains(':') => Some("end note"),
        [first, ..] if first.starts_with("accDescr") && line.contains('{') && !line.contains(':') => Some("}"),
        [first, ..] if first.starts_with("%%{") => Some("}%%"),
        _ => None,
    }
}

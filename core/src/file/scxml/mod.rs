//! SCXML, as far as it needs no script engine.

mod action;
mod data;
mod javascript;
mod state;

use roxmltree::{Document, Error, Node, ParsingOptions};
use rustc_hash::FxHashMap;

use super::ChartFile;
use super::loader::{Dialect, Loader};
use crate::def::{Action, Matching, Semantics};
use crate::{BuildError, Position, Problem, ProblemKind};

const XINCLUDE: &str = "http://www.w3.org/2001/XInclude";

struct ScxmlReader<'a> {
    loader: Loader,
    /// The root's. Elements in any other belong to an editor or an extension.
    namespace: Option<&'a str>,
    states: FxHashMap<&'a str, Node<'a, 'a>>,
    vars: FxHashMap<&'a str, Position>,
    /// Whether a state's data get their values at its first entry, and not at the start.
    late_binding: bool,
    /// Gives variables the first values that are not literals.
    initializers: Vec<Action>,
    /// The constructs that give data to an event of the chart's own.
    payloads: Vec<(String, Position)>,
    warned_of_log: bool,
}

pub(super) fn load(text: &str) -> Result<ChartFile, BuildError> {
    let loader = Loader::new(text, Dialect { guard_phrases: false, one_number_type: true });
    // Entities can make a small file huge.
    let options = ParsingOptions { allow_dtd: !text.contains("<!ENTITY"), ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options).map_err(|error| malformed(&error, text, &loader))?;
    let top = document.root_element();
    let states = top.descendants().filter(|node| state::is_state(*node));
    let mut reader = ScxmlReader {
        loader,
        namespace: top.tag_name().namespace(),
        states: states.filter_map(|state| Some((state.attribute("id")?, state))).collect(),
        vars: FxHashMap::default(),
        late_binding: top.attribute("binding") == Some("late"),
        initializers: Vec::new(),
        payloads: Vec::new(),
        warned_of_log: false,
    };
    if tag(top) != "scxml" {
        return Err(reader.error(top, format!("this is no chart: it starts with <{}>, not <scxml>", tag(top))).into());
    }
    let mut root = reader.state(top)?;
    reader.check_payloads();
    reader.check_includes(top);
    root.matching = Matching::Prefix;
    root.semantics = Semantics::Scxml;
    root.def.entry.splice(..0, reader.initializers);
    reader.loader.finish(root)
}

fn malformed(error: &Error, text: &str, loader: &Loader) -> Problem {
    let at = match error {
        Error::UnclosedRootNode | Error::UnexpectedEndOfStream => loader.position(text.trim_end().len()),
        _ => Position { line: error.pos().row, column: error.pos().col },
    };
    let cause = error.to_string().replace(&format!(" at {}", error.pos()), "");
    let problem = Problem::new(format!("this is not valid XML: {cause}")).with_kind(ProblemKind::Syntax);
    let problem = match error {
        Error::InvalidAttributeValue(_) | Error::InvalidChar(_, b'<', _) | Error::MalformedEntityReference(_) => {
            problem.help("in an attribute, write `<` as `&lt;` and `&` as `&amp;`")
        }
        Error::DtdDetected => Problem::new("a chart cannot declare XML entities").with_kind(ProblemKind::Unsupported),
        _ => problem,
    };
    loader.place(problem, at)
}

fn tag<'a>(node: Node<'a, 'a>) -> &'a str {
    node.tag_name().name()
}

/// An attribute that is not blank.
fn attribute<'a>(node: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    node.attribute(name).map(str::trim).filter(|value| !value.is_empty())
}

impl<'a> ScxmlReader<'a> {
    fn at(&self, node: Node<'a, 'a>) -> Position {
        self.loader.position(node.range().start)
    }

    fn attribute_at(&self, node: Node<'a, 'a>, name: &str) -> Position {
        self.loader.position(node.attribute_node(name).map_or(node.range(), |attribute| attribute.range()).start)
    }

    fn error(&self, node: Node<'a, 'a>, message: String) -> Problem {
        self.loader.place(Problem::new(message), self.at(node))
    }

    fn required(&self, node: Node<'a, 'a>, name: &str) -> Result<&'a str, Problem> {
        attribute(node, name).ok_or_else(|| self.error(node, format!("<{}> needs the attribute `{name}`", tag(node))))
    }

    /// Whether an attribute has the second of its two values; the first is its default.
    fn has_second_value(&self, node: Node<'a, 'a>, name: &str, values: [&str; 2]) -> Result<bool, Problem> {
        match attribute(node, name).unwrap_or(values[0]) {
            value if values.contains(&value) => Ok(value == values[1]),
            value => {
                let problem = Problem::new(format!("`{name}` cannot be {value:?}")).suggest(value, values);
                Err(self.loader.place(problem, self.attribute_at(node, name)))
            }
        }
    }

    fn is_scxml(&self, node: Node<'a, 'a>) -> bool {
        node.is_element() && node.tag_name().namespace() == self.namespace
    }

    /// An XInclude may stand anywhere, and without what it includes the chart is another one.
    fn check_includes(&mut self, top: Node<'a, 'a>) {
        for include in top.descendants().filter(|node| node.has_tag_name((XINCLUDE, "include"))) {
            self.loader.unsupported("an XInclude", "put what it includes in this file", self.at(include));
        }
    }

    /// The child elements that are SCXML.
    fn elements(&self, node: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
        node.children().filter(|&child| self.is_scxml(child)).collect()
    }

    fn check_attributes(&mut self, node: Node<'a, 'a>, known: &[&str]) {
        for unknown in node.attributes().filter(|found| found.namespace().is_none() && !known.contains(&found.name())) {
            self.loader.warn_unknown("attribute", unknown.name(), known, self.loader.position(unknown.range().start));
        }
    }
}

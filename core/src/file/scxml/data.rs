//! Variables.

use roxmltree::Node;

use super::{ScxmlReader, attribute, tag};
use crate::def::Action;
use crate::expr::lex::{self, Token};
use crate::file::loader::EventScope;
use crate::{Literal, Problem, State};

/// The value of an expression that is only a literal.
pub(super) fn literal(source: &str) -> Option<Literal> {
    let tokens = lex::tokens(source).ok()?;
    let tokens: Vec<Token<'_>> = tokens.into_iter().map(|(token, _)| token).collect();
    match tokens[..] {
        [Token::Quoted(text)] => Some(text.to_owned().into()),
        _ => Some(Literal::parse(source))
            .filter(|value| matches!(value, Literal::Bool(_) | Literal::Int(_) | Literal::Float(_))),
    }
}

impl<'a> ScxmlReader<'a> {
    pub(super) fn datamodel(&mut self, state: &mut State, node: Node<'a, 'a>) -> Result<(), Problem> {
        let mut values = Vec::new();
        for data in self.elements(node) {
            match tag(data) {
                "data" => values.extend(self.data(data)?),
                other => self.loader.warn_unknown("element", other, &["data"], self.at(data)),
            }
        }
        if !self.binds_late() {
            self.initializers.extend(values);
        } else if !values.is_empty() {
            let bound = format!("$bound{}", self.loader.vars.len());
            self.loader.vars.push((bound.clone(), Some(false.into())));
            values.push(Action::set(&bound, "true"));
            let once = Action::If { branches: vec![(format!("!{bound}"), values)], otherwise: Vec::new() };
            state.def.entry.insert(0, once);
        }
        Ok(())
    }

    /// The events that a chart sends itself carry nothing, which changes its run only if it reads such data.
    pub(super) fn check_payloads(&mut self) {
        let read = self
            .loader
            .expressions
            .iter()
            .any(|expression| expression.text.replace("_event.name", "").contains("event."));
        let help = "the events that a chart sends itself carry no data; use a variable";
        for (construct, at) in std::mem::take(&mut self.payloads) {
            if read {
                self.loader.unsupported(&construct, help, at);
            } else {
                let problem = Problem::new(format!("the data of {construct} are left out; the chart never reads them"));
                self.loader.warn(problem.help(help), at);
            }
        }
    }

    fn binds_late(&self) -> bool {
        self.late_binding && !self.loader.in_root()
    }

    /// Declares a variable. Returns the action that gives it its first value, if it needs one.
    fn data(&mut self, node: Node<'a, 'a>) -> Result<Option<Action>, Problem> {
        self.check_attributes(node, &["id", "expr", "src"]);
        let (name, at) = (self.required(node, "id")?, self.at(node));
        if node.has_attribute("src") {
            self.loader.unsupported("<data> with `src`", "write the value in `expr`", at);
        }
        let source = self.value(node).filter(|source| !matches!(source.as_str(), "null" | "undefined"));
        if let Some(first) = self.vars.insert(name, at) {
            let construct = format!("a second <data> named {name:?}");
            self.loader.unsupported(&construct, &format!("all states share the one on line {}", first.line), at);
            return Ok(None);
        }
        if source.is_none() && !node.has_attribute("src") {
            let problem = Problem::new(format!("{name:?} starts as false, 0 or '', where SCXML has no value"));
            self.loader.warn(problem.help("give it a first value in `expr`"), at);
        }
        let first = source.as_deref().and_then(literal).filter(|_| !self.binds_late());
        let computed = source.filter(|_| first.is_none());
        self.loader.vars.push((name.to_owned(), first));
        Ok(computed.map(|source| self.loader.set(name, &source, &EventScope::Any, at)))
    }

    /// The expression of a `<data>` or an `<assign>`. Text inside it is a number or a bool, or else a symbol.
    pub(super) fn value(&mut self, node: Node<'a, 'a>) -> Option<String> {
        if let Some(source) = attribute(node, "expr") {
            return Some(self.expression(source, self.at(node)));
        }
        let text: String = node.children().filter(Node::is_text).filter_map(|text| text.text()).collect();
        if node.children().any(|child| child.is_element() && !super::action::is_metadata(child)) {
            self.loader.unsupported(&format!("XML inside <{}>", tag(node)), "write a value in `expr`", self.at(node));
        }
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        if literal(&text).is_some() || text.starts_with(['{', '[']) {
            return Some(text);
        }
        (!text.is_empty()).then(|| format!("'{text}'"))
    }
}

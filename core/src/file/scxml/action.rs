//! Executable content.

use roxmltree::Node;

use super::data::literal;
use super::{ScxmlReader, attribute, tag};
use crate::def::Action;
use crate::error::over_limit;
use crate::file::draw_only::excerpt;
use crate::file::loader::{EventScope, quoted};
use crate::file::millis;
use crate::{Literal, Nanos, Problem, limits};

const ACTIONS: &[&str] = &["raise", "assign", "send", "cancel", "if", "log"];

#[rustfmt::skip]
const SEND_ATTRIBUTES: &[&str] = &[
    "event", "eventexpr", "delay", "delayexpr", "id", "idlocation", "target", "targetexpr", "type", "typeexpr", "namelist",
];

/// The ways to name the event processor that every SCXML machine has.
const OWN_PROCESSOR: &[&str] = &["scxml", "http://www.w3.org/TR/scxml/#SCXMLEventProcessor"];

/// Editors keep their layout even among actions, where any other foreign element is a custom action.
pub(super) fn is_metadata(node: Node<'_, '_>) -> bool {
    matches!(node.tag_name().name(), "editorinfo" | "metadata" | "layout")
}

/// A CSS time: `1.5s` or `200ms`.
fn time(text: &str) -> Option<Nanos> {
    match (text.strip_suffix("ms"), text.strip_suffix('s')) {
        (Some(number), _) => millis(number),
        (_, Some(secs)) => millis(secs).map(|time| Nanos(time.0.saturating_mul(1000))),
        _ => millis(text).filter(|&time| time == Nanos::ZERO),
    }
}

fn action_elements<'a>(node: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(|&child| child.is_element() && !is_metadata(child))
}

impl<'a> ScxmlReader<'a> {
    pub(super) fn actions(&mut self, node: Node<'a, 'a>, events: &EventScope) -> Result<Vec<Action>, Problem> {
        action_elements(node).filter_map(|child| self.action(child, events, 1).transpose()).collect()
    }

    fn action(&mut self, node: Node<'a, 'a>, events: &EventScope, depth: usize) -> Result<Option<Action>, Problem> {
        let at = self.at(node);
        Ok(Some(match if self.is_scxml(node) { tag(node) } else { "" } {
            "raise" => {
                self.check_attributes(node, &["event"]);
                Action::raise(self.required(node, "event")?)
            }
            "assign" => {
                self.check_attributes(node, &["location", "expr"]);
                let var = self.required(node, "location")?;
                let source = self.value(node).ok_or_else(|| self.error(node, "<assign> needs a value".into()))?;
                self.loader.set(var, &source, events, at)
            }
            "send" => self.send(node)?,
            "cancel" => {
                self.check_attributes(node, &["sendid", "sendidexpr"]);
                Action::Cancel(self.required_constant(node, "sendid")?)
            }
            "if" => self.branches(node, events, depth)?,
            "script" => self.script(node),
            "log" => {
                if attribute(node, "expr").is_some_and(super::javascript::assigns) {
                    self.loader.unsupported("a <log> that writes a variable", "use <assign>", at);
                }
                if !std::mem::replace(&mut self.warned_of_log, true) {
                    self.loader.warn(Problem::new("<log> prints nothing, here or anywhere else in this chart"), at);
                }
                return Ok(None);
            }
            "" => self.custom(node),
            _ => {
                let help = format!("the actions are <{}>", ACTIONS.join(">, <"));
                self.loader.unsupported(&format!("<{}>", tag(node)), &help, at);
                Action::Call(tag(node).to_owned())
            }
        }))
    }

    /// An element of another namespace calls the code bound to its name, with its attributes as parameters.
    fn custom(&mut self, node: Node<'a, 'a>) -> Action {
        let name = node.tag_name().name().to_owned();
        let param = |attribute: roxmltree::Attribute<'_, '_>| {
            let text = attribute.value();
            Some((attribute.name().to_owned(), literal(text).map(|_| text.to_owned()).or_else(|| quoted(text))?))
        };
        let params: Vec<_> = node.attributes().filter_map(param).collect();
        let has_content = node.children().any(|child| {
            child.is_element() || child.is_text() && child.text().is_some_and(|text| !text.trim().is_empty())
        });
        if has_content || params.len() < node.attributes().len() {
            let help = "a custom action gets only its attributes, each with one kind of quote at most";
            self.loader.unsupported(&format!("this <{name}>"), help, self.at(node));
        }
        if params.is_empty() { Action::Call(name) } else { Action::CallWith { name, params } }
    }

    pub(super) fn script(&mut self, node: Node<'a, 'a>) -> Action {
        self.loader.unsupported("<script>", "there is no script engine; use <assign> and <if>", self.at(node));
        let source = attribute(node, "src").or(node.text()).unwrap_or_default();
        Action::Call(format!("script {}", excerpt(source)).trim_end().to_owned())
    }

    /// An `<if>`, which `<elseif>` and `<else>` divide.
    fn branches(&mut self, node: Node<'a, 'a>, events: &EventScope, depth: usize) -> Result<Action, Problem> {
        over_limit("<if> elements inside each other", depth, limits::NESTING)
            .map_err(|problem| self.loader.place(problem, self.at(node)))?;
        let mut branches = Vec::new();
        let (mut test, mut actions) = (Some(self.condition(node, events)?), Vec::new());
        for child in action_elements(node) {
            let divides = self.is_scxml(child) && matches!(tag(child), "elseif" | "else");
            if !divides {
                actions.extend(self.action(child, events, depth + 1)?);
                continue;
            }
            let ended = test.ok_or_else(|| self.error(child, format!("<{}> comes after <else>", tag(child))))?;
            if action_elements(child).next().is_some() {
                let problem = self.error(child, format!("<{}> holds no actions", tag(child)));
                return Err(problem.help(format!("write <{}/>, and its actions after it", tag(child))));
            }
            branches.push((ended, std::mem::take(&mut actions)));
            test = (tag(child) == "elseif").then(|| self.condition(child, events)).transpose()?;
        }
        branches.extend(test.map(|test| (test, std::mem::take(&mut actions))));
        Ok(Action::If { branches, otherwise: actions })
    }

    fn condition(&mut self, node: Node<'a, 'a>, events: &EventScope) -> Result<String, Problem> {
        self.check_attributes(node, &["cond"]);
        Ok(self.guard(node, self.required(node, "cond")?, events))
    }

    pub(super) fn guard(&mut self, node: Node<'a, 'a>, cond: &str, events: &EventScope) -> String {
        let at = self.attribute_at(node, "cond");
        let text = self.expression(cond, at);
        self.loader.guard(&text, events, at)
    }

    fn send(&mut self, node: Node<'a, 'a>) -> Result<Action, Problem> {
        self.check_attributes(node, SEND_ATTRIBUTES);
        let at = self.at(node);
        let inside = self.elements(node).first().map(|&part| format!("<{}>", tag(part)));
        let payload = inside.or(node.has_attribute("namelist").then(|| "`namelist`".to_owned()));
        self.payloads.extend(payload.as_ref().map(|payload| (format!("<send> with {payload}"), at)));
        if node.has_attribute("idlocation") {
            self.loader.unsupported("<send> with `idlocation`", "write a fixed `id`", at);
        }
        let (processor, target) = (self.constant(node, "type"), self.constant(node, "target"));
        let processor = processor.filter(|processor| !OWN_PROCESSOR.contains(&processor.as_str()));
        let internal = matches!(target.as_deref(), Some("#_internal" | "_internal"));
        if let Some(elsewhere) = target.filter(|_| !internal).or(processor) {
            self.loader.unsupported(&format!("<send> to {elsewhere:?}"), "a machine sends events only to itself", at);
        }
        if payload.is_some() && !node.has_attribute("event") && !node.has_attribute("eventexpr") {
            self.loader.unsupported("<send> with data but no event", "name the event in `event`", at);
            return Ok(Action::Call("send".into()));
        }

        let event = self.required_constant(node, "event")?;
        let written = self.constant(node, "delay");
        let delay = written.as_deref().map_or(Some(Nanos::ZERO), time).unwrap_or_else(|| {
            let construct = format!("the delay {:?}", written.as_deref().unwrap_or_default());
            self.loader.unsupported(&construct, "write a time with its unit, such as 200ms or 1.5s", at);
            Nanos::ZERO
        });
        if internal && delay == Nanos::ZERO {
            return Ok(Action::Raise(event));
        }
        Ok(Action::Send {
            delay_name: None,
            data: Vec::new(),
            event,
            delay,
            id: attribute(node, "id").map(str::to_owned),
        })
    }

    /// An attribute, or the text that its `expr` form holds in quotes. Any other expression is refused.
    fn constant(&mut self, node: Node<'a, 'a>, name: &str) -> Option<String> {
        let expr_attribute = format!("{name}expr");
        let Some(source) = attribute(node, &expr_attribute) else { return attribute(node, name).map(str::to_owned) };
        if let Some(Literal::Symbol(text)) = literal(&self.expression(source, self.at(node))) {
            return Some(text.into_owned());
        }
        let construct = format!("`{expr_attribute}` with the expression `{}`", excerpt(source));
        self.loader.unsupported(
            &construct,
            &format!("write a fixed `{name}`"),
            self.attribute_at(node, &expr_attribute),
        );
        None
    }

    /// If the expression is unsupported, a drawing shows its text instead.
    fn required_constant(&mut self, node: Node<'a, 'a>, name: &str) -> Result<String, Problem> {
        let value = self.constant(node, name).or_else(|| attribute(node, &format!("{name}expr")).map(excerpt));
        value.map_or_else(|| self.required(node, name).map(str::to_owned), Ok)
    }
}

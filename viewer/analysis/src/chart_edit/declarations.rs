//! Reads and changes the root's variables, constants and input buffers.

use statescope_core::Problem;
use statescope_core::expr::{NameUse, names, written_name};

use super::json_text::{Commented, JsonText, Node, object, quoted};
use super::references::{Role, references, replace_ranges};
use super::{Declaration, Document};

impl Declaration {
    /// The root's keys that hold these. New ones go under the first.
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Variable => &["context"],
            Self::Constant => &["constants", "delays"],
            Self::Buffer => &["buffer"],
        }
    }
}

impl Document {
    /// Each name with its value, as the user would type it.
    pub fn declarations(&self, kind: Declaration) -> Vec<(&str, &str)> {
        self.declared(kind).map(|(_, member)| (member.name(), self.json.plain(member))).collect()
    }

    /// Each member, with its object.
    fn declared(&self, kind: Declaration) -> impl Iterator<Item = (&Node, &Node)> {
        let objects = kind.keys().iter().filter_map(|key| self.json.root.get(key));
        objects.flat_map(|object| object.children.iter().map(move |member| (object, member)))
    }

    fn declaration(&self, kind: Declaration, name: &str) -> Result<(&Node, &Node), Problem> {
        let found = self.declared(kind).find(|(_, member)| member.name() == name);
        found.ok_or_else(|| Problem::new(format!("{name:?} is not declared")))
    }

    pub(super) fn declare(&self, kind: Declaration, name: &str, typed: &str) -> Result<JsonText, Problem> {
        if name.is_empty() || typed.is_empty() {
            return Err(Problem::new("it needs a name and a value").help("write `name = value`"));
        }
        let (json, key) = (&self.json, kind.keys()[0]);
        let value = match JsonText::new(typed.to_owned()) {
            Ok(value) => value.root.text().map_or_else(|| value.source(&value.root).to_owned(), quoted),
            Err(problem) if typed.starts_with(|c: char| c.is_ascii_digit() || "-.['\"".contains(c)) => {
                return Err(problem.help("a value is a number, `true`, `false`, a name, `[x, y]` or `null`"));
            }
            Err(_) => quoted(typed),
        };
        json.spliced(match (self.declaration(kind, name), json.root.get(key)) {
            (Ok((_, old)), _) => vec![(old.span.clone(), value)],
            (_, Some(object)) => json.set(object, name, Some(value)),
            (_, None) if json.root.member(key).is_some() => json.set(&json.root, key, Some(object([(name, value)]))),
            (_, None) => {
                let item = format!("{}: {}", quoted(key), object([(name, value)]));
                json.append_commented(&json.root, &Commented { item, ..Commented::default() }, true)
            }
        })
    }

    pub(super) fn undeclare(&self, kind: Declaration, name: &str) -> Result<JsonText, Problem> {
        let (object, member) = self.declaration(kind, name)?;
        let (parent, removed) = if object.children.len() == 1 { (&self.json.root, object) } else { (object, member) };
        self.json.spliced(self.json.remove(parent, |other| other.span == removed.span))
    }

    pub(super) fn rename(&self, kind: Declaration, old: &str, new: &str) -> Result<JsonText, Problem> {
        let (json, (_, member)) = (&self.json, self.declaration(kind, old)?);
        let mut splices = Vec::from_iter(member.key.as_ref().map(|(_, key)| json.rewrite(key, new)));
        if new.is_empty() {
            return Err(Problem::new("it needs a name"));
        } else if kind == Declaration::Buffer || old == new {
            return json.spliced(splices);
        }
        let references = references(self.chart(), &json.root);
        let is_used = |text| names(text).iter().any(|name| matches!(name, NameUse::Value(name, _) if *name == new));
        if [Declaration::Variable, Declaration::Constant].iter().any(|&kind| self.declaration(kind, new).is_ok())
            || matches!(new, "elapsed" | "self" | "null" | "event")
            || references.iter().any(|each| match each.role {
                Role::Expression => is_used(each.text),
                Role::Value => kind == Declaration::Constant && each.text == new,
                _ => false,
            })
        {
            return Err(Problem::new(format!("{new:?} already means something in this chart")));
        }
        for reference in references {
            let text = match reference.role {
                Role::Name if reference.text == old => new.to_owned(),
                Role::Value if reference.text == old && kind == Declaration::Constant => new.to_owned(),
                Role::Expression => {
                    let uses = names(reference.text).into_iter().filter_map(|name| match name {
                        NameUse::Value(name, span) if name == old => Some((span, written_name(new))),
                        _ => None,
                    });
                    replace_ranges(reference.text, uses.collect())
                }
                _ => continue,
            };
            splices.extend((text != reference.text).then(|| json.rewrite(reference.span, &text)));
        }
        json.spliced(splices)
    }
}

//! A `.tscn` or `.tres` file of Godot 3 or 4: its resources, and its tree of nodes.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use statescope_core::Problem;

use super::value::{ABSENT, Scanner, Value};
use crate::charts::syntax_error;

/// A heading such as `[node name="Idle"]`, and the properties under it.
pub(super) struct Section<'t> {
    pub tag: &'t str,
    pub line: u32,
    attributes: FxHashMap<&'t str, Value<'t>>,
    /// In the file's order.
    pub properties: Vec<(Cow<'t, str>, Value<'t>)>,
    by_key: FxHashMap<Cow<'t, str>, usize>,
}

impl<'t> Section<'t> {
    pub fn attribute(&self, key: &str) -> &Value<'t> {
        self.attributes.get(key).unwrap_or(&ABSENT)
    }

    pub fn name(&self) -> &str {
        self.attribute("name").text()
    }

    pub fn get(&self, key: &str) -> &Value<'t> {
        self.by_key.get(key).map_or(&ABSENT, |&index| &self.properties[index].1)
    }

    pub fn has(&self, key: &str) -> bool {
        self.by_key.contains_key(key)
    }

    fn parse(scanner: &mut Scanner<'t>) -> Result<Self, Problem> {
        let (line, tag) = (scanner.line, scanner.word());
        let (mut attributes, mut properties) = (FxHashMap::default(), Vec::new());
        while !scanner.take(']') {
            let key = scanner.word();
            if !scanner.take('=') {
                return Err(scanner.unexpected("`=` or `]`"));
            }
            attributes.insert(key, scanner.value(0)?);
        }
        while scanner.peek().is_some_and(|next| next != '[') {
            let key = if scanner.take('"') {
                scanner.string()?
            } else {
                scanner.until(|c| c == '=' || c == '\n').trim().into()
            };
            if !scanner.rest.starts_with('\n') && scanner.take('=') {
                properties.push((key, scanner.value(0)?));
            } else {
                return Err(scanner.unexpected("`=` after a property's name"));
            }
        }
        let by_key = properties.iter().enumerate().map(|(index, (key, _))| (key.clone(), index)).collect();
        Ok(Self { tag, line, attributes, properties, by_key })
    }
}

/// A section's place in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SectionId(usize);

#[derive(Default)]
pub(super) struct Scene<'t> {
    sections: Vec<Section<'t>>,
    /// By whether they are external, and their id.
    resources: FxHashMap<(bool, String), SectionId>,
    pub root: Option<SectionId>,
    parents: FxHashMap<SectionId, SectionId>,
    children: FxHashMap<SectionId, Vec<SectionId>>,
    by_name: FxHashMap<(SectionId, String), SectionId>,
    /// The nodes that `%Name` finds.
    unique: FxHashMap<String, SectionId>,
}

impl<'t> std::ops::Index<SectionId> for Scene<'t> {
    type Output = Section<'t>;
    fn index(&self, id: SectionId) -> &Section<'t> {
        &self.sections[id.0]
    }
}

impl<'t> Scene<'t> {
    pub fn parse(text: &'t str) -> Result<Self, Problem> {
        let (mut scanner, mut scene) = (Scanner { rest: text, line: 1 }, Self::default());
        scanner.peek();
        if !["[gd_scene", "[gd_resource"].iter().any(|heading| scanner.rest.starts_with(heading)) {
            return Err(syntax_error(
                scanner.line,
                "it is no Godot text file, which starts with `[gd_scene` or `[gd_resource`",
            ));
        }
        while scanner.take('[') {
            scene.add(Section::parse(&mut scanner)?);
        }
        Ok(scene)
    }

    fn add(&mut self, section: Section<'t>) {
        let (id, parent) = (SectionId(self.sections.len()), section.attribute("parent").text());
        if let "ext_resource" | "sub_resource" = section.tag {
            self.resources.insert((section.tag == "ext_resource", section.attribute("id").text().to_owned()), id);
        } else if section.tag == "node" && parent.is_empty() {
            self.root.get_or_insert(id);
        } else if section.tag == "node"
            && let Some(parent) = self.root.and_then(|root| self.node_at(root, parent))
        {
            self.parents.insert(id, parent);
            self.children.entry(parent).or_default().push(id);
            self.by_name.insert((parent, section.name().to_owned()), id);
            if section.get("unique_name_in_owner").is_true() {
                self.unique.insert(section.name().to_owned(), id);
            }
        }
        self.sections.push(section);
    }

    pub fn ids(&self) -> impl Iterator<Item = SectionId> + use<> {
        (0..self.sections.len()).map(SectionId)
    }

    pub fn is_godot_3(&self) -> bool {
        self.sections[0].attribute("format").number().is_some_and(|format| format < 3.0)
    }

    /// The class of a node or a resource. That of a file's main resource is in the file's heading.
    pub fn class(&self, id: SectionId) -> &str {
        if self[id].tag == "resource" { &self.sections[0] } else { &self[id] }.attribute("type").text()
    }

    pub fn resource(&self, reference: &Value<'_>) -> Option<SectionId> {
        let Value::Call(kind @ ("ExtResource" | "SubResource"), id) = reference else { return None };
        self.resources.get(&(*kind == "ExtResource", id.text().to_owned())).copied()
    }

    /// The path of the other file that a value refers to.
    pub fn file(&self, reference: &Value<'_>) -> &str {
        self.resource(reference).map_or("", |id| self[id].attribute("path").text())
    }

    /// The file name of a node's or a resource's script.
    pub fn script(&self, id: SectionId) -> &str {
        self.file(self[id].get("script")).rsplit('/').next().unwrap_or_default()
    }

    pub fn children(&self, node: SectionId) -> &[SectionId] {
        self.children.get(&node).map_or(&[], Vec::as_slice)
    }

    /// The node at a `NodePath` from another.
    pub fn node_at(&self, from: SectionId, path: &str) -> Option<SectionId> {
        path.split('/').try_fold(from, |node, name| match name {
            "." => Some(node),
            ".." => self.parents.get(&node).copied(),
            _ if let Some(unique) = name.strip_prefix('%') => self.unique.get(unique).copied(),
            _ => self.by_name.get(&(node, name.to_owned())).copied(),
        })
    }
}

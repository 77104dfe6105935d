//! Adds, renames, moves and deletes states, and keeps every reference pointing at the state that it meant.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use statescope_core::def::{ChartDef, StateDef};
use statescope_core::expr::{NameUse, names};
use statescope_core::{BuildError, Chart, Problem, StateId};

use super::json_text::{Commented, JsonText, Splice, quoted};
use super::references::{Reference, Role, references, replace_ranges};
use super::{Document, StatePath};
use crate::chart_text::{initial_text, target_text};

#[derive(Clone, Copy)]
pub(super) enum TreeChange<'a> {
    Add(StateId, &'a str),
    Rename(StateId, &'a str),
    /// A state, and its new parent.
    Move(StateId, StateId),
    Delete(StateId),
}

/// A chart's states before and after a change.
struct ChangedTree<'a> {
    change: TreeChange<'a>,
    old: &'a Chart,
    /// Only its states.
    new: Arc<Chart>,
    /// By old state.
    ids: Vec<Option<StateId>>,
}

impl<'a> ChangedTree<'a> {
    fn new(old: &'a Chart, change: TreeChange<'a>) -> Result<Self, BuildError> {
        match change {
            TreeChange::Move(state, parent) if old.contains(state, parent) => {
                return Err(Problem::new(format!("{} cannot go inside itself", old.place(state))).into());
            }
            TreeChange::Delete(StateId::ROOT) => return Err(Problem::new("the root cannot be deleted").into()),
            _ => {}
        }
        let (mut states, mut ids) = (Vec::new(), vec![None; old.states().len()]);
        let mut pending = vec![(StateId::ROOT, None)];
        while let Some((state, parent)) = pending.pop() {
            let (def, id) = (old.state(state), StateId::at(states.len()));
            let mut bare =
                StateDef { name: def.name.clone(), parent, id: def.id.clone(), kind: def.kind, ..StateDef::default() };
            let mut children = old.children(state).to_vec();
            match change {
                TreeChange::Rename(renamed, name) if renamed == state => name.clone_into(&mut bare.name),
                TreeChange::Delete(gone) => children.retain(|&child| child != gone),
                TreeChange::Move(moved, into) => {
                    children.retain(|&child| child != moved);
                    children.extend((into == state).then_some(moved));
                }
                _ => {}
            }
            ids[state.index()] = Some(id);
            states.push(bare);
            pending.extend(children.into_iter().rev().map(|child| (child, Some(id))));
        }
        if let TreeChange::Add(parent, name) = change {
            states.push(StateDef { name: name.to_owned(), parent: ids[parent.index()], ..StateDef::default() });
        }
        Ok(Self { change, old, new: Chart::new(ChartDef { states, ..ChartDef::default() })?, ids })
    }

    fn id(&self, old: StateId) -> Option<StateId> {
        self.ids[old.index()]
    }

    /// The first wording that `means` the target: the old one, that with the new name in it, or one of `others`.
    fn reword(&self, text: &str, others: &[String], means: impl Fn(&str) -> bool) -> String {
        let renamed = match self.change {
            TreeChange::Rename(state, name) => {
                let old = self.old.state_name(state);
                text.match_indices(old)
                    .map(|(at, _)| format!("{}{name}{}", &text[..at], &text[at + old.len()..]))
                    .collect()
            }
            _ => Vec::new(),
        };
        let mut wordings = std::iter::once(text).chain(renamed.iter().chain(others).map(String::as_str));
        wordings.find(|text| means(text)).unwrap_or(text).to_owned()
    }

    /// A state as `In` names it. One that is gone stays as it is, and is then a problem to fix.
    fn tested_state(&self, text: &str, old: StateId, new: StateId) -> Option<String> {
        let target = self.id(self.old.find_near(text, old).ok()?)?;
        let others = [
            self.new.short_path(target),
            self.new.place(target),
            format!("{}/{}", self.new.name(), self.new.path(target)),
        ];
        Some(self.reword(text, &others, |text| self.new.find_near(text, new) == Ok(target)))
    }

    /// What a reference must say now. Nothing if what it is part of must go.
    fn updated(&self, &Reference { text, state: old, role, .. }: &Reference<'_>, state: StateId) -> Option<String> {
        let new = &*self.new;
        Some(match role {
            Role::Target(_) if let Ok(target) = self.old.find_target(old, text) => {
                let target = self.id(target)?;
                self.reword(text, &[target_text(new, state, target)], |text| new.find_target(state, text) == Ok(target))
            }
            Role::Initial(_) if let Ok(target) = self.old.find_initial(old, text) => {
                let owner = new.stands_for(state);
                let target = self.id(target).filter(|&target| target != owner && new.contains(owner, target));
                let target = target.or(new.substates(owner).next())?;
                self.reword(text, &[initial_text(new, state, target)], |text| {
                    new.find_initial(state, text) == Ok(target)
                })
            }
            Role::In => {
                let path = text.trim_start_matches("#(machine).").trim_start_matches('#').replace('.', "/");
                self.tested_state(&path, old, state)
                    .filter(|new| *new != path)
                    .map_or(text.to_owned(), |path| path.replace('/', "."))
            }
            Role::Event if let Some((prefix, id)) = text.split_once("done.state.") => {
                let finished = |chart: &Chart, id: &str| {
                    let mut states = chart.states().iter().copied();
                    let own = states.find(|&state| chart.done_event(state) == format!("done.state.{id}"));
                    chart.find_target(StateId::ROOT, &format!("#{id}")).ok().or(own)
                };
                match finished(self.old, id).and_then(|target| self.id(target)) {
                    Some(target) => match self.reword(id, &[], |id| finished(new, id) == Some(target)) {
                        id if finished(new, &id) == Some(target) => format!("{prefix}done.state.{id}"),
                        _ => new.done_event(target),
                    },
                    None => text.to_owned(),
                }
            }
            Role::Expression => {
                let tested = names(text).into_iter().filter_map(|name| {
                    let NameUse::State(name, span) = name else { return None };
                    let new = self.tested_state(name, old, state).filter(|new| new != name)?;
                    Some((span, if new.contains('\'') { format!("\"{new}\"") } else { format!("'{new}'") }))
                });
                replace_ranges(text, tested.collect())
            }
            _ => text.to_owned(),
        })
    }
}

impl Document {
    pub(super) fn change_tree(&self, change: TreeChange<'_>) -> Result<JsonText, BuildError> {
        let tree = ChangedTree::new(self.chart(), change)?;
        let json = self.update_references(&tree)?;
        let path = |state| StatePath::of(tree.old, state);
        Ok(match change {
            TreeChange::Add(parent, name) => {
                let child = Commented { item: format!("{}: {{}}", quoted(name)), ..Commented::default() };
                add_child(&json, tree.old, parent, name, &child)?
            }
            TreeChange::Rename(state, name) => {
                let node = json.state(&path(state))?;
                let rename = node.key.as_ref().map(|(_, key)| vec![json.rewrite(key, name)]);
                json.spliced(rename.unwrap_or_else(|| json.set(node, "id", Some(quoted(name)))))?
            }
            TreeChange::Move(state, parent) if tree.old.parent(state) == Some(parent) => json,
            TreeChange::Move(state, parent) => {
                let lineage = json.root.lineage_of(json.state(&path(state))?.span.start);
                let (child, comments) = json.commented(lineage[lineage.len() - 2], lineage[lineage.len() - 1]);
                let json = json.spliced([remove_child(&json, &path(state))?, vec![comments]].concat())?;
                add_child(&json, tree.old, parent, tree.old.state_name(state), &child)?
            }
            TreeChange::Delete(state) => json.spliced(remove_child(&json, &path(state))?)?,
        })
    }

    fn update_references(&self, tree: &ChangedTree<'_>) -> Result<JsonText, Problem> {
        let (json, mut splices, mut removed) = (&self.json, Vec::new(), FxHashSet::default());
        for reference in references(tree.old, &json.root) {
            let Some(state) = tree.id(reference.state) else { continue };
            match (tree.updated(&reference, state), reference.role) {
                (Some(text), _) if text != reference.text => splices.push(json.rewrite(reference.span, &text)),
                (None, Role::Target(part) | Role::Initial(part)) => _ = removed.insert(part.span.start),
                _ => {}
            }
        }
        let removals = json.remove_rules(removed);
        splices.retain(|(span, _)| !removals.iter().any(|(removal, _)| removal.contains(&span.start)));
        json.spliced([splices, removals].concat())
    }
}

/// A state that loses its last child loses the keys that need one.
fn remove_child(json: &JsonText, state: &StatePath) -> Result<Vec<Splice>, Problem> {
    let (node, parent) = (json.state(state)?, json.state(&state.parent())?);
    Ok(match parent.get("states") {
        Some(states) if states.children.len() > 1 || parent.key.is_none() => {
            json.remove(states, |child| child.span == node.span)
        }
        _ => json.remove(parent, |member| matches!(member.name(), "states" | "remember" | "onDone")),
    })
}

fn add_child(
    json: &JsonText,
    chart: &Chart,
    parent: StateId,
    name: &str,
    child: &Commented,
) -> Result<JsonText, Problem> {
    let path = StatePath::of(chart, parent);
    let mut json = json.spliced(Vec::new())?;
    let needs_initial =
        json.state(&path)?.get("states").is_none_or(|states| states.children.is_empty()) && !chart.is_parallel(parent);
    for (key, value, is_needed) in
        [("initial", quoted(&name.replace('.', "\\.")), needs_initial), ("states", "{}".to_owned(), true)]
    {
        let node = json.state(&path)?;
        if is_needed && node.get(key).is_none() {
            let item = Commented { item: format!("{}: {value}", quoted(key)), ..Commented::default() };
            let splices = if node.member(key).is_some() {
                json.set(node, key, Some(value))
            } else {
                json.append_commented(node, &item, true)
            };
            json = json.spliced(splices)?;
        }
    }
    let states = json.state(&path)?.get("states").ok_or_else(|| Problem::new("the state cannot have children"))?;
    json.spliced(json.append_commented(states, child, true))
}

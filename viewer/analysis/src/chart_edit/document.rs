use std::sync::Arc;

use statescope_core::file::ChartFile;
use statescope_core::{BuildError, Chart, Problem};

use super::json_text::{JsonText, Node};
use super::state_tree::TreeChange;
use super::{ChartEdit, StatePath};
use crate::chart_text;

/// The text of a JSON chart file, and the chart that it loads as. That can be drawn, though perhaps not run.
#[derive(Debug)]
pub struct Document {
    pub(super) json: JsonText,
    file: ChartFile,
}

impl Document {
    /// Loads a file's text.
    pub fn new(text: impl Into<String>) -> Result<Self, BuildError> {
        let text = text.into();
        Ok(Self { file: ChartFile::from_json(&text)?, json: JsonText::new(text)? })
    }

    /// The file that a chart would be written as.
    pub fn of_chart(chart: &Chart) -> Result<Self, BuildError> {
        Self::new(format!("{:#}\n", chart_text::json(chart)))
    }

    /// The file's text.
    pub fn text(&self) -> &str {
        &self.json.text
    }

    /// What it loads as, with its problems.
    pub fn file(&self) -> &ChartFile {
        &self.file
    }

    /// The chart, to look at.
    pub fn chart(&self) -> &Arc<Chart> {
        self.file.drawing()
    }

    /// The document with an edit. Fails if that could not even be drawn.
    pub fn apply(&self, edit: &ChartEdit) -> Result<Self, BuildError> {
        let find = |path: &StatePath| path.find(self.chart());
        let json = match edit {
            ChartEdit::AddState(parent, name) => self.change_tree(TreeChange::Add(find(parent)?, name.trim()))?,
            ChartEdit::RenameState(state, name) => self.change_tree(TreeChange::Rename(find(state)?, name.trim()))?,
            ChartEdit::MoveState(state, parent) => self.change_tree(TreeChange::Move(find(state)?, find(parent)?))?,
            ChartEdit::DeleteState(state) => self.change_tree(TreeChange::Delete(find(state)?))?,
            ChartEdit::SetState(state, field, text) => self.set_state(state, *field, text.trim())?,
            ChartEdit::AddRule(source, trigger, target) => self.add_rule(source, trigger, target.as_ref())?,
            ChartEdit::SetTrigger(rule, trigger) => self.set_trigger(rule, trigger)?,
            ChartEdit::SetRule(rule, field, text) => self.set_rule(rule, *field, text.trim())?,
            ChartEdit::DeleteRule(rule) => self.delete_rule(rule)?,
            ChartEdit::Declare(kind, name, value) => self.declare(*kind, name.trim(), value.trim())?,
            ChartEdit::Rename(kind, old, new) => self.rename(*kind, old, new.trim())?,
            ChartEdit::Undeclare(kind, name) => self.undeclare(*kind, name)?,
        };
        Ok(Self { file: ChartFile::from_json(&json.text)?, json })
    }
}

impl JsonText {
    /// The object of a state.
    pub(super) fn state(&self, path: &StatePath) -> Result<&Node, Problem> {
        let node = path.0.iter().try_fold(&self.root, |state, name| state.get("states")?.get(name));
        node.ok_or_else(|| Problem::new(format!("there is no state {path}")))
    }
}

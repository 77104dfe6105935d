//! The charts that are being edited, and what is selected in the editor.

use std::path::Path;
use std::sync::Arc;

use egui::Context;
use statescope_analysis::chart_edit::{ChartEdit, Document, Draft, RuleKey, RuleTrigger, SaveMode, StatePath};
use statescope_analysis::chart_text::differences;
use statescope_core::{BuildError, Chart};
use statescope_export::{Overwrite, save_bytes};

use super::FileWatcher;

#[derive(Default)]
pub struct ChartEditor {
    /// One for each chart, so that selecting another machine loses no edit.
    pub drafts: Vec<OpenDraft>,
    /// The edits as changes to make, while they are on show.
    pub shown_change: Option<ShownChange>,
    /// Numbers that were sent to the game and are in no draft, each with the chart that they made.
    pub sent: Vec<(Tuning, Arc<Chart>)>,
}

/// Numbers that are being tried, as edits of the chart that they began with.
#[derive(Clone)]
pub struct Tuning {
    pub origin: Arc<Chart>,
    pub edits: Vec<ChartEdit>,
}

pub struct ShownChange {
    pub in_file: Vec<String>,
    pub in_builder: String,
}

pub struct OpenDraft {
    /// That of the chart in the recording.
    pub name: String,
    pub draft: Draft,
    pub runnable: Result<Arc<Chart>, BuildError>,
    /// Whether it differs from the chart that it began as.
    pub is_changed: bool,
    pub state: StatePath,
    pub rule: Option<RuleKey>,
    /// Counts the requests to give the selection's first field the keyboard.
    pub focus_requests: u64,
    watcher: Option<FileWatcher>,
    /// The version with which a change of its file conflicted. With any other, that change is read again.
    conflicting: Option<Arc<Document>>,
}

impl ChartEditor {
    pub fn get(&self, name: &str) -> Option<&OpenDraft> {
        self.drafts.iter().find(|open| open.name == name)
    }

    pub fn first_unsaved(&self) -> Option<&OpenDraft> {
        self.drafts.iter().find(|open| open.draft.is_unsaved())
    }

    /// If `chart` came from numbers that were sent to the game, those come first, so that a save has them too.
    pub fn tuning(&self, chart: &Arc<Chart>, edits: Vec<ChartEdit>) -> Tuning {
        let made_it =
            |(_, sent): &&(Tuning, Arc<Chart>)| chart.is_from_debugger() && differences(sent, chart).is_empty();
        let mut tuning = match self.sent.iter().rfind(made_it) {
            Some((earlier, _)) => earlier.clone(),
            None => Tuning { origin: Arc::clone(chart), edits: Vec::new() },
        };
        tuning.edits.extend(edits);
        tuning
    }

    /// The charts that were sent for numbers that began with the same chart.
    pub fn sent_for(&self, tuning: &Tuning) -> Vec<Arc<Chart>> {
        let related = self.sent.iter().filter(|(earlier, _)| Arc::ptr_eq(&earlier.origin, &tuning.origin));
        related.map(|(_, chart)| Arc::clone(chart)).collect()
    }

    /// By name, the charts that run in place of the recorded ones.
    pub fn replacements(&self) -> Vec<(String, Arc<Chart>)> {
        let changed = self.drafts.iter().filter(|open| open.is_changed);
        changed.filter_map(|open| Some((open.name.clone(), Arc::clone(open.runnable.as_ref().ok()?)))).collect()
    }
}

impl OpenDraft {
    pub fn new(ctx: &Context, name: String, draft: Draft, state: StatePath) -> Self {
        let (runnable, watcher) = (draft.runnable(), draft.path().map(|path| FileWatcher::new(ctx, path.to_owned())));
        let mut open = Self {
            name,
            draft,
            runnable,
            is_changed: false,
            state,
            rule: None,
            focus_requests: 0,
            watcher,
            conflicting: None,
        };
        open.refresh();
        open
    }

    pub fn chart(&self) -> &Arc<Chart> {
        self.draft.document().chart()
    }

    /// Whether it has edits, saved or not.
    pub fn is_edited(&self) -> bool {
        self.is_changed || self.draft.is_unsaved()
    }

    /// Selects a state, or its nearest ancestor that the chart has, and perhaps one of its rules.
    pub fn select(&mut self, mut state: StatePath, rule: Option<RuleKey>) {
        while state.find(self.chart()).is_err() {
            state = state.parent();
        }
        self.rule = rule.filter(|rule| rule.source == state && rule.find(self.chart()).is_ok());
        self.state = state;
    }

    pub fn change(&mut self, change: impl FnOnce(&mut Draft)) {
        change(&mut self.draft);
        self.refresh();
    }

    fn refresh(&mut self) {
        self.runnable = self.draft.runnable();
        let chart = self.runnable.as_ref().unwrap_or(self.chart());
        self.is_changed = self.draft.origin().is_none_or(|origin| !differences(origin, chart).is_empty());
        self.select(self.state.clone(), self.rule.clone());
    }

    /// Makes the edits as one step. The selection follows what they add, rename or move.
    pub fn apply(&mut self, edits: Vec<ChartEdit>) -> Result<(), BuildError> {
        self.draft.apply(edits.clone())?;
        for edit in edits {
            let last_rule = |source: &StatePath, trigger: &RuleTrigger| {
                let keys =
                    RuleKey::all_of(self.chart(), source.find(self.chart()).ok()?).into_iter().map(|(key, _)| key);
                keys.rev().find(|key| key.trigger == *trigger)
            };
            (self.state, self.rule) = match edit {
                ChartEdit::AddState(parent, name) => (parent.child(name.trim()), None),
                ChartEdit::RenameState(state, name) if !state.0.is_empty() => (state.parent().child(name.trim()), None),
                ChartEdit::MoveState(state, parent) => (parent.child(state.0.last().map_or("", String::as_str)), None),
                ChartEdit::AddRule(source, trigger, _) | ChartEdit::SetTrigger(RuleKey { source, .. }, trigger) => {
                    let rule = last_rule(&source, &trigger);
                    (source, rule)
                }
                ChartEdit::SetRule(rule, ..) => (rule.source.clone(), Some(rule)),
                ChartEdit::DeleteRule(rule) => (rule.source, None),
                _ => continue,
            };
        }
        self.refresh();
        Ok(())
    }

    /// A name that no state has yet.
    pub fn new_state_name(&self) -> String {
        let names = std::iter::once("State".to_owned()).chain((2..).map(|number| format!("State{number}")));
        let is_free = |name: &String| self.chart().states().iter().all(|&state| self.chart().state_name(state) != name);
        names.into_iter().find(is_free).unwrap_or_default()
    }

    pub fn save(&mut self, ctx: &Context, path: &Path) -> Result<(), String> {
        let saved = self.draft.save(path, |bytes, mode| {
            let overwrite = if mode == SaveMode::Replace { Overwrite::Force } else { Overwrite::Reproducible };
            save_bytes(bytes, path, overwrite).map_err(|error| format!("{:#}", error.root_cause()))
        });
        self.watcher = self.draft.path().map(|path| FileWatcher::new(ctx, path.to_owned()));
        self.refresh();
        saved.map_err(|error| error.to_string())
    }

    /// Takes in what another program has saved to its file. Returns whether there was something.
    pub fn read_changes(&mut self) -> Result<bool, String> {
        let is_other_version = self.conflicting.take_if(|known| !Arc::ptr_eq(known, self.draft.document())).is_some();
        if !self.watcher.as_ref().is_some_and(FileWatcher::changed) && !is_other_version {
            return Ok(false);
        }
        let read = self.draft.read_changes();
        self.conflicting = read.is_err().then(|| Arc::clone(self.draft.document()));
        let has_changed = read.map_err(|error| error.to_string())?;
        if has_changed {
            self.refresh();
        }
        Ok(has_changed)
    }
}

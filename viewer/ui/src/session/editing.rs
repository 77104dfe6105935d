//! The editor's actions. An edit is a what-if on the open recording, and can be saved or sent to the game.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::Context;
use statescope_analysis::chart_edit::{ChartEdit, Draft, RuleTrigger, StatePath, edits_of_changes};
use statescope_analysis::chart_text::{builder_changes, differences, json_losses};
use statescope_analysis::one_line;
use statescope_analysis::stage::open_chart;
use statescope_analysis::what_if::Change;
use statescope_core::file::ChartFile;
use statescope_core::{BuildError, Chart};
use statescope_recorder::live;

use super::Session;
use crate::action::{EditAction, Tab};
use crate::model::{Edit, OpenDraft, ShownChange, Source, SourceState, Tuning};

/// An edit is not about a line of the user's file, so its problems go without one.
fn describe(error: BuildError) -> String {
    error.0.iter().map(one_line).collect::<Vec<_>>().join("\n")
}

impl Session {
    /// The name under which the editor keeps the selected chart. A chart file has one, whatever it is renamed to.
    pub(super) fn draft_name<'a>(&self, shared: &'a SourceState) -> Option<&'a str> {
        match self.source {
            Source::Chart(_) => Some(""),
            _ => self.selection(shared).map(|(_, _, chart)| chart.name()),
        }
    }

    fn draft_position(&self, shared: &SourceState) -> Option<usize> {
        let name = self.draft_name(shared)?;
        self.editor.drafts.iter().position(|open| open.name == name)
    }

    /// The name of a chart with edits that no file holds.
    pub fn unsaved_chart(&self) -> Option<&str> {
        self.editor.first_unsaved().map(|open| open.chart().name())
    }

    fn new_draft(&self, origin: Option<&Arc<Chart>>) -> Result<Draft, String> {
        match (&self.source, origin) {
            (Source::Chart(_), _) => self
                .source
                .path()
                .map_or(Ok(Draft::empty()), Draft::open)
                .map_err(|error| format!("It cannot be edited: {error}")),
            (_, Some(chart)) => Draft::of_chart(chart).map_err(describe),
            (_, None) => Err("There is no chart to edit yet.".to_owned()),
        }
    }

    /// The numbers of the selected chart that are being tried, if any are.
    fn tuning(&self, shared: &SourceState) -> Result<Option<Tuning>, String> {
        let Edit { chart, changes, .. } = self.what_if.edit();
        let chart = chart.as_ref().filter(|chart| Some(chart.name()) == self.draft_name(shared) && !changes.is_empty());
        let Some(chart) = chart else { return Ok(None) };
        Ok(Some(self.editor.tuning(chart, edits_of_changes(chart, changes).map_err(describe)?)))
    }

    /// The selected chart's draft. The numbers that are being tried move into it.
    fn open_draft(&mut self, ctx: &Context, shared: &SourceState) -> Result<&mut OpenDraft, String> {
        let (selected, tuning) = (self.selection(shared).map(|(_, _, chart)| chart), self.tuning(shared)?);
        // Once the numbers were sent, the selected chart has them, and they would be no edit of it.
        let origin = tuning.as_ref().map(|tuning| &tuning.origin).or(selected);
        let is_outdated = |open: &OpenDraft| {
            let is_of_other_version =
                open.draft.origin().zip(origin).is_some_and(|(own, other)| !Arc::ptr_eq(own, other));
            is_of_other_version && !open.is_edited() && !open.draft.can_redo() && open.draft.path().is_none()
        };
        let outdated = self
            .draft_position(shared)
            .filter(|&index| !matches!(self.source, Source::Chart(_)) && is_outdated(&self.editor.drafts[index]));
        if let Some(index) = outdated {
            self.editor.drafts.remove(index);
        }
        if self.draft_position(shared).is_none() {
            let state =
                selected.zip(self.cursor.state).map(|(chart, state)| StatePath::of(chart, state)).unwrap_or_default();
            let name = self.draft_name(shared).unwrap_or_default().to_owned();
            self.editor.drafts.push(OpenDraft::new(ctx, name, self.new_draft(origin)?, state));
        }
        let index = self.draft_position(shared).unwrap_or_default();
        if let Some((run, tuning)) = self.run(shared).zip(tuning) {
            for chart in self.editor.sent_for(&tuning) {
                self.editor.drafts[index].draft.note_sent(chart);
            }
            self.editor.drafts[index].apply(tuning.edits).map_err(describe)?;
            self.editor.sent.retain(|(earlier, _)| !Arc::ptr_eq(&earlier.origin, &tuning.origin));
            self.what_if.change(run, |edit| edit.changes.clear());
        }
        Ok(&mut self.editor.drafts[index])
    }

    /// Catches up with the drafts' files, and with the selection.
    pub(super) fn update_editor(&mut self, ctx: &Context, shared: &mut SourceState) {
        for index in 0..self.editor.drafts.len() {
            match self.editor.drafts[index].read_changes() {
                Ok(true) => self.run_draft(shared),
                Ok(false) => {}
                Err(why) => shared.notice(why),
            }
        }
        if self.tab == Tab::Edit && (self.draft_position(shared).is_none() || !self.what_if.edit().changes.is_empty()) {
            self.begin_editing(ctx, shared);
        }
    }

    pub(super) fn begin_editing(&mut self, ctx: &Context, shared: &mut SourceState) {
        self.maximised = false;
        if let Err(why) = self.open_draft(ctx, shared).map(drop) {
            self.tab = Tab::Chart;
            shared.notice(why);
        }
    }

    /// Selects in the editor what was selected in the recording's state tree.
    pub(super) fn edit_selection(&mut self, shared: &SourceState, state: StatePath) {
        if let Some(index) = self.draft_position(shared) {
            self.editor.drafts[index].select(state, None);
        }
    }

    /// Moves a fix or a number into the selected chart's draft, if that has edits. Returns whether it has.
    pub(super) fn tune_draft(&mut self, shared: &mut SourceState, changes: &[Change]) -> bool {
        let index =
            self.draft_position(shared).filter(|&index| self.editor.drafts[index].is_edited() && !changes.is_empty());
        let Some((index, (_, _, chart))) = index.zip(self.selection(shared)) else { return false };
        let applied = edits_of_changes(chart, changes).and_then(|edits| self.editor.drafts[index].apply(edits));
        applied.unwrap_or_else(|error| shared.notice(describe(error)));
        self.tab = Tab::Edit;
        true
    }

    /// A chart file's machine runs the edited chart, through the inputs that it has had.
    fn run_draft(&mut self, shared: &mut SourceState) {
        if let (Source::Chart(runner), Some(open)) = (&mut self.source, self.editor.drafts.first()) {
            let own = open.draft.document().file();
            // The JSON alone lacks what another notation's chart keeps, such as SCXML's rules.
            let completed = open.runnable.as_ref().ok().filter(|chart| !Arc::ptr_eq(chart, own.drawing()));
            let completed =
                completed.and_then(|chart| ChartFile::from_def(chart.to_def(), Vec::new(), Vec::new()).ok());
            runner.replace(completed.unwrap_or_else(|| own.clone()), &mut self.cursor, shared);
            shared.notices.clear();
        }
    }

    pub(super) fn edit(&mut self, ctx: &Context, shared: &mut SourceState, action: EditAction) -> Result<(), String> {
        match action {
            EditAction::Send => {
                // A refusal of an earlier chart would be taken for this one's.
                shared.notices.clear();
                return self.send_chart(shared);
            }
            EditAction::ShowChange(is_shown) => {
                self.editor.shown_change = is_shown.then(|| self.describe_change(shared)).transpose()?;
                return Ok(());
            }
            EditAction::Discard => return self.discard_draft(shared),
            // These are keys, which must not begin an edit.
            EditAction::Delete if self.tab != Tab::Edit => return Ok(()),
            EditAction::Undo | EditAction::Redo if self.draft_position(shared).is_none() => return Ok(()),
            _ => {}
        }
        let open = self.open_draft(ctx, shared)?;
        let before = Arc::clone(open.draft.document());
        open.focus_requests +=
            u64::from(matches!(action, EditAction::AddState(_) | EditAction::AddRule(..) | EditAction::Rename(_)));
        let edit = match action {
            EditAction::Apply(edit) => Some(edit),
            EditAction::AddState(parent) => Some(ChartEdit::AddState(parent, open.new_state_name())),
            EditAction::AddRule(source, target) => {
                Some(ChartEdit::AddRule(source, RuleTrigger::Event("Event".to_owned()), target))
            }
            EditAction::Delete => Some(
                open.rule.clone().map_or_else(|| ChartEdit::DeleteState(open.state.clone()), ChartEdit::DeleteRule),
            ),
            other => {
                match other {
                    EditAction::Select(state) | EditAction::Rename(state) => open.select(state, None),
                    EditAction::SelectRule(rule) => open.select(rule.source.clone(), Some(rule)),
                    EditAction::Undo => open.change(Draft::undo),
                    _ => open.change(Draft::redo),
                }
                None
            }
        };
        edit.map_or(Ok(()), |edit| open.apply(vec![edit])).map_err(describe)?;
        if !Arc::ptr_eq(&before, open.draft.document()) {
            self.done = None;
            self.run_draft(shared);
        }
        Ok(())
    }

    fn discard_draft(&mut self, shared: &mut SourceState) -> Result<(), String> {
        let Some(open) = self.draft_position(shared).map(|index| self.editor.drafts.remove(index)) else {
            return Ok(());
        };
        if let Source::Chart(runner) = &mut self.source {
            let path = runner.file_watcher.as_ref().map(|file| file.path()).or(open.draft.path());
            let file = path.map_or_else(|| Ok(Draft::empty().document().file().clone()), open_chart);
            runner.replace(file.map_err(|error| error.to_string())?, &mut self.cursor, shared);
        }
        Ok(())
    }

    /// Calls `work` on the selected chart's edits. Numbers that are only being tried stay as they are, to be dragged on.
    fn with_edits<T>(
        &mut self,
        shared: &SourceState,
        work: impl FnOnce(&mut Draft) -> Result<T, BuildError>,
    ) -> Result<T, String> {
        match (self.draft_position(shared), self.tuning(shared)?) {
            (_, Some(tuning)) => Draft::of_chart(&tuning.origin).and_then(|mut draft| {
                for chart in self.editor.sent_for(&tuning) {
                    draft.note_sent(chart);
                }
                draft.apply(tuning.edits)?;
                work(&mut draft)
            }),
            (Some(index), None) => work(&mut self.editor.drafts[index].draft),
            (None, None) => return Err("The chart has no edit.".to_owned()),
        }
        .map_err(describe)
    }

    fn send_chart(&mut self, shared: &SourceState) -> Result<(), String> {
        let name = self.draft_name(shared).unwrap_or_default();
        let run = shared.runs.last().ok_or("No game is attached.")?;
        // Machines that were made from separately built charts of one name each need the command.
        let mut machines = std::collections::BTreeMap::new();
        for lane in run.overview.lanes().iter().filter(|lane| lane.gone.is_none()) {
            if let Some(chart) = run.chart(lane, *run.trace.frames().end()).filter(|chart| chart.name() == name) {
                machines.entry(lane.chart_at(*run.trace.frames().end())).or_insert((lane.id, chart));
            }
        }
        let merge = |draft: &mut Draft| {
            machines
                .values()
                .map(|&(machine, running)| Ok((machine, draft.chart_for_game(running)?)))
                .collect::<Result<Vec<_>, _>>()
        };
        let charts = self.with_edits(shared, merge).map_err(|why| format!("Nothing was sent: {why}"))?;
        if charts.is_empty() {
            return Err(format!("Nothing was sent: the game has no machine of {name} now."));
        }
        if let Some(tuning) = self.tuning(shared)? {
            // Without what the game has changed by itself, which later sends must keep.
            let own = self.with_edits(shared, |draft| draft.runnable())?;
            self.editor.sent.push((tuning, own));
        }
        for (machine, chart) in charts {
            self.send_and_follow(live::Command::Reload { machine, chart: Box::new(chart.to_def()) });
        }
        if run.between_frames {
            self.pending.get_or_insert((run.last(), Vec::new())).1.push(format!("{name} takes the edited chart"));
        }
        self.done = Some(format!("Sent {name} to the game"));
        Ok(())
    }

    fn describe_change(&mut self, shared: &SourceState) -> Result<ShownChange, String> {
        self.with_edits(shared, |draft| {
            let new = draft.runnable()?;
            let old: &Chart = draft.origin().unwrap_or(draft.first_chart());
            Ok(ShownChange { in_file: differences(old, &new), in_builder: builder_changes(old, &new) })
        })
    }

    /// Saves the selected chart's edits, or else another's. Returns false if it must be given a path.
    pub fn save_chart(&mut self, ctx: &Context, path: Option<PathBuf>) -> bool {
        let shared = self.shared.clone();
        let shared = &mut *shared.lock();
        let is_selected = |open: &OpenDraft| Some(&*open.name) == self.draft_name(shared);
        let has_own = !self.what_if.edit().changes.is_empty()
            || self.editor.drafts.iter().any(|open| is_selected(open) && open.draft.is_unsaved());
        let other = self.editor.drafts.iter().position(|open| open.draft.is_unsaved()).filter(|_| !has_own);
        let open = match other {
            Some(index) => Ok(&mut self.editor.drafts[index]),
            None => self.open_draft(ctx, shared),
        };
        let saved = open.and_then(|open| {
            let Some(path) = path.or_else(|| open.draft.path().map(Path::to_owned)) else { return Ok(None) };
            open.save(ctx, &path)?;
            Ok(Some((path, open.runnable.as_deref().map(json_losses).unwrap_or_default())))
        });
        match saved {
            Ok(None) => return false,
            Ok(Some((path, losses))) => {
                self.run_draft(shared);
                if let Source::Chart(runner) = &mut self.source {
                    self.name = crate::model::file_name(&path);
                    runner.file_watcher = Some(crate::model::FileWatcher::new(ctx, path.clone()));
                }
                self.done = Some(format!("Wrote {}", path.display()));
                for loss in losses {
                    shared.notice(format!("In the chart that was edited, {loss}."));
                }
            }
            Err(why) => shared.notice(format!("Not saved: {why}")),
        }
        true
    }
}

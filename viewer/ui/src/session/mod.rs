//! One open source, with the cursor in it and the views of it.

mod actions;
mod editing;
mod layout;
mod playback;
mod saving;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use egui::Context;
use egui::mutex::Mutex;
use statescope_analysis::overview::Lane;
use statescope_core::Chart;
use statescope_trace::{Frame, Hit};

use super::action::{Action, Tab};
use super::keys;
use super::model::{
    Breakpoints, ChartEditor, Cursor, ExpectationSet, FrameCache, Run, Source, SourceState, WhatIfModel,
};
use super::panels::Panels;
use super::tabs::Tabs;
use super::task::BackgroundTask;

pub struct Session {
    /// What the title calls the source.
    pub name: String,
    pub source: Source,
    /// A live source's thread adds to this between UI frames.
    shared: Arc<Mutex<SourceState>>,
    cursor: Cursor,
    pub expected: ExpectationSet,
    pub breakpoints: Breakpoints,
    what_if: WhatIfModel,
    editor: ChartEditor,
    frame_cache: FrameCache,
    pub tab: Tab,
    panels: Panels,
    tabs: Tabs,
    /// Whether the tab has the window to itself.
    maximised: bool,
    /// Whether the cursor has yet to be moved to the first mismatch or event.
    opening: bool,
    /// The newest run, and the breakpoint hit, that the cursor has already been moved to.
    newest: Option<u64>,
    stopped_by: Option<Hit>,
    /// The changes sent to a game that is paused in this frame.
    pending: Option<(Frame, Vec<String>)>,
    /// Time that playback has not yet spent on a frame.
    unplayed: Duration,
    saving: Vec<BackgroundTask<Result<String, String>>>,
    /// The last thing that went well, such as a file that was written.
    done: Option<String>,
}

impl Session {
    /// `source` is given what it shares with the window, to fill.
    pub fn new(name: String, source: impl FnOnce(&Arc<Mutex<SourceState>>) -> Source) -> Self {
        let shared = Arc::default();
        let source = source(&shared);
        let (cursor, opening) = (Cursor::new(source.is_live()), !source.is_live());
        let (expected, breakpoints, frame_cache, tab, panels, tabs, maximised) = Default::default();
        let (newest, stopped_by, pending, unplayed, saving, done) = Default::default();
        Self {
            name,
            source,
            shared,
            cursor,
            expected,
            breakpoints,
            what_if: WhatIfModel::default(),
            editor: ChartEditor::default(),
            frame_cache,
            tab,
            panels,
            tabs,
            maximised,
            opening,
            newest,
            stopped_by,
            pending,
            unplayed,
            saving,
            done,
        }
    }

    /// The trace that is open, if the source is one in a file.
    pub fn trace_path(&self) -> Option<&Path> {
        self.source.path().filter(|_| !self.source.is_live())
    }

    /// Whether another engine ran the machines that it shows.
    pub fn is_of_other_engine(&self) -> bool {
        self.shared.lock().runs.iter().any(|run| run.trace.is_of_other_engine())
    }

    /// Takes a new recording of the same game. The frame, the selection and the user's questions stay.
    pub fn replace_run(&mut self, run: Run) {
        *self.shared.lock() = SourceState { runs: vec![run], ..SourceState::default() };
        if let Source::Recording(Some(file)) = &self.source {
            file.changed();
        }
    }

    fn run<'a>(&self, shared: &'a SourceState) -> Option<&'a Run> {
        shared.runs.iter().find(|run| Some(run.key) == self.cursor.run)
    }

    fn selection<'a>(&self, shared: &'a SourceState) -> Option<(&'a Run, &'a Lane, &'a Arc<Chart>)> {
        let run = self.run(shared)?;
        let lane = run.lane(self.cursor.machine)?;
        Some((run, lane, self.cursor.chart(run)?.1))
    }

    /// Catches up with the source, the files and the clock, before anything is drawn.
    fn update(&mut self, ctx: &Context, shared: &mut SourceState) {
        match &mut self.source {
            // A draft of a JSON file follows that file itself, and one of another notation must not lose its edits.
            Source::Chart(runner)
                if self.editor.drafts.iter().all(|open| open.draft.path().is_none() && !open.is_edited()) =>
            {
                let has_reloaded = runner.update(&mut self.cursor, shared);
                self.editor.drafts.retain(|_| !has_reloaded);
            }
            // Not reloaded automatically: the game may still be writing it, and the old run would be lost.
            Source::Recording(Some(file)) if file.changed() => {
                shared.notice(format!("The file has changed. {} reads it again.", keys::of(ctx, &Action::Reload)));
            }
            _ => {}
        }
        self.update_editor(ctx, shared);
        self.saving.retain(|task| {
            let Some(result) = task.poll() else { return true };
            result.flatten().map_or_else(|why| shared.notice(why), |done| self.done = Some(done));
            false
        });
        if self.cursor.playing {
            self.play(ctx, shared);
        }

        // The cursor moves to a restarted game's run only if it was following the old one.
        let Some(newest) = shared.runs.iter().rfind(|run| !run.overview.lanes().is_empty()) else { return };
        let moves_on = self.newest.replace(newest.key) != Some(newest.key) && self.cursor.following;
        let run = self.run(shared).filter(|_| !moves_on).unwrap_or(newest);
        let hit = shared.connection.stop();
        let stop = hit.filter(|_| std::mem::replace(&mut self.stopped_by, hit) != hit);
        let run = if stop.is_some() { newest } else { run };
        self.cursor.following |= stop.is_some();
        self.cursor.sync_with(run);
        if let Some(hit) = stop {
            self.cursor.select_machine(run, hit.machine);
        }

        self.expected.update(ctx, run);
        if let Some(lane) = run.lane(self.cursor.machine) {
            self.what_if.update(ctx, run, &self.expected, (&lane.name, self.panels.timeline.whole_frames()));
            if !matches!(self.source, Source::Chart(_)) {
                self.what_if.set_replacements(run, self.editor.replacements());
            }
        }
        self.breakpoints.update(ctx, run);
        self.pending.take_if(|(frame, _)| *frame != newest.last());
        if let Some(machine) = self.cursor.machine.filter(|_| !self.source.is_live() && !self.opening) {
            self.frame_cache.read_ahead(ctx, run, machine);
        }
        if self.opening && self.expected.covers(run) {
            self.opening = false;
            self.go_to_first_interest(run);
        }
    }

    /// Goes to the first mismatch. Without one: to the end if the recording broke off, else to the first event.
    fn go_to_first_interest(&mut self, run: &Run) {
        let first_event =
            || run.lane(self.cursor.machine).and_then(|lane| Some((lane.marks.first()?.frame, lane.id, None)));
        match self.expected.results.mismatches.first() {
            Some(mismatch) => self.go_to(run, mismatch.frame, mismatch.machine, mismatch.event),
            None if !run.trace.is_closed() => self.cursor.seek(run, run.last()),
            None => {
                if let Some((frame, machine, event)) = first_event() {
                    self.go_to(run, frame, machine, event);
                }
            }
        }
    }
}

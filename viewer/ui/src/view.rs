use std::sync::Arc;

use egui::{Response, Ui};
use statescope_analysis::MachineAtFrame;
use statescope_analysis::expect::Mismatch;
use statescope_analysis::overview::Lane;
use statescope_analysis::report::FrameReport;
use statescope_core::{Chart, Nanos, StateId};
use statescope_trace::{Breakpoint, ChartId, When};

use super::action::{Actions, SessionAction};
use super::model::{Breakpoints, Connection, Cursor, ExpectationSet, OpenDraft, Run, Source, WhatIfModel};
use statescope_picture::Marks;

/// The read-only state that panels draw in one UI frame.
pub struct View<'a> {
    pub source: &'a Source,
    pub connection: &'a Connection,
    pub run: &'a Run,
    /// Whether no run came after it.
    pub is_newest: bool,
    pub cursor: &'a Cursor,
    pub lane: &'a Lane,
    pub chart: &'a Arc<Chart>,
    pub moment: &'a MachineAtFrame,
    /// The game's time in the frame.
    pub time: Nanos,
    /// The selected event's position in the frame's report.
    pub event: Option<usize>,
    pub expected: &'a ExpectationSet,
    /// The selected machine's mismatches in this frame.
    pub mismatches: Vec<&'a Mismatch>,
    pub marks: Marks,
    pub what_if: &'a WhatIfModel,
    /// The edits of its chart.
    pub draft: Option<&'a OpenDraft>,
    pub breakpoints: &'a Breakpoints,
    /// The changes that a paused game will apply in its next step.
    pub pending: &'a [String],
}

/// A chart with its marks, which is all that can be shown of a chart that does not run.
#[derive(Clone, Copy)]
pub struct MarkedChart<'a> {
    pub chart: &'a Arc<Chart>,
    pub marks: &'a Marks,
    /// The machine that it shows, if any.
    pub view: Option<&'a View<'a>>,
}

impl MarkedChart<'_> {
    /// Gives a widget that stands for a state its menu.
    pub fn menu(&self, response: &Response, state: StateId, out: &mut Actions) {
        if let Some(view) = self.view {
            response.context_menu(|ui| view.state_menu(ui, state, out));
        }
    }

    /// The first of the active states that has none inside it.
    pub fn active_leaf(&self) -> Option<StateId> {
        self.marks.active.iter().copied().find(|&state| self.has(state) && self.chart.is_leaf(state))
    }

    /// The depth of the chart's deepest state, and at least 1.
    pub fn deepest(&self) -> usize {
        self.chart.states().iter().map(|&state| self.chart.depth(state)).fold(1, usize::max)
    }

    /// Marks may be of a later revision of the chart.
    pub fn has(&self, state: StateId) -> bool {
        state.index() < self.chart.states().len()
    }
}

impl View<'_> {
    pub fn marked(&self) -> MarkedChart<'_> {
        MarkedChart { chart: self.chart, marks: &self.marks, view: Some(self) }
    }

    /// The report of the selected tick, or else of the whole frame.
    pub fn report(&self) -> Option<&FrameReport> {
        self.cursor.report(self.moment)
    }

    pub fn chart_id(&self) -> ChartId {
        self.cursor.chart(self.run).map_or(self.lane.chart, |(id, _)| id)
    }

    /// Whether the selected machine's recording can run again with an edit.
    pub fn can_replay(&self) -> bool {
        self.report().is_some_and(|report| report.machine.engine.records_origins())
    }

    /// Whether its chart's numbers can be dragged. Once the editor has changed the chart, they are changed there.
    pub fn can_tune(&self) -> bool {
        self.can_replay() && !self.draft.is_some_and(OpenDraft::is_edited)
    }

    /// Whether a game is attached that takes commands, and this is its run.
    pub fn controls_game(&self) -> bool {
        self.is_newest && matches!(self.connection, Connection::Attached(status) if status.control)
    }

    /// What can be done with a state.
    pub fn state_menu(&self, ui: &mut Ui, state: StateId, out: &mut Actions) {
        out.on(ui.button("Why here, or why not?"), SessionAction::Why(Some(state)));
        out.on(ui.button("Expect this state"), SessionAction::ExpectState(state));
        let path = self.chart.place(state);
        out.on(ui.button("Break on entry"), self.breakpoint(When::Enter(path.clone())));
        out.on(ui.button("Break on exit"), self.breakpoint(When::Exit(path)));
        if self.controls_game() {
            out.on(ui.button("Force this state"), SessionAction::Force(state));
        }
    }

    /// Adds a breakpoint for the selected machine.
    pub fn breakpoint(&self, on: When) -> SessionAction {
        SessionAction::AddBreakpoint(Breakpoint::new(&*self.lane.name, on))
    }
}

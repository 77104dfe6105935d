use std::sync::Arc;

use eframe::egui::Ui;
use statescope_analysis::Moment;
use statescope_analysis::expect::Mismatch;
use statescope_analysis::overview::Lane;
use statescope_analysis::report::FrameReport;
use statescope_core::{Chart, Nanos, StateId};
use statescope_recorder::{Breakpoint, Hit, When};

use super::action::{Actions, Deed};
use super::chart::ChartAction;
use super::model::{Connection, Cursor, Expected, Run, Source};
use crate::picture::Marks;

/// All that a panel may look at in one UI frame.
pub struct View<'a> {
    pub source: &'a Source,
    pub connection: &'a Connection,
    pub run: &'a Run,
    /// Whether no run came after it.
    pub is_newest: bool,
    pub cursor: &'a Cursor,
    pub lane: &'a Lane,
    pub chart: &'a Arc<Chart>,
    pub moment: &'a Moment,
    /// The game's time in the frame.
    pub time: Nanos,
    /// The selected event's position in the frame's report.
    pub event: Option<usize>,
    pub expected: &'a Expected,
    /// The selected machine's in this frame.
    pub mismatches: Vec<&'a Mismatch>,
    pub marks: Marks,
    pub breakpoints: &'a [Breakpoint],
    /// Where the breakpoints are hit.
    pub hits: &'a [Hit],
}

impl View<'_> {
    pub fn report(&self) -> Option<&FrameReport> {
        self.moment.report()
    }

    /// Whether a game is attached that takes commands, and this is its run.
    pub fn controls_game(&self) -> bool {
        self.is_newest && matches!(self.connection, Connection::Attached(status) if status.control)
    }

    /// What can be done with a state.
    pub fn state_menu(&self, ui: &mut Ui, state: StateId, out: &mut Actions) {
        ChartAction::menu(ui, state).into_iter().for_each(|action| out.push(action));
        let path = self.chart.place(state);
        out.on(ui.button("Break on entry"), self.breakpoint(When::Enter(path.clone())));
        out.on(ui.button("Break on exit"), self.breakpoint(When::Exit(path)));
        if self.controls_game() {
            out.on(ui.button("Force this state"), Deed::Force(state));
        }
    }

    /// Adds a breakpoint for the selected machine.
    pub fn breakpoint(&self, on: When) -> Deed {
        Deed::Break(Breakpoint::new(&*self.lane.name, on))
    }
}

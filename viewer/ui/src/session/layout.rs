//! Where each panel goes.

use std::fmt::Debug;
use std::hash::Hash;

use egui::{CentralPanel, Frame, Id, Margin, Panel, Ui, Vec2};
use statescope_analysis::MachineAtFrame;
use statescope_analysis::expect::Mismatch;
use statescope_analysis::report::FrameReport;
use statescope_core::Chart;

use super::Session;
use crate::action::{Actions, Tab};
use crate::model::{Cursor, ExpectationSet, Source, SourceState, within};
use crate::panels::menus::Menus;
use crate::panels::{
    MachinesPanel, Panels, TreePanel, editor, notices, start, top_bar, unrunnable, variables, what_if,
};
use crate::theme::Palette;
use crate::view::{MarkedChart, View};
use crate::widgets::ROW_HEIGHT;
use statescope_picture::Marks;

fn side(ui: &Ui, margin: Margin) -> Frame {
    Frame::new().fill(Palette::of(ui).panel).inner_margin(margin)
}

/// The part of the screen that one viewer fills.
#[derive(Clone, Copy)]
struct ViewerArea {
    id: Id,
    size: Vec2,
}

impl ViewerArea {
    /// Panel sizes are stored separately for small, medium and large viewers, since no size suits them all.
    fn panel_id(self, name: impl Hash + Debug) -> Id {
        let Vec2 { x, y } = self.size;
        self.id.with((name, [x < 1150.0, x < 1380.0, y < 620.0, y < 800.0]))
    }
}

/// A large chart has deep states with long names.
fn left_panel(ui: &Ui, area: ViewerArea, chart: &Chart) -> Panel {
    let is_wide = TreePanel::is_large(chart);
    Panel::left(area.panel_id(("left", is_wide)))
        .default_size((area.size.x * 0.21).min(if is_wide { 270.0 } else { 224.0 }))
        .size_range(160.0..=520.0)
        .frame(side(ui, Margin::symmetric(8, 0)))
}

fn right_panel(ui: &Ui, area: ViewerArea) -> Panel {
    Panel::right(area.panel_id("right"))
        .default_size((area.size.x * 0.275).clamp(300.0, 430.0))
        .size_range(290.0..=760.0)
        .frame(side(ui, Margin { left: 14, right: 2, top: 0, bottom: 0 }))
}

fn middle(ui: &Ui) -> CentralPanel {
    CentralPanel::no_frame().frame(Frame::new().fill(Palette::of(ui).canvas))
}

/// The user's choice; else the event that a mismatch is about; else the first that has a route.
fn selected_event(report: &FrameReport, cursor: &Cursor, mismatches: &[&Mismatch]) -> Option<usize> {
    let (id, index) =
        cursor.event.or_else(|| mismatches.iter().find_map(|mismatch| Some((mismatch.event?, None)))).unzip();
    let events = &report.events;
    let chosen = index
        .flatten()
        .filter(|&index| index < events.len())
        .or_else(|| events.iter().position(|event| Some(event.id) == id));
    chosen.or_else(|| events.iter().position(|event| event.offered)).or((!events.is_empty()).then_some(0))
}

/// The selected machine's mismatches in the frame, the position of the selected event, and what the chart shows.
pub(super) fn frame_marks<'a>(
    moment: &MachineAtFrame,
    cursor: &Cursor,
    expected: &'a ExpectationSet,
) -> (Vec<&'a Mismatch>, Option<usize>, Marks) {
    let here = within(&expected.results.mismatches, &(cursor.frame..=cursor.frame), |mismatch| mismatch.frame).iter();
    let mismatches: Vec<&Mismatch> = here.filter(|mismatch| Some(mismatch.machine) == cursor.machine).collect();
    let report = cursor.report(moment);
    let event = report.and_then(|report| selected_event(report, cursor, &mismatches));
    let marks = report.map(|report| Marks::of_frame(report, event, &mismatches)).unwrap_or_default();
    (mismatches, event, marks)
}

impl Session {
    pub fn show(&mut self, ui: &mut Ui, menus: Menus<'_>, out: &mut Actions) {
        let area = ViewerArea { id: ui.id(), size: ui.available_size() };
        let shared = self.shared.clone();
        let shared = &mut *shared.lock();
        self.update(ui.ctx(), shared);
        let shared = &*shared;
        if let Some(change) = &self.editor.shown_change {
            editor::show_change(ui, change, out);
        }
        if let Some(open) =
            self.editor.drafts.first().filter(|_| self.tab == Tab::Edit && matches!(self.source, Source::Chart(_)))
        {
            // A chart file is edited without its run, which comes and goes as the chart can run or not.
            top_bar::show(ui, |ui| {
                menus.show(ui, Some(&self.source), None, out);
                top_bar::title(ui, &self.name, &shared.connection, None, ui.available_width());
            });
            notices::show(ui, shared.notices.iter(), self.done.as_deref(), out);
            if !self.maximised {
                right_panel(ui, area).show(ui, |ui| self.panels.editor.show(ui, open, None, out));
            }
            middle(ui).show(ui, |ui| {
                editor::bar(ui, open, None, true, out);
                self.tabs.chart.edit(ui, open, out);
            });
            return;
        }
        let draft = self.draft_name(shared).and_then(|name| self.editor.get(name));
        let Some((run, lane, chart)) = self.selection(shared) else {
            top_bar::show(ui, |ui| {
                menus.show(ui, Some(&self.source), None, out);
                top_bar::title(ui, &self.name, &shared.connection, None, ui.available_width());
            });
            notices::show(ui, shared.notices.iter(), self.done.as_deref(), out);
            return self.show_without_run(ui, area, shared, out);
        };

        let (cursor, panels) = (&self.cursor, &mut self.panels);
        let (moment, time) = self.frame_cache.get(run, lane.id, cursor.frame);
        let (mismatches, event, marks) = frame_marks(moment, cursor, &self.expected);
        let view = &View {
            source: &self.source,
            connection: &shared.connection,
            run,
            is_newest: self.newest == Some(run.key),
            cursor,
            lane,
            chart,
            moment,
            time: *time,
            event,
            expected: &self.expected,
            mismatches,
            marks: Marks { selected: cursor.state, ..marks },
            what_if: &self.what_if,
            draft,
            breakpoints: &self.breakpoints,
            pending: self.pending.as_ref().map_or(&[], |(_, commands)| commands),
        };

        top_bar::show(ui, |ui| {
            menus.show(ui, Some(&self.source), Some(view), out);
            top_bar::with_run(ui, &self.name, &shared.runs, view, &mut self.tabs.search, out);
        });
        let problems = run.trace.warnings().into_iter().chain(self.expected.problems.iter().cloned());
        let problems: Vec<String> = problems.filter(|problem| !panels.dismissed.contains(problem)).collect();
        if notices::show(ui, shared.notices.iter().chain(&problems), self.done.as_deref(), out) {
            panels.dismissed.extend(problems);
        }

        if !self.maximised {
            show_panels(ui, area, panels, view, self.tab, out);
        }
        middle(ui).show(ui, |ui| {
            if let Some(open) = draft {
                editor::bar(ui, open, Some(view), self.tab == Tab::Edit, out);
            }
            what_if::bar(ui, view, out);
            // The bar comes and goes, and the tab's widgets must keep their ids.
            ui.scope_builder(egui::UiBuilder::new().id(area.id.with("tabs")), |ui| {
                self.tabs.show(ui, self.tab, view, panels.timeline.frames(), out)
            });
        });

        let checking = self.expected.task().filter(|_| !self.expected.covers(run));
        if checking.is_some_and(|task| task.float(ui, "Checking the expectations")) {
            self.expected.cancel(run);
        }
        self.saving.retain(|task| !task.float(ui, "Writing the file"));
    }

    /// A chart that cannot run, or a source that has no machine yet.
    fn show_without_run(&mut self, ui: &mut Ui, area: ViewerArea, shared: &SourceState, out: &mut Actions) {
        let Source::Chart(runner) = &self.source else {
            return middle(ui).show(ui, |ui| start::waiting(ui, &shared.connection)).inner;
        };
        let marks = Marks { selected: self.cursor.state, ..Marks::default() };
        let marked = MarkedChart { chart: runner.file.drawing(), marks: &marks, view: None };
        if !self.maximised {
            left_panel(ui, area, marked.chart).show(ui, |ui| self.panels.tree.show(ui, marked, out));
            right_panel(ui, area)
                .show(ui, |ui| unrunnable::show(ui, marked, &self.cursor, &runner.file.unsupported, out));
        }
        middle(ui).show(ui, |ui| {
            if let Some(open) = self.editor.drafts.first() {
                editor::bar(ui, open, None, false, out);
            }
            self.tabs.chart.show(ui, marked, out)
        });
    }
}

/// The timeline, and the panels on the left and the right.
fn show_panels(ui: &mut Ui, area: ViewerArea, panels: &mut Panels, view: &View<'_>, tab: Tab, out: &mut Actions) {
    panels.machine_rows.update(view, panels.machines.filter(), panels.timeline.frames());
    let height = area.size.y;
    // One machine needs less height than many, and a low window has less to give. Each case stores its own size.
    let is_single = view.run.overview.lanes().len() == 1;
    let has_other = view.what_if.other().is_some();
    let most = height
        * if has_other {
            0.29
        } else if height < 800.0 {
            0.21
        } else {
            0.25
        };
    Panel::bottom(area.panel_id(("timeline", is_single, has_other)))
        .resizable(true)
        .default_size(if is_single { panels.timeline.single_lane_height(view).min(most) } else { most })
        .size_range(70.0..=height * 0.6)
        .frame(side(ui, Margin { left: 8, right: 0, top: 2, bottom: 0 }))
        .show(ui, |ui| panels.timeline.show(ui, view, &panels.machine_rows, out));
    left_panel(ui, area, view.chart).show(ui, |ui| {
        let (room, most) = (ui.available_height(), ui.available_height() * 0.3);
        let part = |panel: Panel, wanted: f32| {
            panel.resizable(true).default_size(wanted).size_range(56.0..=most * 2.0).frame(Frame::new())
        };
        // Each remembers its height for each number of rows, so that it fits until the user says otherwise.
        let tree = 70.0 + ROW_HEIGHT * view.chart.states().len() as f32;
        // The list must not change its height when a click in it selects another chart.
        let machines = MachinesPanel::wanted_height(view, room / 3.0);
        // The variables take what the state tree leaves, and half of what the two share if it leaves less.
        let shared = room - machines;
        let vars = variables::wanted_height(view).min((shared - tree).max(shared * 0.45)).min(most * 2.0);
        part(Panel::top(area.panel_id(("machines", machines as u32))), machines)
            .show(ui, |ui| panels.machines.show(ui, view, &panels.machine_rows, out));
        part(Panel::bottom(area.panel_id(("variables", vars as u32))), vars)
            .show(ui, |ui| variables::show(ui, view, out));
        panels.tree.show(ui, view.marked(), out);
    });
    right_panel(ui, area).show(ui, |ui| match view.draft.filter(|_| tab == Tab::Edit) {
        Some(open) => panels.editor.show(ui, open, Some(view), out),
        None => panels.frame.show(ui, view, out),
    });
}

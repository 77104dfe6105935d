//! Where each panel goes.

use eframe::egui::{Align, CentralPanel, Frame, Id, Layout, Margin, Panel, ScrollArea, Ui};
use statescope_analysis::Moment;
use statescope_analysis::expect::Mismatch;
use statescope_analysis::report::FrameReport;

use super::Session;
use crate::marks;
use crate::picture::Marks;
use crate::ui::action::{Actions, Deed};
use crate::ui::model::{Connection, Cursor, Designer, Expected, Shared, Source};
use crate::ui::panels::{Machines, top_bar, variables};
use crate::ui::theme::{Palette, Tone};
use crate::ui::timeline::Timeline;
use crate::ui::view::View;
use crate::ui::widgets::{banner, cross, muted, plain, section, toned};

fn side(ui: &Ui, margin: Margin) -> Frame {
    Frame::new().fill(Palette::of(ui).panel).inner_margin(margin)
}

fn left_panel(ui: &Ui) -> Panel {
    Panel::left("left").default_size(224.0).size_range(160.0..=520.0).frame(side(ui, Margin::symmetric(8, 0)))
}

fn right_panel(ui: &Ui) -> Panel {
    let width = (ui.content_rect().width() * 0.275).clamp(300.0, 430.0);
    Panel::right(Id::new(("right", width < 380.0)))
        .default_size(width)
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
    moment: &Moment,
    cursor: &Cursor,
    expected: &'a Expected,
) -> (Vec<&'a Mismatch>, Option<usize>, Marks) {
    let all = &expected.results.mismatches;
    let later = &all[all.partition_point(|mismatch| mismatch.frame < cursor.frame)..];
    let here = later.iter().take_while(|mismatch| mismatch.frame == cursor.frame);
    let mismatches: Vec<&Mismatch> = here.filter(|mismatch| Some(mismatch.machine) == cursor.machine).collect();
    let event = moment.report().and_then(|report| selected_event(report, cursor, &mismatches));
    let marks = moment.report().map(|report| marks::of_frame(report, event, &mismatches)).unwrap_or_default();
    (mismatches, event, marks)
}

impl Session {
    /// `menus` draws the left of the top bar.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        out: &mut Actions,
        menus: impl FnOnce(&mut Ui, Option<&View<'_>>, &mut Actions),
    ) {
        let shared = self.shared.clone();
        let shared = &mut *shared.lock();
        self.keep_up(ui.ctx(), shared);
        let shared = &*shared;
        let Some((run, lane, chart)) = self.selection(shared) else {
            top_bar::show(ui, |ui| {
                menus(ui, None, out);
                top_bar::title(ui, &self.name, &shared.connection, ui.available_width());
            });
            show_notices(ui, shared.notices.iter(), self.done.as_deref(), out);
            return self.show_without_run(ui, shared, out);
        };

        let hits = self.hits.answer().filter(|_| !self.breakpoints.is_empty()).map_or(&[][..], Vec::as_slice);
        let (cursor, panels) = (&self.cursor, &mut self.panels);
        let (moment, time) = self.reading.get(run, lane.id, cursor.frame);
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
            breakpoints: &self.breakpoints,
            hits,
        };

        top_bar::show(ui, |ui| {
            menus(ui, Some(view), out);
            top_bar::with_run(ui, &self.name, &shared.runs, view, &mut panels.search, out);
        });
        let problems = run.trace.warnings().into_iter().chain(self.expected.problems.iter().cloned());
        let problems: Vec<String> = problems.filter(|problem| !panels.dismissed.contains(problem)).collect();
        if show_notices(ui, shared.notices.iter().chain(&problems), self.done.as_deref(), out) {
            panels.dismissed.extend(problems);
        }

        let height = ui.content_rect().height();
        // A lone machine needs less room than a crowd, and a low window must spare it. Each case keeps its own size.
        let (is_lone, is_low) = (run.overview.lanes().len() == 1, height < 800.0);
        let wanted = if is_lone { Timeline::lone_height(chart) } else { f32::MAX }
            .min(height * if is_low { 0.21 } else { 0.25 });
        let timeline = Panel::bottom(Id::new(("timeline", is_lone, is_low)))
            .resizable(true)
            .default_size(wanted)
            .size_range(70.0..=height * 0.6);
        timeline
            .frame(side(ui, Margin { left: 8, right: 0, top: 2, bottom: 0 }))
            .show(ui, |ui| panels.timeline.show(ui, view, panels.machines.shown(view), out));
        left_panel(ui).show(ui, |ui| {
            let most = ui.available_height() * 0.3;
            let part = |panel: Panel, wanted: f32| {
                panel.resizable(true).default_size(wanted.min(most)).size_range(56.0..=most * 2.0).frame(Frame::new())
            };
            // Each remembers its height for each number of rows, so that it fits until the user says otherwise.
            let (machines, vars) = (Machines::wanted_height(view), variables::wanted_height(view));
            part(Panel::top(ui.id().with(("machines", machines as u32))), machines)
                .show(ui, |ui| panels.machines.show(ui, view, out));
            part(Panel::bottom(ui.id().with(("variables", vars as u32))), vars)
                .show(ui, |ui| variables::show(ui, view, out));
            panels.tree.show(ui, chart, &view.marks, out, |ui, state, out| view.state_menu(ui, state, out));
        });
        right_panel(ui).show(ui, |ui| panels.frame.show(ui, view, out));
        middle(ui).show(ui, |ui| panels.show_tab(ui, self.tab, view, out));

        let checking = self.expected.task().filter(|_| !self.expected.covers(run));
        if checking.is_some_and(|task| task.float(ui, "Checking the expectations")) {
            self.expected.give_up(run);
        }
        self.saving.retain(|task| !task.float(ui, "Writing the file"));
    }

    fn show_without_run(&mut self, ui: &mut Ui, shared: &Shared, out: &mut Actions) {
        if let Source::Chart(designer) = &self.source {
            let (chart, marks) = (designer.file.drawing(), Marks { selected: self.cursor.state, ..Marks::default() });
            left_panel(ui).show(ui, |ui| {
                self.panels.tree.show(ui, chart, &marks, out, |ui, _, _| _ = muted(ui, "This chart cannot run."))
            });
            right_panel(ui).show(ui, |ui| show_unsupported(ui, designer));
            let action = middle(ui).show(ui, |ui| self.panels.chart.show(ui, chart, &marks)).inner;
            return action.into_iter().for_each(|action| out.push(action));
        }
        let (title, advice) = match &shared.connection {
            Connection::Waiting(why) => (
                "Waiting for the game",
                format!("{why}.\n\nStart a game that calls `recorder.serve(Serve::default())`, or the demo with `arena --serve`. The window keeps trying."),
            ),
            Connection::Attached(_) => ("Attached", "The game has not recorded a machine yet. It must call `recorder.frame(dt)`, and give each machine a tap.".to_owned()),
            Connection::Feeding(status) => (
                "Waiting for a game",
                format!("{status}.\n\nOne line is enough:\n{{\"machine\": \"hero\", \"frame\": 12, \"active\": \"Alive/Move/Run\"}}"),
            ),
            Connection::None => ("Nothing to show", "The trace has frames but no machine. Give each machine a tap: `.observed(recorder.tap(\"hero\"))`.".to_owned()),
        };
        middle(ui).show(ui, |ui| {
            ui.add_space(ui.available_height() * 0.3);
            ui.vertical_centered(|ui| {
                ui.set_max_width(560.0);
                ui.heading(title);
                muted(ui, &advice);
            });
        });
    }
}

fn show_unsupported(ui: &mut Ui, designer: &Designer) {
    section(ui, "This chart can be drawn, but not run");
    muted(ui, "Change these and save the file, and it reloads.");
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.set_max_width(ui.available_width() - 12.0);
        for problem in &designer.file.unsupported {
            ui.add_space(4.0);
            plain(ui, &problem.to_string());
        }
    });
}

/// Returns whether the user put them away.
fn show_notices<'a>(
    ui: &mut Ui,
    notices: impl Iterator<Item = &'a String>,
    done: Option<&str>,
    out: &mut Actions,
) -> bool {
    let notices: Vec<(&str, Tone)> = done
        .map(|done| (done, Tone::Good))
        .into_iter()
        .chain(notices.map(|notice| (notice.as_str(), Tone::Warn)))
        .collect();
    let Some(&(_, tone)) = notices.last() else { return false };
    let mut dismissed = false;
    Panel::top("notices").frame(side(ui, Margin::symmetric(8, 4))).show(ui, |ui| {
        banner(ui, tone, |ui| {
            ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                dismissed = cross(ui, "Dismiss").clicked();
                ui.vertical(|ui| {
                    ScrollArea::vertical().max_height(76.0).min_scrolled_height(76.0).auto_shrink([false, true]).show(
                        ui,
                        |ui| {
                            notices.iter().for_each(|&(notice, tone)| _ = toned(ui, notice, tone));
                        },
                    );
                });
            });
        });
    });
    if dismissed {
        out.push(Deed::Dismiss);
    }
    dismissed
}

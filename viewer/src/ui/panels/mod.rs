//! The parts of the window, and the tabs in its middle.

mod diff;
mod findings;
mod log;
mod machines;
pub mod menus;
mod plot;
mod search;
pub mod start;
mod stats;
pub mod top_bar;
mod transport;
mod tree;
pub mod variables;

use std::collections::BTreeMap;

use eframe::egui::{Align, Frame as Padded, Margin, Sense, Ui, WidgetInfo, WidgetType, vec2};
use statescope_analysis::Trace;
use statescope_core::StateId;
use statescope_recorder::{Frame, MachineId, Transition, Transitions};

pub use self::machines::Machines;
use super::action::{Actions, Deed, Tab};
use super::behaviour_tree;
use super::chart::ChartView;
use super::frame::FramePanel;
use super::graph::GraphView;
use super::job::Job;
use super::theme::Palette;
use super::timeline::Timeline;
use super::view::View;
use super::widgets::{body, bold, elided, muted, paint_in};

/// What each part keeps between UI frames.
#[derive(Default)]
pub struct Panels {
    pub machines: Machines,
    pub tree: tree::Tree,
    pub timeline: Timeline,
    pub frame: FramePanel,
    pub chart: ChartView,
    pub search: search::Search,
    pub diff: diff::Diff,
    /// The warnings that the user has put away.
    pub dismissed: Vec<String>,
    graph: GraphView,
    taken: Job<MachineId, Vec<(StateId, StateId, u32)>>,
    log: log::Log,
    plot: plot::Plot,
    findings: findings::Findings,
    stats: stats::Stats,
}

impl Panels {
    pub fn fit(&mut self) {
        self.chart.fit();
        self.graph.fit();
        self.diff.fit();
    }

    pub fn show_tab(&mut self, ui: &mut Ui, tab: Tab, view: &View<'_>, out: &mut Actions) {
        self.tabs(ui, tab, view, out);
        let padded = Padded::new().inner_margin(Margin::symmetric(12, 4));
        let mut action = None;
        match tab {
            Tab::Chart => action = self.chart.show(ui, view.chart, &view.marks),
            Tab::Graph => {
                let taken = self.taken.ask(ui.ctx(), view.run, view.lane.id, taken).map_or(&[][..], Vec::as_slice);
                action = self.graph.show(ui, view.chart, &view.marks, taken);
            }
            Tab::Behaviour => show_behaviour(ui, view),
            Tab::Log => padded.show(ui, |ui| self.log.show(ui, view, out)).inner,
            Tab::Plot => padded.show(ui, |ui| self.plot.show(ui, view, self.timeline.frames(), out)).inner,
            Tab::Findings => padded.show(ui, |ui| self.findings.show(ui, view, out)).inner,
            Tab::Stats => padded.show(ui, |ui| self.stats.show(ui, view, out)).inner,
            Tab::Diff => padded.show(ui, |ui| self.diff.show(ui, view, out)).inner,
            Tab::Search => padded.show(ui, |ui| self.search.show(ui, view, out)).inner,
        }
        action.into_iter().for_each(|action| out.push(action));
    }

    fn tabs(&mut self, ui: &mut Ui, shown: Tab, view: &View<'_>, out: &mut Actions) {
        let palette = Palette::of(ui);
        let findings = self
            .findings
            .count(ui.ctx(), view)
            .filter(|&count| count > 0)
            .map_or("Findings".to_owned(), |count| format!("Findings ({count})"));
        let tabs = [
            (Tab::Chart, "Chart", true),
            (Tab::Graph, "Graph", true),
            (Tab::Behaviour, "Behaviour", !view.chart.nodes().is_empty()),
            (Tab::Log, "Log", true),
            (Tab::Plot, "Plot", true),
            (Tab::Findings, &findings, true),
            (Tab::Stats, "Stats", true),
            (Tab::Diff, "Diff", self.diff.is_open()),
            (Tab::Search, "Search", self.search.is_open()),
        ];
        ui.add_space(4.0);
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            ui.add_space(8.0);
            for (tab, name, _) in tabs.into_iter().filter(|(tab, _, offered)| *offered || *tab == shown) {
                let width = elided(ui.painter(), name, bold(), palette.text, f32::INFINITY).size().x;
                let (rect, response) = ui.allocate_exact_size(vec2(width + 18.0, 28.0), Sense::click());
                response.widget_info(|| {
                    WidgetInfo::selected(WidgetType::Button, true, tab == shown, format!("{tab:?} tab"))
                });
                let ink = if tab == shown || response.hovered() || response.has_focus() {
                    palette.text
                } else {
                    palette.muted
                };
                paint_in(
                    ui.painter(),
                    &mut rect.clone(),
                    Align::Center,
                    name,
                    if tab == shown { bold() } else { body() },
                    ink,
                );
                if tab == shown {
                    ui.painter().hline(rect.x_range().shrink(7.0), rect.max.y - 1.0, (2.0, palette.accent));
                }
                out.on(response, Deed::Show(tab));
            }
            // The path is a nicety: the tree has it too, so it gives way where there is no room.
            let path = view.report().map(|report| report.paths().join(", ").replace('/', " / ")).unwrap_or_default();
            let mut room = ui.available_rect_before_wrap().shrink2(vec2(14.0, 0.0));
            if room.width() > 110.0 {
                paint_in(ui.painter(), &mut room, Align::Max, &path, bold(), palette.accent);
            }
        });
    }
}

/// How often a machine went from each leaf to each other.
fn taken(trace: &Trace, machine: MachineId) -> Vec<(StateId, StateId, u32)> {
    let mut counts = BTreeMap::new();
    let count = |transition: Transition| {
        for &to in transition.to.iter().filter(|_| transition.machine == machine) {
            let nearness = |&&from: &&StateId| transition.chart.depth(transition.chart.common_ancestor(from, to));
            transition
                .from
                .iter()
                .max_by_key(nearness)
                .into_iter()
                .for_each(|&from| *counts.entry((from, to)).or_insert(0) += 1);
        }
    };
    trace.replay(Frame::ALL, &mut Transitions::new(count));
    counts.into_iter().map(|((from, to), count)| (from, to, count)).collect()
}

/// The tree of the selected state; else of an active one; else the chart's first.
fn show_behaviour(ui: &mut Ui, view: &View<'_>) {
    let chart = view.chart;
    let states = view.cursor.state.iter().chain(&view.marks.active).chain(chart.states());
    let found = states.copied().find_map(|state| Some((state, chart.tree(state)?)));
    Padded::new().inner_margin(Margin::symmetric(16, 2)).show(ui, |ui| match found {
        Some((state, _)) if view.marks.active.contains(&state) => {
            muted(ui, &format!("The behaviour tree of {}, after this frame's update.", chart.place(state)))
        }
        Some((state, _)) => {
            muted(ui, &format!("The behaviour tree of {}, which is not active in this frame.", chart.place(state)))
        }
        None => muted(ui, "This chart has no behaviour tree."),
    });
    if let Some((_, top)) = found {
        behaviour_tree::show(ui, chart, top, view.report().map_or(&[], |report| &report.machine.snapshot.memory.nodes));
    }
}

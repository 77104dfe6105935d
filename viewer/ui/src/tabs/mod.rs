//! The tabs in the middle of the window.

mod behaviour;
mod chart;
mod diff;
mod findings;
mod graph;
mod log;
mod plot;
mod search;
mod stats;
mod world;

use std::ops::RangeInclusive;

use egui::{Align, Frame, Margin, Rect, Sense, Ui, WidgetInfo, WidgetType, vec2};
use itertools::Itertools;
use statescope_analysis::expect::{Compared, Match, Mismatch};
use statescope_trace::MachineId;

pub use self::search::SearchTab;
use crate::action::{Actions, SessionAction, Tab};
use crate::task::CachedQuery;
use crate::theme::Palette;
use crate::theme::Tone;
use crate::view::View;
use crate::widgets::toned;
use crate::widgets::{body, bold, paint_in, width_of};
use statescope_analysis::coverage::Unseen;

/// What each tab keeps between UI frames.
#[derive(Default)]
pub struct Tabs {
    pub chart: chart::ChartView,
    pub search: SearchTab,
    pub diff: diff::DiffTab,
    seen: chart::seen::SeenChart,
    graph: graph::GraphTab,
    taken: CachedQuery<MachineId, Vec<graph::TransitionCount>>,
    log: log::LogTab,
    pub plot: plot::PlotTab,
    world: world::WorldTab,
    findings: findings::FindingsTab,
    stats: stats::StatsTab,
}

impl Tabs {
    pub fn fit(&mut self) {
        self.chart.fit();
        self.graph.fit();
        self.world.fit();
        self.diff.fit();
        self.stats.chart.fit();
    }

    /// `frames` are those that the timeline shows.
    pub fn show(&mut self, ui: &mut Ui, tab: Tab, view: &View<'_>, frames: RangeInclusive<f64>, out: &mut Actions) {
        self.bar(ui, tab, view, out);
        let margin = if matches!(tab, Tab::Chart | Tab::World | Tab::Graph | Tab::Edit) {
            Margin::ZERO
        } else {
            Margin::symmetric(12, 4)
        };
        Frame::new().inner_margin(margin).show(ui, |ui| match tab {
            Tab::Chart => self.chart.show(ui, self.seen.marked(ui.ctx(), view), out),
            Tab::Edit => view.draft.map_or((), |open| self.chart.edit(ui, open, out)),
            Tab::Graph => {
                let taken = self.taken.get(ui.ctx(), view.run, view.lane.id, graph::taken);
                self.graph.show(ui, view.marked(), taken.map_or(&[], Vec::as_slice), out);
            }
            Tab::World => self.world.show(ui, view, out),
            Tab::Behaviour => behaviour::show(ui, view),
            Tab::Log => self.log.show(ui, view, out),
            Tab::Plot => self.plot.show(ui, view, frames, out),
            Tab::Findings => self.findings.show(ui, view, out),
            Tab::Stats => self.stats.show(ui, view, out),
            Tab::Diff => self.diff.show(ui, view, out),
            Tab::Search => self.search.show(ui, view, out),
        });
    }

    fn bar(&mut self, ui: &mut Ui, shown: Tab, view: &View<'_>, out: &mut Actions) {
        let palette = Palette::of(ui);
        let findings = self
            .findings
            .count(ui.ctx(), view)
            .filter(|&count| count > 0)
            .map_or("Findings".to_owned(), |count| format!("Findings ({count})"));
        let tabs = [
            (Tab::Chart, "Chart", true),
            (Tab::Edit, "Edit", view.draft.is_some_and(|open| open.is_edited())),
            (Tab::World, "World", view.run.overview.has_positions),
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
                let width = width_of(ui.painter(), name, bold());
                let (rect, response) = ui.allocate_exact_size(vec2(width + 18.0, 28.0), Sense::click());
                response.widget_info(|| {
                    WidgetInfo::selected(WidgetType::Button, true, tab == shown, format!("{tab:?} tab"))
                });
                let colour = if tab == shown || response.hovered() || response.has_focus() {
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
                    colour,
                );
                if tab == shown {
                    ui.painter().hline(rect.x_range().shrink(7.0), rect.max.y - 1.0, (2.0, palette.accent));
                }
                out.on(response, SessionAction::ShowTab(tab));
            }
            let room = ui.available_rect_before_wrap();
            show_path(ui, view, room.with_max_x(room.max.x - 10.0));
        });
    }
}

/// The active path, and before it what was expected, in the longest form that fits.
fn show_path(ui: &Ui, view: &View<'_>, mut room: Rect) {
    let (palette, paths) = (Palette::of(ui), view.report().map(|report| report.paths()).unwrap_or_default());
    let whole = paths.join(", ").replace('/', " / ");
    let leaves = paths.iter().filter_map(|path| path.rsplit('/').next()).join(", ");
    let mismatch = view.mismatches.first().map(|mismatch| mismatch_forms(mismatch, &whole, &leaves));
    let mut forms = mismatch.into_iter().flatten().chain([(String::new(), &*whole), (String::new(), &*leaves)]);
    let width = |words: &str| width_of(ui.painter(), words, bold());
    let Some((words, path)) = forms.find(|(words, path)| width(words) + width(path) + 9.0 < room.width()) else {
        return;
    };
    paint_in(ui.painter(), &mut room, Align::Max, path, bold(), palette.accent);
    if !words.is_empty() {
        let rect = room.with_min_x(room.max.x - width(&words));
        let response = ui.interact(rect, ui.id().with("expected"), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, &words));
        paint_in(ui.painter(), &mut room, Align::Max, &words, bold(), palette.bad);
    }
}

/// What a mismatch lacks, and the active states to follow that, from the longest form to the shortest.
fn mismatch_forms<'a>(mismatch: &Mismatch, whole: &'a str, leaves: &'a str) -> Vec<(String, &'a str)> {
    let missing = mismatch.levels.iter().filter(|(_, how)| *how == Match::Missing);
    let names: Vec<&str> = missing.map(|&(state, _)| mismatch.chart.state_name(state)).collect();
    match (mismatch.compared, names.last()) {
        (_, None) => Vec::new(),
        (Compared::Path, Some(last)) => vec![
            (format!("expected {}, but in", names.join(" / ")), whole),
            (format!("expected {last}, but in"), leaves),
            (format!("expected {last}"), ""),
        ],
        _ => vec![(format!("the route lacks {}", names.join(", ")), "")],
    }
}

/// Says in one line what the trace does not show, if anything.
fn note_unseen(ui: &mut Ui, title: &str, unseen: &[Unseen]) {
    if let [first, rest @ ..] = unseen {
        let more = if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
        toned(ui, &format!("{title}: {first}{more}."), Tone::Warn);
    }
}

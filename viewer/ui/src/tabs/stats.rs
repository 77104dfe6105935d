use egui::{Align, FontId, Ui};
use statescope_analysis::stats::{self, IncrementalStats, Table};
use statescope_core::StateId;
use statescope_trace::{ChartId, MachineId};

use crate::action::{Actions, SessionAction};
use crate::tabs::chart::ChartView;
use crate::tabs::note_unseen;
use crate::task::CachedQuery;
use crate::theme::Palette;
use crate::view::{MarkedChart, View};
use crate::widgets::{arrows, body, bold, mono, muted, paint_in, row, rows, with_full_text};
use statescope_analysis::words::{counted, grouped};
use statescope_picture::Marks;

const NUMBER_WIDTH: f32 = 72.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Page {
    #[default]
    States,
    Rules,
    Events,
    Heat,
}

#[derive(Clone, Copy, PartialEq)]
enum StatsScope {
    Machine(MachineId),
    Chart(ChartId),
}

/// Coverage, time in state and events' outcomes, as tables and as heat on the chart.
#[derive(Default)]
pub struct StatsTab {
    page: Page,
    whole_chart: bool,
    counts: CachedQuery<StatsScope, Option<Counts>, IncrementalStats>,
    pub chart: ChartView,
}

struct Counts {
    table: Table,
    heat: Vec<(StateId, f32)>,
}

impl StatsTab {
    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        ui.horizontal_wrapped(|ui| {
            for page in [Page::States, Page::Rules, Page::Events, Page::Heat] {
                ui.selectable_value(&mut self.page, page, format!("{page:?}"));
            }
            ui.separator();
            ui.checkbox(&mut self.whole_chart, "All machines of this chart");
        });
        let scope =
            if self.whole_chart { StatsScope::Chart(view.chart_id()) } else { StatsScope::Machine(view.lane.id) };
        self.counts.get_incremental(ui.ctx(), view.run, scope, |trace, scope, counter| {
            let all = counter.stats(trace);
            let counts = |usage: &stats::Usage| Counts { table: usage.table(), heat: usage.heat() };
            match scope {
                StatsScope::Machine(machine) => all.of_machine(machine).map(counts),
                StatsScope::Chart(chart) => all.of_chart(chart).as_ref().map(counts),
            }
        });
        let Some(Some(Counts { table, heat })) = self.counts.answer_or_progress(ui, "Counting") else { return };
        muted(
            ui,
            &format!(
                "{} visited {} of {} states and ran {} of {} rules.",
                counted(table.machines, "machine", "machines"),
                table.states_visited(),
                table.states.len(),
                table.rules_run(),
                table.rules.len()
            ),
        );

        note_unseen(ui, "Not counted", &view.run.unseen(|name| self.whole_chart || name == &*view.lane.name));

        let numbers = |counts: [u64; 3]| counts.map(grouped).to_vec();
        match self.page {
            Page::States => {
                show_table(ui, view, &["state", "visits", "frames", "seconds", "share"], &table.states, out, |row| {
                    let (counts, share) = (&row.counts, table.share(row) * 100.0);
                    let cells = vec![
                        grouped(counts.visits),
                        grouped(counts.frames),
                        format!("{:.2}", counts.time.as_secs()),
                        format!("{share:.1}%"),
                    ];
                    (row.path.clone(), cells, Some(row.id), counts.visits + counts.frames > 0)
                })
            }
            Page::Rules => show_table(ui, view, &["rule", "won", "lost", "refused"], &table.rules, out, |row| {
                let source = (row.id.index() < view.chart.rules().len()).then(|| view.chart.rule(row.id).source);
                (
                    arrows(&row.rule),
                    numbers([row.counts.won, row.counts.lost, row.counts.refused]),
                    source,
                    row.counts.won > 0,
                )
            }),
            Page::Events => {
                show_table(ui, view, &["event", "consumed", "lost", "ignored", "other"], &table.events, out, |row| {
                    let counts = [row.counts.consumed, row.counts.lost, row.counts.ignored];
                    let cells = numbers(counts)
                        .into_iter()
                        .chain([grouped(row.counts.total().saturating_sub(counts.iter().sum()))]);
                    (row.name.clone(), cells.collect(), None, row.counts.total() > 0)
                })
            }
            Page::Heat => {
                let marks = Marks { heat: heat.clone(), selected: view.cursor.state, ..Marks::default() };
                self.chart.show(ui, MarkedChart { marks: &marks, ..view.marked() }, out);
            }
        }
    }
}

/// `cells` gives a row's name, its numbers, the state that a click selects, and whether it was ever used.
fn show_table<T>(
    ui: &mut Ui,
    view: &View<'_>,
    titles: &[&str],
    list: &[T],
    out: &mut Actions,
    cells: impl Fn(&T) -> (String, Vec<String>, Option<StateId>, bool),
) {
    let palette = Palette::of(ui);
    let line = |ui: &mut Ui, name: &str, numbers: &[String], selected, fonts: [_; 2], colour| {
        let (response, mut room) = row(ui, &format!("{name}: {}", numbers.join(", ")), selected);
        let [name_font, number_font]: [FontId; 2] = fonts;
        for number in numbers.iter().rev() {
            paint_in(
                ui.painter(),
                &mut room.with_min_x(room.max.x - NUMBER_WIDTH),
                Align::Max,
                number,
                number_font.clone(),
                colour,
            );
            room.max.x -= NUMBER_WIDTH + 4.0;
        }
        with_full_text(response, paint_in(ui.painter(), &mut room, Align::Min, name, name_font, colour), name)
    };
    line(
        ui,
        titles[0],
        &titles[1..].iter().map(|&title| title.to_owned()).collect::<Vec<_>>(),
        false,
        [bold(), bold()],
        palette.muted,
    );
    rows(ui, titles[0], list.len(), None, |ui, index| {
        let (name, numbers, state, used) = cells(&list[index]);
        let selected = state.is_some() && state == view.cursor.state;
        let response =
            line(ui, &name, &numbers, selected, [body(), mono()], if used { palette.text } else { palette.warn });
        if state.is_some() {
            out.on(response, SessionAction::SelectState(state));
        }
    });
}

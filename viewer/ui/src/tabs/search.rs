use egui::{Align, Grid, Ui};
use statescope_analysis::coverage::Unseen;
use statescope_analysis::search::{Hit, IncrementalSearch, Query};
use statescope_core::Problem;

use crate::action::{Actions, Direction, SessionAction, StepTarget, Tab};
use crate::model::{Cursor, Location};
use crate::tabs::note_unseen;
use crate::task::CachedQuery;
use crate::theme::{Palette, Tone};
use crate::view::View;
use crate::widgets::{arrows, body, entered, field, mono, muted, paint_in, paint_location, row, rows, text, toned};
use statescope_analysis::words::counted;

const MOST_HITS: usize = 20_000;
const EXAMPLES: [(&str, &str); 5] = [
    ("dodge", "any machine, state or event with that in its name"),
    ("machine:hero state:Roll", "each time the hero entered Roll"),
    ("event:Dodge outcome:ignored", "each Dodge that nobody wanted"),
    ("hp < 20 && In('Roll')", "each time that became true"),
    ("event:Damage frames:400..500", "only in those frames"),
];

type SearchResult = Result<(Vec<Hit>, Vec<Unseen>), Problem>;

/// The box in the top bar, and its results in a tab.
#[derive(Default)]
pub struct SearchTab {
    pub wants_focus: bool,
    text: String,
    hits: CachedQuery<String, SearchResult, IncrementalSearch>,
    /// Enter was pressed before the results were in.
    wants_next: bool,
    revealed: Option<usize>,
}

impl SearchTab {
    pub fn is_open(&self) -> bool {
        !self.text.trim().is_empty()
    }

    fn hits(&self) -> &[Hit] {
        self.hits
            .answer()
            .filter(|_| self.is_open())
            .and_then(|found| found.as_ref().ok())
            .map_or(&[], |(hits, _)| hits)
    }

    /// The result after the cursor, or before it.
    pub fn next(&self, cursor: &Cursor, direction: Direction) -> Option<Location> {
        let machine = cursor.machine?;
        cursor
            .cycle(self.hits(), direction, |Hit { link, .. }| (link.frame, link.machine.unwrap_or(machine), link.event))
    }

    pub fn show_box(&mut self, ui: &mut Ui, width: f32, view: &View<'_>, out: &mut Actions) {
        let response =
            field(ui, &mut self.text, if width > 200.0 { "Search states, events, machines" } else { "Search" }, width);
        if std::mem::take(&mut self.wants_focus) {
            response.request_focus();
        }
        if response.changed() {
            out.push(SessionAction::ShowTab(Tab::Search));
        }
        self.wants_next = self.is_open() && (self.wants_next || entered(&response));
        if self.is_open() {
            let text = self.text.trim().to_owned();
            let found = self.hits.get_incremental(ui.ctx(), view.run, text, |trace, text, searcher| {
                searcher.search(trace, &Query::parse(&text)?, MOST_HITS)
            });
            if found.is_some() && std::mem::take(&mut self.wants_next) {
                out.push(SessionAction::Step(StepTarget::SearchResult, Direction::Forward));
            }
        }
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        let palette = Palette::of(ui);
        if !self.is_open() {
            muted(ui, "Type in the box at the top right. All parts of a search must match.");
            Grid::new("examples").num_columns(2).min_col_width(220.0).show(ui, |ui| {
                for (example, finds) in EXAMPLES {
                    text(ui, example, mono(), palette.text);
                    muted(ui, finds);
                    ui.end_row();
                }
            });
            return;
        }
        let hits = match self.hits.answer_or_progress(ui, "Searching") {
            Some(Ok((hits, unseen))) => {
                let is_missing = |unseen: &&Unseen| view.run.is_missing(unseen);
                note_unseen(ui, "Not searched", &unseen.iter().filter(is_missing).cloned().collect::<Vec<_>>());
                hits
            }
            Some(Err(problem)) => {
                toned(ui, &problem.to_string(), Tone::Bad);
                return;
            }
            None => return,
        };
        ui.horizontal_wrapped(|ui| {
            muted(
                ui,
                &format!(
                    "{}{}",
                    if hits.len() == MOST_HITS { "The first " } else { "" },
                    counted(hits.len(), "result", "results")
                ),
            );
            if !hits.is_empty() {
                out.on(
                    ui.button("Previous").on_hover_text("Shift+F3"),
                    SessionAction::Step(StepTarget::SearchResult, Direction::Backward),
                );
                out.on(
                    ui.button("Next").on_hover_text("F3"),
                    SessionAction::Step(StepTarget::SearchResult, Direction::Forward),
                );
            }
        });
        let is_here = |hit: &Hit| hit.link.frame == view.cursor.frame && hit.link.machine == Some(view.lane.id);
        let first = hits.partition_point(|hit| hit.link.frame < view.cursor.frame);
        let mut in_frame = hits[first..].iter().take_while(|hit| hit.link.frame == view.cursor.frame);
        let here = in_frame.position(is_here).map(|offset| first + offset);
        let reveal = here.filter(|_| std::mem::replace(&mut self.revealed, here) != here);
        rows(ui, "hits", hits.len(), reveal, |ui, index| {
            let Hit { link, text, .. } = &hits[index];
            let (response, mut room) =
                row(ui, &format!("{}, {}: {text}", link.frame, link.label), is_here(&hits[index]));
            paint_location(ui, &mut room, &link.frame.to_string(), &link.label, palette.muted);
            paint_in(ui.painter(), &mut room, Align::Min, &arrows(text), body(), palette.text);
            out.on(response, SessionAction::from(link));
        });
    }
}

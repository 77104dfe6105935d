use egui::{ComboBox, Ui};
use statescope_core::{Chart, Problem};
use statescope_trace::{Breakpoint, When};

use crate::action::{Actions, Direction, SessionAction};
use crate::theme::Tone;
use crate::view::View;
use crate::widgets::{cross, entered, field, link, muted, plain, section, toned};
use statescope_analysis::words::counted;

/// Each kind of breakpoint: its name, what it needs typed, and how it is made from that.
type BreakpointKind = (&'static str, Option<&'static str>, fn(String) -> When);

const KINDS: [BreakpointKind; 7] = [
    ("enters", Some("State to break on"), When::Enter),
    ("exits", Some("State to break on"), When::Exit),
    ("gets", Some("Event to break on"), When::Event),
    ("meets", Some("Condition, such as hp < 20"), When::Condition),
    ("violates", Some("Invariant, such as hp >= 0"), When::Always),
    ("misses a path", None, |_| When::MissedExpectation),
    ("loops", None, |_| When::Loop),
];

/// The breakpoints, which stop a live game or playback, and a form for a new one.
#[derive(Default)]
pub struct BreakpointsPanel {
    any_machine: bool,
    kind: usize,
    text: String,
    problem: Option<Problem>,
}

impl BreakpointsPanel {
    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        section(ui, "Breakpoints");
        for (index, breakpoint) in view.breakpoints.list.iter().enumerate() {
            ui.horizontal_wrapped(|ui| {
                out.on(cross(ui, &format!("Remove: {breakpoint}")), SessionAction::RemoveBreakpoint(index));
                let (hits, frame) = (view.breakpoints.hits_of(index), view.cursor.frame);
                // The game reports its stop before the search of the run has found that hit.
                let is_here = hits.binary_search_by_key(&frame, |hit| hit.frame).is_ok()
                    || view
                        .connection
                        .stop()
                        .is_some_and(|hit| view.is_newest && (hit.breakpoint, hit.frame) == (index, frame));
                if is_here {
                    toned(ui, &format!("{breakpoint}: hit here"), Tone::Warn)
                } else {
                    plain(ui, &breakpoint.to_string())
                };
                match view.cursor.next(hits, Direction::Forward, |hit| hit.frame).or(hits.first()) {
                    Some(next) => out.on(
                        link(ui, &counted(hits.len(), "hit", "hits")).on_hover_text("Go to the next"),
                        SessionAction::GoTo(next.frame, next.machine, None),
                    ),
                    None if is_here || !view.breakpoints.are_hits_known() => {}
                    None => _ = muted(ui, "no hits"),
                }
            });
        }

        let (name, hint, make) = KINDS[self.kind];
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            let who = ["This machine", "Any machine"];
            ComboBox::from_id_salt("who").width(0.0).selected_text(who[usize::from(self.any_machine)]).show_ui(
                ui,
                |ui| {
                    for any in [false, true] {
                        ui.selectable_value(&mut self.any_machine, any, who[usize::from(any)]);
                    }
                },
            );
            ComboBox::from_id_salt("what").width(0.0).selected_text(name).show_ui(ui, |ui| {
                for (index, kind) in KINDS.iter().enumerate() {
                    ui.selectable_value(&mut self.kind, index, kind.0);
                }
            });
            let submitted = match hint {
                Some(hint) => entered(&field(ui, &mut self.text, hint, f32::INFINITY)) && !self.text.trim().is_empty(),
                None => ui.button("Add").clicked(),
            };
            if submitted {
                let breakpoint = Breakpoint::new(
                    if self.any_machine { "*" } else { &view.lane.name },
                    make(self.text.trim().to_owned()),
                );
                let check = |chart: &Chart| breakpoint.check_with(chart, view.run.overview.labels.of(chart));
                let fits_another =
                    || self.any_machine && view.run.trace.charts().iter().any(|(_, chart)| check(chart).is_ok());
                self.problem = check(view.chart).err().filter(|_| !fits_another());
                if self.problem.is_none() {
                    out.push(SessionAction::AddBreakpoint(breakpoint));
                    self.text.clear();
                }
            }
        });
        if let Some(problem) = &self.problem {
            toned(ui, &problem.to_string(), Tone::Bad);
        }
    }
}

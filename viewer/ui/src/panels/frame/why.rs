//! Why the machine is, or is not, in a state.

use egui::Ui;
use statescope_analysis::expect::Mismatch;
use statescope_analysis::why::{self, Depth, Reason, ReasonKind, Why};
use statescope_analysis::{Link, Trace};
use statescope_core::{EventId, StateId};
use statescope_trace::{Frame, MachineId};

use super::causes;
use super::events::{MOST_SHOWN, show_rest};
use crate::action::{Actions, SessionAction};
use crate::task::CachedQuery;
use crate::theme::{Palette, Tone};
use crate::view::View;
use crate::widgets::pill;
use crate::widgets::{arrows, banner, bold, card, cross, link, muted, plain, section, text};

/// The answer to the last question, with its causes as far back as the user has followed them.
struct Answer<Q> {
    question: Option<Q>,
    depth: Depth,
    query: CachedQuery<(Q, Depth), Why>,
}

impl<Q> Default for Answer<Q> {
    fn default() -> Self {
        Self { question: None, depth: Depth::USUAL, query: CachedQuery::default() }
    }
}

impl<Q: PartialEq + Clone + Send + 'static> Answer<Q> {
    fn ask(
        &mut self,
        ui: &Ui,
        view: &View<'_>,
        question: Q,
        answer: impl FnOnce(&Trace, Depth) -> Why + Send + 'static,
    ) {
        if self.question.replace(question.clone()).as_ref() != Some(&question) {
            self.depth = Depth::USUAL;
        }
        self.query.get(ui.ctx(), view.run, (question, self.depth), |trace, (_, depth)| answer(trace, depth));
    }

    fn to(&self, question: &Q) -> Option<&Why> {
        self.query.answer().filter(|_| self.question.as_ref() == Some(question))
    }
}

/// The answer to the user's own question. It stays while they follow its links.
#[derive(Default)]
pub struct WhyPanel(Answer<(MachineId, Frame, StateId)>);

impl WhyPanel {
    pub fn answer(&self, view: &View<'_>) -> Option<&Why> {
        self.0.to(&view.cursor.why?)
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        let Some((machine, frame, state)) = view.cursor.why else { return };
        let Some((lane, chart)) =
            view.run.lane(Some(machine)).and_then(|lane| Some((lane, view.run.chart(lane, frame)?)))
        else {
            return;
        };
        self.0.ask(ui, view, (machine, frame, state), move |trace, depth| {
            why::each(trace, &[(machine, state)], frame, depth).remove(0)
        });
        section(ui, "Why");
        card(ui, "why", false, |ui| {
            ui.horizontal_wrapped(|ui| {
                out.on(cross(ui, "Close the answer"), SessionAction::Why(None));
                let whose = if machine == view.lane.id { String::new() } else { format!("{}: ", lane.name) };
                muted(ui, &format!("{whose}{} in", chart.place(state)));
                out.on(link(ui, &format!("frame {frame}")), SessionAction::GoTo(frame, machine, None));
            });
            if let Some(why) = self.0.query.answer_or_progress(ui, "Looking for the cause") {
                text(ui, &arrows(&why.headline), bold(), Palette::of(ui).text);
                for (index, reason) in why.reasons.iter().enumerate().take(MOST_SHOWN) {
                    show_reason(ui, why, reason, out);
                    if index == 0 {
                        causes::show(ui, &why.causes, &mut self.0.depth, out);
                    }
                }
                show_rest(ui, why.reasons.len());
            }
        });
    }
}

/// The explanation of the frame's first mismatch, which is shown without being asked for.
#[derive(Default)]
pub struct MismatchWhyPanel(Answer<MismatchKey>);

type MismatchKey = (String, MachineId, Frame, Option<EventId>);

fn key(mismatch: &Mismatch) -> MismatchKey {
    (mismatch.what.clone(), mismatch.machine, mismatch.frame, mismatch.event)
}

impl MismatchWhyPanel {
    pub fn answer(&self, mismatch: &Mismatch) -> Option<&Why> {
        self.0.to(&key(mismatch))
    }

    /// The events behind the mismatch that never arrived. They go first, as no change of a number would mend that.
    pub fn show_lost_events(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        let Some(mismatch) = view.mismatches.first() else { return };
        self.ask(ui, view, mismatch);
        let Some(why) = self.0.query.answer() else { return };
        let lost = why.reasons.iter().filter(|reason| reason.cause == ReasonKind::Undelivered);
        for reason in lost.take(3) {
            ui.add_space(8.0);
            banner(ui, Tone::Bad, |ui| {
                text(ui, "An event never arrived", bold(), Palette::of(ui).bad);
                plain(ui, &reason.text);
                if let Some(advice) = reason.advice {
                    muted(ui, advice);
                }
                ui.horizontal_wrapped(|ui| show_links(ui, &reason.links, out));
            });
        }
    }

    fn ask(&mut self, ui: &Ui, view: &View<'_>, mismatch: &Mismatch) {
        let asked = mismatch.clone();
        self.0.ask(ui, view, key(mismatch), move |trace, depth| why::mismatches(trace, &[asked], depth).remove(0));
    }

    pub fn show_mismatch(&mut self, ui: &mut Ui, view: &View<'_>, mismatch: &Mismatch, out: &mut Actions) {
        self.ask(ui, view, mismatch);
        if let Some(why) = self.0.query.answer_or_progress(ui, "Looking for the cause") {
            plain(ui, &arrows(&why.headline));
            ui.horizontal_wrapped(|ui| {
                if let Some(reason) = why.reasons.first() {
                    show_links(ui, &reason.links, out);
                }
                if mismatch.wanted.is_some() {
                    out.on(link(ui, "Every way there"), SessionAction::Why(mismatch.wanted));
                }
            });
            causes::show(ui, &why.causes, &mut self.0.depth, out);
        }
    }
}

fn show_reason(ui: &mut Ui, why: &Why, reason: &Reason, out: &mut Actions) {
    ui.add_space(6.0);
    ui.horizontal_wrapped(|ui| {
        pill(ui, reason.cause.label(), Tone::Accent);
        muted(ui, &arrows(&reason.title));
    });
    if !why.headline.contains(&reason.text) {
        plain(ui, &arrows(&reason.text));
    }
    if !reason.links.is_empty() {
        ui.horizontal_wrapped(|ui| show_links(ui, &reason.links, out));
    }
}

/// In a wrapping line: each link, with its frame.
pub fn show_links(ui: &mut Ui, links: &[Link], out: &mut Actions) {
    for place in links {
        let frame = format!("frame {}", place.frame);
        let words = if place.label == frame { frame } else { format!("{} ({frame})", place.label) };
        out.on(link(ui, &words), SessionAction::from(place));
    }
}

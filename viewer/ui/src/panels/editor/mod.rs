//! The editor's panel on the right: the fields of the selected state and of its rules.

mod bar;
mod declarations;
mod field;
mod rules;

use egui::{ComboBox, ScrollArea, Ui};
use statescope_analysis::chart_edit::{ChartEdit, StateField, StatePath, Vocabulary};
use statescope_analysis::one_line;
use statescope_core::{Problem, StateId};

pub use self::bar::{bar, show_change, uses};
use self::field::{Field, Form, Typing, labelled};
use super::what_if::ChangesPanel;
use crate::action::{Actions, EditAction};
use crate::model::OpenDraft;
use crate::theme::Tone;
use crate::view::View;
use crate::widgets::{link, muted, section, toned};

const MOST_PROBLEMS: usize = 8;

#[derive(Default)]
pub struct EditorPanel {
    typing: Option<Typing>,
    /// How many of the draft's requests for the keyboard have been met.
    focus_requests: u64,
    changes: ChangesPanel,
}

impl EditorPanel {
    pub fn show(&mut self, ui: &mut Ui, open: &OpenDraft, view: Option<&View<'_>>, out: &mut Actions) {
        let wants_focus = std::mem::replace(&mut self.focus_requests, open.focus_requests) < open.focus_requests;
        ScrollArea::vertical().id_salt("editor").auto_shrink(false).show(ui, |ui| {
            ui.set_max_width(ui.available_width() - 10.0);
            let state = open.state.find(open.chart()).unwrap_or_default();
            let form = &mut Form::new(ui, open, &mut self.typing, out);
            show_state(ui, form, state, wants_focus && open.rule.is_none());
            if !open.chart().is_history(state) {
                rules::show(ui, form, state, wants_focus);
            }
            if state == StateId::ROOT {
                declarations::show(ui, form);
            }
            let file = open.draft.document().file();
            show_problems(ui, open, "It cannot run yet", &file.unsupported, Tone::Bad, out);
            show_problems(ui, open, "Warnings", &file.warnings, Tone::Warn, out);
            if let Some(view) = view {
                self.changes.show(ui, view, out);
            }
            ui.add_space(10.0);
        });
    }
}

fn show_state(ui: &mut Ui, form: &mut Form<'_>, state: StateId, wants_focus: bool) {
    let (chart, path, document) = (form.open.chart(), &form.open.state, form.open.draft.document());
    let is_root = state == StateId::ROOT;
    section(ui, if is_root { "Chart" } else { "State" });
    let name = Field { wants_focus, ..Field::new("Name", chart.state_name(state), Vocabulary::Nothing) };
    form.row(ui, name, |name| ChartEdit::RenameState(path.clone(), name.to_owned()));

    let choice = |ui: &mut Ui, form: &mut Form<'_>, label, field, choices: &[(&str, &str)]| {
        let now = document.state_field(path, field);
        let shown = choices.iter().find(|(value, _)| *value == now).map_or(&*now, |(_, words)| words);
        labelled(ui, label, |ui| {
            let menu =
                ComboBox::from_id_salt(label).selected_text(statescope_picture::printable(shown)).show_ui(ui, |ui| {
                    for &(value, words) in choices {
                        let item = ui.selectable_label(value == now, statescope_picture::printable(words));
                        form.out.on(item, ChartEdit::SetState(path.clone(), field, value.to_owned()));
                    }
                });
            ui.ctx().accesskit_node_builder(menu.response.id, |node| node.set_label(format!("{label} of the state")));
        });
    };
    let kinds = [
        ("", "plain"),
        ("parallel", "parallel"),
        ("final", "final"),
        ("history", "history"),
        ("deep history", "deep history"),
    ];
    choice(ui, form, "Kind", StateField::Kind, if is_root || !chart.is_leaf(state) { &kinds[..2] } else { &kinds });
    let owner = chart.stands_for(state);
    if !chart.is_leaf(owner) && !chart.is_parallel(owner) {
        let names: Vec<(String, &str)> = chart
            .substates(owner)
            .map(|child| (statescope_analysis::chart_text::initial_text(chart, state, child), chart.state_name(child)))
            .collect();
        let choices: Vec<(&str, &str)> = names.iter().map(|(value, words)| (&**value, *words)).collect();
        choice(ui, form, "Starts in", StateField::Initial, &choices);
    }
    if !chart.is_leaf(state) && !chart.is_history(state) && !is_root {
        choice(
            ui,
            form,
            "Remembers",
            StateField::Remember,
            &[("", "nothing"), ("shallow", "its child"), ("deep", "its leaves")],
        );
    }
    let fields = [
        ("On entry", StateField::Entry, Vocabulary::Actions, "dust; hp = hp - 1"),
        ("On exit", StateField::Exit, Vocabulary::Actions, "raise Landed"),
        ("Holds", StateField::Defer, Vocabulary::Events, "Dodge: 250, Jump"),
        ("Locked if", StateField::Lock, Vocabulary::Expression, "elapsed < 200"),
    ];
    for (label, field, vocabulary, example) in fields.into_iter().filter(|_| !chart.is_history(state)) {
        let value = document.state_field(path, field);
        if !is_root || !value.is_empty() {
            let typed = Field { example, ..Field::new(label, &value, vocabulary) };
            form.row(ui, typed, |text| ChartEdit::SetState(path.clone(), field, text.to_owned()));
        }
    }
    ui.add_space(4.0);
    ui.horizontal_wrapped(|ui| {
        form.out.on(ui.button("Add a state inside"), EditAction::AddState(path.clone()));
        if !is_root {
            form.out.on(ui.button("Add one beside"), EditAction::AddState(path.parent()));
            form.out.on(ui.button("Delete the state"), ChartEdit::DeleteState(path.clone()));
            form.out.on(link(ui, "Variables and constants"), EditAction::Select(StatePath::default()));
        }
    });
}

fn show_problems(ui: &mut Ui, open: &OpenDraft, title: &str, problems: &[Problem], tone: Tone, out: &mut Actions) {
    if !problems.is_empty() {
        section(ui, title);
    }
    for problem in problems.iter().take(MOST_PROBLEMS) {
        ui.horizontal_wrapped(|ui| {
            if let Ok(state) = open.chart().find(&problem.place) {
                out.on(
                    link(ui, open.chart().unique_name(state)),
                    EditAction::Select(StatePath::of(open.chart(), state)),
                );
            }
            toned(ui, &one_line(problem), tone);
        });
    }
    if problems.len() > MOST_PROBLEMS {
        muted(ui, &format!("and {} more", problems.len() - MOST_PROBLEMS));
    }
}

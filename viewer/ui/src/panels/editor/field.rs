//! A line of the editor. It completes names and shows errors as the user types, and makes its edit when it is left.

use egui::{Align, Id, Key, Layout, Modifiers, Rect, Response, RichText, Stroke, TextEdit, Ui, vec2};
use statescope_analysis::chart_edit::{ChartEdit, Completions, Document, RuleKey, StatePath, Vocabulary};
use statescope_analysis::one_line;
use statescope_picture::printable;

use crate::action::Actions;
use crate::model::OpenDraft;
use crate::theme::{Palette, Tone};
use crate::widgets::{focus, mono, muted, small, text, toned};

const LABEL_WIDTH: f32 = 72.0;
const MOST_COMPLETIONS: usize = 8;

pub struct Field<'a> {
    /// Unique in the panel.
    pub label: &'a str,
    pub value: &'a str,
    pub vocabulary: Vocabulary,
    /// Shown while it is empty and has the keyboard or the pointer.
    pub example: &'a str,
    pub wants_focus: bool,
    /// Whether it has no label beside it, so that the example always shows.
    pub is_unlabelled: bool,
}

impl<'a> Field<'a> {
    pub fn new(label: &'a str, value: &'a str, vocabulary: Vocabulary) -> Self {
        Self { label, value, vocabulary, example: "", wants_focus: false, is_unlabelled: false }
    }
}

/// What has been typed in one field, and is not in the chart yet.
pub struct Typing {
    field: Id,
    selection: (StatePath, Option<RuleKey>),
    text: String,
    /// Nothing if the chart refuses it.
    edit: Option<ChartEdit>,
    problem: Option<String>,
    completions: Completions,
    /// Where they are shown. A click there does not leave the field.
    completions_rect: Rect,
}

/// The panel's fields in one UI frame.
pub struct Form<'a> {
    pub open: &'a OpenDraft,
    pub out: &'a mut Actions,
    id: Id,
    typing: &'a mut Option<Typing>,
}

/// A line with a label at its left.
pub fn labelled<R>(ui: &mut Ui, label: &str, show: impl FnOnce(&mut Ui) -> R) -> R {
    let row = ui.horizontal(|ui| {
        ui.allocate_ui_with_layout(vec2(LABEL_WIDTH, 22.0), Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_width(LABEL_WIDTH);
            muted(ui, &label.to_lowercase());
        });
        show(ui)
    });
    row.inner
}

impl<'a> Form<'a> {
    pub fn new(ui: &Ui, open: &'a OpenDraft, typing: &'a mut Option<Typing>, out: &'a mut Actions) -> Self {
        typing.take_if(|typing| (&typing.selection.0, &typing.selection.1) != (&open.state, &open.rule));
        Self { open, out, id: ui.id(), typing }
    }

    /// A field with its label, and under it what there is to say.
    pub fn row(&mut self, ui: &mut Ui, field: Field<'_>, edit: impl Fn(&str) -> ChartEdit) {
        let line = labelled(ui, field.label, |ui| self.line(ui, &field, f32::INFINITY, &edit));
        self.remarks(ui, &line, field.vocabulary, edit);
    }

    /// Only the line to type in. Follow it with [`remarks`](Self::remarks).
    pub fn line(&mut self, ui: &mut Ui, field: &Field<'_>, width: f32, edit: impl Fn(&str) -> ChartEdit) -> Response {
        let (id, palette) = (self.id.with(field.label), Palette::of(ui));
        let typing = self.typing.as_ref().filter(|typing| typing.field == id);
        let mut value = typing.map_or(field.value, |typing| &typing.text).to_owned();
        let first = typing.and_then(|typing| typing.completed(0));
        let has_focus = ui.memory(|memory| memory.has_focus(id));
        let completed =
            first.clone().filter(|_| has_focus && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Tab)));
        let border = if typing.is_some_and(|typing| typing.problem.is_some()) { palette.bad } else { palette.border };

        let is_noticed = has_focus || ui.ctx().read_response(id).is_some_and(|response| response.hovered());
        let line = TextEdit::singleline(&mut value).id(id).font(mono()).desired_width(width).margin(vec2(6.0, 4.0));
        let line = line.lock_focus(first.is_some()).hint_text(if is_noticed || field.is_unlabelled {
            field.example
        } else {
            ""
        });
        let scope = ui.scope(|ui| {
            ui.visuals_mut().widgets.inactive.bg_stroke = Stroke::new(1.0, border);
            line.show(ui)
        });
        let (response, cursor) = (scope.inner.response.response, scope.inner.cursor_range);
        ui.ctx().accesskit_node_builder(id, |node| node.set_label(field.label));
        if field.wants_focus {
            focus(&response, 0..value.chars().count());
            response.scroll_to_me(None);
        }
        if let Some((text, end)) = completed {
            self.accept(&response, text, end, field.vocabulary, edit);
        } else if response.changed() {
            let end = cursor
                .and_then(|cursor| value.char_indices().nth(cursor.primary.index.into()))
                .map_or(value.len(), |(at, _)| at);
            self.set_text(id, value, end, field.vocabulary, edit);
        } else if !response.has_focus() {
            self.leave(ui, id);
        }
        response
    }

    /// The completions and the problem of a line that is being typed in.
    pub fn remarks(&mut self, ui: &mut Ui, line: &Response, vocabulary: Vocabulary, edit: impl Fn(&str) -> ChartEdit) {
        // Always one widget, so that the ids of what follows stay the same.
        let scope = ui.scope(|ui| {
            let typing = self.typing.as_mut().filter(|typing| typing.field == line.id)?;
            let mut chosen = None;
            if !typing.completions.names.is_empty() {
                let list = ui.horizontal_wrapped(|ui| {
                    ui.spacing_mut().item_spacing.x = 4.0;
                    for (index, name) in typing.completions.names.iter().enumerate().take(MOST_COMPLETIONS) {
                        let button =
                            egui::Button::new(RichText::new(printable(name)).font(mono())).selected(index == 0);
                        chosen = ui.add(button.sense(egui::Sense::CLICK)).clicked().then_some(index).or(chosen);
                    }
                    text(ui, "Tab", small(), Palette::of(ui).muted);
                });
                typing.completions_rect = list.response.rect;
            }
            if let Some(problem) = &typing.problem {
                toned(ui, problem, Tone::Bad);
            }
            typing.completed(chosen?)
        });
        if let Some((text, end)) = scope.inner {
            self.accept(line, text, end, vocabulary, edit);
        }
    }

    fn accept(
        &mut self,
        line: &Response,
        text: String,
        end: usize,
        vocabulary: Vocabulary,
        edit: impl Fn(&str) -> ChartEdit,
    ) {
        let cursor = text[..end].chars().count();
        focus(line, cursor..cursor);
        self.set_text(line.id, text, end, vocabulary, edit);
    }

    /// `end` is where the cursor is.
    fn set_text(
        &mut self,
        field: Id,
        text: String,
        end: usize,
        vocabulary: Vocabulary,
        edit: impl Fn(&str) -> ChartEdit,
    ) {
        let (document, edit) = (self.open.draft.document(), edit(&text));
        let (edit, problem) = match document.apply(&edit) {
            Ok(edited) => (Some(edit), new_problem(document, &edited)),
            Err(error) => (None, error.0.first().map(one_line)),
        };
        let completions = vocabulary.complete(document.chart(), &text[..end]);
        let selection = (self.open.state.clone(), self.open.rule.clone());
        *self.typing =
            Some(Typing { field, selection, text, edit, problem, completions, completions_rect: Rect::NOTHING });
    }

    /// Escape drops what was typed. What the chart refuses stays in the field, with its reason.
    fn leave(&mut self, ui: &Ui, field: Id) {
        let Some(typing) = self.typing.as_mut().filter(|typing| typing.field == field) else { return };
        let is_choosing = ui.input(|input| {
            (input.pointer.any_down() || input.pointer.any_released())
                && input.pointer.interact_pos().is_some_and(|at| typing.completions_rect.contains(at))
        });
        if ui.input(|input| input.key_pressed(Key::Escape)) {
            *self.typing = None;
        } else if !is_choosing {
            typing.completions.names.clear();
            if let Some(edit) = typing.edit.take() {
                // Before what the click that left the field asks for.
                self.out.0.insert(0, edit.into());
                *self.typing = None;
            }
        }
    }
}

impl Typing {
    /// The text with a completion, and where that ends.
    fn completed(&self, index: usize) -> Option<(String, usize)> {
        let (Completions { range, names }, mut text) = (&self.completions, self.text.clone());
        text.replace_range(range.clone(), names.get(index)?);
        Some((text, range.start + names[index].len()))
    }
}

/// The first problem that the edit adds. It may still be made: a name can be declared afterwards.
fn new_problem(before: &Document, after: &Document) -> Option<String> {
    let problems = |document: &Document| {
        let all = document.file().unsupported.iter().chain(&document.file().warnings);
        all.map(one_line).collect::<Vec<_>>()
    };
    let known = problems(before);
    problems(after).into_iter().find(|problem| !known.contains(problem))
}

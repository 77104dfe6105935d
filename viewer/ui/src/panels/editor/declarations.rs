//! The chart's variables, constants and input buffers.

use egui::Ui;
use statescope_analysis::chart_edit::{ChartEdit, Declaration, Vocabulary};

use super::field::{Field, Form};
use crate::widgets::{cross, section};

pub fn show(ui: &mut Ui, form: &mut Form<'_>) {
    let document = form.open.draft.document();
    for (kind, title, new, example) in [
        (Declaration::Variable, "Variables", "New variable", "add one: hp = 100"),
        (Declaration::Constant, "Constants", "New constant", "add one: REACH = 2.0"),
        (Declaration::Buffer, "Input buffers, in ms", "New input buffer", "add one: Attack = 120"),
    ] {
        section(ui, title);
        let names = if kind == Declaration::Buffer { Vocabulary::Events } else { Vocabulary::Nothing };
        for (name, value) in document.declarations(kind) {
            let rename = |new: &str| ChartEdit::Rename(kind, name.to_owned(), new.to_owned());
            let set = |value: &str| ChartEdit::Declare(kind, name.to_owned(), value.to_owned());
            let (room, of) = (ui.available_width() - 64.0, format!("of the {} {name}", new.trim_start_matches("New ")));
            let row = ui.horizontal(|ui| {
                let name_line = form.line(ui, &Field::new(&format!("Name {of}"), name, names), room * 0.55, rename);
                let value_line =
                    form.line(ui, &Field::new(&format!("Value {of}"), value, Vocabulary::Numbers), room * 0.45, set);
                form.out.on(cross(ui, &format!("Delete {name}")), ChartEdit::Undeclare(kind, name.to_owned()));
                (name_line, value_line)
            });
            form.remarks(ui, &row.inner.0, names, rename);
            form.remarks(ui, &row.inner.1, Vocabulary::Numbers, set);
        }
        let declare = |text: &str| {
            let (name, value) = text.split_once('=').unwrap_or((text, ""));
            ChartEdit::Declare(kind, name.to_owned(), value.to_owned())
        };
        let field = Field { example, is_unlabelled: true, ..Field::new(new, "", names) };
        let line = form.line(ui, &field, f32::INFINITY, declare);
        form.remarks(ui, &line, names, declare);
    }
}

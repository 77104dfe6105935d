//! Menus that change what the game gave a machine.

use egui::{DragValue, Ui};
use statescope_analysis::report::{EventReport, FrameReport};
use statescope_analysis::what_if::{InputChange, InputEdit};
use statescope_analysis::words::counted;
use statescope_core::{Literal, Origin, VarId};

use crate::action::{Actions, SessionAction};
use crate::view::View;
use crate::widgets::muted;

/// Moves or leaves out an event that the game sent in this frame.
pub fn event_menu(ui: &mut Ui, view: &View<'_>, report: &FrameReport, event: &EventReport, out: &mut Actions) {
    if !view.can_replay() || !report.sent.iter().any(|sent| sent.id == event.id && sent.by.origin == Origin::Game) {
        return;
    }
    let (frame, name) = (report.frame, &event.name);
    let edit = |frame, change| InputEdit { machine: view.lane.id, frame, change };
    let omitted = edit(frame, InputChange::Omit(name.clone()));
    ui.separator();
    muted(ui, "What if it had come");
    for by in [-4_i64, -2, -1, 1, 2, 4]
        .into_iter()
        .filter(|&by| frame.plus(by) > view.lane.born && frame.plus(by) <= view.run.last())
    {
        let words = format!(
            "{} {}",
            counted(by.unsigned_abs() as usize, "frame", "frames"),
            if by < 0 { "earlier" } else { "later" }
        );
        let edits = vec![omitted.clone(), edit(frame.plus(by), InputChange::Send(name.clone(), event.fields.clone()))];
        out.on(ui.button(&words), SessionAction::EditInputs(format!("{name} of frame {frame} comes {words}"), edits));
    }
    out.on(
        ui.button("not at all"),
        SessionAction::EditInputs(format!("{name} of frame {frame} does not come"), vec![omitted]),
    );
}

/// Gives a number or a bool another value in this frame.
pub fn variable_menu(ui: &mut Ui, view: &View<'_>, var: VarId, recorded: &Literal, out: &mut Actions) {
    let (machine, frame, name) = (view.lane.id, view.cursor.frame, view.chart.var_name(var));
    let is_this = |edit: &InputEdit| {
        (edit.machine, edit.frame) == (machine, frame)
            && matches!(&edit.change, InputChange::Set(other, _) if other == name)
    };
    let inputs = &view.what_if.edit().inputs;
    let tried = inputs.iter().position(|(_, edits)| edits.iter().any(is_this));
    let mut value = match tried.map(|index| &inputs[index].1[0].change) {
        Some(InputChange::Set(_, value)) => value.clone(),
        _ => recorded.clone(),
    };
    let row = ui.horizontal(|ui| {
        let field = match &mut value {
            Literal::Bool(flag) => ui.checkbox(flag, "").changed(),
            Literal::Int(number) => ui.add(DragValue::new(number)).changed(),
            Literal::Float(number) => ui.add(DragValue::new(number).speed(0.05)).changed(),
            _ => return muted(ui, "Only a number or a bool can be tried.").changed(),
        };
        muted(ui, "is what it might have been in this frame");
        field
    });
    if row.inner {
        if let Some(index) = tried {
            out.push(SessionAction::RemoveInputEdit(index));
        }
        let words = format!("{name} = {value} in frame {frame}");
        out.push(SessionAction::EditInputs(
            words,
            vec![InputEdit { machine, frame, change: InputChange::Set(name.to_owned(), value) }],
        ));
    }
}

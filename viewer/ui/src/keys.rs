//! Keyboard shortcuts. One table both handles the keys and fills the list that `?` shows.

use egui::{Context, Grid, Key, KeyboardShortcut, Modifiers, Ui};
use statescope_trace::Frame;

use super::action::{Action, Actions, Direction, EditAction, SessionAction, StepTarget, Tab};
use super::dialogs::Dialog;
use super::widgets::muted;

/// egui lets a shortcut have extra Shift and Alt, so those with modifiers come first.
fn table() -> Vec<(&'static str, Vec<(KeyboardShortcut, Action)>)> {
    let key = |modifiers, key, action: Action| (KeyboardShortcut::new(modifiers, key), action);
    let bare = |name, action| vec![key(Modifiers::NONE, name, action)];
    let arrows = |modifiers, stop| {
        vec![
            key(modifiers, Key::ArrowLeft, SessionAction::Step(stop, Direction::Backward).into()),
            key(modifiers, Key::ArrowRight, SessionAction::Step(stop, Direction::Forward).into()),
        ]
    };
    let ticks = vec![
        key(Modifiers::NONE, Key::Comma, SessionAction::Step(StepTarget::Tick, Direction::Backward).into()),
        key(Modifiers::NONE, Key::Period, SessionAction::Step(StepTarget::Tick, Direction::Forward).into()),
    ];
    let hits = vec![
        key(Modifiers::SHIFT, Key::F3, SessionAction::Step(StepTarget::SearchResult, Direction::Backward).into()),
        key(Modifiers::NONE, Key::F3, SessionAction::Step(StepTarget::SearchResult, Direction::Forward).into()),
    ];
    vec![
        ("Play or pause", bare(Key::Space, SessionAction::Play.into())),
        ("Previous or next mismatch", arrows(Modifiers::ALT, StepTarget::Mismatch)),
        ("Previous or next transition", arrows(Modifiers::COMMAND, StepTarget::Transition)),
        ("Previous or next event", arrows(Modifiers::SHIFT, StepTarget::Event)),
        ("Previous or next frame", arrows(Modifiers::NONE, StepTarget::Frame)),
        ("Previous or next tick", ticks),
        ("First frame", bare(Key::Home, SessionAction::Seek(Frame(0)).into())),
        ("Last frame, and follow a live game", bare(Key::End, SessionAction::End.into())),
        ("Run one frame of a live game", bare(Key::F10, SessionAction::StepGame.into())),
        ("Resume a live game", bare(Key::F5, SessionAction::PauseGame(false).into())),
        ("Open a file", vec![key(Modifiers::COMMAND, Key::O, Dialog::Open.into())]),
        ("Read the trace again", vec![key(Modifiers::COMMAND, Key::R, Action::Reload)]),
        ("Search", vec![key(Modifiers::COMMAND, Key::F, SessionAction::ShowTab(Tab::Search).into())]),
        ("Previous or next search result", hits),
        ("Fit the chart or the world", bare(Key::F, SessionAction::Fit.into())),
        ("Show all frames on the timeline", bare(Key::A, SessionAction::FitTimeline.into())),
        ("Hide or show the panels", bare(Key::M, SessionAction::Maximise.into())),
        ("Back to the state selected before", bare(Key::Backspace, SessionAction::Back.into())),
        ("Edit the chart", bare(Key::E, SessionAction::ShowTab(Tab::Edit).into())),
        ("Delete the selected rule or state", bare(Key::Delete, EditAction::Delete.into())),
        (
            "Redo an edit",
            vec![
                key(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z, EditAction::Redo.into()),
                key(Modifiers::COMMAND, Key::Y, EditAction::Redo.into()),
            ],
        ),
        ("Undo an edit", vec![key(Modifiers::COMMAND, Key::Z, EditAction::Undo.into())]),
        ("Save the edited chart", vec![key(Modifiers::COMMAND, Key::S, Action::SaveChart(None))]),
        ("This list", bare(Key::Questionmark, Dialog::Keys.into())),
    ]
}

/// Turns this UI frame's keys into actions. While a text field has the focus, only keys that it does not use count.
pub fn read(ctx: &Context, out: &mut Actions) {
    let typing = ctx.text_edit_focused();
    for (shortcut, action) in table().into_iter().flat_map(|(_, keys)| keys) {
        let KeyboardShortcut { modifiers, logical_key } = shortcut;
        let safe = matches!(logical_key, Key::F3 | Key::F5 | Key::F10)
            || modifiers.command && matches!(logical_key, Key::O | Key::F | Key::R | Key::S);
        if !typing || safe {
            let presses = ctx.input_mut(|input| input.count_and_consume_key(modifiers, logical_key));
            for _ in 0..presses {
                out.push(action.clone());
            }
            if presses > 0 && logical_key == Key::S {
                // A field makes its edit when it is left.
                ctx.memory_mut(egui::Memory::stop_text_input);
            }
            if presses > 0 {
                // Or else the arrows would also move the focus from button to button.
                ctx.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
            }
        }
    }
}

/// The keys of an action, as a menu shows them.
pub fn of(ctx: &Context, action: &Action) -> String {
    let mut keys = table().into_iter().flat_map(|(_, keys)| keys);
    keys.find(|(_, does)| does == action).map(|(shortcut, _)| name(ctx, &shortcut)).unwrap_or_default()
}

fn name(ctx: &Context, shortcut: &KeyboardShortcut) -> String {
    ctx.format_shortcut(shortcut).replace("Questionmark", "?")
}

pub fn list(ui: &mut Ui) {
    let pointer = [
        ("Wheel", "Zoom the chart, the world or the timeline at the pointer"),
        ("Drag", "Pan; on the timeline's ruler, scrub"),
        ("Shift+drag", "Select frames, to clip or to turn into a test"),
        ("Click a rule's label", "Go to the state that it leads to"),
        ("Double-click a state", "Collapse or expand it"),
        ("Right-click a state", "Ask why, expect it, or break on it"),
    ];
    let keys = table().into_iter().map(|(does, keys)| {
        let names: Vec<String> = keys.iter().map(|(shortcut, _)| name(ui.ctx(), shortcut)).collect();
        (names.join(", "), does)
    });
    let rows: Vec<(String, &str)> = keys.chain(pointer.map(|(how, does)| (how.to_owned(), does))).collect();
    ui.columns(2, |columns| {
        for (index, (ui, half)) in columns.iter_mut().zip(rows.chunks(rows.len().div_ceil(2))).enumerate() {
            Grid::new(("keys", index)).num_columns(2).min_col_width(130.0).spacing([16.0, 3.0]).show(ui, |ui| {
                for (keys, does) in half {
                    ui.label(keys);
                    muted(ui, does);
                    ui.end_row();
                }
            });
        }
    });
}

//! Acting on a machine: in a live game that allows it, or in a chart that is run by hand.

use std::time::Duration;

use egui::{Button, ComboBox, DragValue, ScrollArea, Ui};
use statescope_analysis::one_line;
use statescope_analysis::report::status_word;
use statescope_analysis::stage::Stage;
use statescope_core::file::{Command, Script};
use statescope_core::{Chart, EventKind, Literal, Status, Value};

use super::events::MOST_SHOWN;
use crate::action::{Actions, SessionAction};
use crate::model::{Connection, Source};
use crate::theme::{Palette, Tone};
use crate::view::View;
use crate::widgets::{entered, field, focus, link, muted, section, toned};
use statescope_picture::printable;

pub struct ControlPanel {
    line: String,
    wants_focus: bool,
    problem: Option<String>,
    tick_ms: f64,
}

impl Default for ControlPanel {
    fn default() -> Self {
        Self { line: String::new(), wants_focus: false, problem: None, tick_ms: 100.0 }
    }
}

impl ControlPanel {
    /// Starts a command for the user to finish.
    pub fn begin(&mut self, line: String) {
        (self.line, self.wants_focus, self.problem) = (line, true, None);
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        match (view.source, view.connection) {
            (Source::Chart(runner), _) if let Some(stage) = &runner.stage => {
                self.show_chart_controls(ui, view, stage, out)
            }
            (_, Connection::Attached(status)) if view.controls_game() => {
                section(ui, "Control the game");
                ui.horizontal_wrapped(|ui| {
                    out.on(
                        ui.button(if status.paused { "Resume game" } else { "Pause game" }),
                        SessionAction::PauseGame(!status.paused),
                    );
                    out.on(ui.button("Step game").on_hover_text("Run one frame (F10)"), SessionAction::StepGame);
                    ui.menu_button("Send…", |ui| {
                        ScrollArea::vertical().show(ui, |ui| {
                            for (event, name) in events(view.chart) {
                                out.on(
                                    ui.button(printable(name)),
                                    SessionAction::SendCommand(Command::Send { event, fields: Vec::new() }),
                                );
                            }
                        });
                    });
                });
                self.command_line(ui, view.chart, "set NAME VALUE, or send EVENT field=value", out);
                if let Some(breakpoint) =
                    view.connection.stop().and_then(|hit| view.breakpoints.list.get(hit.breakpoint))
                {
                    toned(ui, &format!("Stopped in frame {}: {breakpoint}.", status.frame), Tone::Warn);
                }
                for command in view.pending {
                    toned(ui, &format!("With the next step, {command}."), Tone::Accent);
                }
            }
            (_, Connection::Attached(_)) if view.is_newest => {
                section(ui, "Control the game");
                muted(ui, "The game is read-only. To pause and change it, serve with `control: true`.");
            }
            _ => {}
        }
        let is_attached = matches!(view.connection, Connection::Attached(_) | Connection::Feeding(_));
        if is_attached && view.is_newest && !view.cursor.following && view.cursor.frame < view.run.last() {
            ui.add_space(2.0);
            ui.horizontal_wrapped(|ui| {
                muted(ui, "This is an earlier frame.");
                out.on(link(ui, "Follow the game").on_hover_text("End"), SessionAction::End);
            });
        }
    }

    fn show_chart_controls(&mut self, ui: &mut Ui, view: &View<'_>, stage: &Stage, out: &mut Actions) {
        let rehearsal = stage.rehearsal();
        let (machine, palette) = (rehearsal.machine(), Palette::of(ui));
        let chart = machine.chart();
        section(ui, "Run the chart");
        ui.horizontal_wrapped(|ui| {
            out.on(
                ui.button("Tick"),
                SessionAction::SendCommand(Command::Tick(Duration::from_secs_f64(self.tick_ms / 1e3))),
            );
            ui.add(DragValue::new(&mut self.tick_ms).range(0.0..=3_600_000.0).suffix(" ms"));
            out.on(ui.button("Restart"), SessionAction::Restart);
            muted(ui, "Space lets time run.");
        });

        // The events that an active state has a rule for come first, and stand out.
        let active: Vec<_> = machine.snapshot().states().collect();
        let is_handled = |event| {
            !chart.global_rules_for(event).is_empty()
                || active.iter().any(|&state| !chart.rules_for(state, event).is_empty())
        };
        let mut events: Vec<(EventKind, &str)> = events(chart).collect();
        if events.len() > MOST_SHOWN / 2 {
            events.retain(|(event, _)| is_handled(*event));
        }
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            for (event, name) in events.into_iter().take(MOST_SHOWN) {
                let button = Button::new(printable(name)).truncate();
                let button = if is_handled(event) {
                    button.fill(palette.accent_fill).stroke((1.0, palette.accent))
                } else {
                    button
                };
                out.on(
                    ui.add(button).on_hover_text("Dispatch this event"),
                    SessionAction::SendCommand(Command::Dispatch { event, fields: Vec::new() }),
                );
            }
        });
        ui.horizontal_wrapped(|ui| {
            let name = |symbol| printable(chart.symbol_text(symbol).unwrap_or_default());
            for (var, &value) in chart.vars().zip(machine.memory().vars()).take(MOST_SHOWN) {
                if let Some(value) = edit(ui, chart.var_name(var), value) {
                    out.push(SessionAction::SendCommand(Command::Set { var, value }));
                }
            }
            for (guard, mut holds) in rehearsal.switches().take(MOST_SHOWN) {
                if ui.checkbox(&mut holds, name(guard)).on_hover_text("A guard that has no code here").changed() {
                    out.push(SessionAction::SendCommand(Command::Switch { guard, holds }));
                }
            }
            for (task, now) in rehearsal.tasks().take(MOST_SHOWN) {
                ComboBox::from_id_salt(task).selected_text(format!("{}: {}", name(task), status_word(now))).show_ui(
                    ui,
                    |ui| {
                        for status in [Status::Success, Status::Failure, Status::Running] {
                            out.on(
                                ui.selectable_label(status == now, status_word(status)),
                                SessionAction::SendCommand(Command::Task { task, status }),
                            );
                        }
                    },
                );
            }
        });
        self.command_line(ui, chart, "set, send, dispatch or tick, as in a script", out);
        if !view.cursor.following {
            muted(ui, "These act on the last frame, and the cursor is before it.");
        }
    }

    fn command_line(&mut self, ui: &mut Ui, chart: &Chart, hint: &str, out: &mut Actions) {
        let response = field(ui, &mut self.line, hint, f32::INFINITY);
        if std::mem::take(&mut self.wants_focus) {
            let end = self.line.chars().count();
            focus(&response, end..end);
        }
        if entered(&response) {
            // Or else the next command's letters would act as shortcuts.
            response.request_focus();
            self.problem = match Script::parse(&self.line, chart) {
                Ok(script) => {
                    for (_, command) in script.commands {
                        out.push(SessionAction::SendCommand(command));
                    }
                    self.line.clear();
                    script.warnings.into_iter().next()
                }
                Err(error) => error.0.into_iter().next(),
            }
            .map(|problem| one_line(&problem));
        }
        if let Some(problem) = &self.problem {
            toned(ui, problem, Tone::Bad);
        }
    }
}

/// The events that a user would send: not those that finishing states raise.
fn events(chart: &Chart) -> impl Iterator<Item = (EventKind, &str)> {
    let named = (0..).map(EventKind::at).map_while(|kind| Some((kind, chart.event_name(kind)?)));
    named.filter(|(_, name)| !name.starts_with("done.state."))
}

/// Returns the new value if the user changed it. A symbol, a vector or an entity is set from the command line.
fn edit(ui: &mut Ui, name: &str, value: Value) -> Option<Literal> {
    let prefix = format!("{} = ", printable(name));
    match value {
        Value::Bool(mut value) => ui.checkbox(&mut value, printable(name)).changed().then_some(value.into()),
        Value::Int(mut value) => ui.add(DragValue::new(&mut value).prefix(prefix)).changed().then_some(value.into()),
        Value::Float(mut value) => {
            ui.add(DragValue::new(&mut value).prefix(prefix).speed(0.05)).changed().then_some(value.into())
        }
        _ => None,
    }
}

//! The game in a window, played with the keyboard.

mod debugger;
mod scene;

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use eframe::egui::{self, Event, InputState, Key};
use statescope_recorder::Flow;

use self::debugger::Debugger;
use crate::hero::Input;
use crate::{FRAME, Game, Vec2};

const LEGEND: [(&str, &str); 7] = [
    ("Arrows or WASD", "run"),
    ("Space", "jump"),
    ("J or X", "attack"),
    ("K or C", "dodge"),
    ("P or Esc", "pause"),
    ("F12", "debugger"),
    ("F9", "overlay"),
];
/// After a longer stall than this the game slows down, and does not race to catch up.
const MOST_BEHIND: Duration = Duration::from_millis(100);

/// Plays until the window is closed or `frames` have passed, and ends the trace.
pub fn play(mut game: Game, frames: Option<u64>) -> Result<()> {
    let mut outcome = Ok(());
    let viewport = egui::ViewportBuilder::default().with_inner_size([960.0, 690.0]).with_min_inner_size([720.0, 480.0]);
    let options = eframe::NativeOptions { viewport, persist_window: false, ..Default::default() };
    let (input, due, flow) = (Input::default(), Instant::now(), Flow::Run);
    let window =
        Window { game: &mut game, frames, input, due, flow, debugger: Debugger::default(), outcome: &mut outcome };
    let create: eframe::AppCreator<'_> = Box::new(|context| {
        context.egui_ctx.set_theme(egui::Theme::Dark);
        Ok(Box::new(window))
    });
    let shown = eframe::run_native("Arena", options, create);
    let finished = game.finish();
    shown.map_err(|error| anyhow!("cannot open a window: {error}\nhelp: add --headless to let a bot play"))?;
    outcome.and(finished)
}

struct Window<'a> {
    game: &'a mut Game,
    frames: Option<u64>,
    /// Presses wait here for the next frame of the game, as the screen may be faster, or a debugger stepping.
    input: Input,
    due: Instant,
    flow: Flow,
    debugger: Debugger,
    outcome: &'a mut Result<()>,
}

impl Window<'_> {
    fn read(&mut self, keyboard: &mut InputState) {
        let is_playing = !self.debugger.has_keys;
        let held = |keys: [Key; 2]| f32::from(is_playing && keys.into_iter().any(|key| keyboard.key_down(key)));
        self.input.stick = Vec2::new(
            held([Key::ArrowRight, Key::D]) - held([Key::ArrowLeft, Key::A]),
            held([Key::ArrowDown, Key::S]) - held([Key::ArrowUp, Key::W]),
        );
        if is_playing {
            self.input.jump |= take_presses(keyboard, &[Key::Space]);
            self.input.attack |= take_presses(keyboard, &[Key::J, Key::X]);
            self.input.dodge |= take_presses(keyboard, &[Key::K, Key::C]);
            self.input.pause |= take_presses(keyboard, &[Key::P, Key::Escape]);
        }
    }

    fn is_over(&self) -> bool {
        self.outcome.is_err() || self.frames.is_some_and(|frames| self.game.frames >= frames)
    }

    /// Plays the frames that are due.
    fn catch_up(&mut self) -> Result<()> {
        let now = Instant::now();
        if now > self.due + MOST_BEHIND {
            self.due = now;
        }
        while self.due <= now && !self.is_over() {
            let released = Input { stick: self.input.stick, ..Input::default() };
            self.flow = self.game.frame(|_| std::mem::replace(&mut self.input, released))?;
            self.due += FRAME;
        }
        Ok(())
    }
}

/// Whether one of the keys was pressed. Taking the presses matters: a hidden window is told the last ones again and again.
fn take_presses(keyboard: &mut InputState, keys: &[Key]) -> bool {
    let is_wanted = |event: &mut Event| matches!(event, Event::Key { key, .. } if keys.contains(key));
    let taken = keyboard.events.extract_if(.., is_wanted);
    taken.filter(|event| matches!(event, Event::Key { pressed: true, repeat: false, .. })).count() > 0
}

impl eframe::App for Window<'_> {
    /// This runs behind other windows too, such as the debugger's.
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        context.input_mut(|keyboard| self.read(keyboard));
        if context.input_mut(|keyboard| take_presses(keyboard, &[Key::F12])) {
            self.debugger.toggle_panels(context, &self.game.recorder);
        }
        if context.input_mut(|keyboard| take_presses(keyboard, &[Key::F9])) {
            self.debugger.toggle_overlay(&self.game.recorder);
        }
        if let Err(error) = self.catch_up() {
            *self.outcome = Err(error);
        }
        if self.is_over() {
            context.send_viewport_cmd(egui::ViewportCommand::Close);
        }
        context.request_repaint_after(self.due.saturating_duration_since(Instant::now()));
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.debugger.show_panels(ui);
        egui::Panel::bottom("legend").resizable(false).show(ui, |ui| {
            ui.horizontal_wrapped(|ui| {
                for (keys, action) in LEGEND {
                    ui.strong(keys);
                    ui.label(action);
                    ui.add_space(14.0);
                }
            });
        });
        egui::Panel::top("status").resizable(false).show(ui, |ui| {
            ui.horizontal(|ui| {
                let hero = &self.game.world.hero;
                let (hp, stamina) = (hero.machine.get(hero.vars.hp), hero.machine.get(hero.vars.stamina));
                let status = format!("hp {hp:<3}   stamina {stamina:<2}   frame {}", self.game.frames);
                ui.strong(egui::RichText::new(status).monospace());
                if self.flow == Flow::Paused {
                    ui.colored_label(ui.visuals().warn_fg_color, "Paused by the debugger");
                }
            });
        });
        egui::CentralPanel::no_frame().show(ui, |ui| {
            scene::draw(ui.painter_at(ui.max_rect()), &self.game.world);
            self.debugger.show_overlay(ui);
        });
    }

    fn persist_egui_memory(&self) -> bool {
        false
    }
}

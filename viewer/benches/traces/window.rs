//! The real app, with everything that a UI frame does but rasterising.

use std::path::Path;
use std::time::{Duration, Instant};

use eframe::egui::{Context, Event, Pos2, RawInput, Rect, vec2};
use eframe::{App as _, CreationContext};
use statescope::Start;
use statescope::window::App;
use statescope_ui::Action;

pub struct Window {
    ctx: Context,
    app: App,
}

impl Window {
    pub fn new(start: Start) -> Self {
        let ctx = Context::default();

        Self { app: App::new(&CreationContext::_new_kittest(ctx.clone()), start), ctx }
    }

    /// Returns how long it took, and whether another UI frame is wanted.
    pub fn frame(&mut self, events: Vec<Event>) -> (Duration, bool) {
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(1600.0, 960.0))),
            events,
            ..RawInput::default()
        };
        let start = Instant::now();
        let mut output = self.ctx.run_ui(input, |ui| self.app.ui(ui, &mut eframe::Frame::_new_kittest()));
        output.textures_delta.clear();
        std::hint::black_box(self.ctx.tessellate(output.shapes, output.pixels_per_point));
        (
            start.elapsed(),
            output.viewport_output.values().any(|viewport| viewport.repaint_delay < Duration::from_secs(1)),
        )
    }

    pub fn apply(&mut self, action: impl Into<Action>) {
        self.app.viewer.apply(&self.ctx, action.into());
    }

    /// Lets all background work end.
    pub fn rested(mut self) -> Self {
        let mut quiet = 0;
        while quiet < 40 {
            quiet = if self.frame(Vec::new()).1 { 0 } else { quiet + 1 };
            std::thread::sleep(Duration::from_millis(25));
        }
        self
    }

    /// The mean, since a slow UI frame among fast ones is what a user feels.
    pub fn mean_frame(&mut self, count: u32, mut act: impl FnMut(&mut Self, u64) -> Vec<Event>) -> Duration {
        let times = (0..count).map(|turn| {
            let events = act(self, turn.into());
            self.frame(events).0
        });
        times.sum::<Duration>() / count
    }
}

/// From asking for a file to the first UI frame that shows it, with its whole timeline.
pub fn time_to_open(path: &Path) -> Duration {
    let once = |_| {
        let mut window = Window::new(Start::Page).rested();
        let start = Instant::now();
        window.apply(Action::Open(path.to_owned()));
        while window.app.title() == "Statescope" {
            std::thread::sleep(Duration::from_millis(2));
            window.frame(Vec::new());
        }
        start.elapsed()
    };
    (0..3).map(once).min().unwrap_or_default()
}

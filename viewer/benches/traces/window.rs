//! The real app, with everything that a UI frame does but rasterising.

use std::path::Path;
use std::time::{Duration, Instant};

use eframe::egui::{Context, Event, Modifiers, MouseWheelUnit, Pos2, RawInput, Rect, TouchPhase, pos2, vec2};
use eframe::{App as _, CreationContext};
use statescope::Start;
use statescope::ui::{App, Deed, fonts};
use statescope_analysis::Trace;

use crate::{HEAP, verdict};

struct Window {
    ctx: Context,
    app: App,
}

impl Window {
    fn new(start: Start) -> Self {
        let ctx = Context::default();
        fonts::install_built_in(&ctx);
        Self { app: App::new(&CreationContext::_new_kittest(ctx.clone()), start), ctx }
    }

    /// Returns how long it took, and whether another UI frame is wanted.
    fn frame(&mut self, events: Vec<Event>) -> (Duration, bool) {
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

    /// Lets all background work end.
    fn rested(mut self) -> Self {
        let mut quiet = 0;
        while quiet < 40 {
            quiet = if self.frame(Vec::new()).1 { 0 } else { quiet + 1 };
            std::thread::sleep(Duration::from_millis(25));
        }
        self
    }

    /// The mean, since a slow UI frame among fast ones is what a user feels.
    fn mean_frame(&mut self, mut act: impl FnMut(&mut Self, u64) -> Vec<Event>) -> Duration {
        const FRAMES: u32 = 300;
        let times = (0..FRAMES).map(|turn| {
            let events = act(self, turn.into());
            self.frame(events).0
        });
        times.sum::<Duration>() / FRAMES
    }
}

/// From asking for a file to the first UI frame that shows it, with its whole timeline.
pub fn time_to_open(path: &Path) -> Duration {
    let once = |_| {
        let mut window = Window::new(Start::Page).rested();
        let start = Instant::now();
        window.app.apply(&window.ctx, statescope::ui::Action::Open(path.to_owned()));
        while window.app.title() == "Statescope" {
            std::thread::sleep(Duration::from_millis(2));
            window.frame(Vec::new());
        }
        start.elapsed()
    };
    (0..3).map(once).min().unwrap_or_default()
}

/// The mean UI frame while scrubbing, seeking at random and zooming; and the bytes in use after that.
fn measure(path: &Path) -> anyhow::Result<([Duration; 3], usize)> {
    let frames = Trace::open(path)?.frames();
    let (before, mut window) = (HEAP.allocated(), Window::new(Start::File(path.to_owned())).rested());
    let seek = |window: &mut Window, frame: u64| {
        window.app.apply(&window.ctx, Deed::Seek(frames.start().plus((frame % frames.end().0) as i64)).into());
        Vec::new()
    };
    let mut random = fastrand::Rng::with_seed(1);
    let times = [
        window.mean_frame(seek),
        window.mean_frame(|window, _| seek(window, random.u64(..))),
        window.mean_frame(|_, turn| {
            let delta = vec2(0.0, if turn / 50 % 2 == 0 { -20.0 } else { 20.0 });
            let wheel = Event::MouseWheel {
                unit: MouseWheelUnit::Point,
                delta,
                phase: TouchPhase::Move,
                modifiers: Modifiers::NONE,
            };
            vec![Event::PointerMoved(pos2(800.0, 850.0)), wheel]
        }),
    ];
    Ok((times, HEAP.allocated() - before))
}

pub fn compare(small: &Path, big: &Path) -> anyhow::Result<()> {
    let before = HEAP.allocated();
    let empty = (Window::new(Start::Page).rested(), HEAP.allocated() - before).1;
    let ((small_times, _), (big_times, bytes)) = (measure(small)?, measure(big)?);
    for ((what, small), big) in ["UI frame, scrubbing", "UI frame, seeking at random", "UI frame, zooming"]
        .into_iter()
        .zip(small_times)
        .zip(big_times)
    {
        let ratio = big.div_duration_f64(small);
        verdict(what, format!("{big:.2?}, small trace {small:.2?}: {ratio:.2}x"), "2x at most", ratio <= 2.0);
    }
    let each = bytes.saturating_sub(empty) as f64 / Trace::open(big)?.record_count() as f64;
    verdict("Window's heap", format!("{each:.2} B a record"), "16 B at most", each <= 16.0);
    Ok(())
}

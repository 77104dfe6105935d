//! The time of a UI frame while the user moves about.

use std::ops::RangeInclusive;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use arena::FRAME;
use benchmarks::{Amount, Target, best, report, show};
use eframe::egui::{Event, Modifiers, MouseWheelUnit, Pos2, TouchPhase, pos2, vec2};
use statescope::Start;
use statescope_analysis::Trace;
use statescope_core::VarId;
use statescope_trace::Frame;
use statescope_ui::{SessionAction, Tab};

use crate::growth::table;
use crate::shapes::TraceKind;
use crate::window::{Window, time_to_open};

const ON_TIMELINE: Pos2 = pos2(800.0, 850.0);
const ON_CHART: Pos2 = pos2(700.0, 350.0);

type Interaction = fn(&mut User) -> Duration;

/// A window on a trace.
struct User {
    window: Window,
    frames: RangeInclusive<Frame>,
}

impl User {
    fn new(path: &Path) -> Self {
        let frames = Trace::open(path).unwrap().frames();
        Self { window: Window::new(Start::File(path.to_owned())).rested(), frames }
    }

    /// `frame` is given the number of the UI frame.
    fn seek(&mut self, count: u32, mut frame: impl FnMut(u64) -> u64) -> Duration {
        self.window.mean_frame(count, |window, turn| {
            window.apply(SessionAction::Seek(self.frames.start().plus((frame(turn) % self.frames.end().0) as i64)));
            Vec::new()
        })
    }

    fn scrub(&mut self, count: u32) -> Duration {
        self.seek(count, |turn| turn)
    }

    fn jump(&mut self, count: u32) -> Duration {
        let mut random = fastrand::Rng::with_seed(1);
        self.seek(count, |_| random.u64(..))
    }

    fn zoom(&mut self, count: u32, at: Pos2) -> Duration {
        self.window.mean_frame(count, |_, turn| {
            let delta = vec2(0.0, if turn / 50 % 2 == 0 { -20.0 } else { 20.0 });
            let (unit, phase, modifiers) = (MouseWheelUnit::Point, TouchPhase::Move, Modifiers::NONE);
            vec![Event::PointerMoved(at), Event::MouseWheel { unit, delta, phase, modifiers }]
        })
    }

    fn move_about(&mut self) -> [Duration; 3] {
        [self.scrub(300), self.jump(300), self.zoom(300, ON_TIMELINE)]
    }

    /// Scrubs with a tab in front, once the tab has had time for its work in the background.
    fn scrub_in(&mut self, tab: Tab) -> Duration {
        self.window.apply(if tab == Tab::Plot { SessionAction::Plot(VarId(0)) } else { SessionAction::ShowTab(tab) });
        self.window.mean_frame(8, |_, _| {
            std::thread::sleep(Duration::from_millis(50));
            Vec::new()
        });
        self.scrub(100)
    }
}

/// Has the benchmark only print the memory that a window takes for a trace. That needs a process with no past.
pub const MEMORY_OF: &str = "STATESCOPE_MEMORY_OF";

pub fn print_memory(trace: &Path) {
    let resident = || memory_stats::memory_stats().unwrap().physical_mem;
    drop(Window::new(Start::Page).rested());
    let (empty, mut user) = (resident(), User::new(trace));
    user.move_about();
    println!("{}", resident() - empty);
}

pub fn seeking(small: &Path, big: &Path) {
    show("from the start to the first UI frame", best(3, || Window::new(Start::Page).frame(Vec::new())));
    let [small, times] = [small, big].map(|path| User::new(path).move_about());
    for (index, what) in ["scrubbing", "seeking at random", "zooming"].into_iter().enumerate() {
        report(&format!("a UI frame while {what}, big / small"), times[index], small[index], Target::AtMost(2.0));
    }
    let said = Command::new(std::env::current_exe().unwrap()).env(MEMORY_OF, big).output().unwrap().stdout;
    let each =
        str::from_utf8(&said).unwrap().trim().parse::<f64>().unwrap() / Trace::open(big).unwrap().record_count() as f64;
    report("the window's memory, a record / 16 bytes", Amount::Bytes(each), Amount::Bytes(16.0), Target::AtMost(1.0));
}

pub fn each(shapes: &[TraceKind]) {
    let jobs: [(&str, Interaction); _] = [
        ("scrub the chart", |user| user.scrub(100)),
        ("zoom the chart", |user| user.zoom(100, ON_CHART)),
        ("seek at random", |user| user.jump(100)),
        ("zoom the timeline", |user| user.zoom(100, ON_TIMELINE)),
        ("Graph", |user| user.scrub_in(Tab::Graph)),
        ("Behaviour", |user| user.scrub_in(Tab::Behaviour)),
        ("Log", |user| user.scrub_in(Tab::Log)),
        ("Plot", |user| user.scrub_in(Tab::Plot)),
        ("Findings", |user| user.scrub_in(Tab::Findings)),
        ("Stats", |user| user.scrub_in(Tab::Stats)),
    ];
    let slowest_chart = std::cell::Cell::new(Duration::ZERO);
    table("Microseconds a UI frame, at the usual size > at ten times that", shapes, &jobs, |shape| {
        let [usual, large] = shape.paths.each_ref().map(|path| {
            let mut user = User::new(path);
            jobs.map(|(_, job)| job(&mut user))
        });
        if ["wide", "deep", "regions"].contains(&shape.name) {
            slowest_chart.update(|slowest| slowest.max(large[0]).max(large[1]));
        }
        usual.iter().zip(large).map(|(usual, large)| [*usual, large].map(|time| time.as_secs_f64() * 1e6)).collect()
    });
    report("a UI frame on 1,000 states / a frame at 60 Hz", slowest_chart.get(), FRAME, Target::AtMost(0.25));
    for TraceKind { name, paths: [usual, large] } in shapes {
        report(&format!("open {name}, ten times / the usual"), time_to_open(large), time_to_open(usual), Target::None);
    }
}

pub fn world(folder: &Path) {
    for (enemies, records) in [(1_000, 2_000_000), (10_000, 20_000_000)] {
        let mut user = User::new(&crate::shapes::demo(folder, enemies, records));
        let what = |doing| format!("the World view, {enemies} machines, {doing} / a frame at 60 Hz");
        report(&what("scrubbing"), user.scrub_in(Tab::World), FRAME, Target::AtMost(0.25));
        user.window = user.window.rested();
        report(&what("zooming"), user.zoom(200, ON_CHART), FRAME, Target::AtMost(0.25));
    }
}

//! Modules for `wasm32-unknown-unknown`, run under Node. `STATESCOPE_WASM` is the folder that Cargo built them in.

#[path = "../../../recorder/examples/brawler/game.rs"]
mod game;
#[path = "../../../recorder/examples/brawler/types.rs"]
#[allow(dead_code, reason = "the page has one button")]
mod types;
#[path = "../../../core/tests/support/wait.rs"]
mod wait;

use std::path::Path;
use std::process::Command;

use statescope_analysis::Trace;
use statescope_recorder::{Options, Recorder};
use statescope_trace::{Frame, Replica, Transitions, Visitor};

use self::game::Game;
use self::types::Input;

fn run(module: &str, scenario: &str) -> Trace {
    let built = std::env::var_os("STATESCOPE_WASM").expect("STATESCOPE_WASM is not set; .ci/run builds the modules");
    let folder = tempfile::tempdir().unwrap();
    let (script, path) = (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run.mjs"), folder.path().join("run.sstrace"));
    wait::stdout_of(Command::new("node").arg(script).arg(Path::new(&built).join(module)).arg(scenario).arg(&path));
    let trace = Trace::open(&path).unwrap();
    assert_eq!((trace.is_closed(), trace.warnings()), (true, Vec::new()));
    trace
}

fn transitions(trace: &Trace) -> Vec<String> {
    let mut all = Vec::new();
    trace.replay(trace.frames(), &mut Transitions::new(|transition| all.push(transition.to_string())));
    all
}

/// Every record and note, as text.
#[derive(Default)]
struct Contents(Vec<String>);

impl Contents {
    fn of(trace: &Trace) -> Vec<String> {
        let mut contents = Self::default();
        trace.replay(trace.frames(), &mut contents);
        contents.0
    }
}

impl Visitor for Contents {
    fn begin_frame(&mut self, frame: Frame, time: statescope_core::Nanos) {
        self.0.push(format!("{frame} {time:?}"));
    }

    fn record(&mut self, machine: &Replica, record: statescope_core::Record) {
        self.0.push(format!("{}: {record:?}", machine.name));
    }

    fn note(&mut self, text: &str) {
        self.0.push(text.to_owned());
    }
}

#[test]
#[ignore = "needs Node and the modules"]
fn the_brawler_records_on_the_web_what_it_records_natively() {
    let recorder = Recorder::with(Options { lossless: true, ..Options::default() });
    let (mut game, mut bytes) = (Game::new(&recorder).unwrap(), Vec::new());
    (1..=4000).for_each(|frame| game.frame(if frame % 17 == 0 { &[Input::Attack] } else { &[] }));
    recorder.dump_into(&mut bytes).unwrap();
    let native = Trace::read(&bytes[..], bytes.len() as u64, &Default::default()).unwrap();

    let web = run("statescope_web.wasm", "fight");
    assert_eq!((&*web.run.game, web.frames()), ("brawler", Frame(0)..=Frame(4000)));
    assert!(web.segments().count() > 1 && transitions(&web).iter().any(|line| line.contains("minion-2")));
    assert!(Contents::of(&web) == Contents::of(&native), "the records differ");
}

#[test]
#[ignore = "needs Node and the modules"]
fn frames_that_overfill_the_queue_leave_no_gap() {
    // Each lamp starts, and then changes in each of ten frames.
    assert_eq!(transitions(&run("examples/probe.wasm", "crowd")).len(), 5000 * 11);
}

#[test]
#[ignore = "needs Node and the modules"]
fn a_dump_after_a_panic_reaches_into_the_step() {
    let trace = run("examples/probe.wasm", "crash");
    assert!(transitions(&trace).last().unwrap().contains("lamp: Off -> On"));
    assert_eq!(Contents::of(&trace).last().unwrap(), "the bulb blew");
}

#[test]
#[ignore = "needs Node and the modules"]
fn what_a_page_lacks_is_an_error_and_no_crash() {
    assert_eq!(transitions(&run("examples/probe.wasm", "unsupported")), ["     0     0.000s  lamp: - -> Off  (start)"]);
}

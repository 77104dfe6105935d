//! The real program.

use std::net::TcpListener;
use std::process::{Command, Output, Stdio};
use std::time::Instant;

use statescope_analysis::Trace;
use statescope_recorder::live::{Command as Order, Link, LinkEvent};

use crate::story::Story;
use crate::wait::{Process, TIMEOUT, lines, run};

fn arena(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_arena"));
    command.arg("--headless").args(args);
    command
}

fn error_of(output: Output) -> String {
    assert_eq!((output.status.code(), &*output.stdout), (Some(2), &[][..]));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn it_records_the_frames_asked_for_and_never_over_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.sstrace");
    let record = |frames| run(arena(&["--frames", frames, "--enemies", "4", "--record"]).arg(&path));
    assert!(record("30").status.success());

    let error = error_of(record("50"));
    assert!(error.contains("run.sstrace") && error.contains("exists"), "{error}");
    let story = Story::of_file(&path);
    let machines: Vec<&str> = story.arrivals.iter().map(|(_, name, _)| &**name).collect();
    assert_eq!(machines, ["hero", "goblin 1", "goblin 2", "哨兵", "goblin 3", "hero animator", "gate"]);
    assert_eq!((story.last_frame.0, story.departures), (30, vec![]));
}

#[test]
fn a_busy_port_is_named_and_leaves_no_trace_behind() {
    let (folder, busy) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (path, addr) = (folder.path().join("run.sstrace"), busy.local_addr().unwrap().to_string());
    let error = error_of(run(arena(&["--frames", "1", "--serve", &addr, "--record"]).arg(&path)));
    assert!(error.contains(&addr) && error.contains("help:"), "{error}");
    assert!(!path.exists());
}

#[test]
fn the_odd_one_asks_for_a_crowd() {
    let error = error_of(run(&mut arena(&["--bug", "odd-one"])));
    assert_eq!(error, "error: the odd one needs a crowd to hide in\nhelp: add --enemies 100, or more\n");
}

const TOKEN: &str = "open sesame";

/// A served game that waits for its debugger, and that debugger.
struct Served {
    process: Process,
    link: Link,
    trace: Trace,
}

impl Served {
    fn start(args: &[&str]) -> Self {
        let serving = ["--serve", "127.0.0.1:0", "--wait", "--token", TOKEN];
        let mut process = Process::start(arena(args).args(serving).stdout(Stdio::piped()));
        let line = lines(process.0.stdout.take().unwrap()).next().unwrap();
        let link = Link::connect(line.strip_prefix("serving on ").unwrap(), Some(TOKEN.to_owned()));
        Self { process, link, trace: Trace::default() }
    }

    /// Keeps the blocks that come before the event that `wanted` picks.
    fn until<T>(&mut self, wanted: impl Fn(LinkEvent) -> Option<T>) -> T {
        let deadline = Instant::now() + TIMEOUT;
        loop {
            match self.link.events().recv_deadline(deadline).unwrap() {
                LinkEvent::Block(block) => self.trace.push(block),
                event if let Some(found) = wanted(event.clone()) => return found,
                _ => {}
            }
        }
    }

    fn until_paused_after(&mut self, earlier: Option<u64>) -> u64 {
        self.until(|event| match event {
            LinkEvent::Status(status) if status.paused && Some(status.frame.0) > earlier => Some(status.frame.0),
            _ => None,
        })
    }
}

#[test]
fn a_debugger_receives_the_frames_that_the_game_records() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.sstrace");
    assert!(run(arena(&["--frames", "40", "--record"]).arg(&path)).status.success());

    let mut served = Served::start(&["--frames", "40"]);
    served.until(|event| matches!(event, LinkEvent::Disconnected(_)).then_some(()));
    let story = Story::of(&served.trace);
    assert_eq!(story.last_frame.0, 40);
    assert_eq!(story.records, Story::of_file(&path).records);
    served.process.succeeds("the game");
}

#[test]
fn a_paused_game_plays_only_the_frames_that_it_is_stepped() {
    let mut served = Served::start(&[]);
    served.until(|event| matches!(event, LinkEvent::Connected(_)).then_some(()));
    served.link.send(Order::Pause);
    let paused = served.until_paused_after(None);
    served.link.send(Order::Step);
    assert_eq!(served.until_paused_after(Some(paused)), paused + 1);
}

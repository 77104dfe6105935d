//! `listen` and `convert`, and the other commands on other engines' traces, through the real binary.

use std::fs;
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Stdio};

use statescope_analysis::Trace;
use statescope_trace::Frame;

use crate::faults::{inputs, is_unknown};
use crate::listen::{send, web};
use crate::wait::{self, Process, until};
use crate::{active, sample, show, transitions};

fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_statescope"));
    command.current_dir(folder).env_remove("STATESCOPE_TOKEN").args(line.split(' '));
    command
}

/// The exit status, and all that it printed.
pub fn run(folder: &Path, line: &str) -> (i32, String) {
    let output = wait::run(&mut command(folder, line));
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

struct Listener {
    process: Process,
    addr: SocketAddr,
    errors: Box<dyn Iterator<Item = String>>,
}

impl Listener {
    fn start(folder: &Path, flags: &str) -> Self {
        let mut process =
            Process::start(command(folder, &format!("listen 127.0.0.1:0 {flags}")).stderr(Stdio::piped()));
        let mut errors = Box::new(wait::lines(process.0.stderr.take().unwrap()));
        let addr = errors.next().unwrap().strip_prefix("listening on ").unwrap().parse().unwrap();
        Self { process, addr, errors }
    }

    /// Waits for a good end, and gives its warnings.
    fn finish(mut self) -> String {
        let warnings: String = self.errors.map(|line| line + "\n").collect();
        assert!(self.process.wait().success(), "{warnings}");
        warnings
    }
}

fn wait_for(path: &Path, count: usize) {
    until("the transitions are recorded", || Trace::open(path).is_ok_and(|trace| transitions(&trace).len() >= count));
}

#[test]
fn several_games_end_up_in_one_trace_with_their_own_frames_even_after_a_kill() {
    for is_killed in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let (path, listener) =
            (folder.path().join("all.sstrace"), Listener::start(folder.path(), "-o all.sstrace --once"));
        let mut first = send(listener.addr, &active("hero", 50, "A"));
        wait_for(&path, 1);
        let lines = [&active("hero", 1, "X"), "{\"frame\": 55, \"dropped\": 1}\n", &active("bat", 70, "Fly")].concat();
        let second = web(listener.addr, "", None, &lines);
        wait_for(&path, 3);
        std::io::Write::write_all(&mut first, active("hero", 60, "B").as_bytes()).unwrap();
        wait_for(&path, 4);
        if !is_killed {
            drop((first, second));
            assert_eq!(listener.finish(), "");
        } else {
            drop(listener);
        }
        let trace = Trace::open(&path).unwrap();
        assert_eq!(
            transitions(&trace),
            ["1 hero: - -> X", "50 hero (game 1): - -> A", "60 hero (game 1): A -> B", "70 bat: - -> Fly"]
        );
        assert_eq!((trace.is_closed(), &show(&trace, "hero (game 1)", 56)["active"][0]), (!is_killed, &"A".into()));
    }
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_recording_after_all_that_was_sent() {
    for signal in ["-INT", "-TERM"] {
        let folder = tempfile::tempdir().unwrap();
        let listener = Listener::start(folder.path(), "-o run.jsonl");
        let _game = send(
            listener.addr,
            &(0..500).map(|frame| active("m", frame, &format!("S{}", frame % 2))).collect::<String>(),
        );
        wait::stdout_of(Command::new("kill").args([signal, &listener.process.0.id().to_string()]));
        assert_eq!(listener.finish(), "");
        assert_eq!(transitions(&crate::read(fs::read_to_string(folder.path().join("run.jsonl")).unwrap())).len(), 500);
    }
}

#[test]
fn listen_refuses_to_overwrite_or_to_open_up_without_a_token() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old.sstrace"), "precious").unwrap();
    let (status, text) = run(folder.path(), "listen 0 -o old.sstrace");
    assert!(status == 2 && text.contains("old.sstrace exists"), "{text}");
    assert_eq!(fs::read(folder.path().join("old.sstrace")).unwrap(), b"precious");
    let (status, text) = run(folder.path(), "listen 0.0.0.0:0 -o new.sstrace");
    assert!(status == 2 && text.contains("--token") && !folder.path().join("new.sstrace").exists(), "{text}");
}

#[test]
fn convert_goes_by_the_extension_and_clips() {
    let folder = tempfile::tempdir().unwrap();
    let (run, open) = (|line| run(folder.path(), line), |name| Trace::open(folder.path().join(name)).unwrap());
    fs::copy(sample("clean.sstrace"), folder.path().join("a.sstrace")).unwrap();
    for line in [
        "convert a.sstrace b.jsonl",
        "convert b.jsonl c.sstrace",
        "convert b.jsonl d.sstrace --machine hero --frames 100..200",
    ] {
        assert_eq!(run(line), (0, String::new()));
    }
    assert_eq!(run("log c.sstrace"), run("log a.sstrace"));
    assert_eq!(open("d.sstrace").frames(), Frame(100)..=Frame(200));
    assert_eq!(run("log d.sstrace"), run("log a.sstrace --machine hero --frames 100..200"));
    for (line, why) in [
        ("convert a.sstrace e.txt", ".jsonl"),
        ("convert a.sstrace ./a.sstrace --frames 1..2", "is the file being read"),
        ("convert a.sstrace e.jsonl --machine herro", "did you mean \"hero\""),
        ("convert a.sstrace e.jsonl --frames 999999..", "none of those"),
    ] {
        let (status, text) = run(line);
        assert!(status == 2 && text.contains(why), "{line}: {text}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
}

#[test]
fn check_verifies_what_another_engine_expects() {
    let folder = tempfile::tempdir().unwrap();
    for (within, status) in [(5, 0), (2, 1)] {
        let expect = format!("{{\"machine\": \"m\", \"frame\": 2, \"expect\": \"Roll\", \"within\": {within}}}\n");
        let lines = [active("m", 1, "Alive/Run"), expect, active("m", 6, "Alive/Roll"), active("m", 9, "Dead")];
        fs::write(folder.path().join("game.txt"), lines.concat()).unwrap();
        assert_eq!(run(folder.path(), "check game.txt").0, status);
    }
}

#[test]
fn a_recording_keeps_that_a_line_could_not_be_read() {
    let folder = tempfile::tempdir().unwrap();
    let listener = Listener::start(folder.path(), "-o run.sstrace --once");
    let torn = fs::read_to_string(inputs("json-lines").join("torn.jsonl")).unwrap();
    send(listener.addr, &(torn + r#"{"machine":"hero","frame":60,"active":"Ba"#));
    assert!(listener.finish().contains("line 2"));
    let trace = Trace::open(folder.path().join("run.sstrace")).unwrap();
    assert_eq!([9, 10, 49, 50, 60].map(|frame| is_unknown(&trace, "hero", frame)), [false, true, true, false, true]);
}

#[cfg(target_os = "linux")]
#[test]
fn machines_that_are_gone_take_no_memory() {
    let folder = tempfile::tempdir().unwrap();
    let listener = Listener::start(folder.path(), "-o run.sstrace");
    let line = |n: u64| {
        format!("{{\"machine\":\"bullet {n}\",\"frame\":{},\"active\":\"Fly\",\"destroyed\":true}}\n", n / 100)
    };
    let _game = send(listener.addr, &(0..1_000_000).map(line).collect::<String>());
    let deadline = std::time::Instant::now() + wait::JOB_TIMEOUT;
    while Trace::open(folder.path().join("run.sstrace")).map_or(0, |trace| trace.frames().end().0) < 9_999 {
        assert!(std::time::Instant::now() < deadline, "the last frame was never recorded");
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    let status = fs::read_to_string(format!("/proc/{}/status", listener.process.0.id())).unwrap();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok());
    println!("{peak:?} kB");
    // The lines that wait to be sorted take 70 to 120 MB, by timing. Keeping each machine would add over 300.
    assert!(peak.unwrap() < 200_000, "{peak:?} kB");
}

//! A game in a process of its own panics, hangs, is killed, or fills its disk.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use statescope_core::{Nanos, Record};
use statescope_trace::{Frame, MachineId};

use crate::files::files_in;
use crate::game::chart;
use crate::support::Trace;
use crate::wait::{Process, eventually, lines, run, stdout_of, until};

/// The game in `victim.rs`, built to unwind and to abort.
static VICTIMS: LazyLock<[PathBuf; 2]> = LazyLock::new(|| ["unwind", "abort"].map(build));

fn build(strategy: &str) -> PathBuf {
    // Tests may run in processes of their own, and all builds have one output path.
    let lock = std::fs::File::create(Path::new(env!("CARGO_TARGET_TMPDIR")).join("victim.lock")).unwrap();
    lock.lock().unwrap();
    let built = stdout_of(
        Command::new(env!("CARGO"))
            .args([
                "rustc",
                "-p",
                env!("CARGO_PKG_NAME"),
                "--example=victim",
                "--all-features",
                "--message-format=json",
            ])
            .args(["--", &format!("-Cpanic={strategy}")]),
    );
    let mut messages = serde_json::Deserializer::from_str(&built).into_iter::<serde_json::Value>();
    let executable = messages.find_map(|message| message.unwrap()["executable"].as_str().map(PathBuf::from)).unwrap();
    // The next build takes its name.
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join(strategy).with_extension(std::env::consts::EXE_EXTENSION);
    std::fs::rename(executable, &copy).unwrap();
    copy
}

fn start(scenario: &str, folder: &Path) -> Process {
    let mut game = Command::new(&VICTIMS[0]);
    Process::start(game.arg(scenario).arg(folder).current_dir(env!("CARGO_TARGET_TMPDIR")).stdout(Stdio::piped()))
}

fn ends_entering_dead(trace: &Trace) -> bool {
    let entry = Record::Enter { state: chart().find("Dead").unwrap(), early: Nanos::ZERO };
    trace.records.last() == Some(&(Frame(101), MachineId(1), entry))
}

#[test]
fn a_panic_dumps_up_to_the_unfinished_step_whether_it_unwinds_or_aborts() {
    for (victim, unwinds) in VICTIMS.iter().zip([true, false]) {
        let folder = tempfile::tempdir().unwrap();
        let elsewhere = tempfile::tempdir().unwrap();
        let ended = run(Command::new(victim).arg("panic").arg(folder.path()).current_dir(&elsewhere));
        assert!(!ended.status.success());
        assert_eq!(ended.status.code() == Some(101), unwinds);

        let [dump] = &files_in(folder.path())[..] else { panic!("there should be one dump") };
        let (trace, said) = (Trace::open(dump), String::from_utf8(ended.stderr).unwrap());
        assert!(trace.is_closed && trace.frames.len() == 102 && ends_entering_dead(&trace));
        assert!(matches!(trace.notes()[..], [(101, note)] if note.ends_with("no animation for Dead")));
        assert!(said.contains("no animation for Dead") && said.contains(dump.to_str().unwrap()), "{said}");
    }
}

#[test]
fn the_stream_of_a_hung_game_reaches_the_step_that_hangs() {
    let folder = tempfile::tempdir().unwrap();
    let _game = start("hang", folder.path());
    let read = || std::fs::read(folder.path().join("stream.sstrace")).ok().map(|bytes| Trace::read(&bytes));
    let trace = eventually("the stream reaches the step", || read().filter(ends_entering_dead));
    assert!(!trace.is_closed && trace.gaps.is_empty() && trace.frames.len() == 102);
}

#[test]
fn a_killed_games_stream_has_what_it_played_with_no_flush() {
    let folder = tempfile::tempdir().unwrap();
    let (mut game, path) = (start("run", folder.path()), folder.path().join("stream.sstrace"));
    let mut lines = lines(game.0.stdout.take().unwrap());
    let seen = Frame(lines.nth(130).unwrap().parse().unwrap());
    until("the stream reaches that frame", || Trace::open(&path).frames.contains_key(&seen));
    drop(game);
    let trace = Trace::open(&path);
    assert!(!trace.is_closed && trace.gaps.is_empty() && trace.damage.iter().all(|damage| damage.at_end));
    assert!(trace.last_frame() >= seen);
}

#[test]
fn the_ring_on_disk_survives_any_death_and_the_next_start() {
    let (folder, mut earlier) = (tempfile::tempdir().unwrap(), Vec::new());
    let is_trace = |path: &PathBuf| path.extension().unwrap() == "sstrace";
    for (death, signal) in
        [("disk-segfault", Some(11)), ("disk-abort", Some(6)), ("disk-exit", None), ("disk-kill", Some(9))]
    {
        let mut game = start(death, folder.path());
        let mut lines = lines(game.0.stdout.take().unwrap());
        let seen = Frame(lines.nth(129).unwrap().parse().unwrap());
        let path = files_in(folder.path()).into_iter().rfind(is_trace).unwrap();
        if death == "disk-kill" {
            until("the file reaches that frame", || Trace::open(&path).last_frame() >= seen);
            game.0.kill().unwrap();
        }
        let status = game.wait();
        assert!(!status.success(), "{death}, {signal:?}");
        #[cfg(unix)]
        assert_eq!(std::os::unix::process::ExitStatusExt::signal(&status), signal);
        let trace = Trace::open(&path);
        assert!(!trace.is_closed && trace.gaps.is_empty() && trace.damage.iter().all(|damage| damage.at_end));
        assert!((1000..5000).contains(&trace.frames.len()), "{}", trace.frames.len());
        assert!(trace.last_frame() >= Frame(10_000), "{death}");
        earlier.push((std::fs::read(&path).unwrap(), path));
        assert!(earlier.iter().all(|(bytes, path)| std::fs::read(path).unwrap() == *bytes));
    }
    assert_eq!(files_in(folder.path()).len(), 5, "only the last run should have left its spare");
}

#[test]
fn a_storm_of_panics_keeps_its_first_dump_and_those_of_earlier_runs() {
    let frames_after = |scenarios: &[&str]| {
        let folder = tempfile::tempdir().unwrap();
        for scenario in scenarios {
            assert!(!run(Command::new(&VICTIMS[0]).arg(scenario).arg(folder.path())).status.success());
        }
        files_in(folder.path()).iter().map(|path| Trace::open(path).last_frame().0).collect::<Vec<_>>()
    };
    // The line that keeps panicking rests, and the fatal one still dumps.
    assert_eq!(frames_after(&["panic", "storm"]), [101, 1, 50]);
    assert_eq!(frames_after(&["panic", "panic", "restless-storm"]), [101, 101, 1, 50]);
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_is_reported_and_stops_neither_the_game_nor_the_ring() {
    let folder = tempfile::tempdir().unwrap();
    let limited = r#"trap '' XFSZ; ulimit -f 64; exec "$0" fill "$1""#;
    let ended = run(Command::new("sh").args(["-c", limited]).arg(&VICTIMS[0]).arg(folder.path()));
    assert!(ended.status.success());

    let said = String::from_utf8(ended.stdout).unwrap();
    let too_large = |name| format!("cannot write {}: File too large (os error 27)", folder.path().join(name).display());
    assert_eq!(said.lines().collect::<Vec<_>>(), [&too_large("stream.sstrace"), &too_large("dump.sstrace"), "100"]);
    let [stream] = &files_in(folder.path())[..] else { panic!("half a dump was left") };
    let trace = Trace::open(stream);
    assert!(!trace.is_closed && trace.gaps.is_empty() && trace.last_frame() >= Frame(500));
}

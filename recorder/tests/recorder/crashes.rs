//! A game in a process of its own panics, hangs, is killed, or fills its disk.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use statescope_core::{Nanos, Record};
use statescope_trace::{Frame, MachineId};

use crate::files::files_in;
use crate::game::chart;
use crate::support::{Trace, eventually};

/// The game in `victim.rs`, built to unwind and to abort.
static VICTIMS: LazyLock<[PathBuf; 2]> = LazyLock::new(|| ["unwind", "abort"].map(build));

fn build(strategy: &str) -> PathBuf {
    let built = Command::new(env!("CARGO"))
        .args(["rustc", "-p", env!("CARGO_PKG_NAME"), "--example=victim", "--all-features", "--message-format=json"])
        .args(["--", &format!("-Cpanic={strategy}")])
        .output()
        .unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let mut messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<serde_json::Value>();
    let executable = messages.find_map(|message| message.unwrap()["executable"].as_str().map(PathBuf::from)).unwrap();
    // The next build takes its name.
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join(strategy).with_extension(std::env::consts::EXE_EXTENSION);
    std::fs::rename(executable, &copy).unwrap();
    copy
}

/// Killed when the test ends, however it does.
struct Running(Child);

impl Running {
    fn start(scenario: &str, folder: &Path) -> Self {
        Self(Command::new(&VICTIMS[0]).arg(scenario).arg(folder).stdout(Stdio::piped()).spawn().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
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
        let ended = Command::new(victim).arg("panic").arg(folder.path()).current_dir(&elsewhere).output().unwrap();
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
    let _game = Running::start("hang", folder.path());
    let read = || std::fs::read(folder.path().join("stream.sstrace")).ok().map(|bytes| Trace::read(&bytes));
    let trace = eventually(|| read().filter(ends_entering_dead));
    assert!(!trace.is_closed && trace.gaps.is_empty() && trace.frames.len() == 102);
}

#[test]
fn a_killed_game_loses_at_most_a_quarter_of_a_second() {
    // Its frames take 5 ms or more. A busy computer can hold up its threads, so it has several tries.
    let lost = |frames| {
        let folder = tempfile::tempdir().unwrap();
        let mut game = Running::start("run", folder.path());
        let mut lines = BufReader::new(game.0.stdout.take().unwrap()).lines().map(Result::unwrap);
        let seen = lines.nth(frames).unwrap();
        drop(game);
        let trace = Trace::open(&folder.path().join("stream.sstrace"));
        assert!(!trace.is_closed && trace.gaps.is_empty() && trace.damage.iter().all(|damage| damage.at_end));
        lines.last().unwrap_or(seen).parse::<u64>().unwrap().saturating_sub(trace.last_frame().0)
    };
    assert!([130, 137, 144, 151].into_iter().map(lost).filter(|lost| *lost <= 250 / 5).take(3).count() == 3);
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_is_reported_and_stops_neither_the_game_nor_the_ring() {
    let folder = tempfile::tempdir().unwrap();
    let limited = r#"trap '' XFSZ; ulimit -f 64; exec "$0" fill "$1""#;
    let ended = Command::new("sh").args(["-c", limited]).arg(&VICTIMS[0]).arg(folder.path()).output().unwrap();
    assert!(ended.status.success());

    let said = String::from_utf8(ended.stdout).unwrap();
    let too_large = |name| format!("cannot write {}: File too large (os error 27)", folder.path().join(name).display());
    assert_eq!(said.lines().collect::<Vec<_>>(), [&too_large("stream.sstrace"), &too_large("dump.sstrace"), "100"]);
    let [stream] = &files_in(folder.path())[..] else { panic!("half a dump was left") };
    let trace = Trace::open(stream);
    assert!(!trace.is_closed && trace.gaps.is_empty() && trace.last_frame() >= Frame(500));
}

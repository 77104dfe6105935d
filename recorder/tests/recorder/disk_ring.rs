//! The ring on disk, within one process. Real deaths are in `crashes`.

use std::fs;
use std::path::{Path, PathBuf};

use statescope_recorder::{Options, Recorder};

use crate::files::files_in;
use crate::game::Game;
use crate::support::{Trace, states};

const RING: usize = 128 << 10;

fn start(folder: &Path) -> (Game, PathBuf) {
    let recorder = Recorder::with(Options { ring_bytes: RING, lossless: true, ..Options::default() });
    let mut game = Game::new(&recorder, 4);
    game.play(10);
    (game, recorder.keep_on_disk(folder).unwrap())
}

/// Runs a game that a panic unwinds.
fn crash(folder: &Path) -> PathBuf {
    let (game, path) = start(folder);
    let unwind = std::panic::AssertUnwindSafe(move || {
        let _game = game;
        std::panic::resume_unwind(Box::new(()))
    });
    assert!(std::panic::catch_unwind::<_, ()>(unwind).is_err());
    path
}

#[test]
fn the_file_is_always_a_whole_trace_of_the_latest_frames_within_its_size() {
    let folder = tempfile::tempdir().unwrap();
    let (mut game, path) = start(folder.path());
    for round in 0..150 {
        game.play(170);
        game.recorder.flush().unwrap();
        let size = |path: &PathBuf| path.metadata().unwrap().len() as usize;
        assert!(files_in(folder.path()).iter().map(size).sum::<usize>() <= 2 * RING);
        assert!(round < 30 || size(&path) >= RING / 2, "it holds only {} bytes", size(&path));
        let trace = Trace::open(&path);
        assert!(!trace.is_closed && trace.gaps.is_empty() && trace.damage.is_empty());
        assert_eq!(trace.frames[&game.recorder.current_frame()], states(&game.guards));
    }
    drop(game);
    let trace = Trace::open(&path);
    assert!(trace.is_closed && trace.frames.len() < 10_000);
    assert_eq!(files_in(folder.path()), [path]);
}

#[test]
fn later_starts_keep_crashes_running_games_and_other_files() {
    let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let foreign = ["run-1.sstrace", "run-2.sstrace", "run-3.sstrace.next"].map(|name| folder.path().join(name));
    for path in &foreign {
        fs::copy(crash(elsewhere.path()), path).unwrap();
    }
    let (_running, live) = start(folder.path());
    let crashes = [(); 7].map(|()| crash(folder.path()));
    let closed = [(); 7].map(|()| start(folder.path()).1);

    let live = [live.clone(), live.with_extension("sstrace.next")];
    let mut kept = [&foreign[..], &live, &crashes[2..], &closed[5..]].concat();
    kept.sort();
    assert_eq!(files_in(folder.path()), kept);
    let trace = Trace::open(&crashes[2]);
    assert!(!trace.is_closed && trace.last_frame().0 == 10);
}

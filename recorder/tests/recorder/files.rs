//! Dumps and streams.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};

use statescope_recorder::{Dumps, Error, Options, Recorder};
use statescope_trace::{Breakpoint, Frame, Gap, When};

use crate::game::Game;
use crate::support::{Memory, Trace, dump, lossless, split};
use crate::wait::{eventually, in_time};

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

fn dumps_in(folder: &Path) -> Vec<Trace> {
    files_in(folder).iter().map(|path| Trace::open(path)).collect()
}

fn without_panics(folder: &Path) -> Dumps {
    Dumps { on_panic: false, ..Dumps::into_folder(folder) }
}

#[test]
fn a_stream_begins_with_the_ring_and_ends_with_the_last_handle() {
    let folder = tempfile::tempdir().unwrap();
    let (recorder, path) = (Recorder::new(), folder.path().join("run.sstrace"));
    let mut game = Game::new(&recorder, 2);
    game.play(10);
    recorder.stream_to(&path).unwrap();
    recorder.note("streaming");
    drop(recorder);
    game.play(10);
    game.recorder.flush().unwrap();
    let flushed = Trace::open(&path);
    assert!(!flushed.is_closed && flushed.records == Trace::read(&dump(&game.recorder)).records);

    game.guards.pop();
    drop(game);
    let trace = Trace::open(&path);
    assert!(trace.is_closed && trace.frames.len() == 21 && trace.destroyed.len() == 1);
    assert_eq!(trace.notes(), [(10, "streaming")]);
}

#[test]
fn nothing_is_overwritten_unless_the_game_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let (recorder, path) = (Recorder::new(), folder.path().join("precious.sstrace"));
    fs::write(&path, "precious").unwrap();
    assert!(matches!(recorder.dump(&path), Err(Error::Exists(_))));
    assert!(matches!(recorder.stream_to(&path), Err(Error::Exists(_))));
    assert_eq!(fs::read(&path).unwrap(), b"precious");

    recorder.dump_into(File::create(&path).unwrap()).unwrap();
    assert!(Trace::open(&path).is_closed);
}

#[test]
fn a_place_that_cannot_be_written_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (recorder, path) = (Recorder::new(), file.path().join("inside"));
    for result in [recorder.dump(&path), recorder.stream_to(&path), recorder.dump_on(without_panics(&path))] {
        assert!(result.unwrap_err().to_string().starts_with(&format!("cannot write {}: ", path.display())));
    }
}

#[test]
fn machines_run_on_after_the_recorder_closes() {
    let recorder = Recorder::with(Options { lossless: true, queue_bytes: 1, ..Options::default() });
    let mut game = Game::new(&recorder, 2);
    recorder.close().unwrap();
    game.play(20_001);
    recorder.note("unheard");
    assert_eq!(game.guards[0].paths(), ["Alive/Walk"]);
    assert!(matches!(recorder.dump_into(Vec::new()), Err(Error::Closed)) && recorder.close().is_ok());
}

/// A disk that does not answer while the lock is held.
struct StallingDisk(Memory, Arc<RwLock<()>>);

impl Write for StallingDisk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        drop(self.1.read());
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_stalled_disk_gets_a_gap_and_delays_neither_the_game_nor_the_ring() {
    in_time(|| {
        let (recorder, file, stall) = (Recorder::new(), Memory::default(), Arc::new(RwLock::new(())));
        let mut game = Game::new(&recorder, 1).without_lead();
        recorder.stream_into(StallingDisk(file.clone(), Arc::clone(&stall))).unwrap();
        recorder.flush().unwrap();

        let stalled = stall.write();
        // Asking for the ring closes a block, and the stream may fall behind by only so many.
        let error = std::iter::repeat_with(|| (game.play(1), recorder.last_transitions(0), recorder.take_error()));
        let error = error.filter_map(|(.., error)| error).next().unwrap();
        assert_eq!(error.to_string(), "cannot write the trace: it does not keep up, so it has a gap");
        drop(stalled);
        recorder.flush().unwrap();
        game.play(1);
        let ring = Trace::read(&dump(&recorder));
        recorder.close().unwrap();

        let trace = Trace::read(&file.bytes());
        assert!(ring.gaps.is_empty() && trace.is_closed && matches!(trace.gaps[..], [(_, Gap::Missing)]));
        trace.assert_within(&ring.frames, "stalled");
        assert_eq!(trace.frames.last_key_value(), ring.frames.last_key_value());
    });
}

#[test]
fn each_kind_of_trigger_dumps_at_the_end_of_its_frame() {
    let (folder, recorder) = (tempfile::tempdir().unwrap(), lossless());
    let dumps = without_panics(folder.path()).on(Breakpoint::new("guard-1", When::Enter("Dead".into())));
    recorder.dump_on(dumps.on(When::MissedExpectation).on(When::Loop)).unwrap();
    let mut game = Game::new(&recorder, 3);
    for frame in 1..=50 {
        game.play(1);
        match frame {
            5 => game.guards[0].set_named("hp", 0).unwrap(),
            10 => game.guards[1].set_named("hp", 0).unwrap(),
            20 => game.guards[1].expect_path("Walk", 3).unwrap(),
            30 => _ = game.guards[2].dispatch("Spin", &mut ()).unwrap(),
            _ => {}
        }
    }
    recorder.close().unwrap();

    let dumps = dumps_in(folder.path());
    assert_eq!(dumps.iter().map(|dump| dump.last_frame().0).collect::<Vec<_>>(), [11, 23, 30]);
    let notes = [
        (11, "dumped on: guard-1 enters Dead"),
        (23, "dumped on: any machine misses an expected path"),
        (30, "dumped on: any machine loops"),
    ];
    assert_eq!(dumps[2].notes(), notes);
}

#[test]
fn the_folder_keeps_only_the_newest_dumps_and_all_that_is_no_dump() {
    for (most_files, most_bytes, kept) in [(3, u64::MAX, &[65, 80, 95][..]), (20, 1, &[95])] {
        let (folder, recorder) = (tempfile::tempdir().unwrap(), lossless());
        let others = ["dump-1-notes.sstrace", "kept-dump-1-panic-frame-3.sstrace"].map(|name| folder.path().join(name));
        others.iter().for_each(|path| fs::write(path, "").unwrap());
        let dumps = Dumps { rest_frames: 0, most_files, most_bytes, ..without_panics(folder.path()) };
        recorder.dump_on(dumps.on(When::Enter("Walk".into()))).unwrap();
        Game::new(&recorder, 1).play(100);
        recorder.close().unwrap();

        others.iter().for_each(|path| fs::remove_file(path).unwrap());
        assert_eq!(dumps_in(folder.path()).iter().map(|dump| dump.last_frame().0).collect::<Vec<_>>(), kept);
    }
}

#[test]
fn a_dump_that_was_copied_into_the_folder_is_never_deleted() {
    let [ours, testers] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let play = |folder: &Path| {
        let recorder = lossless();
        let dumps = Dumps { rest_frames: 0, most_files: 1, ..without_panics(folder) };
        recorder.dump_on(dumps.on(When::Enter("Walk".into()))).unwrap();
        Game::new(&recorder, 1).play(50);
    };
    play(testers.path());
    let sent = files_in(testers.path()).remove(0);
    let others =
        [sent.file_name().unwrap(), "dump-1-panic-frame-3.sstrace".as_ref()].map(|name| ours.path().join(name));
    fs::copy(&sent, &others[0]).unwrap();
    fs::write(&others[1], "precious").unwrap();
    play(ours.path());
    play(ours.path());
    assert!(others.iter().all(|path| path.exists()) && files_in(ours.path()).len() == 3);
}

#[test]
fn a_dump_that_fails_in_the_background_is_reported() {
    let (folder, recorder) = (tempfile::tempdir().unwrap(), Recorder::new());
    recorder.dump_on(without_panics(folder.path()).on(When::Enter("Walk".into()))).unwrap();
    folder.close().unwrap();
    Game::new(&recorder, 1).play(10);
    assert!(matches!(eventually("an error is reported", || recorder.take_error()), Error::Write { .. }));
}

#[test]
fn a_quiet_run_is_cut_into_segments_by_frames() {
    let recorder = lossless();
    Game::new(&recorder, 0).play(4000);
    let (blocks, _) = split([&dump(&recorder)[..]]);
    let starts = blocks.iter().map(|block| block.header()).filter(|header| header.begins_segment());
    assert_eq!(starts.map(|header| header.first).collect::<Vec<_>>(), [0, 1800, 3600].map(Frame));
}

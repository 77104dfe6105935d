//! A game that comes to a bad end, for the tests to start: `victim SCENARIO FOLDER`.

#[path = "recorder/game.rs"]
mod game;

use std::path::Path;
use std::time::Duration;

use game::{DT, Game};
use statescope_core::{Cx, Host};
use statescope_recorder::{Dumps, Options, Recorder};

/// Code that does not return from entering a state.
struct OnEnter(fn());

impl Host for OnEnter {
    fn enter(&mut self, _: &mut Cx<'_>) {
        self.0();
    }
}

/// Frames take 5 ms or more, and each prints its number.
fn play_in_real_time(game: &mut Game, frames: usize) {
    for _ in 0..frames {
        game.play(1);
        println!("{}", game.recorder.current_frame());
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn main() {
    let [_, scenario, folder] = &std::env::args().collect::<Vec<_>>()[..] else { panic!("victim SCENARIO FOLDER") };
    let ring_bytes = if scenario.starts_with("disk-") { 64 << 10 } else { Options::default().ring_bytes };
    let (recorder, stream) =
        (Recorder::with(Options { ring_bytes, ..Options::default() }), Path::new(folder).join("stream.sstrace"));
    let mut game = Game::new(&recorder, 3);
    let mut fail_in_frame_101 = |on_enter| {
        game.play(100);
        recorder.frame(DT);
        game.guards[1].set_named("hp", 0).unwrap();
        game.guards[1].tick(DT, &mut OnEnter(on_enter));
    };
    match scenario.as_str() {
        "panic" => {
            recorder.dump_on(Dumps::into_folder(folder)).unwrap();
            fail_in_frame_101(|| panic!("no animation for Dead"));
        }
        "hang" => {
            recorder.stream_to(stream).unwrap();
            fail_in_frame_101(|| {
                loop {
                    std::thread::park();
                }
            });
        }
        "run" => {
            recorder.stream_to(stream).unwrap();
            play_in_real_time(&mut game, usize::MAX);
        }
        "disk-kill" | "disk-abort" | "disk-segfault" | "disk-exit" => {
            recorder.keep_on_disk(folder).unwrap();
            game.play(10_000);
            recorder.flush().unwrap();
            play_in_real_time(&mut game, if scenario == "disk-kill" { usize::MAX } else { 130 });
            match scenario.as_str() {
                "disk-abort" => std::process::abort(),
                "disk-exit" => std::process::exit(1),
                #[expect(unsafe_code, reason = "the fault is the point")]
                _ => unsafe { std::ptr::without_provenance_mut::<u8>(8).write_volatile(0) },
            }
        }
        "storm" | "restless-storm" => {
            let mut dumps = Dumps { most_files: 4, ..Dumps::into_folder(folder) };
            if scenario == "restless-storm" {
                dumps.rest_frames = 0;
            }
            recorder.dump_on(dumps).unwrap();
            for _ in 0..50 {
                game.play(1);
                _ = std::panic::catch_unwind(|| panic!("caught"));
            }
            panic!("fatal");
        }
        "fill" => {
            recorder.stream_to(stream).unwrap();
            let error = std::iter::repeat_with(|| (game.play(100), recorder.flush())).find_map(|(_, done)| done.err());
            println!("{}", error.unwrap());
            game.play(100);
            println!("{}", recorder.dump(Path::new(folder).join("dump.sstrace")).unwrap_err());
            println!("{}", recorder.last_transitions(100).len());
        }
        _ => panic!("there is no scenario {scenario:?}"),
    }
}

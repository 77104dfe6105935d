//! A game that comes to a bad end, for the tests to start: `victim SCENARIO FOLDER`.

#[path = "recorder/game.rs"]
mod game;

use std::path::Path;
use std::time::Duration;

use game::{DT, Game};
use statescope_core::{Cx, Host};
use statescope_recorder::{Dumps, Recorder};

/// Code that does not return from entering a state.
struct Doom(fn());

impl Host for Doom {
    fn enter(&mut self, _: &mut Cx<'_>) {
        self.0();
    }
}

fn main() {
    let [_, scenario, folder] = &std::env::args().collect::<Vec<_>>()[..] else { panic!("victim SCENARIO FOLDER") };
    let (recorder, stream) = (Recorder::new(), Path::new(folder).join("stream.sstrace"));
    let mut game = Game::new(&recorder, 3);
    let mut meet_doom_in_frame_101 = |doom| {
        game.play(100);
        recorder.frame(DT);
        game.guards[1].set_named("hp", 0).unwrap();
        game.guards[1].tick(DT, &mut Doom(doom));
    };
    match scenario.as_str() {
        "panic" => {
            recorder.dump_on(Dumps::into_folder(folder)).unwrap();
            meet_doom_in_frame_101(|| panic!("no animation for Dead"));
        }
        "hang" => {
            recorder.stream_to(stream).unwrap();
            meet_doom_in_frame_101(|| {
                loop {
                    std::thread::park();
                }
            });
        }
        "run" => {
            recorder.stream_to(stream).unwrap();
            loop {
                game.play(1);
                println!("{}", recorder.current_frame());
                std::thread::sleep(Duration::from_millis(5));
            }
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

//! An input that reads as a command goes over a link to a game, which must answer it and run on.

#![no_main]

#[path = "../../recorder/tests/recorder/game.rs"]
#[allow(dead_code)]
mod game;

use std::sync::{LazyLock, Mutex};

use statescope_recorder::live::{Command, Link, LinkEvent};
use statescope_recorder::{Options, Recorder, Serve};
use statescope_trace::MachineId;

static SESSION: LazyLock<Mutex<(game::Game, Link)>> = LazyLock::new(|| {
    let recorder = Recorder::with(Options { ring_bytes: 1 << 20, ..Options::default() });
    let addr = recorder.serve(Serve { addr: "127.0.0.1:0".parse().unwrap(), control: true, ..Serve::default() });
    let link = Link::connect(&addr.unwrap().to_string(), None);
    assert!(recorder.wait_for_debugger(std::time::Duration::from_secs(5)));
    Mutex::new((game::Game::new(&recorder, 2), link))
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(command) = serde_json::from_slice::<Command>(input) else { return };
    let (game, link) = &mut *SESSION.lock().unwrap();
    // The game refuses this one, which shows that it has dealt with the one before.
    let last = Command::Force { machine: MachineId(u32::MAX), state: "the last".into() };
    [command, last.clone()].into_iter().for_each(|command| link.send(command));
    let is_last = |event| match event {
        LinkEvent::Disconnected(reason) => panic!("{reason}"),
        event => matches!(event, LinkEvent::Refused { command, .. } if command == last),
    };
    while !link.events().try_iter().any(is_last) {
        game.recorder.stats().unwrap();
    }
    game.frame();
    game.guards.iter_mut().for_each(|guard| guard.tick(game::DT, &mut ()));
    assert!(game.recorder.take_error().is_none());
});

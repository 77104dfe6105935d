//! A debugger in the game's own process.

use std::time::Duration;

use statescope_recorder::live::{Access, Command};
use statescope_recorder::{Flow, Frame, Recorder, Serve};

use super::{Debugger, steering, watching};
use crate::game::Game;

fn linked(recorder: &Recorder, access: Access) -> Debugger {
    Debugger { link: recorder.link(access), run: None, blocks: Vec::new() }
}

#[test]
fn it_gets_the_blocks_that_a_socket_carries() {
    let mut game = Game::new(&Recorder::new(), 2);
    game.play(50);
    let mut inside = linked(&game.recorder, Access::Watch);
    let mut outside = Debugger::attach(game.recorder.serve(watching()).unwrap());
    game.play(50);
    game.recorder.close().unwrap();
    assert_eq!(inside.disconnection(), "the recorder is closed");
    outside.disconnection();
    assert_eq!((&inside.run, &inside.blocks), (&outside.run, &outside.blocks));
    assert_eq!(crate::support::Trace::of(&inside.blocks).last_frame(), Frame(100));
}

#[test]
fn it_pauses_and_steps_the_game_which_resumes_when_it_is_dropped() {
    let mut game = Game::new(&Recorder::new(), 2);
    let mut debugger = linked(&game.recorder, Access::Control);
    game.play(3);
    debugger.command([Command::Pause]);
    assert_eq!(game.frame(), Flow::Paused);
    debugger.command([Command::Step]);
    assert_eq!(game.run_until_held(), 4);
    assert_eq!(debugger.trace_to(4).last_frame(), Frame(4));
    drop(debugger);
    game.await_release();
}

#[test]
fn each_link_has_its_own_access() {
    let recorder = Recorder::new();
    let mut inside = linked(&recorder, Access::Control);
    let mut outside = Debugger::attach(recorder.serve(watching()).unwrap());
    assert!(inside.status(|_| true).control);
    assert_eq!(outside.refusal(Command::Pause), "the game does not allow control");

    let recorder = Recorder::new();
    recorder.serve(steering()).unwrap();
    assert_eq!(linked(&recorder, Access::Watch).refusal(Command::Pause), "the game does not allow control");
}

#[test]
fn it_does_not_count_as_a_debugger_on_the_socket() {
    let recorder = Recorder::new();
    let _inside = linked(&recorder, Access::Watch);
    let addr = recorder.serve(Serve { most_viewers: 1, ..watching() }).unwrap();
    assert!(!recorder.wait_for_debugger(Duration::ZERO));
    let _outside = Debugger::attach(addr);
    assert!(recorder.wait_for_debugger(Duration::ZERO));
}

#[test]
fn one_that_nobody_reads_holds_up_neither_the_game_nor_its_end() {
    let mut game = Game::new(&Recorder::new(), 2);
    let _unread = linked(&game.recorder, Access::Watch);
    for _ in 0..1000 {
        game.play(1);
        // Each flush makes a block, and a link holds fewer than these.
        game.recorder.flush().unwrap();
    }
    game.recorder.close().unwrap();
    assert_eq!(linked(&game.recorder, Access::Watch).disconnection(), "the recorder is closed");
}

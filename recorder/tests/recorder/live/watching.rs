//! Joining, leaving, stalling and coming back.

use std::io;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread;

use statescope_recorder::live::Command;
use statescope_recorder::{Options, Recorder, Serve};
use statescope_trace::When;

use super::guards::hello;
use super::{ANY_PORT, BRIEF, Debugger, served, steering, watching};
use crate::game::Game;
use crate::support::{Trace, dump};
use crate::wait::{JOB_TIMEOUT, TIMEOUT, accept, in_time, until};

#[test]
fn viewers_that_join_at_any_time_get_the_whole_ring_and_the_end() {
    let (mut game, addr) = served(watching());
    let mut viewers: Vec<_> = (0..3).map(|_| (game.play(1000), Debugger::attach(addr)).1).collect();
    game.play(10);
    let ring = Trace::read(&dump(&game.recorder));
    game.recorder.close().unwrap();
    for viewer in &mut viewers {
        assert_eq!(viewer.disconnection(), format!("{addr}: the game ended"));
        assert!(Trace::of(&viewer.blocks) == ring);
    }
}

#[test]
fn a_viewer_that_joins_a_paused_game_gets_its_history() {
    let (mut game, addr) = served(steering());
    game.play(50);
    let mut first = Debugger::attach(addr);
    first.command([Command::Pause]);
    assert_eq!(game.run_until_held(), 50);

    let mut second = Debugger::connect(addr, None);
    assert!(second.status(|_| true).paused);
    assert_eq!(Trace::of(&second.blocks).frames, Trace::read(&dump(&game.recorder)).frames);
}

/// A game that has written far more than a socket's buffers hold, to a viewer that reads nothing.
fn stalled(serve: Serve) -> (Game, SocketAddr, TcpStream) {
    let recorder = Recorder::with(Options { lossless: true, ring_bytes: 1 << 20, ..Options::default() });
    let (addr, mut game) = (recorder.serve(serve).unwrap(), Game::new(&recorder, 1));
    let (stream, mut rng) = (hello(addr), fastrand::Rng::with_seed(1));
    assert!(recorder.wait_for_debugger(TIMEOUT));
    for _ in 0..8000 {
        game.play(1);
        recorder.note(std::iter::repeat_with(|| rng.alphanumeric()).take(4000).collect::<String>());
    }
    (game, addr, stream)
}

#[test]
fn a_stalled_viewer_delays_neither_the_game_nor_other_viewers_nor_the_exit() {
    in_time(|| {
        // Whatever waits for the stalled viewer to time out misses the deadline.
        let (game, addr, _stalled) = stalled(Serve { timeout: 2 * JOB_TIMEOUT, ..watching() });
        let mut healthy = Debugger::attach(addr);
        game.recorder.close().unwrap();
        healthy.disconnection();
        let trace = Trace::of(&healthy.blocks);
        assert!(trace.is_closed && trace.gaps.is_empty() && trace.last_frame().0 == 8000);
    });
}

#[test]
fn a_stalled_viewer_loses_its_place_to_another() {
    let (_game, addr, _stalled) = stalled(Serve { most_viewers: 1, timeout: BRIEF, ..watching() });
    assert_eq!(Debugger::connect(addr, None).trace_to(8000).last_frame().0, 8000);
}

/// Joins the next connection to `game`, and returns what cuts the line.
fn relay(relay: &TcpListener, game: SocketAddr) -> impl FnOnce() + use<> {
    let ends = [accept(relay), TcpStream::connect(game).unwrap()];
    for (from, to) in [(0, 1), (1, 0)] {
        let [mut from, mut to] = [from, to].map(|end| ends[end].try_clone().unwrap());
        let copy = move || (io::copy(&mut from, &mut to).ok(), to.shutdown(Shutdown::Write).ok());
        thread::Builder::new().name("relay".into()).spawn(copy).unwrap();
    }
    move || ends.iter().for_each(|end| _ = end.shutdown(Shutdown::Both))
}

#[test]
fn a_broken_link_mends_itself_and_repeats_nothing() {
    let ((mut game, addr), line) = (served(watching()), TcpListener::bind(ANY_PORT).unwrap());
    let mut viewer = Debugger::connect(line.local_addr().unwrap(), None);
    for frame in [100, 200, 300] {
        game.play(100);
        let cut = relay(&line, addr);
        assert_eq!(viewer.trace_to(frame).records, Trace::read(&dump(&game.recorder)).records);
        cut();
        viewer.disconnection();
    }
}

#[test]
fn a_restarted_game_is_a_new_run_that_stops_at_the_same_breakpoints() {
    let (line, mut runs) = (TcpListener::bind(ANY_PORT).unwrap(), Vec::new());
    let mut viewer = Debugger::connect(line.local_addr().unwrap(), None);
    viewer.link.send(Command::Breakpoints(vec![When::Exit("Walk".into()).into()]));
    for _ in 0..2 {
        let (mut game, addr) = served(steering());
        let _cut = relay(&line, addr);
        assert!(game.recorder.wait_for_debugger(TIMEOUT));
        if runs.is_empty() {
            viewer.command([]);
        }
        assert_eq!(game.run_until_held(), 15);
        assert_eq!(viewer.trace_to(15).frames.len(), 16);
        runs.push(viewer.run.clone().unwrap().run);
        drop(game);
        viewer.disconnection();
    }
    assert_ne!(runs[0], runs[1]);
}

#[test]
fn the_link_says_why_it_has_no_game() {
    let mock = TcpListener::bind(ANY_PORT).unwrap();
    let addr = mock.local_addr().unwrap();
    // The near end of a connection has a port on which nothing can be listening.
    let (near, _far) = (TcpStream::connect(addr).unwrap(), accept(&mock));
    let deaf = near.local_addr().unwrap();
    let mut viewer = Debugger::connect(deaf, None);
    assert_eq!(viewer.disconnection(), format!("no game is listening at {deaf}"));
    assert_eq!(viewer.refusal(Command::Pause), "no game is connected");

    let mut viewer = Debugger::connect(addr, None);
    let mut foreign = accept(&mock);
    io::Write::write_all(&mut foreign, b"HTTP/1.1 400 Bad Request\r\n\r\n").unwrap();
    assert_eq!(viewer.disconnection(), format!("{addr}: what answers there is not Statescope"));
}

#[test]
fn waiting_for_a_debugger_ends_with_the_timeout() {
    assert!(!in_time(|| Recorder::new().wait_for_debugger(2 * JOB_TIMEOUT)), "it does not serve");
    let (game, addr) = served(watching());
    assert!(!game.recorder.wait_for_debugger(std::time::Duration::from_millis(20)));
    drop(Debugger::attach(addr));
    until("the debugger has left", || !game.recorder.wait_for_debugger(std::time::Duration::ZERO));
}

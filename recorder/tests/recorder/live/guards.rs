//! What the game refuses.

use std::io::{ErrorKind, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::time::Duration;

use statescope_recorder::live::Command;
use statescope_recorder::{Recorder, Serve};
use statescope_trace::format::{Block, BlockKind, Header};
use statescope_trace::{MachineId, When};

use super::{BRIEF, Debugger, served, steering, watching};
use crate::wait::TIMEOUT;

const HELLO: &str = r#"{"hello": {"token": null, "breakpoints": []}}"#;
const TOKEN: &str = "correct horse battery";

fn message(json: &str) -> Vec<u8> {
    Block::new(Header::of(BlockKind::COMMAND), json.as_bytes()).unwrap().bytes().to_vec()
}

pub fn say(mut stream: &TcpStream, json: &str) {
    stream.write_all(&message(json)).unwrap();
}

/// A viewer that does only what the test does.
pub fn hello(addr: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(addr).unwrap();
    say(&stream, HELLO);
    stream
}

/// All that the game sends until it hangs up.
#[track_caller]
fn hear_out(mut stream: &TcpStream) -> Vec<u8> {
    let mut heard = Vec::new();
    stream.set_read_timeout(Some(TIMEOUT)).unwrap();
    if let Err(error) = stream.read_to_end(&mut heard) {
        assert!(matches!(error.kind(), ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted), "{error}");
    }
    heard
}

#[test]
fn by_default_the_game_serves_on_loopback_and_takes_no_command() {
    assert_eq!((Serve::default().addr.to_string().as_str(), Serve::default().control), ("127.0.0.1:8733", false));
    let (mut game, addr) = served(watching());
    let mut debugger = Debugger::connect(addr, None);
    assert!(!debugger.status(|_| true).control);
    let breakpoints = Command::Breakpoints(vec![When::Enter("Walk".into()).into()]);
    for command in [Command::Pause, breakpoints, Command::Force { machine: MachineId(0), state: "Dead".into() }] {
        assert_eq!(debugger.refusal(command), "the game does not allow control");
    }
    let mut sly = TcpStream::connect(addr).unwrap();
    say(&sly, r#"{"hello": {"token": null, "breakpoints": [{"machine": "*", "on": {"enter": "Walk"}}]}}"#);
    sly.set_read_timeout(Some(TIMEOUT)).unwrap();
    sly.read_exact(&mut [0]).unwrap();
    game.play(10);
    assert_eq!(game.guards[0].paths(), ["Alive/Walk"]);
}

#[test]
fn any_other_address_needs_a_token() {
    for token in [None, Some(""), Some("short")] {
        let serve = Serve { addr: (Ipv4Addr::UNSPECIFIED, 0).into(), token: token.map(String::from), ..watching() };
        let why =
            "cannot serve on 0.0.0.0:0: other computers can reach it, so it needs a token of at least 16 characters";
        assert_eq!(Recorder::new().serve(serve).unwrap_err().to_string(), why);
    }
}

#[test]
fn a_port_that_is_taken_is_an_error() {
    let (game, addr) = served(watching());
    let error = Recorder::new().serve(Serve { addr, ..watching() }).unwrap_err();
    assert!(error.to_string().starts_with(&format!("cannot serve on {addr}: ")));
    assert!(game.recorder.serve(watching()).unwrap_err().to_string().ends_with("already serving"));
}

#[test]
fn without_the_token_a_viewer_gets_nothing_and_does_nothing() {
    let serve = Serve { token: Some(TOKEN.into()), ..steering() };
    assert!(!format!("{serve:?}").contains(TOKEN));
    let (mut game, addr) = served(serve);
    for (token, why) in [(None, "the game needs a token"), (Some("correct horse"), "the token is wrong")] {
        let mut debugger = Debugger::connect(addr, token);
        assert_eq!(debugger.disconnection(), format!("{addr}: {why}"));
        assert!(debugger.run.is_none() && debugger.blocks.is_empty());
    }
    let rude = TcpStream::connect(addr).unwrap();
    say(&rude, r#"{"command": "pause"}"#);
    assert_eq!(hear_out(&rude), b"");
    game.play(3);
    assert_eq!(Debugger::connect(addr, Some(TOKEN)).trace_to(3).frames.len(), 4);
}

#[test]
fn the_number_of_viewers_is_limited() {
    let (_game, addr) = served(Serve { most_viewers: 2, ..watching() });
    let (first, _second) = (Debugger::attach(addr), Debugger::attach(addr));
    let mut third = Debugger::connect(addr, None);
    assert_eq!(third.disconnection(), format!("{addr}: the game has its 2 debuggers already"));
    drop(first);
    third.status(|_| true);
}

#[test]
fn the_number_of_connections_that_say_nothing_is_limited() {
    let (_game, addr) = served(Serve { most_viewers: 1, ..watching() });
    let silent: Vec<_> = (0..18).map(|_| TcpStream::connect(addr).unwrap()).collect();
    assert_eq!(hear_out(&silent[17]), b"");
    drop(silent);
    Debugger::attach(addr);
}

#[test]
fn a_hello_that_trickles_in_runs_out_of_time() {
    let (_game, addr) = served(Serve { timeout: Duration::from_millis(200), ..watching() });
    let mut slow = TcpStream::connect(addr).unwrap();
    for byte in message(HELLO) {
        _ = slow.write(&[byte]);
        std::thread::sleep(BRIEF / 60);
    }
    assert_eq!(hear_out(&slow), b"");
}

#[test]
fn what_is_no_message_or_too_large_ends_the_connection_and_nothing_else() {
    let (mut game, addr) = served(steering());
    let padded = format!("{HELLO}{}", " ".repeat(64 << 10));
    let nested = "[".repeat(60_000);
    for bytes in [b"GET / HTTP/1.1\r\n\r\n".to_vec(), message(&padded), message(&nested), message("{}")] {
        let mut stream = TcpStream::connect(addr).unwrap();
        stream.write_all(&bytes).unwrap();
        assert_eq!(hear_out(&stream), b"");
    }
    game.play(3);
    assert_eq!(Debugger::connect(addr, None).trace_to(3).frames.len(), 4);
}

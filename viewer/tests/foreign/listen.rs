//! Games that connect, over real sockets on this computer.

use std::io::{ErrorKind, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

use statescope_import::Feed;
use statescope_import::{Listen, listen};
use tungstenite::protocol::frame::Frame;
use tungstenite::protocol::frame::coding::{Data, OpCode};
use tungstenite::{ClientRequestBuilder, WebSocket};

use crate::wait::{TIMEOUT, until};
use crate::xstate::{DOOR, door};
use crate::{Heard, active};

const TOKEN: &str = "sixteen+letters!";

fn start(options: Listen) -> (SocketAddr, Feed, Heard) {
    let (addr, feed) = listen(Listen { addr: (Ipv4Addr::LOCALHOST, 0).into(), ..options }).unwrap();
    (addr, feed, Heard::default())
}

fn connect(addr: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(addr).unwrap();
    stream.set_read_timeout(Some(TIMEOUT)).unwrap();
    stream.set_write_timeout(Some(TIMEOUT)).unwrap();
    stream
}

pub fn send(addr: SocketAddr, text: &str) -> TcpStream {
    let mut stream = connect(addr);
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

pub fn web(addr: SocketAddr, query: &str, origin: Option<&str>, lines: &str) -> Option<WebSocket<TcpStream>> {
    let request = ClientRequestBuilder::new(format!("ws://{addr}/{query}").parse().unwrap());
    let request = origin.into_iter().fold(request, |request, origin| request.with_header("Origin", origin));
    let (mut socket, _) = tungstenite::client(request, connect(addr)).ok()?;
    lines.lines().for_each(|line| socket.send(line.into()).unwrap());
    Some(socket)
}

#[test]
fn tcp_and_websocket_games_are_heard_at_once_each_as_its_own_run() {
    let (addr, feed, mut heard) = start(Listen::default());
    let second = active("hero", 101, "B");
    let mut plain = send(addr, &(active("hero", 100, "A") + &second[..9]));
    heard.until(&feed, |heard| heard.count() == 1);
    let _web = web(addr, "", None, &door()).unwrap();
    plain.write_all(&second.as_bytes()[9..]).unwrap();
    heard.until(&feed, |heard| heard.count() == 5 && heard.status.ends_with("2 games"));
    assert_eq!(heard.transitions(), [&["100 hero: - -> A", "101 hero: A -> B"][..], &DOOR]);
    assert_eq!(heard.warnings, [""; 0]);
}

#[test]
fn a_game_that_reconnects_continues_its_run() {
    let hello = |run| format!("{{\"game\": \"Hollow\", \"run\": {run}}}\n");
    for (first, again, other) in [(hello(1), hello(1), hello(2)), Default::default()] {
        let (addr, feed, mut heard) = start(Listen::default());
        let visits = [first + &active("m", 5, "A"), again + &active("m", 6, "B"), other + &active("m", 1, "C")];
        for (count, lines) in (1..).zip(visits) {
            send(addr, &lines);
            heard.until(&feed, |heard| heard.count() == count && !heard.status.contains("game"));
        }
        assert_eq!(heard.transitions(), [&["5 m: - -> A", "6 m: A -> B"][..], &["1 m: - -> C"]]);
    }
}

#[test]
fn an_inspector_that_reconnects_sends_its_first_messages_again() {
    let (addr, feed, mut heard) = start(Listen::default());
    web(addr, "", None, &door().split_inclusive('\n').take(7).collect::<String>()).unwrap().close(None).unwrap();
    let _again = web(addr, "", None, &door()).unwrap();
    heard.until(&feed, |heard| heard.count() == 3);
    assert_eq!(heard.transitions(), [DOOR]);
}

#[test]
#[ignore = "needs IPv6"]
fn localhost_may_be_ipv6() {
    let (addr, feed, mut heard) = start(Listen::default());
    send((std::net::Ipv6Addr::LOCALHOST, addr.port()).into(), &active("m", 1, "A"));
    heard.until(&feed, |heard| heard.count() == 1);
}

#[test]
fn other_addresses_need_a_long_token() {
    for token in [None, Some("short".to_owned())] {
        let refusal = listen(Listen { addr: (Ipv4Addr::UNSPECIFIED, 0).into(), token, ..Listen::default() });
        assert_eq!(refusal.unwrap_err().kind(), ErrorKind::PermissionDenied);
    }
}

#[test]
fn only_games_with_the_token_are_heard() {
    let (addr, feed, mut heard) = start(Listen { token: Some(TOKEN.to_owned()), ..Listen::default() });
    let hello = |token| format!("{{\"token\": \"{token}\"}}\n");
    send(addr, &active("none", 1, "A"));
    send(addr, &(hello("wrong") + &active("wrong", 1, "A")));
    web(addr, "", None, &active("web without", 1, "A"));
    assert!(web(addr, "?token=wrong", None, "").is_none());
    heard.until(&feed, |heard| heard.warnings.len() == 4);
    let _games = (
        send(addr, &(hello(TOKEN) + &active("plain", 1, "A"))),
        web(addr, "?token=sixteen%2Bletters!", None, &active("url", 1, "A")),
        web(addr, "", None, &(hello(TOKEN) + &active("line", 1, "A"))),
    );
    heard.until(&feed, |heard| heard.count() == 3);
    let mut all = heard.transitions().concat();
    all.sort();
    assert_eq!(all, ["1 line: - -> A", "1 plain: - -> A", "1 url: - -> A"]);
}

#[test]
fn web_pages_from_elsewhere_are_refused_unless_allowed() {
    let (addr, feed, mut heard) = start(Listen { origins: vec!["https://play.example/".into()], ..Listen::default() });
    for origin in ["https://other.example", "http://localhost.other.example", "https://play.example:8", "null"] {
        assert!(web(addr, "", Some(origin), "").is_none(), "{origin}");
    }
    send(addr, &format!("POST / HTTP/1.1\r\nOrigin: https://other.example\r\n\r\n{}", active("posted", 1, "A")));
    heard.until(&feed, |heard| heard.warnings.len() == 5);
    assert!(heard.warnings.iter().any(|warning| warning.ends_with("--origin https://other.example")));
    for origin in ["http://localhost:5173", "http://127.0.0.1", "http://[::1]:3000", "https://play.example"] {
        assert!(web(addr, "", Some(origin), "").is_some(), "{origin}");
    }
    assert_eq!(heard.count(), 0);
}

#[test]
fn clients_that_stall_do_not_keep_a_game_out() {
    let (addr, feed, mut heard) =
        start(Listen { max_clients: 2, timeout: Duration::from_secs(1), ..Listen::default() });
    let _stalled = [send(addr, "GET / HTTP/1.1\r\n"), send(addr, ""), send(addr, "")];
    heard.until(&feed, |heard| heard.warnings.iter().any(|warning| warning.contains("too long to set up a WebSocket")));
    assert!(heard.warnings[0].ends_with("there are 2 connections already"));
    until("a game is let in", || {
        let refused = heard.warnings.len();
        let _game = send(addr, &active("m", 1, "A"));
        heard.until(&feed, |heard| heard.count() > 0 || heard.warnings.len() > refused);
        heard.count() > 0
    });
}

#[test]
fn a_line_past_the_limit_is_a_gap() {
    let (addr, feed, mut heard) = start(Listen::default());
    send(addr, &[active("m", 1, "A"), "x".repeat(18 << 20) + "\n", active("m", 2, "B"), active("m", 3, "C")].concat());
    heard.until(&feed, |heard| heard.count() == 2 && !heard.warnings.is_empty());
    assert_eq!(heard.warnings, ["game 1: line 2: it is longer than the limit of 16 MiB"]);
    assert_eq!(heard.transitions(), [["1 m: - -> A", "3 m: B -> C"]]);
}

#[test]
fn the_port_is_freed_once_the_feed_is_dropped() {
    let (addr, feed, _) = start(Listen::default());
    drop(feed);
    until("the port is free", || TcpListener::bind(addr).is_ok());
}

#[test]
fn a_text_message_that_is_not_utf8_gets_a_warning_and_a_gap() {
    let (addr, feed, mut heard) = start(Listen::default());
    let mut socket = web(addr, "", None, &active("m", 1, "A")).unwrap();
    let frame = Frame::message(&b"{\"active\":\"caf\xe9\"}"[..], OpCode::Data(Data::Text), true);
    socket.send(tungstenite::Message::Frame(frame)).unwrap();
    heard.until(&feed, |heard| !heard.warnings.is_empty() && heard.count() == 1);
    assert!(heard.warnings[0].contains("not UTF-8"), "{:?}", heard.warnings);
    assert!(crate::faults::is_unknown(&heard.runs[0], "m", 1));
}

#[test]
fn a_client_may_ask_for_subprotocols() {
    let (addr, feed, mut heard) = start(Listen::default());
    let request = ClientRequestBuilder::new(format!("ws://{addr}").parse().unwrap());
    let request = request.with_sub_protocol("binary").with_sub_protocol("json");
    let (mut socket, response) = tungstenite::client(request, connect(addr)).unwrap();
    assert_eq!(response.headers()["Sec-WebSocket-Protocol"], "binary");
    socket.send(active("m", 1, "A").into()).unwrap();
    heard.until(&feed, |heard| heard.count() == 1);
}

#[test]
#[ignore = "needs IPv6"]
fn another_program_on_the_ipv6_side_of_localhost_is_reported() {
    let other = TcpListener::bind("[::1]:0").unwrap();
    let addr = (Ipv4Addr::LOCALHOST, other.local_addr().unwrap().port()).into();
    let (feed, mut heard) = (listen(Listen { addr, ..Listen::default() }).unwrap().1, Heard::default());
    heard.until(&feed, |heard| !heard.warnings.is_empty());
    assert!(heard.warnings[0].starts_with(&format!("another program listens on {}", other.local_addr().unwrap())));
}

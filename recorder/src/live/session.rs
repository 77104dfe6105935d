//! The thread that listens to one viewer.

use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::Arc;

use crossbeam_channel::Sender;
use statescope_trace::Breakpoint;

use super::auth::{self, Denial};
use super::protocol::{Command, MAX_CHART_BYTES, MAX_MESSAGE_BYTES, SocketReader, ToGame, ToViewer};
use super::serve::Serve;
use crate::recording::ViewerId;

/// What a session tells the server.
pub(crate) enum SessionEvent {
    Joined(Arc<TcpStream>, Vec<Breakpoint>),
    Command(Command),
    Left,
}

/// Checks a viewer's hello, and passes on what it says until it leaves or breaks the protocol.
pub(super) fn run(id: ViewerId, stream: TcpStream, serve: &Serve, events: &Sender<(ViewerId, SessionEvent)>) {
    let report = |item| events.send((id, item)).map_err(|_| io::Error::other("the game no longer serves"));
    if let Err(why) = listen(Arc::new(stream), serve, report) {
        log::debug!("a debugger's connection ended: {why}");
    }
    _ = report(SessionEvent::Left);
}

fn listen(stream: Arc<TcpStream>, serve: &Serve, report: impl Fn(SessionEvent) -> io::Result<()>) -> io::Result<()> {
    // Some systems hand down the listener's mode.
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    stream.set_write_timeout(Some(serve.timeout))?;
    let mut reader = SocketReader::new(&stream, MAX_MESSAGE_BYTES);
    // The timeout is for a whole message, so that a client cannot keep its connection by sending slowly.
    let next = |reader: &mut SocketReader<'_>| {
        reader.next(|waited| serve.timeout.saturating_sub(waited))?.parse().map_err(io::Error::other)
    };

    let ToGame::Hello { token, breakpoints } = next(&mut reader)? else {
        return Err(io::Error::other("it did not say hello"));
    };
    match auth::check_token(serve.token.as_deref(), token.as_deref()) {
        Err(Denial::NoToken) => return deny(&stream, "the game needs a token"),
        Err(Denial::WrongToken) => return deny(&stream, "the token is wrong"),
        Ok(()) => report(SessionEvent::Joined(Arc::clone(&stream), breakpoints))?,
    }
    if serve.control {
        reader.set_limit(MAX_CHART_BYTES);
    }
    loop {
        match next(&mut reader)? {
            ToGame::Command(command) => report(SessionEvent::Command(command))?,
            ToGame::Heartbeat => {}
            ToGame::Hello { .. } => return Err(io::Error::other("it said hello twice")),
        }
    }
}

/// A new socket has room for this, so it does not wait.
pub(super) fn deny(mut stream: &TcpStream, why: &str) -> io::Result<()> {
    stream.write_all(ToViewer::Denied(why.to_owned()).block()?.bytes())?;
    stream.shutdown(std::net::Shutdown::Both)
}

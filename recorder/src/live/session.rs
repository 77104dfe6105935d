//! The thread that listens to one viewer.

use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::Arc;

use crossbeam_channel::Sender;

use super::Serve;
use super::door::{self, Denial};
use super::protocol::{Command, MESSAGE_BYTES, Reader, ToGame, ToViewer};
use statescope_trace::Breakpoint;

/// One connection, for as long as the game serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ViewerId(pub u64);

/// What a session tells the server.
pub(super) enum News {
    Joined(Arc<TcpStream>, Vec<Breakpoint>),
    Command(Command),
    Left,
}

/// Checks a viewer's hello, and passes on what it says until it leaves or breaks the protocol.
pub(super) fn run(id: ViewerId, stream: TcpStream, serve: &Serve, news: &Sender<(ViewerId, News)>) {
    let tell = |item| news.send((id, item)).map_err(|_| io::Error::other("the game no longer serves"));
    if let Err(why) = listen(Arc::new(stream), serve, tell) {
        log::debug!("a debugger's connection ended: {why}");
    }
    _ = tell(News::Left);
}

fn listen(stream: Arc<TcpStream>, serve: &Serve, tell: impl Fn(News) -> io::Result<()>) -> io::Result<()> {
    // Some systems hand down the listener's mode.
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    stream.set_write_timeout(Some(serve.timeout))?;
    let mut reader = Reader::new(&stream, MESSAGE_BYTES);
    // The time is for a whole message, so that sending it slowly holds no place.
    let mut next = || reader.next(|waited| serve.timeout.saturating_sub(waited))?.parse().map_err(io::Error::other);

    let ToGame::Hello { token, breakpoints } = next()? else { return Err(io::Error::other("it did not say hello")) };
    match door::admit(serve.token.as_deref(), token.as_deref()) {
        Err(Denial::NoToken) => return deny(&stream, "the game needs a token"),
        Err(Denial::WrongToken) => return deny(&stream, "the token is wrong"),
        Ok(()) => tell(News::Joined(Arc::clone(&stream), breakpoints))?,
    }
    loop {
        match next()? {
            ToGame::Command(command) => tell(News::Command(command))?,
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

//! One client, from its first byte to its last.

use std::io::{self, ErrorKind, Read};
use std::net::{SocketAddr, TcpStream};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tungstenite::error::ProtocolError;
use tungstenite::{Message, WebSocket};

use super::polling_stream::PollingStream;
use super::runs::RunHandle;
use super::{Server, websocket};
use crate::importers::json_lines::Line;
use crate::lines::{LineSplitter, Piece, split};

pub(super) const MAX_LINE_BYTES: usize = 16 << 20;

/// How long a game that keeps sending is still read once the listener stops.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

enum Socket {
    Plain(PollingStream, Box<[u8]>),
    Web(Box<WebSocket<PollingStream>>),
}

enum ReadResult {
    Data,
    Idle,
    End,
}

/// Fails with why the client was turned away.
pub(super) fn serve(server: &Server, stream: TcpStream, peer: SocketAddr) -> Result<(), String> {
    let mut client = Client { server, peer, since: Instant::now(), token: None, handle: None };
    let Some(mut socket) = client.open(stream)? else { return Ok(()) };
    let mut lines = LineSplitter::new(MAX_LINE_BYTES);
    loop {
        let mut verdict = Ok(());
        let mut read = |found: Piece<'_>| verdict = verdict.clone().and_then(|()| client.read(found));
        let result = socket.read(|bytes| lines.feed(bytes, &mut read)).inspect_err(|_| client.skip(""))?;
        verdict?;
        match &client.handle {
            Some(handle) if handle.deliver().is_err() => return Ok(()),
            Some(_) => {}
            None => client.check_time()?,
        }
        let stopped = server.stopping.get().map(Instant::elapsed);
        match result {
            ReadResult::End => break,
            ReadResult::Idle if stopped.is_some() => break,
            _ if stopped.is_some_and(|since| since > SHUTDOWN_TIMEOUT) => break,
            _ => {}
        }
    }
    client.admit(lines.rest())?;
    let cut = client.handle.as_ref().and_then(|handle| handle.run().decoder.read_rest(lines.rest()));
    if let Some(line) = cut {
        client.skip(line);
    }
    Ok(())
}

struct Client<'a> {
    server: &'a Server,
    peer: SocketAddr,
    since: Instant,
    /// From a WebSocket's URL.
    token: Option<String>,
    /// From its first line on.
    handle: Option<RunHandle<'a>>,
}

impl Client<'_> {
    /// Waits for the first bytes, which tell a WebSocket from plain lines. None if it leaves without any.
    fn open(&mut self, stream: TcpStream) -> Result<Option<Socket>, String> {
        const GET: &[u8] = b"GET ";
        let mut stream = PollingStream::new(stream).map_err(|error| error.to_string())?;
        let mut start = [0; GET.len()];
        loop {
            match stream.peek(&mut start) {
                Ok(0) => return Ok(None),
                Ok(length) if !GET.starts_with(&start[..length]) => {
                    return Ok(Some(Socket::Plain(stream, vec![0; 1 << 20].into())));
                }
                Ok(length) if length == GET.len() => break,
                Ok(_) if self.since.elapsed() > self.server.options.timeout => return Ok(None),
                Ok(_) => std::thread::sleep(PollingStream::WAIT),
                Err(error) if is_idle(&error) => self.check_time()?,
                Err(_) => return Ok(None),
            }
            if self.server.stopping.get().is_some() {
                return Ok(None);
            }
        }
        let socket;
        (socket, self.token) = websocket::accept(self.server, stream)?;
        Ok(Some(Socket::Web(socket.into())))
    }

    /// A game may connect long before its first line, so one that needs no token can wait while there is room.
    fn check_time(&self) -> Result<(), String> {
        let options = &self.server.options;
        let is_crowded = 2 * self.server.clients.load(Relaxed) > options.max_clients;
        let must_hurry = is_crowded || self.server.accepts(self.token.as_deref()).is_err();
        if must_hurry && self.since.elapsed() > options.timeout {
            return Err("it took too long to send its first line".to_owned());
        }
        Ok(())
    }

    /// Marks as unknown what a line that was not read whole may have changed.
    fn skip(&self, line: &str) {
        if let Some(handle) = &self.handle {
            handle.run().decoder.skip(line);
        }
    }

    fn read(&mut self, found: Piece<'_>) -> Result<(), String> {
        match found {
            Piece::Whole(text) => self.admit(text)?,
            Piece::TooLong(_) if self.handle.is_none() => return Err(too_long("first line")),
            Piece::TooLong(_) => {}
        }
        if let Some(handle) = &self.handle {
            handle.run().decoder.read(found);
        }
        Ok(())
    }

    /// If `text` has its first line, checks its token and finds its run.
    fn admit(&mut self, text: &str) -> Result<(), String> {
        let Some(first) = self.handle.is_none().then(|| split(text).find(|line| !line.is_empty())).flatten() else {
            return Ok(());
        };
        // A websocket page can post lines to any port, with no question about its origin.
        if first.rsplit(' ').next().is_some_and(|last| last.starts_with("HTTP/")) {
            return Err("it sent an HTTP request; send lines over TCP or a WebSocket".to_owned());
        }
        let line: Line<'_> = serde_json::from_str(first).unwrap_or_default();
        let given = line.setup.as_ref().and_then(|setup| setup.token.as_deref());
        self.server.accepts(self.token.as_deref().or(given))?;
        self.handle = Some(self.server.runs.connect(first, &line, self.peer, self.server));
        Ok(())
    }
}

impl Socket {
    fn read(&mut self, mut read: impl FnMut(&[u8])) -> Result<ReadResult, String> {
        let ended = |error: io::Error| if is_idle(&error) { ReadResult::Idle } else { ReadResult::End };
        match self {
            Self::Plain(stream, buffer) => match stream.read(buffer) {
                Ok(0) => return Ok(ReadResult::End),
                Ok(length) => read(&buffer[..length]),
                Err(error) => return Ok(ended(error)),
            },
            Self::Web(socket) => match socket.read() {
                // A message ends its last line.
                Ok(message @ (Message::Text(_) | Message::Binary(_))) => {
                    let bytes = message.into_data();
                    read(&bytes);
                    read(if bytes.ends_with(b"\n") { b"" } else { b"\n" });
                }
                Ok(_) => {}
                Err(tungstenite::Error::Io(error)) => return Ok(ended(error)),
                Err(tungstenite::Error::Capacity(_)) => return Err(too_long("message")),
                Err(tungstenite::Error::Utf8(_)) => {
                    return Err("a text message is not UTF-8, which ends a WebSocket; send UTF-8, or binary messages"
                        .to_owned());
                }
                Err(tungstenite::Error::Protocol(error)) if error != ProtocolError::ResetWithoutClosingHandshake => {
                    return Err(format!("it broke the WebSocket protocol: {error}"));
                }
                Err(_) => return Ok(ReadResult::End),
            },
        }
        Ok(ReadResult::Data)
    }
}

fn is_idle(error: &io::Error) -> bool {
    error.kind() == ErrorKind::WouldBlock
}

fn too_long(what: &str) -> String {
    format!("its {what} is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)
}

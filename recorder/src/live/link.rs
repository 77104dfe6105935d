//! The debugger's end of a link.

use std::io;
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TryRecvError, bounded};
use statescope_trace::Breakpoint;
use statescope_trace::format::{Block, MAX_PAYLOAD, RunInfo};

use super::link_decoder::LinkDecoder;
use super::protocol::{Command, HEARTBEAT, SocketReader, Status, TIMEOUT, ToGame};
use crate::error::Error;
use crate::thread::spawn;

const RETRY_INTERVAL: Duration = Duration::from_millis(300);
const MAX_EVENTS: usize = 256;
const MAX_COMMANDS: usize = 256;

/// A connection to a game, which is made again whenever it breaks, until the link is dropped.
///
/// [`Recorder::link`](crate::Recorder::link) makes one within the game's own process.
#[derive(Debug)]
pub struct Link {
    events: Receiver<LinkEvent>,
    event_sender: Sender<LinkEvent>,
    state: Arc<Mutex<SharedState>>,
    /// Its disconnection ends the link's thread.
    _alive: Sender<()>,
}

/// What a [`Link`] receives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LinkEvent {
    /// A game let the link in. If its run is not that of the last connection, the game was restarted.
    Connected(RunInfo),
    /// The next block of the run's trace. After a reconnect, data that was already received is left out.
    Block(Block),
    /// The game's status has changed.
    Status(Status),
    /// A command had no effect.
    Refused {
        /// What was asked.
        command: Command,
        /// Why the game refused it.
        reason: String,
    },
    /// The game has sent nothing for five seconds, as when a native debugger has stopped it. The link stays
    /// connected, and a [`Status`](Self::Status) follows when the game goes on.
    Silent,
    /// The connection ended, or an attempt failed, for this reason. The link tries again.
    Disconnected(String),
}

#[derive(Debug)]
struct SharedState {
    breakpoints: Vec<Breakpoint>,
    /// While there is a connection.
    commands: Option<Sender<Command>>,
}

impl Link {
    /// Begins to connect to `host:port`, in the background.
    pub fn connect(addr: &str, token: Option<String>) -> Self {
        let (link, dropped) = Self::new(None);
        let (addr, state, decoder) = (addr.to_owned(), Arc::clone(&link.state), link.decoder());
        let connector = Connector { addr, token, decoder, state };
        if let Err(error) = spawn("statescope-link", move || connector.run(&dropped)) {
            link.report_failure(&error);
        }
        link
    }

    /// A link whose commands go to the channel that this returns.
    pub(super) fn with_command_channel() -> (Self, Receiver<Command>) {
        let (commands, to_send) = bounded(MAX_COMMANDS);
        (Self::new(Some(commands)).0, to_send)
    }

    /// The channel disconnects when the link is dropped.
    fn new(commands: Option<Sender<Command>>) -> (Self, Receiver<()>) {
        let ((event_sender, events), (alive, dropped)) = (bounded(MAX_EVENTS), bounded(0));
        let state = Arc::new(Mutex::new(SharedState { breakpoints: Vec::new(), commands }));
        (Self { events, event_sender, state, _alive: alive }, dropped)
    }

    pub(super) fn decoder(&self) -> LinkDecoder {
        LinkDecoder::new(self.event_sender.clone())
    }

    pub(super) fn report_failure(&self, error: &Error) {
        _ = self.event_sender.try_send(LinkEvent::Disconnected(error.to_string()));
    }

    /// What it has received, in order. While nobody takes these it stops reading, which never delays the game.
    pub fn events(&self) -> &Receiver<LinkEvent> {
        &self.events
    }

    /// Sends a command, without waiting. Breakpoints are also kept, and set again on each new connection.
    pub fn send(&self, command: Command) {
        let mut state = lock(&self.state);
        let sent = ToGame::Command(command.clone()).block().map_err(|error| error.to_string()).and_then(|_| {
            if let Command::Breakpoints(breakpoints) = &command {
                state.breakpoints.clone_from(breakpoints);
            }
            match (&state.commands, &command) {
                (Some(commands), _) => {
                    commands.try_send(command.clone()).map_err(|_| "the game is not answering".into())
                }
                (None, Command::Breakpoints(_)) => Ok(()),
                (None, _) => Err("no game is connected".to_owned()),
            }
        });
        sent.unwrap_or_else(|reason| _ = self.event_sender.try_send(LinkEvent::Refused { command, reason }));
    }
}

/// Hangs up, so that a paused game resumes at once.
impl Drop for Link {
    fn drop(&mut self) {
        lock(&self.state).commands = None;
    }
}

fn lock(state: &Mutex<SharedState>) -> MutexGuard<'_, SharedState> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Connector {
    addr: String,
    token: Option<String>,
    decoder: LinkDecoder,
    state: Arc<Mutex<SharedState>>,
}

impl Connector {
    fn run(mut self, dropped: &Receiver<()>) {
        loop {
            let Err(why) = self.connect().and_then(|stream| {
                // This also ends the sending thread, if a game that does not read has blocked it.
                self.receive(&stream, dropped).inspect_err(|_| _ = stream.shutdown(Shutdown::Both))
            });
            lock(&self.state).commands = None;
            let reason = match why.kind() {
                io::ErrorKind::ConnectionRefused => format!("no game is listening at {}", self.addr),
                _ => format!("{}: {why}", self.addr),
            };
            if self.decoder.emit(LinkEvent::Disconnected(reason)).is_err()
                || dropped.recv_timeout(RETRY_INTERVAL) == Err(RecvTimeoutError::Disconnected)
            {
                return;
            }
        }
    }

    fn connect(&self) -> io::Result<TcpStream> {
        let mut result = Err(io::Error::other("the name has no address"));
        for addr in self.addr.to_socket_addrs()? {
            result = result.or_else(|_| TcpStream::connect_timeout(&addr, TIMEOUT));
        }
        result
    }

    fn receive(&mut self, stream: &TcpStream, dropped: &Receiver<()>) -> io::Result<std::convert::Infallible> {
        stream.set_nodelay(true)?;

        let ((commands, to_send), mut state) = (bounded(MAX_COMMANDS), lock(&self.state));
        let hello = ToGame::Hello { token: self.token.clone(), breakpoints: state.breakpoints.clone() };
        state.commands = Some(commands);
        drop(state);
        let out = stream.try_clone()?;
        spawn("statescope-link-send", move || send_commands(&out, hello, &to_send)).map_err(io::Error::other)?;

        let (mut reader, mut is_silent) = (SocketReader::new(stream, MAX_PAYLOAD), false);
        self.decoder.begin_connection();
        loop {
            let block = match reader.next(|_| TIMEOUT) {
                // The system of a stopped game still acknowledges our heartbeats. If it does not, TCP ends the connection.
                Err(error) if error.kind() == io::ErrorKind::TimedOut && self.decoder.is_admitted() => {
                    if dropped.try_recv() == Err(TryRecvError::Disconnected) {
                        return Err(error);
                    } else if !std::mem::replace(&mut is_silent, true) {
                        self.decoder.report_silence()?;
                    }
                    continue;
                }
                block => block?,
            };
            is_silent = false;
            self.decoder.read(block)?;
        }
    }
}

/// Sends until there are no more commands to come, and then hangs up.
fn send_commands(stream: &TcpStream, mut message: ToGame, commands: &Receiver<Command>) {
    while message.send(stream).is_ok() {
        message = match commands.recv_timeout(HEARTBEAT) {
            Ok(command) => ToGame::Command(command),
            Err(RecvTimeoutError::Timeout) => ToGame::Heartbeat,
            Err(RecvTimeoutError::Disconnected) => break,
        };
    }
    _ = stream.shutdown(Shutdown::Write);
}

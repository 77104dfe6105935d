//! The debugger's end of a link.

use std::io;
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TryRecvError, bounded};
use statescope_trace::Breakpoint;
use statescope_trace::format::{Block, BlockKind, MAX_PAYLOAD, RunInfo};

use super::protocol::{Command, HEARTBEAT, SocketReader, Status, TIMEOUT, ToGame, ToViewer};
use crate::thread::spawn;

const RETRY_INTERVAL: Duration = Duration::from_millis(300);
const MAX_EVENTS: usize = 256;
const MAX_COMMANDS: usize = 256;

/// A connection to a game, which is made again whenever it breaks, until the link is dropped.
#[derive(Debug)]
pub struct Link {
    events: Receiver<LinkEvent>,
    refusals: Sender<LinkEvent>,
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
        /// Why not.
        reason: String,
    },
    /// The game has sent nothing for five seconds, as when a native debugger has stopped it. The link stays
    /// connected, and a [`Status`](Self::Status) follows when the game goes on.
    Silent,
    /// The connection ended, or an attempt failed, for this reason. The link tries again.
    Disconnected(String),
}

#[derive(Debug, Default)]
struct SharedState {
    breakpoints: Vec<Breakpoint>,
    /// While there is a connection.
    commands: Option<Sender<Command>>,
}

impl Link {
    /// Begins to connect to `host:port`, in the background.
    pub fn connect(addr: &str, token: Option<String>) -> Self {
        let ((event_sender, events), (alive, dropped)) = (bounded(MAX_EVENTS), bounded(0));
        let link = Self { events, refusals: event_sender.clone(), state: Arc::default(), _alive: alive };
        let (addr, state) = (addr.to_owned(), Arc::clone(&link.state));
        let connector = Connector { addr, token, events: event_sender, state, last_received: None };
        if let Err(error) = spawn("statescope-link", move || connector.run(&dropped)) {
            _ = link.refusals.try_send(LinkEvent::Disconnected(error.to_string()));
        }
        link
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
        sent.unwrap_or_else(|reason| _ = self.refusals.try_send(LinkEvent::Refused { command, reason }));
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
    events: Sender<LinkEvent>,
    state: Arc<Mutex<SharedState>>,
    /// The last run, and the number of its last data block.
    last_received: Option<(u64, u32)>,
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
            if self.emit(LinkEvent::Disconnected(reason)).is_err()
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

        let (mut reader, mut run, mut status) = (SocketReader::new(stream, MAX_PAYLOAD), None, None);
        let mut is_silent = false;
        loop {
            let block = match reader.next(|_| TIMEOUT) {
                // The system of a stopped game still acknowledges our heartbeats. If it does not, TCP ends the connection.
                Err(error) if error.kind() == io::ErrorKind::TimedOut && run.is_some() => {
                    if dropped.try_recv() == Err(TryRecvError::Disconnected) {
                        return Err(error);
                    } else if !std::mem::replace(&mut is_silent, true) {
                        status = None;
                        self.emit(LinkEvent::Silent)?;
                    }
                    continue;
                }
                block => block?,
            };
            is_silent = false;
            let header = *block.header();
            match (header.kind, run) {
                (BlockKind::STATUS, _) => match block.parse().map_err(io::Error::other)? {
                    ToViewer::Status(new) if status.replace(new) == Some(new) => {}
                    ToViewer::Status(new) => self.emit(LinkEvent::Status(new))?,
                    ToViewer::Refused { command, reason } => self.emit(LinkEvent::Refused { command, reason })?,
                    ToViewer::Denied(why) => return Err(io::Error::new(io::ErrorKind::PermissionDenied, why)),
                },
                (BlockKind::RUN, None) => {
                    let info: RunInfo = block.parse().map_err(io::Error::other)?;
                    run = Some(info.run);
                    self.emit(LinkEvent::Connected(info))?;
                }
                (BlockKind::RUN, Some(_)) | (_, None) => return Err(io::Error::other("the game broke the protocol")),
                (BlockKind::DATA, Some(run)) => {
                    if self.last_received.is_none_or(|(last_run, number)| last_run != run || header.number > number) {
                        self.last_received = Some((run, header.number));
                        self.emit(LinkEvent::Block(block))?;
                    }
                }
                (BlockKind::END, _) => {
                    return self.emit(LinkEvent::Block(block)).and(Err(io::Error::other("the game ended")));
                }
                _ => self.emit(LinkEvent::Block(block))?,
            }
        }
    }

    fn emit(&self, event: LinkEvent) -> io::Result<()> {
        self.events.send(event).map_err(|_| io::Error::other("the link was dropped"))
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

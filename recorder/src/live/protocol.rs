//! The messages on a link. Each is a block whose payload is JSON.
//!
//! A viewer says hello. The game answers with a denial, or else with a trace, into which it mixes its messages.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use statescope_core::Literal;
use statescope_core::def::ChartDef;
use statescope_trace::format::{Block, BlockKind, Chunk, Header, Splitter};
use statescope_trace::{Breakpoint, Frame, Hit, MachineId};

/// The most bytes in a message to the game, and in one from a debugger that it has admitted and that may send a chart.
pub(super) const MAX_MESSAGE_BYTES: usize = 64 << 10;
pub(super) const MAX_CHART_BYTES: usize = 8 << 20;
/// Each side sends something at least this often.
pub(super) const HEARTBEAT: Duration = Duration::from_millis(250);
/// After this much silence a game drops a debugger, and a debugger reports the game as silent.
pub(super) const TIMEOUT: Duration = Duration::from_secs(5);

/// What a debugger asks of a game that allows control.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Command {
    /// Stop before the next frame.
    Pause,
    /// Run one frame and stop again. A running game just stops.
    Step,
    /// Let a paused game run again.
    Resume,
    /// Queue an event, before the machine's next step.
    Send { machine: MachineId, event: String, fields: Vec<(String, Literal)> },
    /// Write a variable, before the machine's next step.
    Set { machine: MachineId, var: String, value: Literal },
    /// Go to the state with this path in the machine's next step.
    Force { machine: MachineId, state: String },
    /// Move this machine, and all others of its chart, to another chart.
    Reload { machine: MachineId, chart: Box<ChartDef> },
    /// Replace this debugger's breakpoints.
    Breakpoints(Vec<Breakpoint>),
}

/// Whether a game is running, and how far it has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// Whether it takes commands.
    pub control: bool,
    /// Whether it has stopped for a debugger.
    pub paused: bool,
    /// Its latest frame. All of that frame's records so far were sent before this status.
    pub frame: Frame,
    /// Which of this debugger's breakpoints stopped it, if one did.
    pub hit: Option<Hit>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ToGame {
    /// The breakpoints come with it, so that a game which waited for a debugger cannot run past them.
    Hello {
        token: Option<String>,
        breakpoints: Vec<Breakpoint>,
    },
    Command(Command),
    Heartbeat,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ToViewer {
    Status(Status),
    Refused { command: Command, reason: String },
    Denied(String),
}

impl ToGame {
    pub fn block(&self) -> io::Result<Block> {
        let block = Block::json(Header::of(BlockKind::COMMAND), self).map_err(io::Error::other)?;
        let limit =
            if matches!(self, Self::Command(Command::Reload { .. })) { MAX_CHART_BYTES } else { MAX_MESSAGE_BYTES };
        match block.payload_len().max(block.bytes().len()) {
            bytes if bytes > limit => {
                Err(io::Error::other(format!("a message of {bytes} bytes is past the limit of {limit}")))
            }
            _ => Ok(block),
        }
    }

    pub fn send(&self, mut stream: &TcpStream) -> io::Result<()> {
        stream.write_all(self.block()?.bytes())
    }
}

impl ToViewer {
    pub fn block(&self) -> io::Result<Block> {
        Block::json(Header::of(BlockKind::STATUS), self).map_err(io::Error::other)
    }
}

/// Reads blocks from a socket. TCP damages nothing, so a stray byte means that the other side is some other program.
pub(super) struct SocketReader<'a> {
    stream: &'a TcpStream,
    splitter: Splitter,
}

impl<'a> SocketReader<'a> {
    pub fn new(stream: &'a TcpStream, limit: usize) -> Self {
        Self { stream, splitter: Splitter::with_limit(limit) }
    }

    pub fn set_limit(&mut self, limit: usize) {
        self.splitter.set_limit(limit);
    }

    /// Waits for the next block, for as long as `time_left` allows, which is told the time waited so far.
    pub fn next(&mut self, time_left: impl Fn(Duration) -> Duration) -> io::Result<Block> {
        let (start, mut buffer, mut is_overdue) = (Instant::now(), [0; 16 << 10], false);
        let foreign = || io::Error::new(io::ErrorKind::InvalidData, "what answers there is not Statescope");
        let silent = || io::Error::new(io::ErrorKind::TimedOut, "there is no answer");
        loop {
            match self.splitter.next_chunk().map_err(io::Error::other)? {
                Some(Chunk::Block(block)) => return Ok(block),
                None if !self.splitter.is_lost() => {}
                _ => return Err(foreign()),
            }
            if is_overdue {
                return Err(silent());
            }
            // One more read once the time is up, as this process may have been stopped while the answer came.
            let left = time_left(start.elapsed());
            is_overdue = left.is_zero();
            self.stream.set_read_timeout(Some(left.max(Duration::from_millis(1))))?;
            match self.stream.read(&mut buffer) {
                Ok(0) => return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the connection was closed")),
                Ok(count) => self.splitter.feed(&buffer[..count]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                // Unix and Windows name a timeout differently.
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => {
                    return Err(silent());
                }
                Err(error) => return Err(error),
            }
        }
    }
}

//! A link to a debugger in the game's own process. It carries what a socket would, through channels.

use std::io::{self, Write};

use crossbeam_channel::{Receiver, Sender, bounded};
use statescope_trace::format::{Chunk, Splitter};

use super::link::{Link, LinkEvent};
use super::link_decoder::LinkDecoder;
use super::protocol::Command;
use super::session::SessionEvent;
use crate::error::Error;
use crate::recording::ViewerId;
use crate::thread::spawn;

/// What a debugger in the game's own process may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Read the trace.
    Watch,
    /// Also pause the game, set breakpoints and change its machines.
    Control,
}

/// A viewer's id, and the way to the server for what it says.
pub(crate) type Session = (ViewerId, Sender<(ViewerId, SessionEvent)>);

/// Makes a link. `admit` has the server write to it.
pub(crate) fn link(admit: impl FnOnce(LinkWriter) -> Result<Session, Error>) -> Link {
    let ((link, commands), (session_sender, session)) = (Link::with_command_channel(), bounded(1));
    // The thread comes first, as a viewer without one could never leave.
    let started = spawn("statescope-link-send", move || {
        if let Ok(session) = session.recv() {
            forward(&commands, session);
        }
    });
    match started.and_then(|()| admit(LinkWriter { splitter: Splitter::default(), decoder: link.decoder() })) {
        Ok(session) => _ = session_sender.send(session),
        Err(error) => link.report_failure(&error),
    }
    link
}

fn forward(commands: &Receiver<Command>, (id, server): Session) {
    let mut events = commands.iter().map(SessionEvent::Command).chain([SessionEvent::Left]);
    _ = events.try_for_each(|event| server.send((id, event)).map_err(drop));
}

/// Takes the place of a viewer's socket.
pub(crate) struct LinkWriter {
    splitter: Splitter,
    decoder: LinkDecoder,
}

impl Write for LinkWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.splitter.feed(bytes);
        while let Some(Chunk::Block(block)) = self.splitter.next_chunk().map_err(io::Error::other)? {
            self.decoder.read(block)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for LinkWriter {
    fn drop(&mut self) {
        if self.decoder.is_admitted() {
            _ = self.decoder.emit(LinkEvent::Disconnected(Error::Closed.to_string()));
        }
    }
}

use std::io;

use crossbeam_channel::Sender;
use statescope_trace::format::{Block, BlockKind, RunInfo};

use super::link::LinkEvent;
use super::protocol::{Status, ToViewer};

/// Turns the blocks that a game sends into a link's events.
pub(super) struct LinkDecoder {
    events: Sender<LinkEvent>,
    /// The run of this connection, once the game has let the link in.
    run: Option<u64>,
    /// The last one passed on.
    status: Option<Status>,
    /// The last run, and the number of its last data block.
    last_received: Option<(u64, u32)>,
}

impl LinkDecoder {
    pub fn new(events: Sender<LinkEvent>) -> Self {
        Self { events, run: None, status: None, last_received: None }
    }

    pub fn begin_connection(&mut self) {
        (self.run, self.status) = (None, None);
    }

    pub fn is_admitted(&self) -> bool {
        self.run.is_some()
    }

    /// The next status is passed on even if it has not changed, as it shows that the game goes on.
    pub fn report_silence(&mut self) -> io::Result<()> {
        self.status = None;
        self.emit(LinkEvent::Silent)
    }

    /// Fails with the reason if the connection ends with this block.
    pub fn read(&mut self, block: Block) -> io::Result<()> {
        let header = *block.header();
        match (header.kind, self.run) {
            (BlockKind::STATUS, _) => match block.parse().map_err(io::Error::other)? {
                ToViewer::Status(new) if self.status.replace(new) == Some(new) => Ok(()),
                ToViewer::Status(new) => self.emit(LinkEvent::Status(new)),
                ToViewer::Refused { command, reason } => self.emit(LinkEvent::Refused { command, reason }),
                ToViewer::Denied(why) => Err(io::Error::new(io::ErrorKind::PermissionDenied, why)),
            },
            (BlockKind::RUN, None) => {
                let info: RunInfo = block.parse().map_err(io::Error::other)?;
                self.run = Some(info.run);
                self.emit(LinkEvent::Connected(info))
            }
            (BlockKind::RUN, Some(_)) | (_, None) => Err(io::Error::other("the game broke the protocol")),
            (BlockKind::DATA, Some(run)) => {
                if self.last_received.is_some_and(|(last_run, number)| last_run == run && header.number <= number) {
                    return Ok(());
                }
                self.last_received = Some((run, header.number));
                self.emit(LinkEvent::Block(block))
            }
            (BlockKind::END, _) => self.emit(LinkEvent::Block(block)).and(Err(io::Error::other("the game ended"))),
            _ => self.emit(LinkEvent::Block(block)),
        }
    }

    pub fn emit(&self, event: LinkEvent) -> io::Result<()> {
        self.events.send(event).map_err(|_| io::Error::other("the link was dropped"))
    }
}

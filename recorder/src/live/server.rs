//! The game's end of its links. It runs on the worker, and leaves all waiting to two threads for each viewer.

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::Serve;
use super::control::Control;
use super::protocol::{Command, HEARTBEAT, Status, ToViewer};
use super::session::{self, News, ViewerId};
use crate::queue::Queue;
use crate::spawn;
use crate::worker::{Journal, Outlet};
use statescope_trace::{Breakpoint, BreakpointWatcher};

/// How many connections may have yet to say hello, beyond the viewers allowed.
const STRANGERS: usize = 16;
const NEWS: usize = 64;
/// How often viewers get what is new.
const FLUSH_EVERY: Duration = Duration::from_millis(40);
/// At exit, a viewer that takes this long over one write counts as stalled...
const STALL: Duration = Duration::from_millis(100);
/// ...and all others together get this long to read the end.
const FAREWELL: Duration = Duration::from_millis(500);

pub(crate) struct Server {
    listener: TcpListener,
    /// Each session holds it, which counts them.
    serve: Arc<Serve>,
    control: Control,
    to_tell: Sender<(ViewerId, News)>,
    news: Receiver<(ViewerId, News)>,
    last_id: ViewerId,
    flushed: Instant,
}

/// A debugger that has been let in.
pub(crate) struct Viewer {
    pub outlet: Outlet,
    pub watch: BreakpointWatcher,
    pub(super) id: ViewerId,
    socket: Hangup,
    told: Option<(Status, Instant)>,
}

/// Closes a socket that other threads are waiting on.
struct Hangup(Arc<TcpStream>);

impl Drop for Hangup {
    fn drop(&mut self) {
        _ = self.0.shutdown(Shutdown::Both);
    }
}

impl Write for Hangup {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Server {
    pub(super) fn new(listener: TcpListener, serve: Serve, queue: Arc<Queue>) -> Self {
        let (control, serve) = (Control::new(serve.control, queue), Arc::new(serve));
        let (to_tell, news) = bounded(NEWS);
        Self { listener, serve, control, to_tell, news, last_id: ViewerId(0), flushed: Instant::now() }
    }

    /// Does whatever is due, without waiting.
    pub fn poll(&mut self, journal: &mut Journal) {
        self.accept();
        for _ in 0..NEWS {
            match self.news.try_recv() {
                Ok((id, News::Joined(stream, breakpoints))) => self.admit(id, stream, breakpoints, journal),
                Ok((id, News::Command(command))) => self.obey(id, command, journal),
                Ok((id, News::Left)) => {
                    journal.viewers.retain(|viewer| viewer.id != id);
                    self.control.forget(id, journal);
                }
                Err(_) => break,
            }
        }
        if !journal.viewers.is_empty() && self.flushed.elapsed() >= FLUSH_EVERY {
            self.publish(journal);
        }
    }

    /// The game has finished a frame. Returns whether it must not begin the next.
    pub(super) fn holds(&mut self, journal: &mut Journal) -> bool {
        let holds = self.control.holds(journal);
        if holds {
            self.publish(journal);
        }
        holds
    }

    /// Ends each viewer's trace, as far as it keeps reading.
    pub fn close(self, journal: &mut Journal) {
        let deadline = Instant::now() + FAREWELL;
        let leaving: Vec<_> = journal.viewers.drain(..).map(|viewer| (viewer.outlet.close(), viewer.socket)).collect();
        leaving.into_iter().for_each(|(backlog, _socket)| _ = backlog.wait(STALL, Some(deadline)));
    }

    fn accept(&mut self) {
        for stream in self.listener.incoming().take(STRANGERS).map_while(Result::ok) {
            if Arc::strong_count(&self.serve) <= self.serve.most_viewers.saturating_add(STRANGERS) {
                self.last_id.0 += 1;
                let (id, serve, news) = (self.last_id, Arc::clone(&self.serve), self.to_tell.clone());
                // Without a thread the connection closes, and the viewer tries again.
                _ = spawn("statescope-listen", move || session::run(id, stream, &serve, &news));
            }
        }
    }

    fn admit(&mut self, id: ViewerId, stream: Arc<TcpStream>, breakpoints: Vec<Breakpoint>, journal: &mut Journal) {
        if journal.viewers.len() >= self.serve.most_viewers {
            _ = session::deny(&stream, &format!("the game has its {} debuggers already", self.serve.most_viewers));
            return;
        }
        // When writing fails the socket closes, so the session tells that the viewer has left.
        let out = Hangup(Arc::clone(&stream));
        if let Ok(outlet) = Outlet::open("statescope-send", out, journal.history(), drop) {
            journal.viewers.push(Viewer {
                outlet,
                watch: BreakpointWatcher::default(),
                id,
                socket: Hangup(stream),
                told: None,
            });
            if self.serve.control {
                self.obey(id, Command::Breakpoints(breakpoints), journal);
            }
            self.publish(journal);
        }
    }

    fn obey(&mut self, id: ViewerId, command: Command, journal: &mut Journal) {
        let Some(index) = journal.viewers.iter().position(|viewer| viewer.id == id) else { return };
        if let Err(reason) = self.control.obey(id, &command, journal) {
            journal.viewers[index].tell(&ToViewer::Refused { command, reason });
        }
    }

    /// Sends all that was recorded, and then how the game stands.
    fn publish(&mut self, journal: &mut Journal) {
        journal.flush();
        self.flushed = Instant::now();
        for index in 0..journal.viewers.len() {
            let status = self.control.status(journal.viewers[index].id, journal);
            let viewer = &mut journal.viewers[index];
            if viewer.told.is_none_or(|(told, when)| told != status || when.elapsed() >= HEARTBEAT) {
                viewer.tell(&ToViewer::Status(status));
                viewer.told = Some((status, self.flushed));
            }
        }
    }
}

impl Viewer {
    fn tell(&self, message: &ToViewer) {
        message.block().into_iter().for_each(|block| _ = self.outlet.send(&[block]));
    }
}

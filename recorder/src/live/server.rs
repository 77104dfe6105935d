//! The game's end of its links. It runs on the worker, and leaves all waiting to two threads for each viewer.

use std::io::{self, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};
use rustc_hash::FxHashMap;
use statescope_trace::Breakpoint;

use super::auth;
use super::control::Control;
use super::in_process::{Access, LinkWriter, Session};
use super::protocol::{Command, HEARTBEAT, Status, ToViewer};
use super::serve::Serve;
use super::session::{self, SessionEvent};
use crate::error::Error;
use crate::queue::Queue;
use crate::recording::{Recording, Viewer, ViewerId};
use crate::thread::spawn;

/// How many connections may have yet to say hello, beyond the viewers allowed.
const MAX_PENDING: usize = 16;
const MAX_SESSION_EVENTS: usize = 64;
/// How often viewers get what is new.
const PUBLISH_INTERVAL: Duration = Duration::from_millis(40);
/// At exit, a viewer that takes this long over one write is not waited for.
const STALL_TIMEOUT: Duration = Duration::from_millis(100);
/// At exit, all other viewers together get this long to read the end.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(500);

pub(crate) struct Server {
    /// Absent while all viewers are in this process.
    listener: Option<Listener>,
    control: Control,
    event_sender: Sender<(ViewerId, SessionEvent)>,
    events: Receiver<(ViewerId, SessionEvent)>,
    connections: FxHashMap<ViewerId, Connection>,
    last_id: ViewerId,
    published: Instant,
}

struct Listener {
    socket: TcpListener,
    /// Each session holds it, which counts them.
    serve: Arc<Serve>,
}

/// A viewer that has been let in.
struct Connection {
    /// A viewer in this process has none.
    socket: Option<SocketGuard>,
    has_control: bool,
    /// The status that it was last sent, and when.
    last_status: Option<(Status, Instant)>,
}

/// When dropped, closes a socket that other threads are waiting on.
struct SocketGuard(Arc<TcpStream>);

impl Drop for SocketGuard {
    fn drop(&mut self) {
        _ = self.0.shutdown(Shutdown::Both);
    }
}

impl Write for SocketGuard {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Server {
    pub fn new(queue: Arc<Queue>) -> Self {
        let ((event_sender, events), control) = (bounded(MAX_SESSION_EVENTS), Control::new(queue));
        let (connections, last_id, published) = (FxHashMap::default(), ViewerId(0), Instant::now());
        Self { listener: None, control, event_sender, events, connections, last_id, published }
    }

    /// Has the server in `slot`, or a new one, start to listen. Returns the address.
    pub fn listen(slot: &mut Option<Self>, serve: Serve, queue: Arc<Queue>) -> io::Result<SocketAddr> {
        if slot.as_ref().is_some_and(|server| server.listener.is_some()) {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "the recorder is already serving"));
        }
        let socket = auth::bind(serve.addr, serve.token.as_deref())?;
        let addr = socket.local_addr()?;
        slot.get_or_insert_with(|| Self::new(queue)).listener = Some(Listener { socket, serve: Arc::new(serve) });
        Ok(addr)
    }

    /// How many viewers have come through the socket, if there is one.
    pub fn remote_viewers(&self) -> Option<usize> {
        self.listener.as_ref().map(|_| self.connections.values().filter(|viewer| viewer.socket.is_some()).count())
    }

    pub fn admit_in_process(
        &mut self,
        writer: LinkWriter,
        access: Access,
        recording: &mut Recording,
    ) -> Result<Session, Error> {
        self.last_id.0 += 1;
        recording.add_viewer(self.last_id, writer)?;
        let connection = Connection { socket: None, has_control: access == Access::Control, last_status: None };
        self.connections.insert(self.last_id, connection);
        self.publish(recording);
        Ok((self.last_id, self.event_sender.clone()))
    }

    /// Does whatever is due, without waiting.
    pub fn poll(&mut self, recording: &mut Recording) {
        self.accept();
        for _ in 0..MAX_SESSION_EVENTS {
            match self.events.try_recv() {
                Ok((id, SessionEvent::Joined(stream, breakpoints))) => self.admit(id, stream, breakpoints, recording),
                Ok((id, SessionEvent::Command(command))) => self.execute(id, command, recording),
                Ok((id, SessionEvent::Left)) => {
                    recording.viewers.retain(|viewer| viewer.id != id);
                    self.connections.remove(&id);
                    self.control.remove_viewer(id, recording);
                }
                Err(_) => break,
            }
        }
        if !recording.viewers.is_empty() && self.published.elapsed() >= PUBLISH_INTERVAL {
            self.publish(recording);
        }
    }

    /// The game has finished a frame. Returns whether it must not begin the next.
    pub fn is_paused(&mut self, recording: &mut Recording) -> bool {
        let is_paused = self.control.is_paused(recording);
        if is_paused {
            self.publish(recording);
        }
        is_paused
    }

    /// Ends each viewer's trace, as far as it keeps reading.
    pub fn close(self, recording: &mut Recording) {
        let deadline = Instant::now() + SHUTDOWN_TIMEOUT;
        let backlogs: Vec<_> = recording.viewers.drain(..).map(|viewer| viewer.output.close(true)).collect();
        for backlog in backlogs {
            backlog.wait(STALL_TIMEOUT, Some(deadline));
        }
    }

    fn accept(&mut self) {
        let Some(Listener { socket, serve }) = &self.listener else { return };
        for stream in socket.incoming().take(MAX_PENDING).map_while(Result::ok) {
            if Arc::strong_count(serve) <= serve.most_viewers.saturating_add(MAX_PENDING) {
                self.last_id.0 += 1;
                let (id, serve, events) = (self.last_id, Arc::clone(serve), self.event_sender.clone());
                // Without a thread the connection closes, and the viewer tries again.
                _ = spawn("statescope-listen", move || session::run(id, stream, &serve, &events));
            }
        }
    }

    fn admit(&mut self, id: ViewerId, stream: Arc<TcpStream>, breakpoints: Vec<Breakpoint>, recording: &mut Recording) {
        let Some(Listener { serve, .. }) = &self.listener else { return };
        if self.remote_viewers() >= Some(serve.most_viewers) {
            _ = session::deny(&stream, &format!("the game has its {} debuggers already", serve.most_viewers));
            return;
        }
        // When writing fails the socket closes, so the session tells that the viewer has left.
        if recording.add_viewer(id, SocketGuard(Arc::clone(&stream))).is_ok() {
            let (socket, has_control) = (Some(SocketGuard(stream)), serve.control);
            self.connections.insert(id, Connection { socket, has_control, last_status: None });
            if has_control {
                self.execute(id, Command::Breakpoints(breakpoints), recording);
            }
            self.publish(recording);
        }
    }

    fn execute(&mut self, id: ViewerId, command: Command, recording: &mut Recording) {
        let Some(index) = recording.viewers.iter().position(|viewer| viewer.id == id) else { return };
        let result = if self.connections.get(&id).is_some_and(|connection| connection.has_control) {
            self.control.execute(id, &command, recording)
        } else {
            Err("the game does not allow control".to_owned())
        };
        if let Err(reason) = result {
            send(&recording.viewers[index], &ToViewer::Refused { command, reason });
        }
    }

    /// Sends all that was recorded, and then the game's status.
    fn publish(&mut self, recording: &mut Recording) {
        recording.flush();
        self.published = Instant::now();
        for viewer in &recording.viewers {
            let Some(Connection { has_control, last_status, .. }) = self.connections.get_mut(&viewer.id) else {
                continue;
            };
            let status = self.control.status(viewer.id, *has_control, recording);
            if last_status.is_none_or(|(last, when)| last != status || when.elapsed() >= HEARTBEAT) {
                send(viewer, &ToViewer::Status(status));
                *last_status = Some((status, self.published));
            }
        }
    }
}

fn send(viewer: &Viewer, message: &ToViewer) {
    if let Ok(block) = message.block() {
        viewer.output.send(&[block]);
    }
}

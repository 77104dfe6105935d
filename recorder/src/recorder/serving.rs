//! The recorder's methods of the feature `live`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Recorder;
use crate::error::Error;
use crate::live::{Access, Link, Serve, Server, in_process};
use crate::worker::Worker;

const POLL_INTERVAL: Duration = Duration::from_millis(10);

impl Recorder {
    /// Serves debuggers until the recorder closes, and returns the address. Each gets the ring, then all that follows.
    pub fn serve(&self, serve: Serve) -> Result<SocketAddr, Error> {
        let (queue, asked) = (Arc::clone(&self.0.queue), serve.addr);
        let bound = self.0.worker.call(move |worker| Server::listen(&mut worker.server, serve, queue));
        bound?.map_err(|cause| Error::Serve { addr: asked, cause })
    }

    /// A link for a debugger in this process, which needs no socket. It gets the ring, then all that follows.
    ///
    /// It does not keep the recorder open. If it cannot be made, its first event says why.
    pub fn link(&self, access: Access) -> Link {
        let queue = Arc::clone(&self.0.queue);
        in_process::link(|writer| {
            self.0.worker.call(move |worker| {
                let server = worker.server.get_or_insert_with(|| Server::new(queue));
                server.admit_in_process(writer, access, &mut worker.recording)
            })?
        })
    }

    /// Waits until a debugger is attached to the socket, with its breakpoints set. Returns whether one is.
    pub fn wait_for_debugger(&self, timeout: Duration) -> bool {
        let mut start = None;
        let is_attached = |worker: &mut Worker| Some(worker.server.as_ref()?.remote_viewers()? > 0);
        while let Ok(Some(attached)) = self.0.worker.call(is_attached) {
            if attached || start.get_or_insert_with(Instant::now).elapsed() >= timeout {
                return attached;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        false
    }

    /// Whether a debugger keeps the game from the next frame. This waits for the worker only while one could.
    #[inline]
    pub(super) fn is_paused(&self) -> bool {
        let is_paused =
            |worker: &mut Worker| worker.server.as_mut().is_some_and(|server| server.is_paused(&mut worker.recording));
        self.0.queue.debugger.checks_frames() && self.0.worker.call(is_paused).unwrap_or(false)
    }
}

//! The recorder's methods of the feature `live`.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Recorder;
use crate::error::Error;
use crate::live::{Serve, Server};
use crate::worker::Worker;

const POLL_INTERVAL: Duration = Duration::from_millis(10);

impl Recorder {
    /// Serves debuggers until the recorder closes, and returns the address. Each gets the ring, then all that follows.
    pub fn serve(&self, serve: Serve) -> Result<SocketAddr, Error> {
        let (queue, asked) = (Arc::clone(&self.0.queue), serve.addr);
        let bound = self.0.worker.call(move |worker| {
            if worker.server.is_some() {
                return Err(io::Error::new(io::ErrorKind::AlreadyExists, "the recorder is already serving"));
            }
            let (server, addr) = Server::bind(serve, queue)?;
            worker.server = Some(server);
            Ok(addr)
        });
        bound?.map_err(|cause| Error::Serve { addr: asked, cause })
    }

    /// Waits until a debugger is attached, with its breakpoints set. Returns whether one is.
    pub fn wait_for_debugger(&self, timeout: Duration) -> bool {
        let start = Instant::now();
        let is_attached = |worker: &mut Worker| worker.server.as_ref().map(|_| !worker.recording.viewers.is_empty());
        while let Ok(Some(attached)) = self.0.worker.call(is_attached) {
            if attached || start.elapsed() >= timeout {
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

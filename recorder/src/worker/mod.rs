//! Drains the queue into the recording, and does no I/O that could block.

#[cfg_attr(all(target_family = "wasm", target_os = "unknown"), path = "handle_web.rs")]
mod handle;

pub(crate) use self::handle::WorkerHandle;
use crate::queue::QueueReader;
use crate::recording::Recording;

/// What jobs work on.
pub(crate) struct Worker {
    pub recording: Recording,
    #[cfg(feature = "live")]
    pub server: Option<crate::live::Server>,
    /// Set by the last job.
    pub is_closing: bool,
    queue: QueueReader,
}

impl Worker {
    pub fn new(recording: Recording, queue: QueueReader) -> Self {
        Self {
            recording,
            #[cfg(feature = "live")]
            server: None,
            is_closing: false,
            queue,
        }
    }

    fn drain(&mut self) {
        self.queue.drain(&mut self.recording);
        self.recording.deliver();
    }
}

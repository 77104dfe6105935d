//! A page has no thread for the worker, so the game runs it: as a frame begins, when the queue is full, and for each job.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::Receiver;

use super::Worker;
use crate::error::Error;
use crate::pacing::WaitPolicy;

/// Runs jobs on the worker. Each runs once all that was written before it is in the recording.
#[derive(Clone)]
pub(crate) struct WorkerHandle(Arc<Mutex<Option<Worker>>>);

impl WorkerHandle {
    pub fn start(worker: Worker, _: Receiver<()>, waiting: &WaitPolicy) -> (Self, Result<(), Error>) {
        let shared = Arc::new(Mutex::new(Some(worker)));
        let weak = Arc::downgrade(&shared);
        waiting.set_drain(move || _ = weak.upgrade().map(|shared| Self(shared).call(|_| ())));
        (Self(shared), Ok(()))
    }

    pub fn frame_began(&self) {
        _ = self.call(|_| ());
    }

    pub fn is_on_worker() -> bool {
        false
    }

    /// Runs a job. Fails once the recorder is closed, or if a panic has left the worker in the middle of one.
    pub fn call<T>(&self, job: impl FnOnce(&mut Worker) -> T) -> Result<T, Error> {
        let mut slot = self.0.try_lock().map_err(|_| Error::Closed)?;
        let worker = slot.as_mut().ok_or(Error::Closed)?;
        worker.drain();
        let result = job(worker);
        slot.take_if(|worker| worker.is_closing);
        Ok(result)
    }

    pub fn call_timeout<T>(&self, _: Duration, job: impl FnOnce(&mut Worker) -> T) -> Result<T, Error> {
        self.call(job)
    }
}

impl fmt::Debug for WorkerHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorkerHandle").finish_non_exhaustive()
    }
}

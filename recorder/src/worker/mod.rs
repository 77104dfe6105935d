//! The recorder's own thread. It drains the queue on a timer, encodes, and keeps the ring; it never waits for I/O.

mod journal;
mod outlet;
mod ring;

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, select};

pub(crate) use self::journal::{Journal, Unwritten};
#[cfg(feature = "live")]
pub(crate) use self::outlet::Outlet;
use crate::queue::Merge;
use crate::{Error, spawn};

pub(crate) const THREAD_NAME: &str = "statescope-recorder";
const DRAIN_EVERY: Duration = Duration::from_millis(10);
/// With the wait for a drain, this is what a killed game's stream can lack.
const FLUSH_EVERY: Duration = Duration::from_millis(100);

/// What other threads' jobs work on.
pub(crate) struct Worker {
    pub journal: Journal,
    #[cfg(feature = "live")]
    pub server: Option<crate::live::Server>,
    /// Set by the job that is the last.
    pub is_closing: bool,
    merge: Merge,
}

type Job = Box<dyn FnOnce(&mut Worker) + Send>;

/// Hands jobs to the worker. Each runs once all that was written before it is in the journal.
#[derive(Clone, Debug)]
pub(crate) struct Jobs {
    jobs: Sender<Job>,
    /// Never has a message; it disconnects when the worker ends.
    alive: Receiver<()>,
}

impl Jobs {
    /// Starts the worker. If that fails, so does every job.
    pub fn start(journal: Journal, merge: Merge, hurry: Receiver<()>) -> (Self, Result<(), Error>) {
        let ((jobs, to_do), (living, alive)) = (bounded(64), bounded(0));
        let worker = Worker {
            journal,
            #[cfg(feature = "live")]
            server: None,
            is_closing: false,
            merge,
        };
        let started = spawn(THREAD_NAME, move || {
            let _living = living;
            worker.run(&to_do, &hurry);
        });
        (Self { jobs, alive }, started)
    }

    /// Runs a job and waits for its result.
    pub fn ask<T: Send + 'static>(&self, job: impl FnOnce(&mut Worker) -> T + Send + 'static) -> Result<T, Error> {
        self.ask_within(Duration::MAX, job)
    }

    pub fn ask_within<T: Send + 'static>(
        &self,
        patience: Duration,
        job: impl FnOnce(&mut Worker) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let (answer, answered) = bounded(1);
        let job: Job = Box::new(move |worker| _ = answer.send(job(worker)));
        self.jobs.send_timeout(job, patience).map_err(|_| Error::Closed)?;
        let result = select! {
            recv(answered) -> result => result.ok(),
            recv(self.alive) -> _ => answered.try_recv().ok(),
            default(patience) => None,
        };
        result.ok_or(Error::Closed)
    }
}

impl Worker {
    fn run(mut self, jobs: &Receiver<Job>, hurry: &Receiver<()>) {
        let mut flushed = Instant::now();
        while !self.is_closing {
            let job = select! {
                recv(jobs) -> job => if let Ok(job) = job { Some(job) } else { return },
                recv(hurry) -> _ => None,
                default(DRAIN_EVERY) => None,
            };
            self.merge.drain(&mut self.journal);
            self.journal.deliver();
            if let Some(job) = job {
                job(&mut self);
            }
            #[cfg(feature = "live")]
            if let Some(server) = &mut self.server {
                server.poll(&mut self.journal);
            }
            // Larger blocks compress better, so the ring alone never has one closed early.
            if self.journal.is_streaming() && flushed.elapsed() >= FLUSH_EVERY {
                self.journal.flush();
                flushed = Instant::now();
            }
        }
    }
}

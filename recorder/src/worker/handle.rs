//! The worker's own thread, which drains the queue on a timer.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, select};

use super::Worker;
use crate::error::Error;
use crate::pacing::WaitPolicy;
use crate::thread::spawn;

const THREAD_NAME: &str = "statescope-recorder";
const DRAIN_INTERVAL: Duration = Duration::from_millis(10);
/// With the wait for a drain, this is what a killed game's files can lack.
const FLUSH_INTERVAL: Duration = Duration::from_millis(100);

type Job = Box<dyn FnOnce(&mut Worker) + Send>;

/// Hands jobs to the worker. Each runs once all that was written before it is in the recording.
#[derive(Clone, Debug)]
pub(crate) struct WorkerHandle {
    jobs: Sender<Job>,
    /// Never has a message; it disconnects when the worker ends.
    alive: Receiver<()>,
}

impl WorkerHandle {
    /// Starts the worker. If that fails, so does every job.
    pub fn start(worker: Worker, wake: Receiver<()>, _: &WaitPolicy) -> (Self, Result<(), Error>) {
        let ((jobs, pending_jobs), (alive_sender, alive)) = (bounded(64), bounded(0));
        let started = spawn(THREAD_NAME, move || {
            let _alive = alive_sender;
            worker.run(&pending_jobs, &wake);
        });
        (Self { jobs, alive }, started)
    }

    /// Does nothing, as this worker drains on a timer. On the web, where there is no thread, it drains here.
    #[inline]
    pub fn frame_began(&self) {}

    /// Whether this thread is a worker, which must not wait for one.
    pub fn is_on_worker() -> bool {
        std::thread::current().name() == Some(THREAD_NAME)
    }

    /// Runs a job and waits for its result.
    pub fn call<T: Send + 'static>(&self, job: impl FnOnce(&mut Worker) -> T + Send + 'static) -> Result<T, Error> {
        self.call_timeout(Duration::MAX, job)
    }

    pub fn call_timeout<T: Send + 'static>(
        &self,
        timeout: Duration,
        job: impl FnOnce(&mut Worker) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let (answer, answered) = bounded(1);
        let job: Job = Box::new(move |worker| _ = answer.send(job(worker)));
        self.jobs.send_timeout(job, timeout).map_err(|_| Error::Closed)?;
        let result = select! {
            recv(answered) -> result => result.ok(),
            recv(self.alive) -> _ => answered.try_recv().ok(),
            default(timeout) => None,
        };
        result.ok_or(Error::Closed)
    }
}

impl Worker {
    fn run(mut self, jobs: &Receiver<Job>, wake: &Receiver<()>) {
        let mut flushed = Instant::now();
        while !self.is_closing {
            let job = select! {
                recv(jobs) -> job => if let Ok(job) = job { Some(job) } else { return },
                recv(wake) -> _ => None,
                default(DRAIN_INTERVAL) => None,
            };
            self.drain();
            if let Some(job) = job {
                job(&mut self);
            }
            #[cfg(feature = "live")]
            if let Some(server) = &mut self.server {
                server.poll(&mut self.recording);
            }
            // Larger blocks compress better, so the ring alone never has one closed early.
            if self.recording.is_streaming() && flushed.elapsed() >= FLUSH_INTERVAL {
                self.recording.flush();
                flushed = Instant::now();
            }
        }
    }
}

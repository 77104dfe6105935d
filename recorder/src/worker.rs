//! The recorder's own thread. It drains the queue into the recording on a timer, and does no I/O that could block.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, select};

use crate::error::Error;
use crate::queue::QueueReader;
use crate::recording::Recording;
use crate::thread::spawn;

const THREAD_NAME: &str = "statescope-recorder";
const DRAIN_INTERVAL: Duration = Duration::from_millis(10);
/// With the wait for a drain, this is what a killed game's files can lack.
const FLUSH_INTERVAL: Duration = Duration::from_millis(100);

/// What other threads' jobs work on.
pub(crate) struct Worker {
    pub recording: Recording,
    #[cfg(feature = "live")]
    pub server: Option<crate::live::Server>,
    /// Set by the last job.
    pub is_closing: bool,
    queue: QueueReader,
    flushed: Instant,
}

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
    pub fn start(recording: Recording, queue: QueueReader, wake: Receiver<()>) -> (Self, Result<(), Error>) {
        let ((jobs, pending_jobs), (alive_sender, alive)) = (bounded(64), bounded(0));
        let worker = Worker {
            recording,
            #[cfg(feature = "live")]
            server: None,
            is_closing: false,
            queue,
            flushed: Instant::now(),
        };
        let started = spawn(THREAD_NAME, move || {
            let _alive = alive_sender;
            worker.run(&pending_jobs, &wake);
        });
        (Self { jobs, alive }, started)
    }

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
        while !self.is_closing {
            let job = select! {
                recv(jobs) -> job => if let Ok(job) = job { Some(job) } else { return },
                recv(wake) -> _ => None,
                default(DRAIN_INTERVAL) => None,
            };
            self.work(job);
        }
    }

    fn work(&mut self, job: Option<Job>) {
        self.queue.drain(&mut self.recording);
        self.recording.deliver();
        if let Some(job) = job {
            job(self);
        }
        #[cfg(feature = "live")]
        if let Some(server) = &mut self.server {
            server.poll(&mut self.recording);
        }
        // Larger blocks compress better, so the ring alone never has one closed early.
        if self.recording.is_streaming() && self.flushed.elapsed() >= FLUSH_INTERVAL {
            self.recording.flush();
            self.flushed = Instant::now();
        }
    }
}

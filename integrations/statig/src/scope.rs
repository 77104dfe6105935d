use std::fmt::Debug;
use std::fs::File;
use std::io::{self, Write};
use std::net::TcpStream;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use statig::blocking::{State, StateMachine, Superstate};

use crate::queue::Queue;
use crate::{Described, Traced};

const WRITE_PERIOD: Duration = Duration::from_millis(10);
const RETRY_PERIOD: Duration = Duration::from_millis(500);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);

/// Sends the lines of any number of machines to one place, from a thread of its own. A default one does nothing.
///
/// Once it, its clones and its machines are dropped, the rest is delivered, for a second at most.
#[derive(Clone, Default)]
pub struct Scope(Option<Arc<Shared>>);

struct Shared {
    queue: Arc<Mutex<Queue>>,
    /// Dropping it tells the thread to finish, which in turn disconnects `finished`.
    running: Option<SyncSender<()>>,
    finished: Mutex<Receiver<()>>,
}

impl Scope {
    /// Sends to `statescope listen`, which is at `127.0.0.1:8080` by default. It may start later, or restart.
    pub fn connect(address: &str) -> io::Result<Self> {
        let address = address.to_owned();
        Self::start(move |writer| {
            // Closing earns one more try, as the listener may have only just started.
            let mut is_last_try = false;
            while TcpStream::connect(&address).and_then(|stream| writer.pump(stream)).is_err() && !is_last_try {
                is_last_try = writer.closes_within(RETRY_PERIOD);
            }
        })
    }

    /// Writes a `.jsonl` file, replacing what it held.
    pub fn to_file(path: impl AsRef<Path>) -> io::Result<Self> {
        let (file, path) = (File::create(&path)?, path.as_ref().to_owned());
        Self::start(move |writer| {
            if let Err(error) = writer.pump(file) {
                eprintln!("statescope: cannot write {}: {error}", path.display());
            }
        })
    }

    fn start(deliver: impl FnOnce(&Writer) + Send + 'static) -> io::Result<Self> {
        let ((running, closing), (finishing, finished)) = (mpsc::sync_channel(0), mpsc::sync_channel(0));
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let hello = format!("{}\n", json!({"run": format!("{now}-{}", std::process::id())}));
        let writer = Writer { queue: Arc::default(), hello, closing, _finishing: finishing };
        let queue = Arc::clone(&writer.queue);
        std::thread::Builder::new().name("statescope".into()).spawn(move || deliver(&writer))?;
        Ok(Self(Some(Arc::new(Shared { queue, running: Some(running), finished: Mutex::new(finished) }))))
    }

    /// Traces a machine from now on. Machines of one type share a chart.
    pub fn machine<M: Described>(&self, name: &str, machine: StateMachine<M>) -> Traced<M>
    where
        M::State: State<M>,
        for<'sub> M::Superstate<'sub>: Superstate<M>,
        for<'event> M::Event<'event>: Debug,
    {
        Traced::new(self, name, machine)
    }

    /// Begins a frame with the game's own number and time. What comes before the first is frame 0.
    pub fn frame(&self, number: u64, seconds: f64) {
        self.with_queue(|queue| queue.replace("frame", json!({"frame": number, "time": seconds})));
    }

    /// The level's walls for the World view: a list of lines, each a list of points. `up` is `y`, `-y` or `z`.
    pub fn outline(&self, lines: Value, up: &str) {
        self.with_queue(|queue| queue.replace("outline", json!({"outline": lines, "up": up})));
    }

    pub(crate) fn is_off(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn with_queue<T>(&self, change: impl FnOnce(&mut Queue) -> T) -> Option<T> {
        self.0.as_ref().map(|shared| change(&mut lock(&shared.queue)))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.running = None;
        _ = lock(&self.finished).recv_timeout(SHUTDOWN_TIMEOUT);
    }
}

/// A panic elsewhere in the game must not spread through the trace.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Writer {
    queue: Arc<Mutex<Queue>>,
    hello: String,
    closing: Receiver<()>,
    _finishing: SyncSender<()>,
}

impl Writer {
    fn closes_within(&self, wait: Duration) -> bool {
        self.closing.recv_timeout(wait) == Err(RecvTimeoutError::Disconnected)
    }

    /// Writes the queue until the scope has closed and all is written.
    fn pump(&self, mut out: impl Write) -> io::Result<()> {
        out.write_all(self.hello.as_bytes())?;
        loop {
            let is_last = self.closes_within(WRITE_PERIOD);
            let lines = lock(&self.queue).take();
            out.write_all(lines.as_bytes()).inspect_err(|_| lock(&self.queue).lose(&lines))?;
            if is_last {
                return Ok(());
            }
        }
    }
}

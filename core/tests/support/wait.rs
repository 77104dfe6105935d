//! Waits that fail at a deadline, and child processes that cannot outlive a test. Several packages' tests share this file.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

/// For one thing to happen, on a busy computer. No test passes by waiting this long.
pub const TIMEOUT: Duration = Duration::from_secs(60);
/// For a whole job, which may be a build.
pub const JOB_TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// Polls for something that another thread or process brings about.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// Like [`eventually`], for a condition.
#[track_caller]
pub fn until(what: &str, mut happened: impl FnMut() -> bool) {
    eventually(what, || happened().then_some(()));
}

/// Runs a job that could block for ever. If it does, the test fails and leaves its thread behind.
#[track_caller]
pub fn in_time<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    background(job)()
}

/// Starts a job on a thread, and returns the function that waits for its result.
fn background<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> impl FnOnce() -> T {
    let (sender, result) = sync_channel(1);
    let thread = thread::Builder::new().name("test job".into()).spawn(move || _ = sender.send(job())).unwrap();
    move || match result.recv_timeout(JOB_TIMEOUT) {
        Ok(value) => value,
        Err(RecvTimeoutError::Timeout) => panic!("timed out waiting for a job or a process to end"),
        Err(RecvTimeoutError::Disconnected) => std::panic::resume_unwind(thread.join().unwrap_err()),
    }
}

/// The next connection, in blocking mode.
#[track_caller]
pub fn accept(listener: &TcpListener) -> TcpStream {
    listener.set_nonblocking(true).unwrap();
    let (stream, _) = eventually("something connects", || match listener.accept() {
        Err(error) if error.kind() == ErrorKind::WouldBlock => None,
        accepted => Some(accepted.unwrap()),
    });
    stream.set_nonblocking(false).unwrap();
    stream
}

/// The lines of a pipe. Each must come within [`TIMEOUT`].
pub fn lines(pipe: impl Read + Send + 'static) -> impl Iterator<Item = String> {
    let (sender, lines) = sync_channel(1024);
    let relay = move || BufReader::new(pipe).lines().try_for_each(|line| sender.send(line));
    thread::Builder::new().name("test lines".into()).spawn(relay).unwrap();
    std::iter::from_fn(move || match lines.recv_timeout(TIMEOUT) {
        Ok(line) => Some(line.unwrap()),
        Err(RecvTimeoutError::Timeout) => panic!("timed out waiting for a line"),
        Err(RecvTimeoutError::Disconnected) => None,
    })
}

/// Like [`Command::output`], with a deadline.
pub fn run(command: &mut Command) -> Output {
    Process::start(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped())).finish()
}

/// Runs a command that must succeed, and returns its standard output.
#[track_caller]
pub fn stdout_of(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = run(command);
    let text = String::from_utf8_lossy(&stdout);
    assert!(status.success(), "{command:?}: {status}\n{text}{}", String::from_utf8_lossy(&stderr));
    text.into_owned()
}

/// A child process, which is killed when this is dropped.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}")))
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        eventually("the process ends", || self.0.try_wait().unwrap())
    }

    #[track_caller]
    pub fn succeeds(&mut self, name: &str) {
        let status = self.wait();
        assert!(status.success(), "{name}: {status}");
    }

    /// Like [`Child::wait_with_output`], with a deadline.
    pub fn finish(mut self) -> Output {
        let (stdout, stderr) = (self.0.stdout.take(), self.0.stderr.take());
        let (stdout, stderr) = (background(|| read_all(stdout)), background(|| read_all(stderr)));
        Output { stdout: stdout(), stderr: stderr(), status: self.wait() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn read_all(pipe: Option<impl Read>) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes).unwrap();
    }
    bytes
}

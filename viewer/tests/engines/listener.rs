//! The real `statescope listen`, and the commands that look at what it wrote.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::wait::{Process, run, stdout_of, until};

fn statescope(command: &str) -> Command {
    let mut statescope = Command::new(env!("CARGO_BIN_EXE_statescope"));
    statescope.arg(command).env_remove("STATESCOPE_TOKEN");
    statescope
}

pub fn bind() -> (TcpListener, u16) {
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = socket.local_addr().unwrap().port();
    (socket, port)
}

pub fn free_port() -> u16 {
    bind().1
}

pub struct Listener {
    pub port: u16,
    process: Process,
    trace: Trace,
}

impl Listener {
    /// Listens until the last game has left.
    pub fn once(port: u16) -> Self {
        Self::start(port, &["--once"])
    }

    pub fn start(port: u16, flags: &[&str]) -> Self {
        let trace = Trace::named("live.sstrace");
        let log = trace.path.with_extension("log");
        let mut listen = statescope("listen");
        listen.arg(format!("127.0.0.1:{port}")).arg("-o").arg(&trace.path).args(flags);
        let mut process = Process::start(listen.stderr(File::create(&log).unwrap()));
        let mut port = None;
        until("the listener names its port", || {
            let said = fs::read_to_string(&log).unwrap();
            port = said.split_once("listening on 127.0.0.1:").and_then(|(_, rest)| {
                rest.split_once(|c: char| !c.is_ascii_digit()).map(|(digits, _)| digits.parse().unwrap())
            });
            assert!(process.0.try_wait().unwrap().is_none(), "the listener ended: {said}");
            port.is_some()
        });
        Self { port: port.unwrap(), process, trace }
    }

    pub fn finish(mut self) -> Trace {
        self.process.succeeds("the listener");
        self.trace
    }
}

/// A trace in a folder of its own.
pub struct Trace {
    pub path: PathBuf,
    _folder: TempDir,
}

impl Trace {
    pub fn named(name: &str) -> Self {
        let folder = TempDir::new().unwrap();
        Self { path: folder.path().join(name), _folder: folder }
    }

    pub fn check_file(&self, expectations: &Path) {
        stdout_of(statescope("check").arg(&self.path).arg("--strict").arg("--expect").arg(expectations));
    }

    pub fn check(&self, expectations: Value) {
        let file = self.path.with_extension("expect.json");
        fs::write(&file, json!({"expect": expectations}).to_string()).unwrap();
        self.check_file(&file);
    }

    /// Each machine at the end of a frame.
    pub fn show(&self, frame: u32) -> Vec<Value> {
        json_lines(&stdout_of(statescope("show").arg(&self.path).args(["--json", "--frame", &frame.to_string()])))
    }

    pub fn transitions(&self) -> Vec<Value> {
        json_lines(&stdout_of(statescope("log").arg(&self.path).arg("--json")))
    }

    pub fn stats(&self) -> String {
        stdout_of(statescope("stats").arg(&self.path).arg("--json"))
    }

    /// Asserts that `statescope why`, with these arguments after the trace, says each of the phrases.
    #[track_caller]
    pub fn assert_why(&self, arguments: &[&str], phrases: &[&str]) {
        let answer = stdout_of(statescope("why").arg(&self.path).args(arguments));
        for phrase in phrases {
            assert!(answer.contains(phrase), "`{phrase}` is not in:\n{answer}");
        }
    }

    /// What `statescope log` warns of.
    pub fn warnings(&self) -> Vec<String> {
        let log = run(statescope("log").arg(&self.path));
        assert!(log.status.success(), "{log:?}");
        String::from_utf8_lossy(&log.stderr)
            .lines()
            .filter(|line| !line.starts_with("note:"))
            .map(str::to_owned)
            .collect()
    }

    /// The records of one kind, as `convert` spells them.
    pub fn records(&self, kind: &str) -> Vec<Value> {
        let twin = Self::named("twin.jsonl");
        stdout_of(statescope("convert").arg(&self.path).arg(&twin.path));
        twin.lines().into_iter().filter(|line| line["record"] == kind).collect()
    }

    /// What an emitter wrote to a file.
    pub fn lines(&self) -> Vec<Value> {
        json_lines(&fs::read_to_string(&self.path).unwrap())
    }
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"))).collect()
}

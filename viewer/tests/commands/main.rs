//! The commands, through the real binary.

mod answers;
mod brawler;
mod cases;
mod causes;
mod connect;
mod engine_charts;
mod errors;
mod exports;
mod manual;
mod names;
mod overwriting;
mod replay;
mod stopped_game;
mod thin;
mod unseen;
#[path = "../../../core/tests/support/wait.rs"]
mod wait;
mod whole_game;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// A scratch folder with the sample traces and their expectations.
struct Workspace(tempfile::TempDir);

struct RunOutput {
    status: i32,
    out: String,
    err: String,
}

impl Workspace {
    fn new() -> Self {
        let workspace = Self(tempfile::tempdir().unwrap());
        for entry in std::fs::read_dir(repository().join("sample-traces")).unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                std::fs::copy(entry.path(), workspace.0.path().join(entry.file_name())).unwrap();
            }
        }
        workspace
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Copies one of other engines' traces, or its expectations.
    fn copy(&self, name: &str) {
        std::fs::copy(repository().join("viewer/tests/foreign/inputs/json-lines").join(name), self.path(name)).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Arguments are split at spaces, except inside double quotes.
    fn command(&self, line: &str) -> Command {
        let parts = line.split('"').enumerate();
        let args =
            parts.flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() });
        let mut command = Command::new(env!("CARGO_BIN_EXE_statescope"));
        command.args(args).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE").stdin(Stdio::null());
        command
    }

    fn run(&self, line: &str) -> RunOutput {
        let output = wait::run(&mut self.command(line));
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        RunOutput { status: output.status.code().unwrap(), out, err }
    }

    /// The output of a command that must end with this status.
    #[track_caller]
    fn expect(&self, status: i32, line: &str) -> String {
        let output = self.run(line);
        assert_eq!(output.status, status, "{line}\n{}{}", output.out, output.err);
        output.out
    }

    #[track_caller]
    fn json(&self, status: i32, line: &str) -> Vec<Value> {
        self.expect(status, &format!("{line} --json")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn column(list: &[Value], key: &str) -> Value {
    list.iter().map(|item| item[key].clone()).collect()
}

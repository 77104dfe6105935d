//! Compiles the programs, each once.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::wait::stdout_of;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Build {
    Cpp,
    ThreadSanitizer,
    AddressSanitizer,
    CSharp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Program {
    Example,
    Probe,
}

pub fn integrations() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../integrations")
}

pub fn probes() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/engines/probes")
}

/// Copies a folder's files and folders, except what npm has installed there.
pub fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (source, copy) = (entry.path(), to.join(entry.file_name()));
        if source.is_file() {
            std::fs::copy(source, copy).unwrap();
        } else if entry.file_name() != "node_modules" {
            copy_folder(&source, &copy);
        }
    }
}

pub fn scratch() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("engines");
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

impl Build {
    pub fn source(self, program: Program) -> PathBuf {
        match (self, program) {
            (Self::CSharp, Program::Example) => integrations().join("csharp/Sentry.cs"),
            (Self::CSharp, Program::Probe) => probes().join("Probe.cs"),
            (_, Program::Example) => integrations().join("cpp/hero.cpp"),
            (_, Program::Probe) => probes().join("probe.cpp"),
        }
    }

    /// `CXX_RUNNER` names what runs a cross-compiler's programs, such as Wine.
    pub fn command(self, program: Program) -> Command {
        static BUILT: [[OnceLock<PathBuf>; 2]; 4] = [const { [const { OnceLock::new() }; 2] }; 4];
        let built = BUILT[self as usize][program as usize].get_or_init(|| self.compile(program));
        let runner = if self == Self::CSharp { Some("mono".into()) } else { std::env::var_os("CXX_RUNNER") };
        let Some(runner) = runner else { return Command::new(built) };
        let mut command = Command::new(runner);
        command.arg(built);
        command
    }

    fn compile(self, program: Program) -> PathBuf {
        let built = scratch().join(format!("{self:?}{program:?}.exe"));
        let flags = match self {
            Self::Cpp => "-O2",
            Self::ThreadSanitizer => "-g -fsanitize=thread",
            Self::AddressSanitizer => {
                "-g -fsanitize=address,undefined -fno-sanitize-recover -DSTATESCOPE_SEPARATE -DSTATESCOPE_IMPLEMENTATION"
            }
            Self::CSharp => {
                let mut mcs = Command::new("mcs");
                mcs.args(["-langversion:7", "-warnaserror", "-codepage:utf8", &format!("-out:{}", built.display())]);
                stdout_of(mcs.arg(integrations().join("csharp/Statescope.cs")).arg(self.source(program)));
                return built;
            }
        };
        let compiler = std::env::var("CXX").unwrap_or("c++".into());
        let mut cxx = Command::new(&compiler);
        cxx.args("-std=c++17 -pthread -fno-exceptions -fno-rtti".split(' ')).args(flags.split(' '));
        cxx.args("-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror".split(' '));
        cxx.arg("-I").arg(integrations().join("cpp")).arg(self.source(program)).arg("-o").arg(&built);
        if cfg!(windows) || compiler.contains("mingw") {
            cxx.args(["-static", "-lws2_32"]);
        }
        stdout_of(&mut cxx);
        built
    }
}

//! The real window, opened with no display.

mod input;

use std::path::{Path, PathBuf};

use statescope::Start;
use statescope::window::App;

use self::input::{Driver, screen};

pub type Window = Driver<App>;

pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../sample-traces").join(name).with_extension("sstrace")
}

impl Window {
    pub fn start(start: Start) -> Self {
        Self(screen().build_eframe(|creation| App::new(creation, start)))
    }

    pub fn open(path: impl Into<PathBuf>) -> Self {
        Self::start(Start::File(path.into()))
    }
}

//! What is open and what is selected, apart from how it is drawn.

mod breakpoints;
mod chart_runner;
mod cursor;
mod editor;
mod expected;
mod file_watcher;
mod frame_cache;
mod run;
mod source;
mod what_if;

pub use breakpoints::Breakpoints;
pub use chart_runner::ChartRunner;
pub use cursor::{Cursor, Location, within};
pub use editor::{ChartEditor, OpenDraft, ShownChange, Tuning};
pub use expected::ExpectationSet;
pub use file_watcher::FileWatcher;
pub use frame_cache::FrameCache;
pub use run::Run;
pub use source::{Connection, LoadedFile, Source, SourceState, file_name};

pub use what_if::{Edit, WhatIfModel, WhatIfResult};

use std::collections::HashSet;
use std::net::SocketAddr;
use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use bevy_app::AppExit;
use bevy_ecs::prelude::*;
use statescope_recorder::Recorder;

/// Past this many different mistakes, more would only fill the log.
const MAX_MISTAKES: usize = 256;

/// The app's [`Recorder`], for notes, dumps and the level's outline.
#[derive(Resource, Debug)]
pub struct AppRecorder {
    recorder: Recorder,
    pub(crate) addr: Option<SocketAddr>,
    mistakes: Mutex<HashSet<String>>,
}

impl AppRecorder {
    pub(crate) fn new(recorder: Recorder) -> Self {
        Self { recorder, addr: None, mistakes: Mutex::default() }
    }

    /// Where the plugin serves debuggers, if it does.
    pub fn addr(&self) -> Option<SocketAddr> {
        self.addr
    }

    /// Logs a mistake in the game, and notes it in the trace. A crowd makes the same one many times, so only once.
    pub(crate) fn report_mistake(&self, text: String) {
        if self.is_new(&text) {
            self.report_error(&text);
        }
    }

    /// Notes what may be a mistake in the trace, the first time.
    pub(crate) fn note_once(&self, text: String) {
        if self.is_new(&text) {
            self.recorder.note(text);
        }
    }

    fn is_new(&self, text: &str) -> bool {
        let mut mistakes = self.mistakes.lock().unwrap_or_else(PoisonError::into_inner);
        mistakes.len() < MAX_MISTAKES && !mistakes.contains(text) && mistakes.insert(text.to_owned())
    }

    /// Logs an error, and notes it in the trace.
    pub(crate) fn report_error(&self, text: &str) {
        log::error!("{text}");
        self.recorder.note(text);
    }
}

impl Deref for AppRecorder {
    type Target = Recorder;

    fn deref(&self) -> &Recorder {
        &self.recorder
    }
}

pub(crate) fn log_errors(recorder: Res<AppRecorder>) {
    while let Some(error) = recorder.take_error() {
        log::error!("{error}");
    }
}

/// Some runners end the process without dropping the app, and its trace would then count as a crash.
pub(crate) fn close_on_exit(recorder: Res<AppRecorder>, exits: MessageReader<AppExit>) {
    if !exits.is_empty()
        && let Err(error) = recorder.close()
    {
        log::error!("{error}");
    }
}

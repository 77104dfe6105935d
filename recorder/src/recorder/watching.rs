//! The recorder's method of the feature `watch`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use statescope_core::Chart;
use statescope_core::file::ChartFile;

use super::{Recorder, Shared};
use crate::error::Error;
use crate::options::truncate;
use crate::thread::spawn;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

type Cause = Box<dyn std::error::Error + Send + Sync>;

impl Recorder {
    /// Loads a JSON chart file, and [reloads](Chart::reload) the chart whenever the file changes, until the recorder is dropped.
    ///
    /// A version that does not build or bind changes nothing. Why is logged, noted in the trace, and given by
    /// [`take_error`](Self::take_error).
    pub fn watch_chart(&self, path: impl AsRef<Path>) -> Result<Arc<Chart>, Error> {
        let path = path.as_ref().to_owned();
        let failure = |cause| Error::Chart { path: path.clone(), cause };
        let text = std::fs::read_to_string(&path).map_err(|error| failure(error.into()))?;
        let chart = build(&text).map_err(failure)?;
        let watcher = ChartWatcher { path, text, chart: Arc::clone(&chart), recorder: Arc::downgrade(&self.0) };
        spawn("statescope-watch", move || watcher.run()).map(|()| chart)
    }
}

fn build(text: &str) -> Result<Arc<Chart>, Cause> {
    Ok(ChartFile::from_json(text)?.runnable()?)
}

struct ChartWatcher {
    path: PathBuf,
    /// The last version that was tried.
    text: String,
    chart: Arc<Chart>,
    recorder: Weak<Shared>,
}

impl ChartWatcher {
    /// It compares text, as two saves within one tick of a file system's clock have the same time.
    fn run(mut self) {
        let mut seen = None;
        while self.recorder.strong_count() > 0 {
            std::thread::sleep(POLL_INTERVAL);
            // An editor may save in several writes, or remove the file first, so a version must be there twice.
            let changed = std::fs::read_to_string(&self.path).ok().filter(|text| *text != self.text);
            match changed {
                Some(text) if seen.as_ref() == Some(&text) => self.reload(text),
                changed => seen = changed,
            }
        }
    }

    fn reload(&mut self, text: String) {
        self.text = text;
        match build(&self.text).and_then(|new| Ok(self.chart.reload(&new)?)) {
            Ok(chart) => self.chart = chart,
            Err(cause) => {
                let error = Error::Chart { path: self.path.clone(), cause };
                log::error!("not reloaded: {error}");
                if let Some(recorder) = self.recorder.upgrade() {
                    recorder.queue.note(truncate(&format!("not reloaded: {error}")).to_owned());
                    recorder.errors.add(error);
                }
            }
        }
    }
}

use std::path::{Path, PathBuf};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use egui::Context;

/// Notices when a file is saved. It polls the path, since editors replace a file rather than write to it.
pub struct FileWatcher {
    path: PathBuf,
    changes: Receiver<()>,
    _alive: Sender<()>,
}

impl FileWatcher {
    pub fn new(ctx: &Context, path: PathBuf) -> Self {
        let ((changed, changes), (alive, dropped), ctx) = (bounded(1), bounded(0), ctx.clone());
        let watched = path.clone();
        let stamp = move || watched.metadata().ok().map(|file| (file.modified().ok(), file.len()));
        let mut last = stamp();
        _ = std::thread::Builder::new().name("statescope-watch".into()).spawn(move || {
            while dropped.recv_timeout(Duration::from_millis(250)) == Err(RecvTimeoutError::Timeout) {
                let now = stamp();
                if now.is_some() && std::mem::replace(&mut last, now) != now {
                    _ = changed.try_send(());
                    ctx.request_repaint();
                }
            }
        });
        Self { path, changes, _alive: alive }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the file has changed since the last call.
    pub fn changed(&self) -> bool {
        self.changes.try_recv().is_ok()
    }
}

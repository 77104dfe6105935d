//! Where runs come from.

use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use egui::Context;
use egui::mutex::Mutex;
use statescope_analysis::overview::Overview;
use statescope_analysis::stage::{is_chart, open_chart};
use statescope_analysis::{Progress, Trace};
use statescope_core::file::ChartFile;
use statescope_import::{Feed, FeedEvent, ReadOptions};
use statescope_recorder::Recorder;
use statescope_recorder::live::{Access, Command, Link, LinkEvent, Status};
use statescope_trace::format::{Block, RunInfo};
use statescope_trace::{Breakpoint, Hit};

use super::{ChartRunner, FileWatcher, Run};

/// All the runs of a live source stay within this much memory, by dropping the oldest frames.
const LIVE_BYTES: usize = 512 << 20;
const MOST_RUNS: usize = 32;
const MOST_NOTICES: usize = 20;
const LINK_LOST: &str = "The link was lost before the game closed its recording";

/// What the window has open.
pub enum Source {
    /// A trace that is whole, and its file if it has one.
    Recording(Option<FileWatcher>),
    /// A game on Statescope's recorder.
    Game(Link),
    /// Other engines, or a file that is being written.
    Feed,
    /// A chart that the user runs by hand.
    Chart(Box<ChartRunner>),
}

/// The runs and status that a source's thread updates and the viewer reads.
#[derive(Default)]
pub struct SourceState {
    pub runs: Vec<Run>,
    pub connection: Connection,
    /// What the user should be told.
    pub notices: Vec<String>,
}

/// The status of a live source.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Connection {
    /// The source is not live.
    #[default]
    None,
    /// No game is attached, for this reason.
    Waiting(String),
    Attached(Status),
    /// The game is connected but sends nothing, as when a native debugger has stopped it.
    Silent,
    /// An importer's own status line.
    Feeding(String),
}

impl Connection {
    /// What to tell the user of [`Self::Silent`].
    pub const SILENT: &str = "The game does not answer. It may be stopped in a native debugger.";

    /// The hit that the game is stopped on.
    pub fn stop(&self) -> Option<Hit> {
        if let Self::Attached(status) = self { status.hit.filter(|_| status.paused) } else { None }
    }
}

/// A file that has been read.
pub enum LoadedFile {
    Trace(Box<Run>),
    Chart(ChartFile),
}

/// What the window calls a file.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

impl LoadedFile {
    pub fn file(path: &Path, options: &ReadOptions, progress: &Progress) -> Result<Self, String> {
        if is_chart(path) {
            open_chart(path).map(Self::Chart)
        } else {
            Trace::open_with(path, options, progress).map(|trace| {
                if let Some(summary) = &trace.summary {
                    trace.warn(summary);
                }
                Self::trace(trace, progress)
            })
        }
        .map_err(|error| error.to_string())
    }

    pub fn trace(trace: Trace, progress: &Progress) -> Self {
        Self::Trace(Box::new(Run::read(trace, progress)))
    }
}

impl SourceState {
    pub fn notice(&mut self, notice: impl Into<String>) {
        let notice = notice.into();
        self.notices.retain(|other| *other != notice);
        self.notices.drain(..self.notices.len().saturating_sub(MOST_NOTICES - 1));
        self.notices.push(notice);
    }

    /// Warns that a run breaks off, unless the game closed it or the link was down already.
    fn report_lost_link(&mut self, info: &RunInfo, why: &str) {
        let run = self.runs.iter().find(|run| run.trace.run == *info);
        if let (Connection::Attached(_) | Connection::Silent, Some(frame)) =
            (&self.connection, run.and_then(|run| run.trace.unfinished_frame()))
        {
            self.notice(format!("{LINK_LOST} ({why}). What happened from frame {frame} on may be missing."));
        }
    }

    /// Adds a block to its run, which may be new.
    pub fn push(&mut self, info: &RunInfo, block: Block, growing: bool) {
        self.push_within(LIVE_BYTES, info, block, growing);
    }

    fn push_within(&mut self, bytes: usize, info: &RunInfo, block: Block, growing: bool) {
        let index = self.runs.iter().position(|run| run.trace.run == *info).unwrap_or_else(|| {
            self.runs.push(Run::new(Trace::new(info.clone()), Overview::default()));
            self.runs.len() - 1
        });
        let run = &mut self.runs[index];
        run.push(block);
        (run.growing, run.between_frames) = (growing && !run.trace.is_closed(), !growing);
        if self.runs.len() > MOST_RUNS
            || self.runs[index].is_due_for_trim() && self.runs.iter().map(Run::bytes).sum::<usize>() > bytes
        {
            self.make_room(index);
        }
    }

    fn make_room(&mut self, active: usize) {
        match (0..self.runs.len())
            .find(|&index| index != active && (self.runs[index].trace.is_closed() || self.runs.len() > MOST_RUNS))
        {
            Some(oldest) => drop(self.runs.remove(oldest)),
            None => {
                if let Some(largest) = self.runs.iter_mut().max_by_key(|run| run.bytes()) {
                    largest.trim();
                }
            }
        }
        self.notice("The oldest frames were dropped to bound the window's memory. `statescope connect -o FILE` records without a limit.");
    }
}

impl Source {
    /// Attaches to a game, and keeps trying.
    pub fn game(
        ctx: &Context,
        shared: &Arc<Mutex<SourceState>>,
        addr: &str,
        token: Option<String>,
        breakpoints: Vec<Breakpoint>,
    ) -> Self {
        let link = Link::connect(addr, token);
        link.send(Command::Breakpoints(breakpoints));
        shared.lock().connection = Connection::Waiting(format!("connecting to {addr}"));
        Self::linked(ctx, shared, link)
    }

    /// Attaches to a recorder in this process.
    pub fn in_process(ctx: &Context, shared: &Arc<Mutex<SourceState>>, recorder: &Recorder) -> Self {
        shared.lock().connection = Connection::Waiting("reading the recorder's ring".to_owned());
        Self::linked(ctx, shared, recorder.link(Access::Control))
    }

    fn linked(ctx: &Context, shared: &Arc<Mutex<SourceState>>, link: Link) -> Self {
        let mut info = RunInfo::default();
        spawn_receiver(ctx, Arc::downgrade(shared), link.events().clone(), move |shared, event| {
            match &event {
                LinkEvent::Connected(run) if *run == info => {
                    shared.notices.retain(|notice| !notice.starts_with(LINK_LOST))
                }
                LinkEvent::Disconnected(why) => shared.report_lost_link(&info, why),
                _ => {}
            }
            let mut set =
                |connection: Connection| std::mem::replace(&mut shared.connection, connection.clone()) != connection;
            let changed = match event {
                LinkEvent::Connected(run) => {
                    info = run;
                    set(Connection::Attached(Status::default()))
                }
                LinkEvent::Status(status) => set(Connection::Attached(status)),
                LinkEvent::Disconnected(why) => set(Connection::Waiting(why)),
                LinkEvent::Silent => set(Connection::Silent),
                LinkEvent::Block(block) => {
                    shared.push(&info, block, true);
                    true
                }
                LinkEvent::Refused { reason, .. } => {
                    shared.notice(format!("The game refused: {reason}"));
                    true
                }
                _ => false,
            };
            // A paused game's last frame is complete, and a disconnected game's run no longer grows.
            let paused = if let Connection::Attached(status) = shared.connection { Some(status.paused) } else { None };
            for run in &mut shared.runs {
                let paused = paused.filter(|_| run.trace.run == info && !run.trace.is_closed());
                let now = (paused == Some(false), paused == Some(true));
                run.revision += u64::from((run.growing, run.between_frames) != now);
                (run.growing, run.between_frames) = now;
            }
            changed
        });
        Self::Game(link)
    }

    /// Takes runs from an importer.
    pub fn feed(ctx: &Context, shared: &Arc<Mutex<SourceState>>, feed: Feed) -> Self {
        shared.lock().connection = Connection::Feeding("waiting".to_owned());
        spawn_receiver(ctx, Arc::downgrade(shared), feed, |shared, event| {
            match event {
                // Another engine may send lines only when something happens, so its last frame must be shown at once.
                FeedEvent::Block(info, block) => shared.push(&info, block, false),
                FeedEvent::Status(status) => shared.connection = Connection::Feeding(status),
                FeedEvent::Warning(warning) => shared.notice(warning),
            }
            true
        });
        Self::Feed
    }

    /// The trace or the chart that was opened, if it is a file.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Recording(file) => file.as_ref().map(FileWatcher::path),
            Self::Chart(runner) => runner.file_watcher.as_ref().map(FileWatcher::path),
            Self::Game(_) | Self::Feed => None,
        }
    }

    /// Whether its runs grow.
    pub fn is_live(&self) -> bool {
        !matches!(self, Self::Recording(_))
    }
}

/// Applies events on a thread until the viewer drops `shared`. `apply` returns whether anything changed.
fn spawn_receiver<E: Send + 'static>(
    ctx: &Context,
    shared: Weak<Mutex<SourceState>>,
    events: Receiver<E>,
    mut apply: impl FnMut(&mut SourceState, E) -> bool + Send + 'static,
) {
    let ctx = ctx.clone();
    _ = std::thread::Builder::new().name("statescope-source".into()).spawn(move || {
        loop {
            match (events.recv_timeout(Duration::from_millis(200)), shared.upgrade()) {
                (Err(RecvTimeoutError::Disconnected), _) | (_, None) => return,
                (Ok(event), Some(shared)) => {
                    if apply(&mut shared.lock(), event) {
                        ctx.request_repaint();
                    }
                }
                (Err(RecvTimeoutError::Timeout), Some(_)) => {}
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use statescope_analysis::FrameReader;
    use statescope_analysis::stage::Stage;
    use statescope_core::{State, file, ms};

    use super::*;

    #[test]
    fn a_long_run_drops_its_oldest_frames_and_keeps_the_newest_readable() {
        const BYTES: usize = 1 << 20;
        let blink = [State::new("On").after(ms(10), "Off"), State::new("Off").after(ms(10), "On")];
        let mut stage = Stage::new(&State::new("Lamp").initial("On").states(blink).build().unwrap());
        let (mut shared, mut most) = (SourceState::default(), 0);
        for _ in 0..10_000 {
            for _ in 0..20 {
                stage.apply(&file::Command::Tick(ms(10))).unwrap();
            }
            for block in stage.take_blocks() {
                shared.push_within(BYTES, &stage.run_info(), block, false);
            }
            most = most.max(shared.runs[0].bytes());
        }
        let run = &shared.runs[0];
        assert!(most < BYTES * 5 / 4, "it grew to {most} bytes");
        assert!(run.first().0 > 100_000 && run.last().0 == 200_000, "{:?}", run.trace.frames());
        for frame in [run.first(), run.first().plus(1), run.last()] {
            let leaf = ["On", "Off"][frame.0 as usize % 2];
            assert_eq!(
                FrameReader::default().read(&run.trace, Stage::MACHINE, frame).0.report().unwrap().paths(),
                [leaf]
            );
            assert_eq!(run.describe_state(&run.overview.lanes()[0], frame), leaf);
        }
        assert_eq!(shared.notices.len(), 1);
    }
}

//! One open source, with the cursor in it and the views of it.

mod deeds;
mod layout;
mod saving;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use eframe::egui::Context;
use eframe::egui::mutex::Mutex;
use statescope_analysis::overview::Lane;
use statescope_core::Chart;
use statescope_core::file::Command;
use statescope_recorder::{Breakpoint, Frame, Hit, Watch};

use super::action::Tab;
use super::job::{Job, Task};
use super::model::{Connection, Cursor, Expected, Reading, Run, Shared, Source};
use super::panels::Panels;

/// Playback takes a frame for this long if the trace has no times, and never for longer than the most.
const USUAL_FRAME: Duration = Duration::from_nanos(16_666_667);
const LONGEST_FRAME: Duration = Duration::from_millis(500);

pub struct Session {
    /// What the title calls the source.
    pub name: String,
    source: Source,
    /// A live source's thread adds to this between UI frames.
    shared: Arc<Mutex<Shared>>,
    cursor: Cursor,
    pub expected: Expected,
    pub breakpoints: Vec<Breakpoint>,
    hits: Job<Vec<Breakpoint>, Vec<Hit>>,
    reading: Reading,
    tab: Tab,
    panels: Panels,
    /// Whether the cursor still has to be put on something worth seeing.
    opening: bool,
    /// The newest run and the game's last stop that the cursor was moved to.
    newest: Option<u64>,
    stopped_by: Option<Hit>,
    /// Time that playback has not yet spent on a frame.
    unplayed: Duration,
    saving: Vec<Task<Result<String, String>>>,
    /// The last thing that went well, such as a file that was written.
    done: Option<String>,
}

impl Session {
    /// `source` is given what it shares with the window, to fill.
    pub fn new(name: String, source: impl FnOnce(&Arc<Mutex<Shared>>) -> Source) -> Self {
        let shared = Arc::default();
        let source = source(&shared);
        let (cursor, opening) = (Cursor::new(source.is_live()), !source.is_live());
        let (expected, breakpoints, hits, reading, tab, panels) = Default::default();
        let (newest, stopped_by, unplayed, saving, done) = Default::default();
        Self {
            name,
            source,
            shared,
            cursor,
            expected,
            breakpoints,
            hits,
            reading,
            tab,
            panels,
            opening,
            newest,
            stopped_by,
            unplayed,
            saving,
            done,
        }
    }

    /// The file that is open, if the source is one.
    pub fn path(&self) -> Option<&Path> {
        if let Source::Recording(path) = &self.source { path.as_deref() } else { None }
    }

    fn run<'a>(&self, shared: &'a Shared) -> Option<&'a Run> {
        shared.runs.iter().find(|run| Some(run.key) == self.cursor.run)
    }

    fn selection<'a>(&self, shared: &'a Shared) -> Option<(&'a Run, &'a Lane, &'a Arc<Chart>)> {
        let run = self.run(shared)?;
        let lane = run.lane(self.cursor.machine)?;
        Some((run, lane, run.chart(lane)?))
    }

    /// Catches up with the source, the files and the clock, before anything is drawn.
    fn keep_up(&mut self, ctx: &Context, shared: &mut Shared) {
        if let Source::Chart(designer) = &mut self.source {
            designer.keep_up(shared);
        }
        self.saving.retain(|task| {
            let Some(result) = task.poll() else { return true };
            result.flatten().map_or_else(|why| shared.notice(why), |done| self.done = Some(done));
            false
        });
        if self.cursor.playing {
            self.play(ctx, shared);
        }

        // A restarted game takes the cursor along only if that was keeping up with the old one.
        let Some(newest) = shared.runs.iter().rfind(|run| !run.overview.lanes().is_empty()) else { return };
        let moves_on = self.newest.replace(newest.key) != Some(newest.key) && self.cursor.following;
        let run = self.run(shared).filter(|_| !moves_on).unwrap_or(newest);
        let hit = if let Connection::Attached(status) = &shared.connection {
            status.hit.filter(|_| status.paused)
        } else {
            None
        };
        let stop = hit.filter(|_| std::mem::replace(&mut self.stopped_by, hit) != hit);
        let run = if stop.is_some() { newest } else { run };
        self.cursor.following |= stop.is_some();
        self.cursor.settle(run);
        stop.into_iter().for_each(|hit| self.cursor.select_machine(run, hit.machine));

        self.expected.keep_up(ctx, run);
        if !self.breakpoints.is_empty() {
            self.hits.ask(ctx, run, self.breakpoints.clone(), |trace, breakpoints| {
                let mut watch = Watch::new(breakpoints);
                trace.replay(Frame::ALL, &mut watch);
                watch.take_hits()
            });
        }
        if let Some(machine) = self.cursor.machine.filter(|_| !self.source.is_live() && !self.opening) {
            self.reading.read_ahead(ctx, run, machine);
        }
        if self.opening && self.expected.covers(run) {
            self.opening = false;
            self.open_on_something(run);
        }
    }

    /// The first mismatch; else the first event, unless the recording broke off, when its end is what matters.
    fn open_on_something(&mut self, run: &Run) {
        let first_event =
            || run.lane(self.cursor.machine).and_then(|lane| Some((lane.marks.first()?.frame, lane.id, None)));
        match self.expected.results.mismatches.first() {
            Some(mismatch) => self.visit(run, mismatch.frame, mismatch.machine, mismatch.event),
            None if !run.trace.is_closed() => self.cursor.seek(run, run.last()),
            None => {
                first_event().into_iter().for_each(|(frame, machine, event)| self.visit(run, frame, machine, event))
            }
        }
    }

    fn hits(&self) -> &[Hit] {
        self.hits.answer().filter(|_| !self.breakpoints.is_empty()).map_or(&[], Vec::as_slice)
    }

    fn play(&mut self, ctx: &Context, shared: &mut Shared) {
        ctx.request_repaint();
        self.unplayed += Duration::from_secs_f32(ctx.input(|input| input.stable_dt).min(0.1) * self.cursor.speed);
        if let Source::Chart(designer) = &mut self.source
            && self.cursor.following
        {
            let ticks = self.unplayed.div_duration_f64(USUAL_FRAME) as u32;
            self.unplayed = self.unplayed.saturating_sub(USUAL_FRAME * ticks);
            return designer.apply((0..ticks).map(|_| Command::Tick(USUAL_FRAME)), shared);
        }
        let Some((run, machine)) = self.run(shared).zip(self.cursor.machine) else { return };
        // Until the breakpoints' hits are known, playback could run past one.
        if !self.breakpoints.is_empty() && self.hits.answer().is_none() {
            return self.unplayed = Duration::ZERO;
        }
        let here = self.cursor.frame;
        let time = self.reading.get(run, machine, here).1;
        let length = Duration::from(self.reading.get(run, machine, here.plus(1)).1 - time);
        let length = if length.is_zero() { USUAL_FRAME } else { length.min(LONGEST_FRAME) };
        let frames = self.unplayed.div_duration_f64(length) as u32;
        self.unplayed = self.unplayed.saturating_sub(length * frames);

        let goal = here.plus(frames.into());
        match self.hits().iter().find(|hit| here < hit.frame && hit.frame <= goal).copied() {
            Some(hit) => self.visit(run, hit.frame, hit.machine, None),
            None => {
                self.cursor.seek(run, goal);
                if goal >= run.last() {
                    (self.cursor.playing, self.cursor.following) = (false, self.source.is_live());
                }
            }
        }
    }
}

//! What debuggers' commands do to the game.

use std::sync::Arc;

use statescope_core::def::ChartDef;
use statescope_core::{Chart, Intervention, Problem};
use statescope_trace::{Breakpoint, BreakpointWatcher, Hit, MachineId};

use super::protocol::{Command, Status};
use crate::queue::{Queue, Sink};
use crate::recording::{Recording, Viewer, ViewerId};

/// Every one is tried on every record, while the game waits.
const MAX_BREAKPOINTS: usize = 256;

const NO_MACHINE: &str = "the game has no such machine now";

/// Who has paused the game, if anybody.
pub(super) struct Control {
    queue: Arc<Queue>,
    pause: Option<Pause>,
}

#[derive(Clone, Copy)]
struct Pause {
    by: ViewerId,
    /// The frames that may still begin.
    steps: u32,
    /// Whether the game has asked to begin a frame and been refused.
    stopped: bool,
    hit: Option<Hit>,
}

impl Control {
    pub fn new(queue: Arc<Queue>) -> Self {
        Self { queue, pause: None }
    }

    pub fn status(&self, viewer: ViewerId, has_control: bool, recording: &Recording) -> Status {
        let hit = self.pause.filter(|pause| pause.by == viewer).and_then(|pause| pause.hit);
        Status {
            control: has_control,
            paused: self.pause.is_some_and(|pause| pause.stopped),
            frame: recording.current_frame(),
            hit,
        }
    }

    /// Carries out a command, or says why not.
    pub fn execute(&mut self, by: ViewerId, command: &Command, recording: &mut Recording) -> Result<(), String> {
        match (command, &mut self.pause) {
            (Command::Pause | Command::Step, None) => {
                self.pause = Some(Pause { by, steps: 0, stopped: false, hit: None })
            }
            (Command::Pause, Some(pause)) => pause.steps = 0,
            (Command::Step, Some(pause)) => {
                *pause = Pause { by, steps: pause.steps.saturating_add(1), hit: None, ..*pause }
            }
            (Command::Resume, _) => self.resume("the debugger resumed the game", recording),
            (Command::Breakpoints(breakpoints), _) => set_breakpoints(by, breakpoints, recording)?,
            (Command::Send { machine, event, fields }, _) => self.intervene(*machine, recording, |chart| {
                let kind = chart.find_event(event)?;
                Ok(Intervention::Send(kind, chart.payload(kind, fields)?.into_vec()))
            })?,
            (Command::Set { machine, var, value }, _) => self.intervene(*machine, recording, |chart| {
                let var = chart.find_var(var)?;
                Ok(Intervention::Set(var, chart.value_for(var, value)?))
            })?,
            (Command::Reload { machine, chart }, _) => reload(*machine, chart, recording)?,
            (Command::Force { machine, state }, _) => {
                self.intervene(*machine, recording, |chart| chart.find(state).map(Intervention::Force))?;
            }
        }
        self.update_frame_check(recording);
        Ok(())
    }

    /// Lets the game go on if this viewer paused it.
    pub fn remove_viewer(&mut self, viewer: ViewerId, recording: &mut Recording) {
        if self.pause.is_some_and(|pause| pause.by == viewer) {
            self.resume("the debugger left, so the game resumed", recording);
        }
        self.update_frame_check(recording);
    }

    /// The game has finished a frame. Returns whether it must not begin the next.
    pub fn is_paused(&mut self, recording: &mut Recording) -> bool {
        recording.end_frame();
        for index in 0..recording.viewers.len() {
            let viewer = &mut recording.viewers[index];
            if let Some(&hit) = viewer.watcher.take_hits().first() {
                self.pause = Some(Pause { by: viewer.id, steps: 0, stopped: true, hit: Some(hit) });
                let note =
                    format!("the game stopped at a breakpoint: {}", viewer.watcher.breakpoints()[hit.breakpoint]);
                recording.note(&note);
            }
        }
        let Some(pause) = &mut self.pause else { return false };
        if !std::mem::replace(&mut pause.stopped, true) {
            recording.note("the debugger paused the game");
        }
        if pause.steps == 0 {
            return true;
        }
        pause.steps -= 1;
        recording.note("the debugger stepped one frame");
        false
    }

    fn resume(&mut self, note: &str, recording: &mut Recording) {
        if self.pause.take().is_some_and(|pause| pause.stopped) {
            recording.note(note);
        }
    }

    fn update_frame_check(&self, recording: &Recording) {
        let has_breakpoints = recording.viewers.iter().any(|viewer| !viewer.watcher.breakpoints().is_empty());
        self.queue.debugger.set_checks_frames(has_breakpoints || self.pause.is_some());
    }

    fn intervene(
        &self,
        id: MachineId,
        recording: &Recording,
        resolve: impl FnOnce(&Chart) -> Result<Intervention, Problem>,
    ) -> Result<(), String> {
        let machine = recording.encoder().machine(id).ok_or(NO_MACHINE)?;
        if !Arc::ptr_eq(machine.chart.latest(), &machine.chart) {
            return Err("the machine moves to a new chart in its next step; send this again after that".to_owned());
        }
        let intervention = resolve(&machine.chart).map_err(|problem| problem.to_string())?;
        let posted = self.queue.debugger.post(id, intervention, |id| recording.encoder().machine(id).is_some());
        if posted { Ok(()) } else { Err("too many commands are waiting for a step".to_owned()) }
    }
}

fn reload(machine: MachineId, def: &ChartDef, recording: &mut Recording) -> Result<(), String> {
    let chart = &recording.encoder().machine(machine).ok_or(NO_MACHINE)?.chart;
    let new =
        chart.reload_def(ChartDef { sent_by_debugger: true, ..def.clone() }).map_err(|error| error.to_string())?;
    recording.note(&format!("the debugger sent a new chart for {}", new.name()));
    Ok(())
}

fn set_breakpoints(by: ViewerId, breakpoints: &[Breakpoint], recording: &mut Recording) -> Result<(), String> {
    if breakpoints.len() > MAX_BREAKPOINTS {
        return Err(format!("{} breakpoints are past the limit of {MAX_BREAKPOINTS}", breakpoints.len()));
    }
    let is_changed = |viewer: &Viewer| viewer.id == by && viewer.watcher.breakpoints() != breakpoints;
    if let Some(index) = recording.viewers.iter().position(is_changed) {
        let watcher = BreakpointWatcher::starting_at(breakpoints.to_vec(), recording.encoder().world());
        recording.viewers[index].watcher = watcher;
    }
    Ok(())
}

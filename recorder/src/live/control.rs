//! What debuggers' commands do to the game.

use std::sync::Arc;

use statescope_core::{Chart, Intervention, Problem};

use super::protocol::{Command, Status};
use super::session::ViewerId;
use crate::queue::Queue;
use crate::worker::Journal;
use statescope_trace::{Breakpoint, BreakpointWatcher, Hit, MachineId};

/// Every one is tried on every record, while the game waits.
const BREAKPOINTS: usize = 256;

/// Who holds the game, if anybody.
pub(super) struct Control {
    allowed: bool,
    queue: Arc<Queue>,
    hold: Option<Hold>,
}

#[derive(Clone, Copy)]
struct Hold {
    by: ViewerId,
    /// The frames that may still begin.
    steps: u32,
    /// Whether the game has come to the start of a frame and been turned away.
    stopped: bool,
    hit: Option<Hit>,
}

impl Control {
    pub fn new(allowed: bool, queue: Arc<Queue>) -> Self {
        Self { allowed, queue, hold: None }
    }

    pub fn status(&self, viewer: ViewerId, journal: &Journal) -> Status {
        let hit = self.hold.filter(|hold| hold.by == viewer).and_then(|hold| hold.hit);
        Status { control: self.allowed, paused: self.hold.is_some_and(|hold| hold.stopped), frame: journal.now(), hit }
    }

    /// Carries out a command, or says why not.
    pub fn obey(&mut self, by: ViewerId, command: &Command, journal: &mut Journal) -> Result<(), String> {
        if !self.allowed {
            return Err("the game does not allow control".to_owned());
        }
        match (command, &mut self.hold) {
            (Command::Pause | Command::Step, None) => {
                self.hold = Some(Hold { by, steps: 0, stopped: false, hit: None })
            }
            (Command::Pause, Some(hold)) => hold.steps = 0,
            (Command::Step, Some(hold)) => *hold = Hold { by, steps: hold.steps.saturating_add(1), hit: None, ..*hold },
            (Command::Resume, _) => self.release("the debugger resumed the game", journal),
            (Command::Breakpoints(breakpoints), _) => set_breakpoints(by, breakpoints, journal)?,
            (Command::Send { machine, event, fields }, _) => self.intervene(*machine, journal, |chart| {
                let kind = chart.event(event)?;
                Ok(Intervention::Send(kind, chart.payload(kind, fields)?.into_vec()))
            })?,
            (Command::Set { machine, var, value }, _) => self.intervene(*machine, journal, |chart| {
                let var = chart.find_var(var)?;
                Ok(Intervention::Set(var, chart.value_for(var, value)?))
            })?,
            (Command::Force { machine, state }, _) => {
                self.intervene(*machine, journal, |chart| chart.find(state).map(Intervention::Force))?;
            }
        }
        self.set_gate(journal);
        Ok(())
    }

    /// Lets the game go on if this viewer held it.
    pub fn forget(&mut self, viewer: ViewerId, journal: &mut Journal) {
        if self.hold.is_some_and(|hold| hold.by == viewer) {
            self.release("the debugger left, so the game resumed", journal);
        }
        self.set_gate(journal);
    }

    /// The game has finished a frame. Returns whether it must not begin the next.
    pub fn holds(&mut self, journal: &mut Journal) -> bool {
        journal.end_frame();
        for index in 0..journal.viewers.len() {
            let viewer = &mut journal.viewers[index];
            if let Some(&hit) = viewer.watch.take_hits().first() {
                self.hold = Some(Hold { by: viewer.id, steps: 0, stopped: true, hit: Some(hit) });
                let note = format!("the game stopped at a breakpoint: {}", viewer.watch.breakpoints()[hit.breakpoint]);
                journal.note(&note);
            }
        }
        let Some(hold) = &mut self.hold else { return false };
        if !std::mem::replace(&mut hold.stopped, true) {
            journal.note("the debugger paused the game");
        }
        if hold.steps == 0 {
            return true;
        }
        hold.steps -= 1;
        journal.note("the debugger stepped one frame");
        false
    }

    fn release(&mut self, note: &str, journal: &mut Journal) {
        if self.hold.take().is_some_and(|hold| hold.stopped) {
            journal.note(note);
        }
    }

    fn set_gate(&self, journal: &Journal) {
        let is_armed = journal.viewers.iter().any(|viewer| !viewer.watch.breakpoints().is_empty());
        self.queue.remote.set_gated(is_armed || self.hold.is_some());
    }

    fn intervene(
        &self,
        id: MachineId,
        journal: &Journal,
        resolve: impl FnOnce(&Chart) -> Result<Intervention, Problem>,
    ) -> Result<(), String> {
        let machine = journal.encoder.machine(id).ok_or("the game has no such machine now")?;
        let intervention = resolve(&machine.chart).map_err(|problem| problem.to_string())?;
        let posted = self.queue.remote.post(id, intervention, |id| journal.encoder.machine(id).is_some());
        if posted { Ok(()) } else { Err("too many commands are waiting for a step".to_owned()) }
    }
}

fn set_breakpoints(by: ViewerId, breakpoints: &[Breakpoint], journal: &mut Journal) -> Result<(), String> {
    if breakpoints.len() > BREAKPOINTS {
        return Err(format!("{} breakpoints are past the limit of {BREAKPOINTS}", breakpoints.len()));
    }
    let viewer = journal.viewers.iter_mut().find(|viewer| viewer.id == by);
    if let Some(viewer) = viewer.filter(|viewer| viewer.watch.breakpoints() != breakpoints) {
        viewer.watch = BreakpointWatcher::starting_at(breakpoints.to_vec(), journal.encoder.world());
    }
    Ok(())
}

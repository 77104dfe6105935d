//! One pass over a trace, which runs each edited machine beside its recording.

use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Chart, Nanos, Record, StateId};
use statescope_trace::format::Encoder;

use statescope_trace::{
    ChartId, Engine, Frame, Gap, MachineId, Outline, Replica, SnapshotReason, UnknownMachine, Visitor, World,
};

use super::chart_map::ChartMap;
use super::replayed::Replayed;
use super::runner::{EditedChart, Runner};
use super::{InputChange, MachineChanges, WhatIf};
use crate::Trace;

pub(super) struct Pass<'a> {
    what_if: &'a WhatIf,
    trace: &'a Trace,
    /// After a difference before this frame, a machine starts again from its recorded state. After a later one it runs on.
    runs_on_from: Frame,
    frame: Frame,
    charts: FxHashMap<ChartId, Option<Rc<EditedChart>>>,
    machines: Vec<Replayed>,
    index: FxHashMap<MachineId, usize>,
    /// Whether a running machine has records in this frame.
    is_any_touched: bool,
    encoder: Option<Encoder>,
    /// The frames in which a machine should be in a state, and the first in which it is.
    goal: Option<(MachineId, RangeInclusive<Frame>, StateId)>,
    reached: Option<Frame>,
}

impl<'a> Pass<'a> {
    pub fn new(what_if: &'a WhatIf, trace: &'a Trace, runs_on_from: Frame) -> Self {
        let (frame, charts, machines, index, is_any_touched, encoder, goal, reached) = Default::default();
        Self { what_if, trace, runs_on_from, frame, charts, machines, index, is_any_touched, encoder, goal, reached }
    }

    /// Makes it write the other history.
    pub fn with_history(self) -> Self {
        Self { encoder: Some(Encoder::default()), ..self }
    }

    /// Runs it to find the first of `frames` at whose end a machine is in `state`.
    pub fn reach(
        mut self,
        machine: MachineId,
        frames: RangeInclusive<Frame>,
        state: StateId,
    ) -> (Option<Frame>, Option<MachineChanges>) {
        self.goal = Some((machine, frames, state));
        self.trace.replay(self.what_if.frames.clone(), &mut self);
        let replayed = self.machines.into_iter().find(|replayed| replayed.changes.id == machine);
        (self.reached, replayed.map(|replayed| replayed.finish(self.what_if)))
    }

    pub fn run(mut self) -> (Vec<MachineChanges>, Option<Trace>) {
        let (trace, what_if) = (self.trace, self.what_if);
        trace.replay(what_if.frames.clone(), &mut self);
        let history = self.encoder.map(|encoder| {
            let mut history = trace.rewritten(encoder, *what_if.frames.end());
            history.run.simulated = true;
            history
        });
        (self.machines.into_iter().map(|replayed| replayed.finish(what_if)).collect(), history)
    }

    fn is_inside(&self) -> bool {
        self.what_if.frames.contains(&self.frame)
    }

    fn edited_chart(&mut self, machine: &Replica) -> Option<Rc<EditedChart>> {
        let (what_if, old) = (self.what_if, &machine.chart);
        let with = |new: &Arc<Chart>| {
            let holding =
                what_if.assumed.iter().filter(|(_, holds)| **holds).filter_map(|(name, _)| new.known_symbol(name));
            Rc::new(EditedChart::new(ChartMap::new(old, new), holding.collect()))
        };
        let edited = self.charts.entry(machine.chart_id).or_insert_with(|| {
            // A clip has copies of its trace's charts.
            let is_same = |other: &Arc<Chart>| {
                Arc::ptr_eq(other, old) || other.name() == old.name() && other.to_def() == old.to_def()
            };
            let new = what_if.charts.iter().find(|(other, _)| is_same(other)).map(|(_, new)| new);
            new.or((what_if.charts.is_empty() && what_if.inputs.is_empty()).then_some(old)).map(with)
        });
        edited.clone().or_else(|| what_if.inputs.iter().any(|edit| edit.machine == machine.id).then(|| with(old)))
    }

    /// The position of a machine that the edit's filter picks.
    fn position_of(&mut self, id: MachineId, name: &Arc<str>) -> Option<usize> {
        self.what_if.machines.matches(name).then(|| {
            *self.index.entry(id).or_insert_with(|| {
                self.machines.push(Replayed::new(id, name));
                self.machines.len() - 1
            })
        })
    }

    /// Begins to run a machine from its recorded state. Returns its position, if it is edited and can run.
    fn start(&mut self, machine: &Replica, reason: SnapshotReason) -> Option<usize> {
        let index = self.position_of(machine.id, &machine.name)?;
        let chart = self.edited_chart(machine);
        let replayed = &mut self.machines[index];
        replayed.changes.is_edited |= chart.is_some();
        let Some(chart) = chart.filter(|_| machine.engine.records_origins()) else {
            replayed.runner = None;
            replayed.changes.refusal = replayed.changes.is_edited.then(|| refusal(machine.engine)).flatten();
            return None;
        };
        match &mut replayed.runner {
            Some(runner) if Rc::ptr_eq(&runner.chart, &chart) => runner.restore(&machine.snapshot),
            runner => *runner = Some(Runner::new(&chart, &machine.snapshot)),
        }
        self.write_snapshot(index, reason);
        Some(index)
    }

    fn write_snapshot(&mut self, index: usize, reason: SnapshotReason) {
        if let (Some(encoder), Replayed { changes, runner: Some(Runner { machine, .. }), .. }) =
            (&mut self.encoder, &self.machines[index])
        {
            encoder.snapshot(
                changes.id,
                Arc::clone(&changes.name),
                machine.chart(),
                Engine::Native,
                machine.snapshot(),
                reason,
            );
        }
    }

    /// The runner of a machine that has something in this frame.
    #[inline]
    fn touch(&mut self, id: MachineId) -> Option<&mut Runner> {
        let index = *self.index.get(&id)?;
        let Replayed { runner, is_touched, .. } = &mut self.machines[index];
        let runner = runner.as_mut()?;
        if !std::mem::replace(is_touched, true) {
            self.is_any_touched = true;
            runner.edits.retain(|edit| matches!(edit, InputChange::Send(..)));
        }
        Some(runner)
    }

    /// Kept apart from the visitor's test, which every record passes through.
    #[inline(never)]
    fn read(&mut self, machine: &Replica, record: Record) {
        if let Some(runner) = self.touch(machine.id) {
            runner.read(machine, record);
        } else if let Some(encoder) = self.encoder.as_mut().filter(|_| self.frame <= *self.what_if.frames.end()) {
            encoder.record(machine.id, record);
        }
    }

    /// Compares what a machine has done since its last comparison.
    fn compare(&mut self, recorded: &Replica) {
        let Some(&index) = self.index.get(&recorded.id) else { return };
        let (frame, replayed) = (self.frame, &mut self.machines[index]);
        let Some(runner) = &mut replayed.runner else { return };
        runner.finish_call(recorded);
        // The last call of a recording that broke off may be half there.
        let is_whole = !runner.is_partial && self.trace.unfinished_frame() != Some(frame);
        let has_other_cause = runner.take_has_other_cause(&recorded.snapshot);
        let difference = runner.compare(&recorded.snapshot).filter(|_| !replayed.has_diverged);
        if difference.is_some() && !is_whole && !runner.is_partial {
            replayed.changes.unseen_from.get_or_insert(frame);
        }
        let difference = difference.filter(|_| is_whole);
        if has_other_cause && is_whole && difference.is_none() && !replayed.has_diverged {
            replayed.changes.assumes_from.get_or_insert(frame);
        }
        if let Some(encoder) = &mut self.encoder {
            runner.machine.observer().iter().for_each(|&record| _ = encoder.record(recorded.id, record));
            if difference.is_some() {
                encoder.note(&format!(
                    "the edit first changes {} here; later frames use inputs that might have differed",
                    recorded.name
                ));
            }
        }
        runner.machine.observer_mut().clear();
        let (is_partial, differs) = (std::mem::take(&mut runner.is_partial), difference.is_some());
        if differs || !runner.questions.is_empty() {
            replayed.add(frame, recorded, difference, is_whole);
        }
        replayed.is_differing = differs;
        replayed.has_diverged |= differs && frame >= self.runs_on_from;
        if let Some(runner) = replayed.runner.as_mut().filter(|_| is_partial || differs && !replayed.has_diverged) {
            runner.restore(&recorded.snapshot);
            runner.is_partial = false;
            self.write_snapshot(index, SnapshotReason::Resumed);
        }
    }

    fn stop(&mut self, id: MachineId) {
        if let Some(&index) = self.index.get(&id) {
            (self.machines[index].runner, self.machines[index].is_touched) = (None, false);
        }
    }

    fn mark_unseen(&mut self, id: MachineId, name: &Arc<str>, is_edited: bool) {
        if is_edited
            && self.is_inside()
            && let Some(index) = self.position_of(id, name)
        {
            self.machines[index].changes.unseen_from.get_or_insert(self.frame);
        }
    }
}

pub(super) fn refusal(engine: Engine) -> Option<&'static str> {
    match engine {
        Engine::Native => None,
        Engine::NativeFormat1 => Some(
            "it was recorded in format 1, which does not tell the game's inputs from the chart's own; record it again",
        ),
        _ => Some("another engine ran it, so its trace lacks the inputs and the rules that decided"),
    }
}

impl Visitor for Pass<'_> {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        let before = std::mem::replace(&mut self.frame, frame);
        if let Some(encoder) = &mut self.encoder {
            encoder.frame(frame, time);
        }
        if frame > *self.what_if.frames.end() && before <= *self.what_if.frames.end() {
            // What follows is cut off, so it need not be written either.
            self.machines.iter_mut().for_each(|replayed| replayed.runner = None);
        }
        for edit in self.what_if.inputs.iter().filter(|edit| before < edit.frame && edit.frame <= frame) {
            if let Some(runner) = self.touch(edit.machine) {
                runner.edits.push(edit.change.clone());
            }
        }
    }

    fn end_frame(&mut self, world: &World) {
        if std::mem::take(&mut self.is_any_touched) {
            for recorded in world.machines() {
                if let Some(&index) = self.index.get(&recorded.id)
                    && std::mem::take(&mut self.machines[index].is_touched)
                {
                    self.compare(recorded);
                }
            }
        }
        let first = *self.what_if.frames.start();
        if world.frame < first && first <= world.until.plus(1) {
            world.machines().for_each(|machine| _ = self.start(machine, SnapshotReason::ChartChanged));
            for machine in world.unknown_machines() {
                if let Some(index) = self.position_of(machine.id, &machine.name) {
                    self.machines[index].changes.unseen_from = Some(first);
                }
            }
        }
        if let Some((machine, frames, state)) = self.goal.as_ref().filter(|_| self.reached.is_none())
            && world.frame <= *frames.end()
            && *frames.start() <= world.until.max(world.frame)
            && self
                .index
                .get(machine)
                .and_then(|&index| self.machines[index].runner.as_ref())
                .is_some_and(|runner| runner.machine.is_active(*state))
        {
            self.reached = Some(world.frame.max(*frames.start()));
        }
    }

    fn replaced(&mut self, machine: &Replica) {
        self.compare(machine);
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        let is_running = self.index.get(&machine.id).is_some_and(|&index| self.machines[index].runner.is_some());
        if reason == SnapshotReason::Keyframe && is_running {
            return;
        }
        if self.is_inside() && self.start(machine, reason).is_some() {
            self.touch(machine.id);
        } else if let Some(encoder) = &mut self.encoder
            && (reason != SnapshotReason::Keyframe || encoder.machine(machine.id).is_none())
        {
            let Replica { id, name, chart, engine, snapshot, .. } = machine;
            encoder.snapshot(*id, Arc::clone(name), chart, *engine, snapshot.clone(), reason);
        }
    }

    #[inline(always)]
    fn record(&mut self, machine: &Replica, record: Record) {
        if self.encoder.is_some() || self.index.contains_key(&machine.id) {
            self.read(machine, record);
        }
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.compare(machine);
        self.stop(machine.id);
        if let Some(encoder) = &mut self.encoder {
            encoder.destroyed(machine.id);
        }
    }

    fn gap(&mut self, _: &World, why: Gap) {
        if let Some(encoder) = &mut self.encoder {
            encoder.gap(why);
        }
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        let is_edited = self.edited_chart(machine).is_some();
        self.mark_unseen(machine.id, &machine.name, is_edited);
        self.stop(machine.id);
        if let Some(encoder) = &mut self.encoder {
            encoder.unknown(machine.id, Arc::clone(&machine.name), why);
        }
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        // Its chart is unknown too, so it may be an edited one.
        self.mark_unseen(machine.id, &machine.name, true);
        if let Some(encoder) = &mut self.encoder {
            encoder.unknown_since(machine.clone());
        }
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        if let Some(encoder) = &mut self.encoder {
            encoder.destroyed(machine.id);
        }
    }

    fn note(&mut self, text: &str) {
        if let Some(encoder) = &mut self.encoder {
            encoder.note(text);
        }
    }

    fn outline(&mut self, outline: &Outline) {
        if let Some(encoder) = &mut self.encoder {
            encoder.outline(outline);
        }
    }
}

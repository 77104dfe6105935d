//! Applies what the user asked of the open source.

use egui::Context;
use statescope_analysis::expect::Expectation;
use statescope_analysis::overview::Lane;
use statescope_core::file::Command;
use statescope_core::{Chart, EventId};
use statescope_recorder::live;
use statescope_trace::{Frame, MachineId};

use super::Session;
use crate::action::{Direction, SessionAction, StepTarget, Tab};
use crate::model::{Edit, Location, Run, Source, SourceState};

impl Session {
    pub fn apply(&mut self, ctx: &Context, action: SessionAction) {
        let shared = self.shared.clone();
        let shared = &mut *shared.lock();
        match action {
            SessionAction::Speed(speed) => self.cursor.speed = speed,
            SessionAction::SelectRange(range) => self.cursor.range = range,
            SessionAction::ShowTab(tab) => {
                self.tab = tab;
                if tab == Tab::Edit {
                    self.begin_editing(ctx, shared);
                }
                self.tabs.search.wants_focus |= tab == Tab::Search && self.run(shared).is_some();
                self.panels.tree.wants_focus |= tab == Tab::Search && self.run(shared).is_none();
                self.maximised &= !self.panels.tree.wants_focus;
            }
            SessionAction::Edit(action) => self.edit(ctx, shared, action).unwrap_or_else(|why| shared.notice(why)),
            SessionAction::Tune(ref change) if self.tune_draft(shared, std::slice::from_ref(change)) => {}
            SessionAction::TryChanges(ref changes) if self.tune_draft(shared, changes) => {}
            SessionAction::Fit => self.tabs.fit(),
            SessionAction::Maximise => self.maximised ^= true,
            SessionAction::SelectState(state) => {
                self.cursor.select_state(state);
                self.reveal_state(shared);
            }
            SessionAction::Back => {
                self.cursor.back();
                self.reveal_state(shared);
            }
            SessionAction::AddExpectation(expectation) => self.expected.add_typed(*expectation),
            SessionAction::RemoveExpectation(index) => self.expected.remove_typed(index),
            SessionAction::LoadExpectations(path) => match path.metadata() {
                Ok(_) => self.expected.watch(ctx, path),
                Err(why) => shared.notice(format!("cannot read {}: {why}", path.display())),
            },
            SessionAction::Compare(path) => {
                self.tab = if path.is_some() { Tab::Diff } else { Tab::Chart };
                self.tabs.diff.compare_with(ctx, path);
            }
            SessionAction::AddBreakpoint(breakpoint) if !self.breakpoints.list.contains(&breakpoint) => {
                self.breakpoints.list.push(breakpoint);
                self.send_to_game(live::Command::Breakpoints(self.breakpoints.list.clone()));
            }
            SessionAction::RemoveBreakpoint(index) if index < self.breakpoints.list.len() => {
                self.breakpoints.list.remove(index);
                self.send_to_game(live::Command::Breakpoints(self.breakpoints.list.clone()));
            }
            SessionAction::PauseGame(pause) => {
                self.send_and_follow(if pause { live::Command::Pause } else { live::Command::Resume })
            }
            SessionAction::StepGame => self.send_and_follow(live::Command::Step),
            SessionAction::SendCommand(command) if let Source::Chart(runner) = &mut self.source => {
                runner.apply([command], shared);
                self.cursor.following = true;
            }
            SessionAction::Restart if let Source::Chart(runner) = &mut self.source => {
                runner.restart(shared);
                self.cursor.following = true;
            }
            SessionAction::Dismiss => (shared.notices, self.done) = Default::default(),
            SessionAction::SelectRun(index) if let Some(run) = shared.runs.get(index) => {
                self.cursor.following = true;
                self.cursor.sync_with(run);
            }
            action => {
                let Some(run) = self.run(shared) else { return };
                if let Err(why) = self.apply_to_run(run, action) {
                    shared.notice(why);
                }
            }
        }
    }

    fn apply_to_run(&mut self, run: &Run, action: SessionAction) -> Result<(), String> {
        let Some((lane, (_, chart))) = run.lane(self.cursor.machine).zip(self.cursor.chart(run)) else {
            return Ok(());
        };
        // Once the user has begun to look around, a slow check must not move the cursor to its first mismatch.
        self.opening &=
            !matches!(action, SessionAction::SelectMachine(_) | SessionAction::Play | SessionAction::Why(_));
        match action {
            SessionAction::Seek(frame) => self.go_to(run, frame, lane.id, None),
            SessionAction::GoTo(frame, machine, event) => self.go_to(run, frame, machine, event),
            SessionAction::SelectTick(tick) => self.select_tick(run, lane.id, |_| tick),
            SessionAction::Step(StepTarget::Tick, direction) => self.step_tick(run, lane.id, direction),
            SessionAction::Step(stop, direction) => {
                if let Some((frame, machine, event)) = self.next_stop(run, stop, direction) {
                    self.go_to(run, frame, machine, event);
                }
            }
            SessionAction::End => {
                self.go_to(run, run.last(), lane.id, None);
                self.cursor.following = self.source.is_live();
            }
            SessionAction::Play => self.toggle_playback(run),
            SessionAction::SelectMachine(machine) => {
                self.cursor.why.take_if(|(asked, ..)| *asked != machine);
                self.cursor.select_machine(run, machine);
            }
            SessionAction::SelectEvent(index) => {
                let report = self.cursor.report(&self.frame_cache.get(run, lane.id, self.cursor.frame).0);
                self.cursor.event =
                    report.and_then(|report| report.events.get(index)).map(|event| (event.id, Some(index)));
            }
            SessionAction::Tune(change) => self.what_if.change(run, |edit| edit.set(chart, change)),
            SessionAction::TryChanges(changes) => {
                self.what_if.change(run, |edit| *edit = Edit { chart: Some(chart.clone()), changes, ..Edit::default() })
            }
            SessionAction::RemoveChange(index) if index < self.what_if.edit().changes.len() => {
                self.what_if.change(run, |edit| _ = edit.changes.remove(index))
            }
            SessionAction::EditInputs(words, edits) => self.what_if.change(run, |edit| {
                edit.inputs.retain(|(_, other)| other.first() != edits.first());
                edit.inputs.push((words, edits));
            }),
            SessionAction::RemoveInputEdit(index) if index < self.what_if.edit().inputs.len() => {
                self.what_if.change(run, |edit| _ = edit.inputs.remove(index))
            }
            SessionAction::Assume(guard, holds) => {
                self.what_if.change(run, |edit| _ = edit.assumed.insert(guard, holds))
            }
            SessionAction::FitTimeline => self.panels.timeline.fit(run),
            SessionAction::EditVariable(var) => {
                self.panels.frame.control.begin(format!("set {} ", chart.var_name(var)))
            }
            SessionAction::Plot(var) => {
                (self.cursor.var, self.tabs.plot.reading, self.tab) = (Some(var), None, Tab::Plot)
            }
            SessionAction::Why(state) => {
                // An answer is about the end of a frame, where the chart may be another than in the selected tick.
                let (frame, is_of_chart) = (
                    self.cursor.frame,
                    Some(lane.chart_at(self.cursor.frame)) == self.cursor.chart(run).map(|(id, _)| id),
                );
                let find = |state| {
                    if is_of_chart { Some(state) } else { run.chart(lane, frame)?.find(&chart.place(state)).ok() }
                };
                self.cursor.why = state.and_then(find).map(|state| (lane.id, frame, state));
                (self.cursor.playing, self.cursor.following) = (false, self.cursor.following && state.is_none());
            }
            SessionAction::ExpectState(state) => {
                let (machine, frame) = (Some(lane.name.to_string()), Some(self.cursor.frame));
                let path = vec![chart.place(state)];
                self.expected.add_typed(Expectation { machine, frame, path, ..Expectation::default() });
            }
            SessionAction::SendCommand(command) => {
                self.change_machine(run, lane, to_live_command(command, lane.id, chart)?)
            }
            SessionAction::Force(state) => {
                self.change_machine(run, lane, live::Command::Force { machine: lane.id, state: chart.place(state) })
            }
            _ => {}
        }
        self.cursor.remember(run);
        Ok(())
    }

    fn reveal_state(&mut self, shared: &SourceState) {
        if let Some(state) = self.cursor.state {
            self.tabs.chart.reveal(state);
        }
        if let Some(run) = self.run(shared) {
            self.cursor.remember(run);
        }
    }

    /// Puts the cursor somewhere, which stops playback and following.
    pub(super) fn go_to(&mut self, run: &Run, frame: Frame, machine: MachineId, event: Option<EventId>) {
        (self.cursor.playing, self.cursor.following, self.opening) = (false, false, false);
        self.cursor.select_machine(run, machine);
        self.cursor.seek(run, frame);
        self.cursor.event = event.map(|id| (id, None)).or(self.cursor.event);
    }

    /// `choose` is given how many ticks the frame has.
    fn select_tick(&mut self, run: &Run, machine: MachineId, choose: impl FnOnce(usize) -> Option<usize>) {
        self.go_to(run, self.cursor.frame, machine, None);
        let (moment, _) = self.frame_cache.get(run, machine, self.cursor.frame);
        self.cursor.select_tick(run, moment, choose(moment.report().map_or(0, |report| report.ticks.len())));
    }

    /// Past the last tick of a frame comes the first of the next.
    fn step_tick(&mut self, run: &Run, machine: MachineId, direction: Direction) {
        let (step, from) = (if direction == Direction::Forward { 1 } else { -1 }, self.cursor.tick);
        let first = |count: usize| if step > 0 { Some(0) } else { count.checked_sub(1) };
        self.select_tick(run, machine, |count| from.map_or(first(count), |index| index.checked_add_signed(step)));
        if self.cursor.tick.is_none() {
            self.cursor.seek(run, self.cursor.frame.plus(step as i64));
            self.select_tick(run, self.cursor.machine.unwrap_or(machine), first);
        }
    }

    fn next_stop(&self, run: &Run, stop: StepTarget, direction: Direction) -> Option<Location> {
        let (cursor, lane) = (&self.cursor, run.lane(self.cursor.machine)?);
        match stop {
            StepTarget::Frame | StepTarget::Tick => {
                Some((cursor.frame.plus(if direction == Direction::Forward { 1 } else { -1 }), lane.id, None))
            }
            StepTarget::Event => {
                cursor.next(&lane.marks, direction, |mark| mark.frame).map(|mark| (mark.frame, lane.id, Some(mark.id)))
            }
            StepTarget::Transition => {
                cursor.next(&lane.changes, direction, |change| change.frame).map(|change| (change.frame, lane.id, None))
            }
            StepTarget::Mismatch => cursor.cycle(&self.expected.results.mismatches, direction, |mismatch| {
                (mismatch.frame, mismatch.machine, mismatch.event)
            }),
            StepTarget::SearchResult => self.tabs.search.next(cursor, direction),
        }
    }

    fn send_to_game(&self, command: live::Command) {
        if let Source::Game(link) = &self.source {
            link.send(command);
        }
    }

    /// Sends a change to the game. A paused game shows nothing of it until it steps, so it is listed as pending.
    fn change_machine(&mut self, run: &Run, lane: &Lane, command: live::Command) {
        let words = match &command {
            live::Command::Set { var, value, .. } => format!("{var} = {value}"),
            live::Command::Send { event, .. } => format!("send {event}"),
            live::Command::Force { state, .. } => format!("force {state}"),
            _ => return,
        };
        if run.between_frames {
            self.pending.get_or_insert((run.last(), Vec::new())).1.push(format!("{}: {words}", lane.name));
        }
        self.send_to_game(command);
    }

    /// Sends a command and follows the newest frame, as a user who pauses or steps a game wants to see that.
    pub(super) fn send_and_follow(&mut self, command: live::Command) {
        self.cursor.following |= matches!(self.source, Source::Game(_));
        self.send_to_game(command);
    }
}

fn to_live_command(command: Command, machine: MachineId, chart: &Chart) -> Result<live::Command, String> {
    match command {
        Command::Set { var, value } => Ok(live::Command::Set { machine, var: chart.var_name(var).to_owned(), value }),
        Command::Send { event, fields } | Command::Dispatch { event, fields } => {
            Ok(live::Command::Send { machine, event: chart.event_name(event).unwrap_or_default().to_owned(), fields })
        }
        Command::Tick(_) => Err("The game ticks its own machines. Use Step game.".to_owned()),
        Command::Switch { .. } | Command::Task { .. } => {
            Err("That is the game's own code, which cannot be overridden.".to_owned())
        }
    }
}

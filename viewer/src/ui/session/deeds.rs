//! Applies what the user asked of the open source.

use eframe::egui::Context;
use statescope_analysis::expect::Expectation;
use statescope_analysis::overview::Lane;
use statescope_core::file::Command;
use statescope_core::{Chart, EventId};
use statescope_recorder::live;
use statescope_trace::{Frame, MachineId};

use super::Session;
use crate::ui::action::{Deed, Stop, Tab, Way};
use crate::ui::model::{Place, Run, Shared, Source};

impl Session {
    pub fn apply(&mut self, ctx: &Context, deed: Deed) {
        let shared = self.shared.clone();
        let shared = &mut *shared.lock();
        match deed {
            Deed::Speed(speed) => self.cursor.speed = speed,
            Deed::SelectRange(range) => self.cursor.range = range,
            Deed::Show(tab) => {
                self.tab = tab;
                self.tabs.search.wants_focus |= tab == Tab::Search && self.run(shared).is_some();
                self.panels.tree.wants_focus |= tab == Tab::Search && self.run(shared).is_none();
                self.maximised &= !self.panels.tree.wants_focus;
            }
            Deed::Fit => self.tabs.fit(),
            Deed::Maximise => self.maximised ^= true,
            Deed::SelectState(state) => {
                self.cursor.select_state(state);
                self.reveal_state(shared);
            }
            Deed::Back => {
                self.cursor.back();
                self.reveal_state(shared);
            }
            Deed::Expect(expectation) => self.expected.add_typed(*expectation),
            Deed::Unexpect(index) => self.expected.remove_typed(index),
            Deed::LoadExpectations(path) => match path.metadata() {
                Ok(_) => self.expected.watch(ctx, path),
                Err(why) => shared.notice(format!("cannot read {}: {why}", path.display())),
            },
            Deed::Compare(path) => {
                self.tab = if path.is_some() { Tab::Diff } else { Tab::Chart };
                self.tabs.diff.compare_with(ctx, path);
            }
            Deed::Break(breakpoint) if !self.breakpoints.list.contains(&breakpoint) => {
                self.breakpoints.list.push(breakpoint);
                self.tell_game(live::Command::Breakpoints(self.breakpoints.list.clone()));
            }
            Deed::Unbreak(index) if index < self.breakpoints.list.len() => {
                self.breakpoints.list.remove(index);
                self.tell_game(live::Command::Breakpoints(self.breakpoints.list.clone()));
            }
            Deed::PauseGame(pause) => self.drive_game(if pause { live::Command::Pause } else { live::Command::Resume }),
            Deed::StepGame => self.drive_game(live::Command::Step),
            Deed::Steer(command) if let Source::Chart(designer) = &mut self.source => {
                designer.apply([command], shared);
                self.cursor.following = true;
            }
            Deed::Restart if let Source::Chart(designer) = &mut self.source => {
                designer.restart(shared);
                self.cursor.following = true;
            }
            Deed::Dismiss => (shared.notices, self.done) = Default::default(),
            Deed::SelectRun(index) if let Some(run) = shared.runs.get(index) => {
                self.cursor.following = true;
                self.cursor.settle(run);
            }
            deed => {
                let Some(run) = self.run(shared) else { return };
                if let Err(why) = self.apply_to_run(run, deed) {
                    shared.notice(why);
                }
            }
        }
    }

    fn apply_to_run(&mut self, run: &Run, deed: Deed) -> Result<(), String> {
        let Some((lane, chart)) = run.lane(self.cursor.machine).and_then(|lane| Some((lane, run.chart(lane)?))) else {
            return Ok(());
        };
        // A long check must not take the cursor from a user who has begun to look around.
        self.opening &= !matches!(deed, Deed::SelectMachine(_) | Deed::Play | Deed::Why(_));
        match deed {
            Deed::Seek(frame) => self.visit(run, frame, lane.id, None),
            Deed::Visit(frame, machine, event) => self.visit(run, frame, machine, event),
            Deed::Step(stop, way) => {
                if let Some((frame, machine, event)) = self.next_stop(run, stop, way) {
                    self.visit(run, frame, machine, event);
                }
            }
            Deed::End => {
                self.visit(run, run.last(), lane.id, None);
                self.cursor.following = self.source.is_live();
            }
            Deed::Play => self.toggle_playback(run),
            Deed::SelectMachine(machine) => self.cursor.select_machine(run, machine),
            Deed::SelectEvent(index) => {
                let report = self.reading.get(run, lane.id, self.cursor.frame).0.report();
                self.cursor.event =
                    report.and_then(|report| report.events.get(index)).map(|event| (event.id, Some(index)));
            }
            Deed::FitTimeline => self.panels.timeline.fit(run),
            Deed::EditVariable(var) => self.panels.frame.steer.begin(format!("set {} ", chart.var_name(var))),
            Deed::Plot(var) => (self.cursor.var, self.tab) = (Some(var), Tab::Plot),
            Deed::Why(state) => {
                self.cursor.why = state.map(|state| (state, self.cursor.frame));
                (self.cursor.playing, self.cursor.following) = (false, self.cursor.following && state.is_none());
            }
            Deed::ExpectState(state) => {
                let (machine, frame) = (Some(lane.name.to_string()), Some(self.cursor.frame));
                let path = vec![chart.place(state)];
                self.expected.add_typed(Expectation { machine, frame, path, ..Expectation::default() });
            }
            Deed::Steer(command) => self.change_machine(run, lane, for_game(command, lane.id, chart)?),
            Deed::Force(state) => {
                self.change_machine(run, lane, live::Command::Force { machine: lane.id, state: chart.place(state) })
            }
            _ => {}
        }
        self.cursor.remember(run);
        Ok(())
    }

    fn reveal_state(&mut self, shared: &Shared) {
        self.cursor.state.into_iter().for_each(|state| self.tabs.chart.reveal(state));
        self.run(shared).into_iter().for_each(|run| self.cursor.remember(run));
    }

    /// Puts the cursor somewhere, which stops playback and following.
    pub(super) fn visit(&mut self, run: &Run, frame: Frame, machine: MachineId, event: Option<EventId>) {
        (self.cursor.playing, self.cursor.following, self.opening) = (false, false, false);
        self.cursor.select_machine(run, machine);
        self.cursor.seek(run, frame);
        self.cursor.event = event.map(|id| (id, None)).or(self.cursor.event);
    }

    fn next_stop(&self, run: &Run, stop: Stop, way: Way) -> Option<Place> {
        let (cursor, lane) = (&self.cursor, run.lane(self.cursor.machine)?);
        match stop {
            Stop::Frame => Some((cursor.frame.plus(if way == Way::On { 1 } else { -1 }), lane.id, None)),
            Stop::Event => {
                cursor.next(&lane.marks, way, |mark| mark.frame).map(|mark| (mark.frame, lane.id, Some(mark.id)))
            }
            Stop::Transition => {
                cursor.next(&lane.changes, way, |change| change.frame).map(|change| (change.frame, lane.id, None))
            }
            Stop::Mismatch => cursor.cycle(&self.expected.results.mismatches, way, |mismatch| {
                (mismatch.frame, mismatch.machine, mismatch.event)
            }),
            Stop::Hit => self.tabs.search.next(cursor, way),
        }
    }

    fn tell_game(&self, command: live::Command) {
        if let Source::Game(link) = &self.source {
            link.send(command);
        }
    }

    /// A paused game shows no sign of a change until it steps, so the window keeps a note of it.
    fn change_machine(&mut self, run: &Run, lane: &Lane, command: live::Command) {
        let words = match &command {
            live::Command::Set { var, value, .. } => format!("{var} = {value}"),
            live::Command::Send { event, .. } => format!("send {event}"),
            live::Command::Force { state, .. } => format!("force {state}"),
            _ => return,
        };
        if run.resting {
            self.pending.get_or_insert((run.last(), Vec::new())).1.push(format!("{}: {words}", lane.name));
        }
        self.tell_game(command);
    }

    /// Whoever pauses or steps a game wants to see where it is.
    fn drive_game(&mut self, command: live::Command) {
        self.cursor.following |= matches!(self.source, Source::Game(_));
        self.tell_game(command);
    }
}

fn for_game(command: Command, machine: MachineId, chart: &Chart) -> Result<live::Command, String> {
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

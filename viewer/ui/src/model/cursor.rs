use std::ops::RangeInclusive;
use std::sync::Arc;

use statescope_core::{EventId, StateId, VarId};
use statescope_trace::{Frame, MachineId};

use super::Run;
use crate::action::Direction;

/// A machine in a frame, and perhaps an event of its.
pub type Location = (Frame, MachineId, Option<EventId>);

/// The items that lie in `frames`. `items` must be sorted by frame.
pub fn within<'a, T>(items: &'a [T], frames: &RangeInclusive<Frame>, frame: impl Fn(&T) -> Frame) -> &'a [T] {
    let later = &items[items.partition_point(|item| frame(item) < *frames.start())..];
    &later[..later.partition_point(|item| frame(item) <= *frames.end())]
}

/// The run, machine and frame that every panel shows, and what is selected in them.
#[derive(Clone, Debug, PartialEq)]
pub struct Cursor {
    /// The key of the run.
    pub run: Option<u64>,
    pub frame: Frame,
    pub machine: Option<MachineId>,
    /// The event whose route is shown, and which of its offers in the frame if the user chose one.
    pub event: Option<(EventId, Option<usize>)>,
    pub state: Option<StateId>,
    /// The states that were selected before, the latest last.
    history: Vec<StateId>,
    /// The state whose presence or absence is being explained, and in which frame.
    pub why: Option<(StateId, Frame)>,
    pub var: Option<VarId>,
    pub range: Option<RangeInclusive<Frame>>,
    /// Whether the cursor follows the newest frame.
    pub following: bool,
    pub playing: bool,
    pub speed: f32,
    /// The selection by name, which carries over to another run.
    names: SelectionNames,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct SelectionNames {
    machine: Option<Arc<str>>,
    state: Option<String>,
    var: Option<String>,
}

impl Cursor {
    pub fn new(following: bool) -> Self {
        let (run, frame, machine, event, state, why, var, range, playing, names, history) = Default::default();
        Self { run, frame, machine, event, state, why, var, range, following, playing, speed: 1.0, names, history }
    }

    pub fn seek(&mut self, run: &Run, frame: Frame) {
        let frame = frame.clamp(run.first(), run.last());
        if frame != self.frame {
            (self.frame, self.event) = (frame, None);
        }
    }

    /// Selects a machine. If its chart is another, the selected state and variable are cleared.
    pub fn select_machine(&mut self, run: &Run, machine: MachineId) {
        if self.machine != Some(machine) {
            if run.lane(self.machine).map(|lane| lane.chart) != run.lane(Some(machine)).map(|lane| lane.chart) {
                self.clear_chart_selection();
            }
            (self.machine, self.event, self.why) = (Some(machine), None, None);
        }
        self.remember(run);
    }

    /// Clears the selections whose ids belong to one chart.
    pub fn clear_chart_selection(&mut self) {
        (self.state, self.history, self.var, self.why) = Default::default();
    }

    pub fn select_state(&mut self, state: Option<StateId>) {
        let before = std::mem::replace(&mut self.state, state);
        self.history.extend(before.filter(|_| before != state));
    }

    /// The state that [`back`](Self::back) returns to.
    pub fn previous_state(&self) -> Option<StateId> {
        self.history.last().copied()
    }

    pub fn back(&mut self) {
        self.state = self.history.pop().or(self.state);
    }

    /// Stores the selection by name, so that it can be restored in another run.
    pub fn remember(&mut self, run: &Run) {
        if let Some((lane, chart)) = run.lane(self.machine).and_then(|lane| Some((lane, run.chart(lane)?))) {
            let (state, var) =
                (self.state.map(|state| chart.place(state)), self.var.map(|var| chart.var_name(var).to_owned()));
            self.names = SelectionNames { machine: Some(Arc::clone(&lane.name)), state, var };
        }
    }

    /// Switches to a run or follows its growth, and selects a machine as soon as it has one.
    pub fn sync_with(&mut self, run: &Run) {
        if self.run.replace(run.key) != Some(run.key) || run.lane(self.machine).is_none() {
            (self.machine, self.event, self.range) = Default::default();
            self.clear_chart_selection();
        }
        let lanes = run.overview.lanes();
        let wanted = self.names.machine.clone();
        let is_wanted = |name: &Arc<str>| wanted.as_ref().is_none_or(|wanted| wanted == name);
        // A machine that was selected in the last run may not have been created yet.
        if run.lane(self.machine).is_none_or(|lane| !is_wanted(&lane.name))
            && let Some(lane) = lanes.iter().find(|lane| is_wanted(&lane.name)).or(lanes.first())
            && self.machine.replace(lane.id) != Some(lane.id)
        {
            self.clear_chart_selection();
            let chart = run.chart(lane).filter(|_| is_wanted(&lane.name));
            self.state = chart.zip(self.names.state.as_ref()).and_then(|(chart, path)| chart.find(path).ok());
            self.var = chart.zip(self.names.var.as_ref()).and_then(|(chart, name)| chart.find_var(name).ok());
        }
        self.seek(run, if self.following { run.last() } else { self.frame });
    }

    /// The nearest of `stops` in this direction. They must be sorted by frame.
    pub fn next<'a, T>(&self, stops: &'a [T], direction: Direction, frame: impl Fn(&T) -> Frame) -> Option<&'a T> {
        match direction {
            Direction::Forward => stops.get(stops.partition_point(|stop| frame(stop) <= self.frame)),
            Direction::Backward => stops[..stops.partition_point(|stop| frame(stop) < self.frame)].last(),
        }
    }

    /// The stop that follows the cursor's, among stops of any machine. Past the last comes the first again.
    pub fn cycle<T>(&self, stops: &[T], direction: Direction, location: impl Fn(&T) -> Location) -> Option<Location> {
        let is_here = |stop: &T| (location(stop).0, Some(location(stop).1)) == (self.frame, self.machine);
        let index = match direction {
            Direction::Forward => stops
                .iter()
                .rposition(is_here)
                .map_or_else(|| stops.partition_point(|stop| location(stop).0 < self.frame), |here| here + 1),
            Direction::Backward => {
                stops
                    .iter()
                    .position(is_here)
                    .unwrap_or_else(|| stops.partition_point(|stop| location(stop).0 <= self.frame))
                    + stops.len().checked_sub(1)?
            }
        };
        Some(location(&stops[index.checked_rem(stops.len())?]))
    }
}

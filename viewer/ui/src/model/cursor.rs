use std::ops::RangeInclusive;
use std::sync::Arc;

use statescope_analysis::MachineAtFrame;
use statescope_analysis::report::FrameReport;
use statescope_core::{Chart, EventId, StateId, VarId};
use statescope_trace::{ChartId, Frame, MachineId};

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
#[derive(Clone, Debug)]
pub struct Cursor {
    /// The key of the run.
    pub run: Option<u64>,
    pub frame: Frame,
    pub machine: Option<MachineId>,
    /// One of the game's calls, in a frame that has several.
    pub tick: Option<usize>,
    /// The chart that `state` and `var` are of.
    chart: Option<(ChartId, Arc<Chart>)>,
    /// The event whose route is shown, and which of its offers in the frame if the user chose one.
    pub event: Option<(EventId, Option<usize>)>,
    pub state: Option<StateId>,
    /// The states that were selected before, the latest last.
    history: Vec<StateId>,
    /// The state whose presence or absence is being explained. It stays while the user follows the answer's links.
    pub why: Option<(MachineId, Frame, StateId)>,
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
        let (tick, chart) = Default::default();
        Self {
            run,
            frame,
            machine,
            tick,
            chart,
            event,
            state,
            why,
            var,
            range,
            following,
            playing,
            speed: 1.0,
            names,
            history,
        }
    }

    /// Moves to a frame, and from a machine that does not exist there to the one that was spawned in its place.
    pub fn seek(&mut self, run: &Run, frame: Frame) {
        let frame = frame.clamp(run.first(), run.last());
        if frame != self.frame {
            (self.frame, self.event, self.tick) = (frame, None, None);
            if let Some(next) =
                run.lane(self.machine).filter(|lane| !lane.is_alive(frame)).and_then(|lane| run.successor(lane, frame))
            {
                self.machine = Some(next.id);
            }
        }
        self.follow_chart(run);
    }

    pub fn select_machine(&mut self, run: &Run, machine: MachineId) {
        if self.machine != Some(machine) {
            (self.machine, self.event, self.tick) = (Some(machine), None, None);
        }
        self.follow_chart(run);
        self.remember(run);
    }

    /// The selected machine's chart in the selected frame or tick.
    pub fn chart<'a>(&self, run: &'a Run) -> Option<(ChartId, &'a Arc<Chart>)> {
        self.chart.as_ref().and_then(|&(id, _)| Some((id, run.trace.charts().get(id)?)))
    }

    /// The report of the selected tick, or else of the whole frame.
    pub fn report<'a>(&self, moment: &'a MachineAtFrame) -> Option<&'a FrameReport> {
        let whole = moment.report()?;
        Some(self.tick.and_then(|index| whole.ticks.get(index)).map_or(whole, |tick| &tick.report))
    }

    /// Selects a tick of the frame that `moment` is of, or none.
    pub fn select_tick(&mut self, run: &Run, moment: &MachineAtFrame, tick: Option<usize>) {
        let count = moment.report().map_or(0, |report| report.ticks.len());
        (self.tick, self.event) = (tick.filter(|&index| index < count), None);
        if let Some(report) = self.report(moment) {
            self.use_chart(run, report.machine.chart_id);
        }
    }

    fn follow_chart(&mut self, run: &Run) {
        if let Some(lane) = run.lane(self.machine).filter(|_| self.tick.is_none()) {
            self.use_chart(run, lane.chart_at(self.frame));
        }
    }

    /// The selected state and variable carry over to a chart of the same name, as far as it has them.
    fn use_chart(&mut self, run: &Run, id: ChartId) {
        let Some(chart) = run.trace.charts().get(id) else { return };
        let Some((_, old)) = self.chart.replace((id, Arc::clone(chart))).filter(|(old, _)| *old != id) else { return };
        let is_same = old.name() == chart.name();
        let find =
            |state: StateId| chart.states().iter().copied().find(|&new| is_same && chart.path(new) == old.path(state));
        self.state = self.state.and_then(find);
        self.history = self.history.iter().copied().filter_map(find).collect();
        self.var = self.var.filter(|_| is_same).and_then(|var| chart.find_var(old.var_name(var)).ok());
    }

    /// Clears the selections whose ids belong to one chart.
    pub fn clear_chart_selection(&mut self) {
        (self.state, self.history, self.var, self.why, self.tick, self.chart) = Default::default();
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
        if let Some((lane, (_, chart))) = run.lane(self.machine).zip(self.chart(run)) {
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
            self.follow_chart(run);
            let chart = run.chart(lane, self.frame).filter(|_| is_wanted(&lane.name));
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

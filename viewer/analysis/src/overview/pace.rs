//! Where a machine's clock falls behind the game's.

use std::ops::RangeInclusive;

use statescope_core::{Life, Nanos, Record};
use statescope_trace::{Frame, Gap, MachineId, Replica, SnapshotReason, Visitor, World};

use crate::{IncrementalDecoder, Trace};

/// Frames in which a machine's clock ran slower than the game's, or stood still.
#[derive(Clone, Debug, PartialEq)]
pub struct Lag {
    /// Which frames.
    pub frames: RangeInclusive<Frame>,
    /// The game's time over them.
    pub game: Nanos,
    /// The machine's.
    pub machine: Nanos,
}

impl Lag {
    /// `not ticked`, or `clock at 25%`.
    pub fn describe(&self) -> String {
        match self.machine {
            Nanos::ZERO => "not ticked".to_owned(),
            ticked => format!("clock at {:.0}%", 100.0 * ticked.as_secs() / self.game.as_secs()),
        }
    }
}

/// Finds a machine's lags, and reads only what is new in a trace that grows.
#[derive(Default)]
pub struct IncrementalLags(IncrementalDecoder<LagFinder>);

impl IncrementalLags {
    /// Each stretch in which the machine lost more than one tick. So the frames between two steps of a fixed timestep are none.
    ///
    /// Always give it the same trace and machine.
    pub fn lags(&mut self, trace: &Trace, machine: MachineId) -> Vec<Lag> {
        let (finder, world) = self.0.catch_up(trace, || LagFinder { machine, ..LagFinder::default() });
        let mut finder = finder.clone();
        // The machine's tick may be still to come in that frame.
        if trace.unfinished_frame().is_none() {
            finder.end_frame(world);
        }
        finder.close();
        finder.found
    }
}

#[derive(Clone, Default)]
struct LagFinder {
    machine: MachineId,
    /// The game's time in the last frame, unless the machine was not running then.
    last_time: Option<Nanos>,
    is_running: bool,
    /// In this frame.
    ticked: Nanos,
    last_tick: Option<Nanos>,
    /// How far it has caught up since it was furthest behind, up to one tick.
    credit: Nanos,
    open: Option<Lag>,
    /// The game's and the machine's time since the last frame of the open stretch.
    since: (Nanos, Nanos),
    found: Vec<Lag>,
}

impl LagFinder {
    fn close(&mut self) {
        let tick = self.last_tick.unwrap_or_default();
        self.found.extend(self.open.take().filter(|lag| lag.game - lag.machine > tick + Nanos(tick.0 / 10)));
    }

    fn add_frame(&mut self, frame: Frame, game: Nanos, machine: Nanos, tick: Nanos) {
        let is_behind = game > machine + self.credit + Nanos(game.0 / 50);
        self.credit = (self.credit + machine - game).min(tick);
        self.since = (self.since.0 + game, self.since.1 + machine);
        if is_behind {
            let (game, machine) = if self.open.is_some() { self.since } else { (game, machine) };
            let lag = self.open.get_or_insert(Lag { frames: frame..=frame, game: Nanos::ZERO, machine: Nanos::ZERO });
            *lag = Lag { frames: *lag.frames.start()..=frame, game: lag.game + game, machine: lag.machine + machine };
            self.since = Default::default();
        } else if self.since.1 > tick + tick {
            self.close();
        }
    }
}

impl Visitor for LagFinder {
    fn end_frame(&mut self, world: &World) {
        let (ticked, last_time) = (std::mem::take(&mut self.ticked), self.last_time);
        self.last_time = self.is_running.then_some(world.time);
        match last_time.zip(self.last_tick).filter(|_| self.is_running) {
            Some((last_time, tick)) => self.add_frame(world.frame, world.time - last_time, ticked, tick),
            None => self.close(),
        }
    }

    fn snapshot(&mut self, machine: &Replica, _: SnapshotReason) {
        if machine.id == self.machine {
            // Another engine's ticks are made up from the game's time.
            self.is_running = machine.engine.is_native() && machine.snapshot.memory.life() == Life::Running;
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        match record {
            _ if machine.id != self.machine => {}
            Record::Tick { dt } => {
                self.ticked = self.ticked + dt;
                self.last_tick = Some(dt).filter(|&dt| dt > Nanos::ZERO).or(self.last_tick);
            }
            Record::Start => self.is_running = machine.engine.is_native(),
            Record::Stop | Record::Done => self.is_running = false,
            _ => {}
        }
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.is_running &= machine.id != self.machine;
    }

    fn lost(&mut self, machine: &Replica, _: Gap) {
        if machine.id == self.machine {
            (self.is_running, self.last_time) = (false, None);
        }
    }
}

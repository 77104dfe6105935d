//! Goblins and the sentry: many machines that share a chart and its code.

mod chart;
mod code;

use std::time::Duration;

use anyhow::Result;
pub use chart::{ChartNames, chart};
pub use code::{InScene, Surroundings};
use statescope_core::{Actor, Entity, Observer, Program, StateHandle, Var, ms};

use crate::hero::RADIUS;
use crate::{Bug, Floor, Vec2};

/// An enemy's first `hp`.
pub const FULL_HP: i32 = 60;
/// How far its blow reaches.
pub const REACH: f32 = 1.5;
/// How long it shows a blow before it lands.
pub const WIND_UP: Duration = ms(410);

/// What an enemy's code moves.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// The middle of its patrol.
    pub post: Vec2,
    /// Where it is.
    pub position: Vec2,
    /// Where it looks.
    pub facing: Vec2,
    /// The time until its blow lands.
    pub wind_up: Option<Duration>,
    /// Whether it takes half damage.
    pub shielded: bool,
    /// Whether it is dead and can be removed.
    pub vanished: bool,
}

/// The hero, as enemies know it.
#[derive(Clone, Debug)]
pub struct Target {
    /// Where it is.
    pub position: Vec2,
    /// Whether it is worth fighting.
    pub alive: bool,
    /// Whether a blow can reach it.
    pub grounded: bool,
    /// The blows that it has taken in this frame.
    pub blows: u32,
}

#[derive(Clone, Copy, Debug)]
struct Vars {
    hp: Var<i32>,
    distance: Var<f32>,
    to_go: Var<f32>,
}

/// A kind of enemy: its chart and code are built once, and shared by all that it spawns.
pub struct Kind {
    /// The chart with its code.
    pub program: Program<InScene>,
    vars: Vars,
    dead: StateHandle,
}

impl Kind {
    /// Builds the chart and binds its code.
    pub fn new(names: ChartNames, bug: Option<Bug>) -> Result<Self> {
        Self::edited(names, bug, &|chart| chart)
    }

    /// The same, with an edit of its chart.
    pub fn edited(names: ChartNames, bug: Option<Bug>, edit: crate::ChartEdit<'_>) -> Result<Self> {
        let chart = edit(chart(names, bug)?);
        let vars = Vars { hp: chart.var("hp")?, distance: chart.var("distance")?, to_go: chart.var("to_go")? };
        Ok(Self { program: code::code(names, vars, bug).bind(&chart)?, vars, dead: chart.state_handle(names.dead)? })
    }

    /// A new enemy at `position`, which patrols around `post`.
    pub fn spawn<O: Observer>(&self, post: Vec2, position: Vec2, target: &mut Target, observer: O) -> Enemy<O> {
        let mut body = Body { post, position, ..Body::default() };
        let mut machine = self.program.spawn();
        machine.set(self.vars.distance, (target.position - position).length());
        let mut machine = machine.observed(observer);
        machine.start(&mut Surroundings { body: &mut body, target });
        Enemy { machine, body, vars: self.vars, dead: self.dead, ticks_to_live: None }
    }
}

/// One enemy's machine and body.
#[allow(missing_docs)]
pub struct Enemy<O> {
    pub machine: Actor<InScene, O>,
    pub body: Body,
    vars: Vars,
    dead: StateHandle,
    /// Counts ticks and not frames, as a paused game's frames tick no enemy.
    ticks_to_live: Option<u8>,
}

impl<O: Observer> Enemy<O> {
    /// Tells the machine where the hero is, and ticks it.
    pub fn tick(&mut self, dt: Duration, target: &mut Target, floor: Floor) {
        self.machine.set(self.vars.distance, (target.position - self.body.position).length());
        self.machine.tick(dt, &mut Surroundings { body: &mut self.body, target });
        self.ticks_to_live = self.ticks_to_live.and_then(|ticks| ticks.checked_sub(1));
        if self.ticks_to_live == Some(0) {
            // It fails only if a reload has removed the state.
            _ = self.machine.expect_path(self.dead, 0);
        }

        let away = self.body.position - target.position;
        if away.length() < 2.0 * RADIUS {
            self.body.position = target.position + away.direction() * (2.0 * RADIUS);
        }
        self.body.position = floor.confine(self.body.position, RADIUS);
    }

    /// Tells the debugger where it is.
    pub fn report_position(&mut self) {
        self.machine.set_position(self.body.position);
        self.machine.set_facing(self.body.facing);
    }

    /// Tells the machine of a blow, and who dealt it if anybody did.
    pub fn hurt(&mut self, amount: i32, by: Option<Entity>) -> Result<()> {
        let amount = if self.body.shielded { amount / 2 } else { amount };
        let fields = &[("amount", amount.into())];
        let sent = match by {
            Some(sender) => self.machine.send_from(sender, "Damage", fields),
            None => self.machine.send_with("Damage", fields),
        };
        if sent.is_ok() && amount >= self.hp() {
            // The blow is taken in the next tick, and the global rule sees it in that one or the one after.
            self.ticks_to_live = Some(2);
        }
        Ok(())
    }

    /// Its health.
    pub fn hp(&self) -> i32 {
        self.machine.get(self.vars.hp)
    }

    /// Whether it has died of a blow that was more than enough.
    pub fn is_overkilled(&self) -> bool {
        self.hp() < 0 && self.machine.is_in(self.dead)
    }

    /// Whether it can fight and be hurt.
    pub fn is_alive(&self) -> bool {
        self.hp() > 0
    }
}

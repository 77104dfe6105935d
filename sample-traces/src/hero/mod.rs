//! The player's character: a chart, the code of its states, and the body that they move.

mod chart;
mod code;

use std::time::Duration;

use anyhow::Result;
pub use chart::chart;
use statescope_core::{Actor, Entity, Observer, Shape, StateHandle, Var};

use crate::{Bug, Floor, Vec2};

/// What the hero is to other machines.
pub const ENTITY: Entity = Entity(1);
/// The hero's first `hp`.
pub const FULL_HP: i32 = 100;
/// The most `stamina` that the hero can have.
pub const FULL_STAMINA: i32 = 50;
/// How far the sword reaches, all round.
pub const REACH: f32 = 1.7;
/// Half a character's width.
pub const RADIUS: f32 = 0.4;

const GRAVITY: f32 = 18.0;

/// What the player does in one frame. A button is true only in the frame of its press.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Input {
    pub stick: Vec2,
    pub jump: bool,
    pub attack: bool,
    pub dodge: bool,
    pub pause: bool,
}

/// All that the hero's code is given of the game.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// Where it is on the floor.
    pub position: Vec2,
    /// Where it looks.
    pub facing: Vec2,
    /// How far above the floor it is.
    pub height: f32,
    /// Set when the sword lands, until the world has dealt the damage.
    pub(crate) striking: bool,
    stick: Vec2,
    velocity: Vec2,
    climb: f32,
}

/// The chart's variables. Looking them up once checks their names and types.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Vars {
    pub hp: Var<i32>,
    pub stamina: Var<i32>,
    pub speed: Var<f32>,
    pub grounded: Var<bool>,
}

/// The states that the rest of the game asks about.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct States {
    pub movement: StateHandle,
    pub run: StateHandle,
    pub attack: StateHandle,
    pub roll: StateHandle,
    pub hit: StateHandle,
    pub dead: StateHandle,
    pub paused: StateHandle,
}

/// The hero's machine and body.
#[allow(missing_docs)]
pub struct Hero<O> {
    pub machine: Actor<Body, O>,
    pub body: Body,
    pub vars: Vars,
    pub states: States,
}

impl<O: Observer> Hero<O> {
    /// A hero who stands at `position`.
    pub fn new(position: Vec2, bug: Option<Bug>, observer: O) -> Result<Self> {
        Self::edited(position, bug, observer, &|chart| chart)
    }

    /// The same, with an edit of its chart.
    pub fn edited(position: Vec2, bug: Option<Bug>, observer: O, edit: crate::ChartEdit<'_>) -> Result<Self> {
        let chart = edit(chart(bug)?);
        let vars = Vars {
            hp: chart.var("hp")?,
            stamina: chart.var("stamina")?,
            speed: chart.var("speed")?,
            grounded: chart.var("grounded")?,
        };
        let states = States {
            movement: chart.state_handle("Move")?,
            run: chart.state_handle("Run")?,
            attack: chart.state_handle("Attack")?,
            roll: chart.state_handle("Roll")?,
            hit: chart.state_handle("Hit")?,
            dead: chart.state_handle("Dead")?,
            paused: chart.state_handle("Paused")?,
        };
        let mut body = Body { position, facing: Vec2::new(0.0, -1.0), ..Body::default() };
        let mut machine = code::code(vars, bug).bind(&chart)?.spawn().observed(observer);
        machine.set_entity(ENTITY);
        machine.start(&mut body);
        Ok(Self { machine, body, vars, states })
    }

    /// Turns buttons into events. Whether a press counts just now is for the chart to say.
    ///
    /// A machine refuses an event only when its queue is full, and the trace shows that.
    pub fn control(&mut self, input: Input) -> Result<()> {
        if input.pause {
            // A dispatch takes effect at once, so the rest of this frame is paused already.
            _ = self.machine.dispatch("Pause", &mut self.body);
        }
        if self.is_paused() {
            return Ok(());
        }
        self.body.stick = input.stick.direction();
        if input.jump
            && let Ok(jump) = self.machine.send("Jump")
            && self.machine.is_in(self.states.run)
            && self.machine.get(self.vars.grounded)
        {
            // It fails only if a reload has removed one of the states.
            _ = self.machine.expect_route(jump, &[self.states.run, self.states.movement]);
        }
        if input.attack {
            _ = self.machine.send("Attack");
        }
        if input.dodge {
            _ = self.machine.send("Dodge");
        }
        Ok(())
    }

    /// Tells the machine of a blow.
    pub fn hurt(&mut self, amount: i32, by: Entity) {
        _ = self.machine.send_from(by, "Damage", &[("amount", amount.into())]);
    }

    /// Ticks the machine, moves the body, and tells the machine what came of it.
    pub fn tick(&mut self, dt: Duration, floor: Floor) {
        self.machine.tick(dt, &mut self.body);
        if self.is_paused() {
            return;
        }
        let (body, dt) = (&mut self.body, dt.as_secs_f32());
        body.position = floor.confine(body.position + body.velocity * dt, RADIUS);
        body.height = (body.height + body.climb * dt).max(0.0);
        body.climb = if body.height > 0.0 { body.climb - GRAVITY * dt } else { 0.0 };
        self.machine.set(self.vars.speed, body.velocity.length());
        self.machine.set(self.vars.grounded, body.height == 0.0);
    }

    /// Tells the debugger where it is, and how high if it is in the air.
    pub fn report_position(&mut self) {
        self.machine.set_position(self.body.position);
        self.machine.set_facing(self.body.facing);
        if self.body.height > 0.0 {
            self.machine.draw(Shape::label("height").value(self.body.height));
        }
    }

    /// Whether the player has paused the game.
    pub fn is_paused(&self) -> bool {
        self.machine.is_in(self.states.paused)
    }

    /// Whether there is a hero to fight.
    pub fn is_alive(&self) -> bool {
        !self.machine.is_in(self.states.dead)
    }
}

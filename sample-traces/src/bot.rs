//! A player for runs without a window. It only presses buttons, and sees only what a person could.

use std::time::Duration;

use fastrand::Rng;
use statescope_core::Observer;

use crate::enemy::{self, WIND_UP};
use crate::hero::{self, Input};
use crate::{FRAME, Vec2, World};

/// Plays with some skill and some carelessness, the same way for the same seed.
pub struct Bot {
    rng: Rng,
    plan: Plan,
    frames_left: u32,
    reflex: Reflex,
    frames_hit: u32,
    closing_in: bool,
}

/// What it does while no blow is coming.
#[derive(Clone, Copy, PartialEq)]
enum Plan {
    Rest,
    Hunt,
    Roam(Vec2),
    Pause,
}

/// What it does about the blow that is coming.
#[derive(Clone, Copy, Default)]
struct Reflex {
    /// Whether it attacks as soon as it sees the wind-up.
    counter: bool,
    /// It dodges when the blow is nearer than this, so never if it is zero.
    margin: Duration,
}

impl Bot {
    /// A bot that begins by looking around.
    pub fn new(seed: u64) -> Self {
        let rng = Rng::with_seed(seed).fork();
        Self { rng, plan: Plan::Rest, frames_left: 20, reflex: Reflex::default(), frames_hit: 0, closing_in: true }
    }

    /// Its input for the next frame.
    pub fn play<O: Observer>(&mut self, world: &World<O>) -> Input {
        let hero = &world.hero;
        if hero.machine.get(hero.vars.hp) <= 0 {
            return Input::default();
        }
        let stamina = hero.machine.get(hero.vars.stamina);
        let free = hero.machine.is_in(hero.states.movement) && hero.machine.get(hero.vars.grounded);
        let (mut nearest, mut blow) = (None::<Vec2>, None::<Duration>);
        for (_, enemy) in world.enemies.iter().filter(|(_, enemy)| enemy.is_alive()) {
            let offset = enemy.body.position - hero.body.position;
            if nearest.is_none_or(|nearest| offset.dot(offset) < nearest.dot(nearest)) {
                nearest = Some(offset);
            }
            if enemy.body.wind_up.is_some() && offset.length() < enemy::REACH {
                blow = blow.into_iter().chain(enemy.body.wind_up).min();
            }
        }

        self.frames_left = self.frames_left.saturating_sub(1);
        if self.frames_left == 0 {
            self.change_plan(world, free && blow.is_none());
        }
        if hero.is_paused() || self.plan == Plan::Pause {
            return Input { pause: hero.is_paused() != (self.plan == Plan::Pause), ..Input::default() };
        }

        let mut input = Input { stick: self.stick(hero.body.position, nearest), ..Input::default() };
        self.frames_hit = if hero.machine.is_in(hero.states.hit) { self.frames_hit + 1 } else { 0 };
        if self.frames_hit > 0 {
            input.dodge = self.frames_hit == 6 && stamina >= 10 && self.rng.bool();
        } else if let Some(left) = blow {
            if left == WIND_UP {
                self.reflex = self.pick_reflex();
                input.attack = self.reflex.counter && free && stamina >= 20;
            }
            // It trusts that an attack leaves enough stamina for a dodge.
            let able = hero.machine.is_in(hero.states.attack) || free && stamina >= 10;
            input.dodge = able && left < self.reflex.margin;
        } else if free {
            let in_reach = nearest.is_some_and(|offset| offset.length() < hero::REACH);
            input.attack = in_reach && stamina >= 20 && self.rng.u32(..25) == 0;
            input.jump = !in_reach && hero.machine.is_in(hero.states.run) && self.rng.u32(..90) == 0;
        }
        input
    }

    fn change_plan<O>(&mut self, world: &World<O>, calm: bool) {
        let size = world.floor.size();
        let (plan, frames) = match self.rng.u32(..20) {
            0 if calm && self.plan != Plan::Pause => (Plan::Pause, 30..50),
            0..4 => (Plan::Rest, 20..50),
            4..9 => (Plan::Roam(Vec2::new(self.rng.f32() * size.x, self.rng.f32() * size.y)), 50..130),
            _ => (Plan::Hunt, 90..220),
        };
        (self.plan, self.frames_left) = (plan, self.rng.u32(frames));
    }

    fn pick_reflex(&mut self) -> Reflex {
        let frames = match self.rng.u32(..10) {
            0..4 => 0,
            4..8 => 1,
            _ => self.rng.u32(2..20),
        };
        Reflex { counter: self.rng.u32(..3) > 0, margin: FRAME * frames }
    }

    fn stick(&mut self, position: Vec2, nearest: Option<Vec2>) -> Vec2 {
        match (self.plan, nearest) {
            (Plan::Roam(goal), _) if (goal - position).length() > 1.0 => goal - position,
            (Plan::Hunt, Some(offset)) => {
                // It stops nearer than it sets off, or it would stutter behind a walking enemy.
                self.closing_in = offset.length() > if self.closing_in { 1.5 } else { 2.5 };
                if self.closing_in { offset } else { Vec2::ZERO }
            }
            _ => Vec2::ZERO,
        }
    }
}

//! What the hero's states do to its body.

use std::time::Duration;

use statescope_core::{Behaviour, Code, Cx, Shape, Var, ms};

use super::{Body, Vars};
use crate::{Bug, Vec2};

const RUN_SPEED: f32 = 5.0;
const ACCELERATION: f32 = 30.0;
const ROLL_SPEED: f32 = 8.0;
const LEAP_SPEED: f32 = 5.0;

pub(super) fn code(vars: Vars, bug: Option<Bug>) -> Code<Body> {
    let code = Code::<Body>::new()
        // A parent's code runs whichever child is active: Idle, Run and Jump all steer and recover.
        .update("Move", steer)
        .behaviour("Move", Recover { stamina: vars.stamina, rested: Duration::ZERO })
        .action("leap", |body, _| body.climb = LEAP_SPEED)
        .behaviour("Attack", Swing::default())
        .enter("Roll", |body, _| {
            let direction = if body.stick == Vec2::ZERO { body.facing * -1.0 } else { body.stick };
            body.velocity = direction * ROLL_SPEED;
        })
        .exit("Roll", |body, _| body.velocity = Vec2::ZERO)
        .enter("Hit", |body, _| body.velocity = Vec2::ZERO)
        .enter("Dead", |body, _| body.velocity = Vec2::ZERO);

    match bug {
        // Left over from before the chart's rule paid for the attack.
        Some(Bug::MissedDodge) => code.enter("Attack", move |_, cx| cx.set(vars.stamina, cx.get(vars.stamina) - 10)),
        _ => code,
    }
}

fn steer(body: &mut Body, cx: &mut Cx<'_>) {
    body.velocity = body.velocity.towards(body.stick * RUN_SPEED, ACCELERATION * cx.dt().as_secs_f32());
    if body.stick != Vec2::ZERO {
        body.facing = body.stick;
    }
}

/// Gives back stamina, a point at a time.
#[derive(Clone)]
struct Recover {
    stamina: Var<i32>,
    rested: Duration,
}

impl Behaviour<Body> for Recover {
    fn update(&mut self, _: &mut Body, cx: &mut Cx<'_>) {
        self.rested += cx.dt();
        if let Some(rest) = self.rested.checked_sub(ms(125)) {
            self.rested = rest;
            cx.set(self.stamina, (cx.get(self.stamina) + 1).min(super::FULL_STAMINA));
        }
    }
}

/// Stands still, and strikes once, part of the way through the state.
#[derive(Clone, Default)]
struct Swing {
    struck: bool,
}

impl Behaviour<Body> for Swing {
    fn enter(&mut self, body: &mut Body, _: &mut Cx<'_>) {
        self.struck = false;
        body.velocity = Vec2::ZERO;
    }

    fn update(&mut self, body: &mut Body, cx: &mut Cx<'_>) {
        if !self.struck && cx.elapsed() >= ms(150) {
            (self.struck, body.striking) = (true, true);
            cx.draw(Shape::circle(super::REACH).text("sword"));
        }
    }
}

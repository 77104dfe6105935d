//! What an enemy's states, guard and tasks do.

use std::time::Duration;

use statescope_core::{Behaviour, Cmp, Code, Cx, Probe, Shape, Status, Var, context};

use super::{Body, ChartNames, REACH, Target, Vars, WIND_UP};
use crate::{Bug, Vec2};

const WALK_SPEED: f32 = 1.8;
const FIGHT_SPEED: f32 = 2.6;
/// How far an enemy sees, and how wide: the cosine of the angle to either side, and the whole angle.
const SIGHT: f32 = 6.5;
const LEAST_AHEAD: f32 = 0.25;
const SIGHT_DEGREES: f32 = 151.0;

/// All that an enemy's code is given of the game, borrowed for one tick.
pub struct Surroundings<'a> {
    /// The enemy's own body.
    pub body: &'a mut Body,
    /// The hero.
    pub target: &'a mut Target,
}

context! {
    /// Lets code be bound to a [`Surroundings`], which borrows.
    pub InScene = for<'a> Surroundings<'a>
}

impl Surroundings<'_> {
    fn to_hero(&self) -> Vec2 {
        self.target.position - self.body.position
    }

    fn advance(&mut self, speed: f32, dt: Duration) {
        self.body.position = self.body.position + self.body.facing * (speed * dt.as_secs_f32());
    }
}

pub(super) fn code(names: ChartNames, vars: Vars, bug: Option<Bug>) -> Code<InScene> {
    let walk = |x, y| Walk { from_post: Vec2::new(x, y), to_go: vars.to_go };
    Code::<InScene>::new()
        .behaviour(names.route_a, walk(0.0, -2.0))
        .behaviour(names.left, walk(-2.5, 1.5))
        .behaviour(names.right, walk(2.5, 1.5))
        .update(names.alert, face_hero)
        .update(names.combat, face_hero)
        .guard("sees_hero", move |scene, probe| sees_hero(scene, probe, bug))
        .task("retreat", retreat)
        .task("approach", approach)
        .task("attack", attack)
        .halt("attack", |scene, _| scene.body.wind_up = None)
        .task("defend", defend)
        .halt("defend", |scene, _| scene.body.shielded = false)
        .action("vanish", |scene, _| scene.body.vanished = true)
}

/// Walks to a waypoint. It only tells the chart how far is left, so one type serves every leg.
#[derive(Clone)]
struct Walk {
    from_post: Vec2,
    to_go: Var<f32>,
}

impl Walk {
    fn aim(&self, body: &mut Body, cx: &mut Cx<'_>) {
        let ahead = body.post + self.from_post - body.position;
        body.facing = ahead.direction();
        cx.set(self.to_go, ahead.length());
    }
}

impl Behaviour<InScene> for Walk {
    fn update(&mut self, scene: &mut Surroundings<'_>, cx: &mut Cx<'_>) {
        self.aim(scene.body, cx);
        scene.advance(WALK_SPEED, cx.dt());
    }

    fn enter(&mut self, scene: &mut Surroundings<'_>, cx: &mut Cx<'_>) {
        self.aim(scene.body, cx);
    }
}

fn face_hero(scene: &mut Surroundings<'_>, _: &mut Cx<'_>) {
    scene.body.facing = scene.to_hero().direction();
}

/// Comparing through the probe lets the debugger show each value beside its threshold, and the shape where it applies.
fn sees_hero(scene: &Surroundings<'_>, probe: &mut Probe<'_>, bug: Option<Bug>) -> bool {
    let to_hero = scene.to_hero();
    // Somebody saved a square root, and did not square the threshold.
    let range = if bug == Some(Bug::WrongRange) { to_hero.dot(to_hero) } else { to_hero.length() };
    probe.draw(Shape::cone(SIGHT, SIGHT_DEGREES));
    probe.report("hero_alive", scene.target.alive)
        && probe.compare("ahead", scene.body.facing.dot(to_hero.direction()), Cmp::Gt, LEAST_AHEAD)
        && probe.compare("range", range, Cmp::Lt, SIGHT)
}

fn retreat(scene: &mut Surroundings<'_>, cx: &mut Cx<'_>) -> Status {
    scene.advance(-FIGHT_SPEED, cx.dt());
    if scene.to_hero().length() > 2.0 * REACH { Status::Success } else { Status::Running }
}

fn approach(scene: &mut Surroundings<'_>, cx: &mut Cx<'_>) -> Status {
    if scene.to_hero().length() < 0.8 * REACH {
        return Status::Success;
    }
    cx.draw(Shape::line_to(scene.target.position));
    scene.advance(FIGHT_SPEED, cx.dt());
    Status::Running
}

/// Winds up in plain sight, then strikes where it stands.
fn attack(scene: &mut Surroundings<'_>, cx: &mut Cx<'_>) -> Status {
    scene.body.wind_up = scene.body.wind_up.map_or(Some(WIND_UP), |left| left.checked_sub(cx.dt()));
    cx.draw(Shape::circle(REACH).text("blow"));
    if scene.body.wind_up.is_some() {
        return Status::Running;
    }
    if scene.target.grounded && scene.to_hero().length() < REACH {
        scene.target.blows += 1;
    }
    Status::Success
}

fn defend(scene: &mut Surroundings<'_>, _: &mut Cx<'_>) -> Status {
    scene.body.shielded = true;
    Status::Running
}

//! The hero's animation: a machine with two layers that is driven by variables alone, and has no code.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use statescope_core::{BuildError, Chart, Machine, Observer, State, StateId, Var, ms, to};

use crate::hero::Hero;

/// The animator's states and rules. Each leaf is a pose.
pub fn chart() -> Result<Arc<Chart>, BuildError> {
    let fade_to = |pose| to(pose).fade(ms(120));
    State::parallel("Animator")
        .var("speed", 0.0)
        .var("airborne", false)
        .var("attacking", false)
        .states([
            State::new("Legs").initial("Stand").when("airborne", fade_to(".Tuck")).states([
                State::new("Stand").when("speed > 1", fade_to("Stride")),
                State::new("Stride").when("speed < 0.5", fade_to("Stand")),
                State::new("Tuck").when("!airborne", fade_to("Stand")),
            ]),
            State::new("Arms").weight(1.0).initial("Guard").states([
                State::new("Guard").when("attacking", fade_to("Slash")),
                // The lock lets a slash be seen even if the attack is cancelled at once.
                State::new("Slash").lock("elapsed < 200").when("!attacking", fade_to("Guard")),
            ]),
        ])
        .build()
}

/// The animator's machine, and the poses that it blends.
pub struct Animator<O> {
    /// Its machine.
    pub machine: Machine<O>,
    speed: Var<f32>,
    airborne: Var<bool>,
    attacking: Var<bool>,
    arms: StateId,
    poses: Vec<(StateId, f32)>,
}

impl<O: Observer> Animator<O> {
    /// An animator that starts standing.
    pub fn new(observer: O) -> Result<Self> {
        let chart = chart()?;
        let mut machine = Machine::new(&chart).observed(observer);
        machine.start(&mut ());
        Ok(Self {
            machine,
            speed: chart.var("speed")?,
            airborne: chart.var("airborne")?,
            attacking: chart.var("attacking")?,
            arms: chart.find("Arms")?,
            poses: Vec::new(),
        })
    }

    /// Follows what the hero does.
    pub fn tick(&mut self, dt: Duration, hero: &Hero<O>) -> Result<()> {
        self.machine.set(self.speed, hero.machine.get(hero.vars.speed));
        self.machine.set(self.airborne, !hero.machine.get(hero.vars.grounded));
        self.machine.set(self.attacking, hero.machine.is_in(hero.states.attack));
        // A rolling hero holds the sword close.
        self.machine.set_weight(self.arms, if hero.machine.is_in(hero.states.roll) { 0.3 } else { 1.0 })?;
        self.machine.tick(dt, &mut ());
        self.machine.blend(&mut self.poses);
        Ok(())
    }

    /// How much of a pose shows, from 0 to 1.
    pub fn weight(&self, pose: &str) -> f32 {
        let named = self.poses.iter().find(|(leaf, _)| self.machine.chart().state_name(*leaf) == pose);
        named.map_or(0.0, |(_, weight)| *weight)
    }
}

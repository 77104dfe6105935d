//! A small game for the tests to record.

use std::sync::Arc;
use std::time::Duration;

use statescope_core::{Chart, Machine, State, ms, stay, to};
use statescope_recorder::{Flow, Recorder, Tap};

pub const DT: Duration = ms(16);

/// Left alone, a guard rests for 5 frames and walks for 10.
pub fn chart() -> Arc<Chart> {
    let alive = State::new("Alive")
        .initial("Rest")
        .when("hp <= 0", "Dead")
        .on("Damage", stay().set("hp", "hp - event.amount"))
        .on("Spin", ".Dizzy")
        .states([
            State::new("Rest").after(5 * DT, "Walk"),
            State::new("Walk").after(10 * DT, "Rest"),
            State::new("Dizzy").always(to("Giddy")),
            State::new("Giddy").always(to("Dizzy")),
        ]);
    let guard = State::new("Guard").var("hp", 100).var("noise", 0).field("Damage", "amount", 10);
    guard.initial("Alive").states([alive, State::new("Dead")]).build().unwrap()
}

/// Guards named `guard-0` and up.
pub struct Game {
    pub recorder: Recorder,
    pub guards: Vec<Machine<Tap>>,
    /// How far each frame moves the game's clock.
    pub step: Duration,
    rng: fastrand::Rng,
}

impl Game {
    pub fn new(recorder: &Recorder, guards: usize) -> Self {
        let chart = chart();
        let guard = |index| {
            let mut guard = Machine::new(&chart).observed(recorder.tap(format!("guard-{index}")));
            guard.start(&mut ());
            guard
        };
        Self {
            recorder: recorder.clone(),
            guards: (0..guards).map(guard).collect(),
            step: DT,
            rng: fastrand::Rng::with_seed(1),
        }
    }

    /// With a clock so slow that it is never ahead of real time, and so never waits for the recorder.
    #[allow(dead_code, reason = "the examples share this file")]
    pub fn without_lead(self) -> Self {
        Self { step: Duration::from_nanos(1), ..self }
    }

    /// Each guard hears a noise that does not compress, and ticks.
    pub fn frame(&mut self) -> Flow {
        let flow = self.recorder.frame(self.step);
        if flow == Flow::Run {
            for guard in &mut self.guards {
                guard.set_named("noise", self.rng.i64(..)).unwrap();
                guard.tick(DT, &mut ());
            }
        }
        flow
    }

    pub fn play(&mut self, frames: usize) {
        (0..frames).for_each(|_| assert_eq!(self.frame(), Flow::Run));
    }
}

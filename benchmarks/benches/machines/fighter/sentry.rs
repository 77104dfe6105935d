//! An enemy: a guard in code, a guard on a payload, a parent's polled rules, timers and a global rule.

use statescope_core::{Code, State as Chart, ms, stay, to};
use statig::prelude::*;

use super::{Body, Event, FIRST, Fighter, Input};

/// What the game's code says about the line of sight.
fn sees(body: &Body) -> bool {
    std::hint::black_box(body).sounds != u64::MAX
}

pub(super) fn fighter() -> Fighter {
    let patrol = Chart::new("Patrol")
        .initial("Walk")
        .when("sensed < 4 && sees", "Combat")
        .on("Noise", to("Alert").guard("event.loudness > 3").run("shout"))
        .states([Chart::new("Walk").after(ms(320), "Look"), Chart::new("Look").after(ms(160), "Walk")]);
    let combat = Chart::new("Combat")
        .initial("Chase")
        .when("sensed > 6", "Patrol")
        .states([Chart::new("Chase").when("sensed < 1.5", "Strike"), Chart::new("Strike").after(ms(80), "Chase")]);
    let alive = Chart::new("Alive").initial("Patrol").on("Damage", stay().set("hp", "hp - event.amount"));
    let root =
        Chart::new("Sentry").vars(FIRST).events::<Event>().code_guard("sees").global(to(".Dead").guard("hp <= 0"));
    let chart = root.initial("Alive").states([
        alive.states([patrol, combat, Chart::new("Alert").after(ms(160), "Patrol")]),
        Chart::new("Dead").on("Respawn", to("Alive").set("hp", "100")),
    ]);
    let code = Code::<Body>::new().guard("sees", |body, _| sees(body)).action("shout", |body, _| body.sounds += 1);
    let animated = ["Look", "Chase", "Strike", "Alert", "Dead"].into_iter();
    let code = animated.fold(code, |code, state| code.enter(state, |body, _| body.animations += 1));

    let peer = || -> super::Peer {
        let mut machine = Sentry { hp: 100 }.uninitialized_state_machine().init_with_context(&mut Body::default());
        Box::new(move |inputs| {
            let mut body = Body::default();
            for input in inputs {
                machine.handle_with_context(input, &mut body);
            }
            body
        })
    };
    let event = |rng: &mut fastrand::Rng| match rng.u8(..10) {
        0..6 => Event::Noise { loudness: rng.i32(0..5) },
        6..8 => Event::Damage { amount: rng.i32(1..8) },
        _ => Event::Respawn,
    };
    Fighter { name: "sentry", program: code.bind(&chart.build().unwrap()).unwrap(), peer, event, range: 12.0 }
}

struct Sentry {
    hp: i32,
}

impl Sentry {
    /// The polled rules above a leaf outrank its own, so each leaf asks them first.
    fn poll_patrol(&self, distance: f32, body: &Body) -> Option<Outcome<State>> {
        self.poll_global().or_else(|| (distance < 4.0 && sees(body)).then(|| Transition(State::chase())))
    }

    fn poll_combat(&self, distance: f32) -> Option<Outcome<State>> {
        self.poll_global().or_else(|| (distance > 6.0).then(|| Transition(State::walk(20))))
    }

    fn poll_global(&self) -> Option<Outcome<State>> {
        (self.hp <= 0).then(|| Transition(State::dead()))
    }
}

/// Counts a timer down, in frames.
fn wait(left: &mut u32, next: State) -> Outcome<State> {
    *left -= 1;
    if *left == 0 { Transition(next) } else { Handled }
}

#[state_machine(initial = "State::walk(20)")]
impl Sentry {
    #[state(superstate = "patrol")]
    fn walk(&mut self, left: &mut u32, context: &mut Body, event: &Input) -> Outcome<State> {
        let Input::Frame(distance) = *event else { return Super };
        self.poll_patrol(distance, context).unwrap_or_else(|| wait(left, State::look(10)))
    }

    #[state(superstate = "patrol", entry_action = "animate")]
    fn look(&mut self, left: &mut u32, context: &mut Body, event: &Input) -> Outcome<State> {
        let Input::Frame(distance) = *event else { return Super };
        self.poll_patrol(distance, context).unwrap_or_else(|| wait(left, State::walk(20)))
    }

    #[superstate(superstate = "alive")]
    fn patrol(context: &mut Body, event: &Input) -> Outcome<State> {
        let Input::Event(Event::Noise { loudness: 4.. }) = event else { return Super };
        context.sounds += 1;
        Transition(State::alert(10))
    }

    #[state(superstate = "alive", entry_action = "animate")]
    fn chase(&mut self, event: &Input) -> Outcome<State> {
        let Input::Frame(distance) = *event else { return Super };
        self.poll_combat(distance).unwrap_or(if distance < 1.5 { Transition(State::strike(5)) } else { Handled })
    }

    #[state(superstate = "alive", entry_action = "animate")]
    fn strike(&mut self, left: &mut u32, event: &Input) -> Outcome<State> {
        let Input::Frame(distance) = *event else { return Super };
        self.poll_combat(distance).unwrap_or_else(|| wait(left, State::chase()))
    }

    #[state(superstate = "alive", entry_action = "animate")]
    fn alert(&mut self, left: &mut u32, event: &Input) -> Outcome<State> {
        let Input::Frame(_) = event else { return Super };
        self.poll_global().unwrap_or_else(|| wait(left, State::walk(20)))
    }

    #[superstate]
    fn alive(&mut self, event: &Input) -> Outcome<State> {
        let Input::Event(Event::Damage { amount }) = event else { return Super };
        self.hp -= amount;
        self.poll_global().unwrap_or(Handled)
    }

    #[state(entry_action = "animate")]
    fn dead(&mut self, event: &Input) -> Outcome<State> {
        let Input::Event(Event::Respawn) = event else { return Super };
        self.hp = 100;
        Transition(State::walk(20))
    }

    #[action]
    fn animate(context: &mut Body) {
        context.animations += 1;
    }
}

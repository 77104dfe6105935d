//! A player: guards, `set` actions, a payload, timers, polled rules and a global rule.

use statescope_core::{Code, Program, State as Chart, ms, stay, to};
use statig::prelude::*;

use super::{Body, Event, FIRST, Fighter, Input};

pub fn program() -> Program<Body> {
    let dodge = to("Action/Roll").guard("stamina >= 10").set("stamina", "stamina - 10");
    let moving = Chart::new("Move")
        .initial("Idle")
        .on("Attack", to("Action.Swing").guard("stamina >= 20").set("stamina", "stamina - 20").run("whoosh"))
        .on("Dodge", dodge.clone())
        .on("Rest", stay().set("stamina", "min(stamina + 30, 100)"))
        .states([Chart::new("Idle").when("sensed > 0.1", "Run"), Chart::new("Run").when("sensed <= 0.1", "Idle")]);
    let acting = Chart::new("Action").initial("Swing").states([
        Chart::new("Swing").on("Dodge", dodge).after(ms(96), "Alive/Move"),
        Chart::new("Roll").on("Damage", stay()).after(ms(64), "Alive/Move"),
    ]);
    let alive = Chart::new("Alive").initial("Move").on("Damage", to(".Hit").set("hp", "hp - event.amount"));
    let chart = Chart::new("Brawler")
        .vars(FIRST)
        .events::<Event>()
        .global(to(".Dead").guard("hp <= 0"))
        .initial("Alive")
        .states([
            alive.states([moving, acting, Chart::new("Hit").after(ms(32), "Move")]),
            Chart::new("Dead").on("Respawn", to("Alive").set("hp", "100")),
        ]);
    let code =
        Code::<Body>::new().action("whoosh", |body, _| body.sounds += 1).update("Run", |body, _| body.strides += 1);
    let animated = ["Run", "Swing", "Roll", "Hit", "Dead"].into_iter();
    let code = animated.fold(code, |code, state| code.enter(state, |body, _| body.animations += 1));
    code.bind(&chart.build().unwrap()).unwrap()
}

pub fn event(rng: &mut fastrand::Rng) -> Event {
    match rng.u8(..10) {
        0..3 => Event::Attack,
        3..5 => Event::Dodge,
        5..8 => Event::Rest,
        8 => Event::Damage { amount: rng.i32(1..12) },
        _ => Event::Respawn,
    }
}

pub(super) fn fighter() -> Fighter {
    let peer = || -> super::Peer {
        let mut machine =
            Brawler { hp: 100, stamina: 100 }.uninitialized_state_machine().init_with_context(&mut Body::default());
        Box::new(move |inputs| {
            let mut body = Body::default();
            for input in inputs {
                machine.handle_with_context(input, &mut body);
            }
            body
        })
    };
    Fighter { name: "brawler", program: program(), peer, event, range: 1.0 }
}

struct Brawler {
    hp: i32,
    stamina: i32,
}

impl Brawler {
    fn try_dodge(&mut self) -> Outcome<State> {
        if self.stamina < 10 {
            return Super;
        }
        self.stamina -= 10;
        Transition(State::roll(4))
    }
}

/// Counts a timer down, in frames.
fn wait(left: &mut u32) -> Outcome<State> {
    *left -= 1;
    if *left == 0 { Transition(State::idle()) } else { Handled }
}

#[state_machine(initial = "State::idle()")]
impl Brawler {
    #[state(superstate = "moving")]
    fn idle(context: &mut Body, event: &Input) -> Outcome<State> {
        match *event {
            Input::Frame(speed) if f64::from(speed) > 0.1 => {
                context.strides += 1;
                Transition(State::run())
            }
            Input::Frame(_) => Handled,
            _ => Super,
        }
    }

    #[state(superstate = "moving", entry_action = "animate")]
    fn run(context: &mut Body, event: &Input) -> Outcome<State> {
        match *event {
            Input::Frame(speed) if f64::from(speed) <= 0.1 => Transition(State::idle()),
            Input::Frame(_) => {
                context.strides += 1;
                Handled
            }
            _ => Super,
        }
    }

    #[superstate(superstate = "alive")]
    fn moving(&mut self, context: &mut Body, event: &Input) -> Outcome<State> {
        match event {
            Input::Event(Event::Attack) if self.stamina >= 20 => {
                self.stamina -= 20;
                context.sounds += 1;
                Transition(State::swing(6))
            }
            Input::Event(Event::Dodge) => self.try_dodge(),
            Input::Event(Event::Rest) => {
                self.stamina = (self.stamina + 30).min(100);
                Handled
            }
            _ => Super,
        }
    }

    #[state(superstate = "alive", entry_action = "animate")]
    fn swing(&mut self, left: &mut u32, event: &Input) -> Outcome<State> {
        match event {
            Input::Frame(_) => wait(left),
            Input::Event(Event::Dodge) => self.try_dodge(),
            _ => Super,
        }
    }

    #[state(superstate = "alive", entry_action = "animate")]
    fn roll(left: &mut u32, event: &Input) -> Outcome<State> {
        match event {
            Input::Frame(_) => wait(left),
            Input::Event(Event::Damage { .. }) => Handled,
            _ => Super,
        }
    }

    /// Only a blow takes `hp`, so the global rule is checked here alone.
    #[state(superstate = "alive", entry_action = "animate")]
    fn hit(&mut self, left: &mut u32, event: &Input) -> Outcome<State> {
        match event {
            Input::Frame(_) if self.hp <= 0 => Transition(State::dead()),
            Input::Frame(_) => wait(left),
            _ => Super,
        }
    }

    #[superstate]
    fn alive(&mut self, event: &Input) -> Outcome<State> {
        let Input::Event(Event::Damage { amount }) = event else { return Super };
        self.hp -= amount;
        Transition(State::hit(2))
    }

    #[state(entry_action = "animate")]
    fn dead(&mut self, event: &Input) -> Outcome<State> {
        let Input::Event(Event::Respawn) = event else { return Super };
        self.hp = 100;
        Transition(State::idle())
    }

    #[action]
    fn animate(context: &mut Body) {
        context.animations += 1;
    }
}

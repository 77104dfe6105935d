//! A statig machine with a wrong guard, shown in Statescope.
//!
//!     cargo run --example hero -- [PORT | FILE.jsonl]
//!     statescope why FILE.jsonl --frame 30 --state Roll

use statescope_statig::{Scope, traced};
use statig::prelude::*;

const ROLL_COST: u32 = 10;

#[derive(Debug)]
pub enum Event {
    Go,
    Dodge,
    Land,
}

pub struct Hero {
    stamina: u32,
}

#[traced]
#[state_machine(initial = "State::idle()")]
impl Hero {
    #[state(superstate = "moving")]
    fn idle(event: &Event) -> Outcome<State> {
        match event {
            Event::Go => Transition(State::run()),
            _ => Super,
        }
    }

    #[state(superstate = "moving")]
    fn run() -> Outcome<State> {
        Super
    }

    #[superstate]
    fn moving(&mut self, event: &Event) -> Outcome<State> {
        match event {
            // The bug: this should be >=.
            Event::Dodge if self.stamina > ROLL_COST => Transition(State::roll()),
            _ => Super,
        }
    }

    #[state]
    fn roll(event: &Event) -> Outcome<State> {
        match event {
            Event::Land => Transition(State::idle()),
            _ => Handled,
        }
    }
}

fn main() -> std::io::Result<()> {
    let to = std::env::args().nth(1).unwrap_or("8080".into());
    let scope =
        if to.parse::<u16>().is_ok() { Scope::connect(&format!("127.0.0.1:{to}")) } else { Scope::to_file(to) }?;
    let mut hero = scope.machine("hero", Hero { stamina: 10 }.state_machine());

    for frame in 1..=30 {
        scope.frame(frame, frame as f64 / 60.0);
        hero.position([frame as f32 / 10.0, 0.0]);
        match frame {
            10 => hero.handle(&Event::Go),
            20 => hero.handle(&Event::Dodge),
            _ => {}
        }
    }
    Ok(())
}

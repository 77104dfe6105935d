//! The Fighter workload: charts as the guide teaches them, beside the same logic in statig.

pub mod brawler;
mod sentry;

use std::time::Duration;

use benchmarks::{Amount, Target, race, report};
use statescope_core::{Actor, EventHandle, Events, Observer, Program, Var, Vars, ms};

use crate::measured::TimedRecorder;

/// Every timer is a whole number of these, so the peers need not carry time over.
pub const FRAME: Duration = ms(16);
const TURNS: usize = 100;
/// Short enough for the recorder's queue to hold.
const BURST: usize = 20_000;

#[derive(Clone, Copy, Events)]
pub enum Event {
    Attack,
    Dodge,
    Rest,
    Respawn,
    Damage { amount: i32 },
    Noise { loudness: i32 },
}

#[derive(Vars)]
pub struct Stats {
    pub hp: i32,
    pub stamina: i32,
    /// The brawler's speed, or the sentry's distance to its target.
    pub sensed: f32,
}

pub const FIRST: Stats = Stats { hp: 100, stamina: 100, sensed: 0.0 };

/// One call: a frame, which sets a float and ticks, or an event.
#[derive(Clone, Copy)]
pub enum Input {
    Frame(f32),
    Event(Event),
}

/// The game's data, on which all contenders must agree.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Body {
    pub animations: u64,
    pub sounds: u64,
    pub strides: u64,
}

struct Fighter {
    name: &'static str,
    program: Program<Body>,
    /// Gives a function that runs inputs on a new machine in statig.
    peer: fn() -> Peer,
    event: fn(&mut fastrand::Rng) -> Event,
    /// The most that `sensed` can be.
    range: f32,
}

type Peer = Box<dyn FnMut(&[Input]) -> Body>;

impl Fighter {
    /// Random inputs, `events` in ten of them events.
    ///
    /// A frame follows wherever a polled rule holds, so statig need only poll in frames. Statescope also does in each dispatch.
    fn inputs(&self, events: u8) -> Vec<Input> {
        let (mut rng, mut actor, mut sensed) = (fastrand::Rng::with_seed(1), self.program.spawn(), 0.0_f32);
        actor.start(&mut Body::default());
        let draw = |_| {
            let before = actor.checkpoint();
            let leaf = actor.leaves().next();
            actor.step(&mut Body::default());
            let is_due = actor.leaves().next() != leaf;
            actor.roll_back(&before).unwrap();
            let input = if !is_due && rng.u8(..10) < events {
                Input::Event((self.event)(&mut rng))
            } else {
                sensed = (sensed + (rng.f32() - 0.5) * self.range / 4.0).abs() % self.range;
                Input::Frame(sensed)
            };
            typed(&mut actor, &[input]);
            input
        };
        (0..TURNS * BURST).map(draw).collect()
    }
}

#[inline(never)]
fn typed<O: Observer>(actor: &mut Actor<Body, O>, inputs: &[Input]) -> Body {
    let mut body = Body::default();
    for &input in inputs {
        match input {
            Input::Frame(sensed) => {
                actor.set(Stats::SENSED, sensed);
                actor.tick(FRAME, &mut body);
            }
            Input::Event(event) => _ = actor.dispatch(event, &mut body).unwrap(),
        }
    }
    body
}

/// What a game without derived types looks up once.
struct Handles {
    sensed: Var<f32>,
    events: [EventHandle; 6],
}

impl Handles {
    #[inline(never)]
    fn run<O: Observer>(&self, actor: &mut Actor<Body, O>, inputs: &[Input]) -> Body {
        let (mut body, [attack, dodge, rest, respawn, damage, noise]) = (Body::default(), self.events);
        for &input in inputs {
            let (event, field) = match input {
                Input::Frame(sensed) => {
                    actor.set(self.sensed, sensed);
                    actor.tick(FRAME, &mut body);
                    continue;
                }
                Input::Event(Event::Attack) => (attack, None),
                Input::Event(Event::Dodge) => (dodge, None),
                Input::Event(Event::Rest) => (rest, None),
                Input::Event(Event::Respawn) => (respawn, None),
                Input::Event(Event::Damage { amount }) => (damage, Some(("amount", amount))),
                Input::Event(Event::Noise { loudness }) => (noise, Some(("loudness", loudness))),
            };
            match field {
                Some((name, value)) => actor.dispatch_with(event, &[(name, value.into())], &mut body).unwrap(),
                None => actor.dispatch(event, &mut body).unwrap(),
            };
        }
        body
    }
}

pub fn run() {
    for fighter in [brawler::fighter(), sentry::fighter()] {
        for (stream, events) in [("frames", 1), ("events", 8)] {
            compare(&fighter, &format!("{}, mostly {stream}", fighter.name), &fighter.inputs(events));
        }
    }
}

fn compare(fighter: &Fighter, title: &str, inputs: &[Input]) {
    let (measured, chart) = (TimedRecorder::new(), fighter.program.chart());
    let events = ["Attack", "Dodge", "Rest", "Respawn", "Damage", "Noise"].map(|name| chart.event(name).unwrap());
    let handles = Handles { sensed: chart.var("sensed").unwrap(), events };
    let (mut peer, [mut by_handle, mut by_type]) = ((fighter.peer)(), [(); 2].map(|()| fighter.program.spawn()));
    let [mut recorded_by_handle, mut recorded_by_type] =
        [(); 2].map(|()| fighter.program.spawn().observed(measured.recorder.tap(fighter.name)));
    let burst = |turn: usize| &inputs[turn * BURST..][..BURST];
    let times = race(
        TURNS,
        || measured.catch_up(),
        [
            &mut |turn| peer(burst(turn)),
            &mut |turn| handles.run(&mut by_handle, burst(turn)),
            &mut |turn| typed(&mut by_type, burst(turn)),
            &mut |turn| handles.run(&mut recorded_by_handle, burst(turn)),
            &mut |turn| typed(&mut recorded_by_type, burst(turn)),
        ],
    );
    let each = |time| Amount::each(time, BURST);
    let [peer, by_handle, by_type, recorded_by_handle, recorded_by_type] = times;
    println!("{title}");
    report("  handles / statig", each(by_handle), each(peer), Target::AtMost(3.0));
    report("  derived types / statig", each(by_type), each(peer), Target::AtMost(3.0));
    report("  handles, recorded / untraced statig", each(recorded_by_handle), each(peer), Target::AtMost(3.5));
    report("  derived types, recorded / untraced statig", each(recorded_by_type), each(peer), Target::AtMost(3.5));
    let worker = measured.worker_time() / (2 * TURNS as u32);
    report(
        "  derived types, recorded, with the worker",
        each(recorded_by_type + worker),
        each(peer),
        Target::AtMost(10.0),
    );
}

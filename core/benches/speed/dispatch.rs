//! The Dispatch workload: one small hierarchy, as a chart and in statig, fed the same events.

use std::sync::Arc;

use statescope_core::{Chart, Cx, EventKind, Host, Machine, Observer, State, stay};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Go,
    Stop,
    Attack,
    Roll,
    Done,
    Die,
    Respawn,
    Tick,
    Noise,
}

/// Events at random, so that no branch predictor can learn them.
/// The leaf takes 39% of them, 41% bubble and 20% are ignored.
pub fn random_events(count: usize) -> Vec<Event> {
    use Event::*;
    // Each event is drawn for the state that the hero is in, as a game's would be.
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut hero, mut counts) = (Peer::new(), Counts::default());
    let draw = |_| {
        let choices: &[Event] = match hero.0.state() {
            peer::State::Idle {} => &[Go, Go, Go, Go, Attack, Attack, Tick, Tick, Noise, Stop, Die],
            peer::State::Run {} => &[Stop, Stop, Stop, Tick, Tick, Tick, Attack, Attack, Noise, Go, Die],
            peer::State::Attack {} => &[Roll, Roll, Roll, Roll, Done, Done, Tick, Tick, Noise, Attack],
            peer::State::Roll {} => &[Done, Done, Done, Done, Done, Tick, Tick, Noise, Go],
            peer::State::Dead {} => &[Respawn, Respawn, Respawn, Tick],
        };
        let event = choices[rng.usize(..choices.len())];
        hero.0.handle_with_context(&event, &mut counts);
        event
    };
    (0..count).map(draw).collect()
}

/// One short round of events, over and over.
pub fn repeating_events(count: usize) -> Vec<Event> {
    use Event::*;
    [Go, Tick, Noise, Stop, Attack, Tick, Roll, Done, Die, Noise, Respawn].into_iter().cycle().take(count).collect()
}

/// The work that every contender must do.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    pub entries: u64,
    pub exits: u64,
}

impl Host for Counts {
    fn enter(&mut self, _: &mut Cx<'_>) {
        self.entries += 1;
    }

    fn exit(&mut self, _: &mut Cx<'_>) {
        self.exits += 1;
    }
}

pub fn chart() -> Arc<Chart> {
    hero().build().unwrap()
}

pub fn hero() -> State {
    let moving = State::new("Move")
        .initial("Idle")
        .on("Attack", "Action.Attack")
        .states([State::new("Idle").on("Go", "Run"), State::new("Run").on("Stop", "Idle").on("Tick", stay())]);
    let acting = State::new("Action")
        .initial("Attack")
        .on("Done", "Move.Idle")
        .states([State::new("Attack").on("Roll", "Roll"), State::new("Roll")]);
    let alive = State::new("Alive").initial("Move").on("Die", "Dead").on("Tick", stay()).states([moving, acting]);
    let dead = State::new("Dead").on("Respawn", "Alive.Move.Idle");
    State::new("Hero").event("Noise").initial("Alive").states([alive, dead])
}

/// The events by the chart's ids.
pub fn kinds(chart: &Chart, events: &[Event]) -> Vec<EventKind> {
    use Event::*;
    let kinds =
        [Go, Stop, Attack, Roll, Done, Die, Respawn, Tick, Noise].map(|event| chart.event(&format!("{event:?}")));
    events.iter().map(|&event| *kinds[event as usize].as_ref().unwrap()).collect()
}

/// Dispatches the events to a machine that has started.
#[inline(never)]
pub fn run<O: Observer>(machine: &mut Machine<O>, events: &[EventKind]) -> Counts {
    let mut counts = Counts::default();
    for &event in events {
        machine.dispatch(event, &mut counts).unwrap();
    }
    counts
}

/// The same machine in statig.
pub struct Peer(statig::blocking::InitializedStateMachine<peer::Hero>);

impl Peer {
    pub fn new() -> Self {
        use statig::blocking::IntoStateMachineExt;
        Self(peer::Hero.uninitialized_state_machine().init_with_context(&mut Counts::default()))
    }

    #[inline(never)]
    pub fn run(&mut self, events: &[Event]) -> Counts {
        let mut counts = Counts::default();
        for event in events {
            self.0.handle_with_context(event, &mut counts);
        }
        counts
    }
}

mod peer {
    use statig::prelude::*;

    use super::{Counts, Event};

    pub struct Hero;

    #[state_machine(initial = "State::idle()")]
    impl Hero {
        #[state(superstate = "moving", entry_action = "enter", exit_action = "exit")]
        fn idle(context: &mut Counts, event: &Event) -> Outcome<State> {
            // statig learns the context's type from a state, not from an action.
            _ = context;
            match event {
                Event::Go => Transition(State::run()),
                _ => Super,
            }
        }

        #[state(superstate = "moving", entry_action = "enter", exit_action = "exit")]
        fn run(event: &Event) -> Outcome<State> {
            match event {
                Event::Stop => Transition(State::idle()),
                Event::Tick => Handled,
                _ => Super,
            }
        }

        #[superstate(superstate = "alive", entry_action = "enter", exit_action = "exit")]
        fn moving(event: &Event) -> Outcome<State> {
            match event {
                Event::Attack => Transition(State::attack()),
                _ => Super,
            }
        }

        #[state(superstate = "acting", entry_action = "enter", exit_action = "exit")]
        fn attack(event: &Event) -> Outcome<State> {
            match event {
                Event::Roll => Transition(State::roll()),
                _ => Super,
            }
        }

        #[state(superstate = "acting", entry_action = "enter", exit_action = "exit")]
        fn roll() -> Outcome<State> {
            Super
        }

        #[superstate(superstate = "alive", entry_action = "enter", exit_action = "exit")]
        fn acting(event: &Event) -> Outcome<State> {
            match event {
                Event::Done => Transition(State::idle()),
                _ => Super,
            }
        }

        #[superstate(entry_action = "enter", exit_action = "exit")]
        fn alive(event: &Event) -> Outcome<State> {
            match event {
                Event::Die => Transition(State::dead()),
                Event::Tick => Handled,
                _ => Super,
            }
        }

        #[state(entry_action = "enter", exit_action = "exit")]
        fn dead(event: &Event) -> Outcome<State> {
            match event {
                Event::Respawn => Transition(State::idle()),
                _ => Super,
            }
        }

        #[action]
        fn enter(context: &mut Counts) {
            context.entries += 1;
        }

        #[action]
        fn exit(context: &mut Counts) {
            context.exits += 1;
        }
    }
}

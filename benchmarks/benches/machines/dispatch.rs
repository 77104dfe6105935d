//! The Dispatch workload: one small hierarchy, as a chart and in statig, fed the same events.

use benchmarks::{Amount, Target, race, report};
use statescope_core::{Chart, Cx, EventHandle, Host, Machine, Observer, State, stay};
use statescope_recorder::Tap;

use crate::measured::TimedRecorder;
use crate::peer::{self, Peer};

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
    let mut hero = Peer::<false>::new();
    let draw = |_| {
        let choices: &[Event] = match hero.state() {
            peer::State::Idle {} => &[Go, Go, Go, Go, Attack, Attack, Tick, Tick, Noise, Stop, Die],
            peer::State::Run {} => &[Stop, Stop, Stop, Tick, Tick, Tick, Attack, Attack, Noise, Go, Die],
            peer::State::Attack {} => &[Roll, Roll, Roll, Roll, Done, Done, Tick, Tick, Noise, Attack],
            peer::State::Roll {} => &[Done, Done, Done, Done, Done, Tick, Tick, Noise, Go],
            peer::State::Dead {} => &[Respawn, Respawn, Respawn, Tick],
        };
        let event = choices[rng.usize(..choices.len())];
        hero.run(&[event]);
        event
    };
    (0..count).map(draw).collect()
}

/// One short round of events, over and over.
fn repeating_events(count: usize) -> Vec<Event> {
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
pub fn kinds(chart: &Chart, events: &[Event]) -> Vec<EventHandle> {
    use Event::*;
    let kinds =
        [Go, Stop, Attack, Roll, Done, Die, Respawn, Tick, Noise].map(|event| chart.event(&format!("{event:?}")));
    events.iter().map(|&event| *kinds[event as usize].as_ref().unwrap()).collect()
}

/// Dispatches the events to a machine that has started.
#[inline(never)]
fn dispatch<O: Observer>(machine: &mut Machine<O>, events: &[EventHandle]) -> Counts {
    let mut counts = Counts::default();
    for &event in events {
        machine.dispatch(event, &mut counts).unwrap();
    }
    counts
}

pub fn run() {
    const EVENTS: usize = 1_000_000;
    let random = random_events(EVENTS);
    against_statig("random", &random, [Target::None; 2]);
    against_statig("repeating", &repeating_events(EVENTS), [Target::None; 2]);
    against_tools(&random[..EVENTS / 20]);
}

fn started<O: Observer>(observer: O) -> Machine<O> {
    let mut machine = Machine::new(&hero().build().unwrap()).observed(observer);
    machine.start(&mut ());
    machine
}

/// Each turn is the next burst of the events, which is short enough for the recorder's queue to hold.
fn against_statig(stream: &str, events: &[Event], [off_target, target]: [Target; 2]) {
    const TURNS: usize = 100;
    const BURST: usize = 50_000;
    let burst = |turn: usize| (turn * BURST % events.len())..(turn * BURST % events.len() + BURST);
    let measured = TimedRecorder::new();
    let (mut plain, mut off, mut recorded) = (started(()), started(Tap::off()), started(measured.recorder.tap("hero")));
    let (kinds, mut peer) = (kinds(plain.chart(), events), Peer::<false>::new());
    let times = race(
        TURNS,
        || measured.catch_up(),
        [
            &mut |turn| peer.run(&events[burst(turn)]),
            &mut |turn| dispatch(&mut plain, &kinds[burst(turn)]),
            &mut |turn| dispatch(&mut off, &kinds[burst(turn)]),
            &mut |turn| dispatch(&mut recorded, &kinds[burst(turn)]),
        ],
    );
    let [peer, plain, off, recorded] = times.map(|time| Amount::each(time, BURST));
    report(&format!("{stream}, unrecorded / statig"), plain, peer, off_target);
    report(&format!("{stream}, with Tap::off() / statig"), off, peer, off_target);
    report(&format!("{stream}, recorded / untraced statig"), recorded, peer, target);
    measured.report_worker(TURNS * BURST);
}

fn against_tools(events: &[Event]) {
    let _subscriber =
        tracing::subscriber::set_default(tracing_subscriber::fmt().json().with_writer(std::io::sink).finish());
    puffin::set_scopes_on(true);
    let measured = TimedRecorder::new();
    let mut recorded = started(measured.recorder.tap("hero"));
    let (kinds, mut traced, mut profiled) = (kinds(recorded.chart(), events), Peer::<true>::new(), Peer::new());
    let rest = || {
        measured.catch_up();
        puffin::GlobalProfiler::lock().new_frame();
    };
    let times = race(
        15,
        rest,
        [&mut |_| traced.run(events), &mut |_| peer::run_profiled(&mut profiled, events), &mut |_| {
            dispatch(&mut recorded, &kinds)
        }],
    );
    let [traced, profiled, recorded] = times.map(|time| Amount::each(time, events.len()));
    report("random, recorded / statig with tracing's JSON, to no file", recorded, traced, Target::None);
    report("random, recorded / statig with a puffin scope", recorded, profiled, Target::None);
}

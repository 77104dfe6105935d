//! What the other ways to use a machine cost. These have no peer.

use benchmarks::{Amount, best, show};
use statescope_core::{Code, Machine, Node, State, Status, ms, stay, to};

use crate::{bare, dispatch};

const CALLS: usize = 2_000;

fn time<T>(what: &str, mut call: impl FnMut(usize) -> T) {
    let time = best(100, || (0..CALLS).for_each(|index| drop(std::hint::black_box(call(index)))));
    show(what, Amount::each(time, CALLS));
}

pub fn run() {
    dispatches();
    ticks();

    let chart = bare::chart();
    time("create and drop a machine", |_| Machine::new(&chart));
    time("create, start and drop a machine", |_| Machine::new(&chart).start(&mut ()));
    let mut machine = Machine::new(&chart);
    machine.tick(ms(2_000), &mut ());
    let snapshot = machine.snapshot();
    time("snapshot", |_| machine.snapshot());
    time("restore", |_| machine.restore(&snapshot).unwrap());
    let saved = machine.save();
    time("save", |_| machine.save());
    time("load", |_| machine.load(&saved).unwrap());
}

/// The random stream of the Dispatch workload, on charts that ask more of a step.
fn dispatches() {
    let events = dispatch::random_events(100 * CALLS);
    let hero = || dispatch::hero().var("hp", 100);
    let variants = [
        ("dispatch, closures on every state", hero()),
        ("dispatch, the same with a timer", hero().after(ms(1_000), stay())),
        ("dispatch, the same with a polled guard", hero().when("hp <= 0", stay())),
        ("dispatch, the same in a region", State::parallel("Layers").states([hero()])),
    ];
    for (what, root) in variants {
        let chart = root.build().unwrap();
        let code = chart.states()[1..].iter().fold(Code::<u64>::new(), |code, &state| {
            code.enter(chart.path(state), |calls, _| *calls += 1).exit(chart.path(state), |calls, _| *calls += 1)
        });
        let (mut actor, mut calls) = (code.bind(&chart).unwrap().spawn(), 0);
        let mut kinds = dispatch::kinds(&chart, &events).into_iter();
        time(what, |_| actor.dispatch(kinds.next().unwrap(), &mut calls));
    }

    let flip = |name, other| State::new(name).on("go", to(other).guard("armed").run("click"));
    let chart = State::new("Switch").var("armed", true).initial("A").states([flip("A", "B"), flip("B", "A")]);
    let chart = chart.build().unwrap();
    let mut actor = Code::<u64>::new().action("click", |clicks, _| *clicks += 1).bind(&chart).unwrap().spawn();
    let go = chart.event("go").unwrap();
    time("dispatch, a guard and an action", |_| actor.dispatch(go, &mut 0));
    time("dispatch, the same by name", |_| actor.dispatch("go", &mut 0));
    time("send and tick, the same", |_| (actor.send(go), actor.tick(ms(16), &mut 0)));
}

fn ticks() {
    let fight = Node::reactive_selector([
        Node::sequence([Node::condition("hp < 20"), Node::task("act")]),
        Node::task("act").cooldown(ms(800)),
        Node::wait(ms(200)),
    ]);
    let leaf = || State::new("Leaf").when("hp < 20", stay());
    let variants = [
        ("tick, asleep, one closure", leaf()),
        ("tick, a guard in code", leaf().code_guard("near").when("near", stay())),
        ("tick, a tree of seven nodes", leaf().tree(fight)),
    ];
    for (what, leaf) in variants {
        let parent = State::new("Parent").initial("Leaf").states([leaf]);
        let chart = State::new("Root").var("hp", 100).initial("Parent").states([parent]).build().unwrap();
        let mut code = Code::<u64>::new().update("Leaf", |updates, _| *updates += 1);
        if !chart.nodes().is_empty() {
            code = code.task("act", |_, _| Status::Success);
        }
        if chart.guard_names().next().is_some() {
            code = code.guard("near", |_, _| false);
        }
        let mut actor = code.bind(&chart).unwrap().spawn();
        time(what, |_| actor.tick(ms(16), &mut 0));
    }
}

//! Times the machine beside its peers: `cargo bench -p statescope-core [-- WORKLOAD]`.

mod calls;
mod crowd;
mod dispatch;
mod race;
mod scaling;

use std::time::Duration;

use race::{nanos_each, race, report};
use statescope_core::Machine;

fn main() {
    let wanted = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let workloads: [(&str, fn()); _] =
        [("dispatch", dispatch), ("crowd", crowd), ("calls", calls::run), ("scaling", scaling::run)];
    workloads.iter().filter(|(name, _)| name.contains(&wanted)).for_each(|(_, run)| run());
}

fn dispatch() {
    const EVENTS: usize = 1_000_000;
    const TURN: usize = 50_000;
    let chart = dispatch::chart();
    let streams = [
        ("dispatch, random / statig", dispatch::random_events(EVENTS), Some(1.5)),
        ("dispatch, repeating / statig", dispatch::repeating_events(EVENTS), None),
    ];
    for (what, events, target) in streams {
        let kinds = dispatch::kinds(&chart, &events);
        let (mut machine, mut peer) = (Machine::new(&chart), dispatch::Peer::new());
        machine.start(&mut ());
        let part = |turn: usize| turn * TURN % EVENTS..turn * TURN % EVENTS + TURN;
        let mut ours = |turn| dispatch::run(&mut machine, &kinds[part(turn)]);
        let [ours, peer] = race(200, [&mut ours, &mut |turn| peer.run(&events[part(turn)])]);
        report(what, nanos_each(ours, TURN), nanos_each(peer, TURN), target);
    }
}

fn crowd() {
    const TICKS: usize = 200_000;
    let [few, many] = [100, 10_000].map(|count| {
        let (mut ours, mut peer) = (crowd::Crowd::new(count, |_| ()), crowd::HandWritten::new(count));
        // Past the first frames, in which all enemies are in the same state and the best turn would fall.
        assert_eq!(crowd::frames(1_000, || ours.frame()), crowd::frames(1_000, || peer.frame()));
        let mut ours = |_| crowd::frames(TICKS / count, || ours.frame());
        let times = race(100, [&mut ours, &mut |_| crowd::frames(TICKS / count, || peer.frame())]);
        let [ours, peer] = times.map(|time| nanos_each(time, TICKS));
        report(&format!("crowd of {count} / hand-written match"), ours, peer, Some(3.0));
        ours
    });
    report("crowd of 10000 / crowd of 100", many, few, Some(1.5));
}

/// The least CPU time of a job that has no rival. Other programs' turns on the core do not count.
fn best<T>(turns: usize, mut job: impl FnMut() -> T) -> Duration {
    let turn = |_| {
        let start = cpu_time::ThreadTime::now();
        drop(std::hint::black_box(job()));
        start.elapsed()
    };
    (0..turns).map(turn).min().unwrap_or_default()
}

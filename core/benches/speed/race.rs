//! Times contenders against each other on a machine that may be busy.

use std::time::{Duration, Instant};

/// Gives each contender many short turns, in rotation, and returns the time of each one's best.
/// A turn is given its number, and returns what it counted, on which all must agree.
pub fn race<T: PartialEq + std::fmt::Debug, const N: usize>(
    turns: usize,
    mut contenders: [&mut dyn FnMut(usize) -> T; N],
) -> [Duration; N] {
    let mut best = [Duration::MAX; N];
    for turn in 0..turns {
        let counts: [T; N] = std::array::from_fn(|index| {
            let start = Instant::now();
            let count = contenders[index](turn);
            best[index] = best[index].min(start.elapsed());
            count
        });
        assert!(counts.iter().all(|count| *count == counts[0]), "the contenders did different work: {counts:?}");
    }
    best
}

/// Nanoseconds for each of `count` items.
pub fn nanos_each(time: Duration, count: usize) -> f64 {
    time.as_secs_f64() * 1e9 / count as f64
}

/// Prints a ratio against its target, if it has one.
pub fn report(what: &str, ours: f64, peer: f64, target: Option<f64>) {
    let ratio = ours / peer;
    let verdict = match target {
        Some(target) => format!("target {target}x, {}", if ratio <= target { "met" } else { "MISSED" }),
        None => String::new(),
    };
    println!("{what:<48} {ours:>9.1} ns {peer:>9.1} ns {ratio:>6.2}x  {verdict}");
}

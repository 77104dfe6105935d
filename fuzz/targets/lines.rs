//! An input is a log, or another engine's JSON Lines. Its first byte says whether a chart and a pattern are given.

#![no_main]

use std::sync::{Arc, LazyLock};

use statescope_analysis::{Trace, findings};
use statescope_core::{Chart, State, ms, to};
use statescope_import::{FileDecoder, JoinedChart, Pattern, ReadOptions};

static CHART: LazyLock<Arc<Chart>> = LazyLock::new(|| {
    let states = [
        State::new("Idle").when("speed > 0.1", "Run").on("Jump", to("Air").guard("speed < 2")),
        State::new("Run").after(ms(100), "Idle"),
        State::new("Air").initial("Up").states([State::new("Up"), State::new("Down")]),
    ];
    State::new("Hero").var("speed", 0.0).initial("Idle").states(states).build().unwrap()
});

static PATTERN: LazyLock<Pattern> =
    LazyLock::new(|| r"(?<time>\S+) (?<frame>\S+) (?<machine>\S+) enters (?<to>\S+)".parse().unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [flags, text @ ..] = input else { return };
    let charts = (flags & 1 == 1).then(|| JoinedChart { chart: Arc::clone(&CHART), machine: None });
    let pattern = (flags & 6 == 6).then(|| PATTERN.clone());
    let mut decoder = FileDecoder::new(ReadOptions { charts: charts.into_iter().collect(), pattern });
    if decoder.feed(text).and_then(|()| decoder.end()).is_ok() {
        let mut trace = Trace::default();
        decoder.take_chunks().for_each(|chunk| trace.add(chunk));
        findings::findings(&trace);
    }
});

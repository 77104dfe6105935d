//! The big trace, beside typed `serde_json` on its JSON Lines twin.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use benchmarks::{Amount, Target, best, report, show};
use serde_json::value::RawValue;
use statescope_analysis::Trace;

use crate::commands::{EXPECTATIONS, statescope};
use crate::window::time_to_open;

/// It borrows its text and leaves values unparsed, which is as fast as `serde_json` goes.
pub fn parse(path: &Path) {
    #[derive(serde::Deserialize)]
    #[expect(dead_code, reason = "only the parsing is timed")]
    struct Line<'a> {
        #[serde(borrow)]
        record: Option<Cow<'a, str>>,
        frame: Option<u64>,
        machine: Option<&'a str>,
        value: Option<&'a RawValue>,
    }
    let (mut from, mut line) = (BufReader::with_capacity(1 << 20, File::open(path).unwrap()), String::new());
    while from.read_line(&mut line).unwrap() > 0 {
        std::hint::black_box(serde_json::from_str::<Line<'_>>(&line).unwrap());
        line.clear();
    }
}

pub fn run(big: &Path) {
    let (trace, twin) = (Trace::open(big).unwrap(), big.with_extension("jsonl"));
    trace.write_twin(File::create(&twin).unwrap()).unwrap();
    let each = |bytes: u64| Amount::Bytes(bytes as f64 / trace.record_count() as f64);
    let packed = zstd::encode_all(File::open(&twin).unwrap(), 3).unwrap().len() as u64;
    show("the twin, a record", each(twin.metadata().unwrap().len()));
    report(
        "size, a record / the twin under zstd -3",
        each(big.metadata().unwrap().len()),
        each(packed),
        Target::AtMost(0.5),
    );

    let peer = best(3, || parse(&twin));
    let faster = |what: &str, times, ours| report(&format!("{what} / serde_json"), ours, peer, Target::Faster(times));
    let middle = (trace.frames().end().0 / 2).to_string();
    faster("`show` of all machines in a frame", 20.0, best(5, || statescope("show", big, &["--frame", &middle])));
    faster("open in the window", 20.0, time_to_open(big));
    faster("`stats`", 4.0, best(3, || statescope("stats", big, &[])));
    faster("`check`", 4.0, best(3, || statescope("check", big, &["--expect", EXPECTATIONS])));
    faster("`show` of the twin, which imports it", 1.0, best(3, || statescope("show", &twin, &["--frame", &middle])));
    std::fs::remove_file(twin).unwrap();
}

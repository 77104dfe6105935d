//! Each command as a process, from its start to its end.

use std::path::Path;
use std::process::{Command, Stdio};

use benchmarks::{Target, best, report, time};

pub const EXPECTATIONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../sample-traces/clean.expect.json");

pub fn statescope(command: &str, input: &Path, args: &[&str]) {
    let mut process = Command::new(env!("CARGO_BIN_EXE_statescope"));
    let ended = process.arg(command).arg(input).args(args).current_dir(input.parent().unwrap());
    let ended = ended.stdout(Stdio::null()).output().unwrap();
    // A mismatch or a difference is an answer too.
    assert!(matches!(ended.status.code(), Some(0 | 1)), "{command}: {}", String::from_utf8_lossy(&ended.stderr));
}

pub fn run(small: &Path, big: &Path) {
    let lines = [
        "log",
        "log --json",
        "show --frame 300 --machine hero",
        "why --frame 300 --machine hero --state Roll",
        "why --frame 300 --machine gate --state Open --depth 3",
        "replay --machine hero --set DODGE_BUFFER=100",
        "replay --machine hero --sweep DODGE_BUFFER=100..300:50",
        "replay",
        "search hp<20",
        "stats",
        "diff ITSELF",
        "expect --machine hero",
        "draw --machine hero --frame 300 -o out.svg",
        "convert out.sstrace --frames 100..400",
        "convert out.jsonl",
        "convert out.json",
        "convert out.parquet",
    ];
    for line in lines {
        let [small, big] = [small, big].map(|trace| {
            let mut words = line.split(' ').map(|word| if word == "ITSELF" { trace.to_str().unwrap() } else { word });
            let (command, args) = (words.next().unwrap(), words.collect::<Vec<_>>());
            let (took, ()) = time(|| statescope(command, trace, &args));
            for out in args.iter().filter(|arg| arg.starts_with("out.")) {
                std::fs::remove_file(trace.with_file_name(out)).unwrap();
            }
            took
        });
        report(&format!("{line}, big / small"), big, small, Target::None);
    }

    let [short, long] = [10_000, 100_000].map(|ticks| {
        let (chart, script) = (big.with_file_name("door.json"), big.with_file_name("door.txt"));
        let door =
            r#"{"initial": "Shut", "states": {"Shut": {"on": {"Push": "Open"}}, "Open": {"after": {"20": "Shut"}}}}"#;
        std::fs::write(&chart, door).unwrap();
        std::fs::write(&script, "send Push\ntick 16\n".repeat(ticks)).unwrap();
        best(2, || statescope("run", &chart, &["--script", "door.txt"]))
    });
    report("run, 100,000 ticks / 10,000", long, short, Target::None);
}

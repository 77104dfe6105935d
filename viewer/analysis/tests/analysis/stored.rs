//! What users stored with a release opens, whole, in every later one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use statescope_analysis::expect::{Expectations, Standing, check};
use statescope_analysis::{FrameReader, Trace};
use statescope_core::file::ChartFile;
use statescope_core::{Machine, Saved, ms};
use statescope_trace::{Frame, MachineId, Transitions};

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/format-1").join(name)
}

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(stored(name)).unwrap()
}

fn open(name: &str) -> Trace {
    let trace = Trace::open(stored(name)).unwrap();
    assert_eq!(trace.warnings(), [""; 0]);
    trace
}

fn knight() -> Machine {
    let file = ChartFile::from_json(str::from_utf8(&bytes("knight.json")).unwrap()).unwrap();
    assert_eq!(file.warnings, []);
    Machine::new(&file.runnable().unwrap())
}

#[test]
fn the_files_are_as_they_were_frozen() {
    let checksums = [
        ("every-record.jsonl", 0xba3beaeb),
        ("every-record.sstrace", 0x1fd0b5ec),
        ("knight.expect.json", 0x8fec22d9),
        ("knight.json", 0xbfd23f61),
        ("knight.saved.json", 0x9a0df9f1),
        ("knight.saved.postcard", 0xf6b95a0a),
        ("knight.sstrace", 0x66031e81),
    ];
    for (name, checksum) in checksums {
        assert_eq!(crc32fast::hash(&bytes(name)), checksum, "{name} must not change; add a migration instead");
    }
}

#[test]
fn the_recording_tells_its_run_and_meets_its_expectations() {
    let (trace, mut log) = (open("knight.sstrace"), Vec::new());
    let mut transitions =
        Transitions::new(|change| log.push(format!("{} {}", change.frame, change.places(&change.to))));
    trace.replay(Frame::ALL, &mut transitions);
    let expected = [
        "1 Play/Body/Move/Idle, Play/手臂/Guard",
        "2 Play/Body/Move/Run",
        "3 Play/Body/Hit",
        "11 Play/Body/Move/Run",
        "11 Play/Body/Roll",
        "17 Play/Body/Move/Run",
        "25 Menu",
        "27 Play/Body/Move/Run, Play/手臂/Guard",
        "29 Dead",
    ];
    assert_eq!(log, expected);

    let results = check(&trace, &Expectations::open(stored("knight.expect.json")).unwrap().list).unwrap();
    assert_eq!(results.tallies.iter().map(|tally| tally.standing()).collect::<Vec<_>>(), [Standing::Passed; 4]);
}

#[test]
fn the_saved_machine_goes_on_as_the_recorded_one_did() {
    let json: Saved = serde_json::from_slice(&bytes("knight.saved.json")).unwrap();
    assert_eq!(postcard::from_bytes::<Saved>(&bytes("knight.saved.postcard")).unwrap(), json);
    let (mut machine, trace, mut reader) = (knight(), open("knight.sstrace"), FrameReader::default());
    machine.load(&json).unwrap();
    for frame in (5..25).map(Frame) {
        let (moment, _) = reader.read(&trace, MachineId(0), frame);
        // By names, as a later build may number a chart's parts otherwise.
        let recorded = &moment.report().unwrap().machine;
        let mut twin = Machine::new(&recorded.chart);
        twin.restore(&recorded.snapshot).unwrap();
        assert_eq!(machine.save(), twin.save(), "frame {frame}");
        machine.tick(ms(50), &mut ());
    }
    assert_eq!((machine.get_named("hp"), machine.is_in("Run")), (Ok(80), Ok(true)));
}

#[test]
fn every_kind_of_record_reads_as_its_twin_spells_it() {
    let spelled = |name| {
        let mut text = Vec::new();
        open(name).write_twin(&mut text).unwrap();
        String::from_utf8(text).unwrap()
    };
    let text = spelled("every-record.sstrace");
    assert!(text == spelled("every-record.jsonl"));
    let word = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["record"].as_str().map(str::to_owned);
    // The 44th, `clock`, stands only inside arrivals.
    let (records, operations) = (43, 7);
    assert_eq!(text.lines().filter_map(word).collect::<BTreeSet<_>>().len(), records + operations);
}

use statescope_analysis::expect::Standing;

use super::{Folder, count_kinds_of_line, transitions};

const STORED: Folder = Folder("format-1");

#[test]
fn the_files_are_as_they_were_frozen() {
    STORED.assert_unchanged(&[
        ("every-record.jsonl", 0xba3beaeb),
        ("every-record.sstrace", 0x1fd0b5ec),
        ("knight.expect.json", 0x8fec22d9),
        ("knight.json", 0xbfd23f61),
        ("knight.saved.json", 0x9a0df9f1),
        ("knight.saved.postcard", 0xf6b95a0a),
        ("knight.sstrace", 0x66031e81),
    ]);
}

#[test]
fn the_recording_tells_its_run_and_meets_its_expectations() {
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
    assert_eq!(transitions(&STORED.trace("knight.sstrace"), "knight"), expected);
    assert_eq!(STORED.standings("knight"), [Standing::Passed; 4]);
}

#[test]
fn the_saved_machine_goes_on_as_the_recorded_one_did() {
    let machine = STORED.play_on("knight", 5..25);
    assert_eq!((machine.get_named("hp"), machine.is_in("Run")), (Ok(80), Ok(true)));
}

#[test]
fn every_kind_of_record_reads_as_its_twin_spells_it() {
    let text = STORED.twin("every-record.sstrace");
    assert!(text == STORED.twin("every-record.jsonl"));
    // The 44th, `clock`, stands only inside arrivals.
    let (records, operations) = (43, 7);
    assert_eq!(count_kinds_of_line(&text), records + operations);
}

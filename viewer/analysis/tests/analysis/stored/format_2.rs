use serde_json::Value;
use statescope_analysis::expect::Standing;
use statescope_analysis::what_if::{MachineChanges, WhatIf};
use statescope_core::Entity;
use statescope_core::file::{Rehearsal, Script};

use super::{Folder, count_kinds_of_line, transitions};

const STORED: Folder = Folder("format-2");

#[test]
fn the_files_are_as_they_were_frozen() {
    STORED.assert_unchanged(&[
        ("door.scxml", 0x84d04376),
        ("every-record.jsonl", 0xc4799e6a),
        ("every-record.sstrace", 0x7c8c7211),
        ("other-engine.jsonl", 0xce186bc1),
        ("ranger.expect.json", 0xdb9842c6),
        ("ranger.json", 0x277f7d52),
        ("ranger.saved.json", 0x2f473bab),
        ("ranger.saved.postcard", 0xa63739e2),
        ("ranger.sstrace", 0xf8382257),
    ]);
}

#[test]
fn the_recording_tells_its_run_and_is_checked_against_its_expectations() {
    let expected = [
        "1 Load",
        "1 Play/Body/Idle, Play/Mind/Watch",
        "6 Play/Body/Shoot",
        "8 Play/Body/Idle",
        "17 Play/Body/Stunned",
        "24 Play/Body/Idle",
        "29 Play/Body/Stunned, Play/Mind/Watch",
    ];
    assert_eq!(transitions(&STORED.trace("ranger.sstrace"), "ranger"), expected);
    // The guard that reports `gap` does not run in the second frame of Shoot.
    assert_eq!(STORED.standings("ranger"), [Standing::Passed, Standing::Unseen, Standing::Passed]);
}

#[test]
fn the_recording_runs_again_as_it_was_and_with_an_edit() {
    let (trace, mut what_if) = (STORED.trace("ranger.sstrace"), WhatIf::default());
    assert_eq!(what_if.changes(&trace).iter().map(MachineChanges::is_same).collect::<Vec<_>>(), [true; 2]);
    what_if.set_constant(&trace, "BUFFER", "60").unwrap();
    let moment = &what_if.changes(&trace)[0].moments[0];
    assert_eq!((moment.frame.0, &*moment.was[0], &*moment.now[0]), (6, "Play/Body/Shoot", "Play/Body/Idle"));
}

#[test]
fn the_saved_machine_goes_on_as_the_recorded_one_did() {
    let machine = STORED.play_on("ranger", 17..29);
    assert_eq!((machine.get_named("hp"), machine.get_named("target")), (Ok(88), Ok(Some(Entity(2)))));
    assert_eq!((machine.memory().entity(), machine.memory().outbox().len()), (Some(Entity(1)), 1));
}

#[test]
fn every_kind_of_record_reads_as_its_twin_spells_it() {
    // A rule's text is for people, and a later release may word it otherwise.
    let facts = |twin: &str| -> Vec<Value> {
        let mut lines: Vec<Value> = twin.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        for line in &mut lines {
            line.as_object_mut().unwrap().remove("rule_text");
        }
        lines
    };
    let stored = STORED.text("every-record.jsonl");
    for name in ["every-record.sstrace", "every-record.jsonl"] {
        let written = facts(&STORED.twin(name));
        assert_eq!(written.len(), stored.lines().count(), "{name}");
        for (written, stored) in written.into_iter().zip(facts(&stored)) {
            assert_eq!(written, stored, "{name}");
        }
    }
    let (records, operations) = (67, 9);
    assert_eq!(count_kinds_of_line(&stored), records + operations);
}

#[test]
fn the_scxml_chart_runs_its_guards_and_its_action() {
    let chart = STORED.chart("door.scxml");
    let steps = |script: &str| {
        let mut rehearsal = Rehearsal::new(&chart, ());
        for (_, command) in Script::parse(script, &chart).unwrap().commands {
            rehearsal.apply(&command).unwrap();
        }
        rehearsal.frame().steps.join(" ")
    };
    assert_eq!(steps("dispatch push.hard"), "-Shut +Open !creak");
    assert_eq!(steps("dispatch push"), "");
    assert_eq!(steps("set jammed true\ndispatch push.hard"), "");
}

#[test]
fn another_engines_lines_keep_all_that_they_say() {
    assert_eq!(transitions(&STORED.trace("other-engine.jsonl"), "cub"), ["1 Rest", "2 Hunt", "5 Bite", "7 Rest"]);
    let twin = STORED.twin("other-engine.jsonl");
    for kind in ["outline", "sender", "position", "facing", "node", "shape", "shape_at", "shape_to", "shape_text"] {
        assert!(twin.contains(&format!(r#""record":"{kind}""#)), "{kind}");
    }
}

//! Each finding has a run that gives it, and one that must not.

use statescope_analysis::Trace;
use statescope_analysis::findings::{Finding, Kind, Severity, findings};

use crate::rig::{Game, HERO, play, sample};

fn of_kind(trace: &Trace, kind: Kind) -> Vec<Finding> {
    findings(trace).into_iter().filter(|finding| finding.kind == kind).collect()
}

/// The finding's title, its count and the frames that it links to.
#[track_caller]
fn pair(kind: Kind, bad: &Trace, expected: (&str, u64, &[u64]), good: &Trace) {
    let [found] = &of_kind(bad, kind)[..] else { panic!("{:#?}", findings(bad)) };
    let frames: Vec<u64> = found.links.iter().map(|link| link.frame.0).collect();
    assert_eq!((&*found.title, found.count, &frames[..]), expected);
    assert_eq!(of_kind(good, kind), []);
}

#[test]
fn the_clean_sample_has_no_warning() {
    assert!(findings(&sample("clean")).iter().all(|finding| finding.severity.word() == "note"));
}

#[test]
fn flapping() {
    let toggle = |ticks| format!("set speed 1.0; tick 16 {ticks}; set speed 0.0; tick 16 {ticks};").repeat(8);
    let expected = ("Hero: flapping between Idle and Run", 1, &[2][..]);
    pair(Kind::Flapping, &play(HERO, &toggle(1)), expected, &play(HERO, &toggle(20)));
    let blink =
        r#"{"id": "C", "initial": "On", "states": {"On": {"after": {"16": "Off"}}, "Off": {"after": {"16": "On"}}}}"#;
    assert_eq!(findings(&play(blink, "tick 16 40")), []);
    let menu = r#"{"id": "C", "initial": "On", "states": {"On": {"on": {"x": "Off"}}, "Off": {"on": {"x": "On"}}}}"#;
    assert_eq!(findings(&play(menu, &"dispatch x;".repeat(40))), []);
}

#[test]
fn a_loop() {
    let chart = r#"{"id": "C", "context": {"n": 0}, "states": {"A": {"always": {"guard": "n > 0", "target": "B"}}, "B": {"always": "A"}}}"#;
    let expected = ("C: a chain loops: A -> B always [n > 0]; B -> A always", 2, &[1, 2][..]);
    pair(Kind::Loop, &play(chart, "set n 1; tick 1 2"), expected, &play(chart, "tick 1 2"));
}

#[test]
fn an_event_that_nobody_handles() {
    let bad = play(HERO, "dispatch dodge; dispatch dodge");
    pair(
        Kind::Unhandled,
        &bad,
        ("Hero: dodge is never handled", 2, &[1, 2]),
        &play(HERO, "dispatch Dodge; dispatch Dodge"),
    );
    assert_eq!(of_kind(&bad, Kind::Unhandled)[0].detail, r#"No rule names it. Did you mean "Dodge"?"#);
}

#[test]
fn an_expired_event() {
    let (bad, good) =
        ("dispatch Damage; dispatch Dodge; tick 100 3", "dispatch Damage; tick 200; dispatch Dodge; tick 100");
    pair(Kind::Expired, &play(HERO, bad), ("Hero: Dodge expired while Hit held it", 1, &[4]), &play(HERO, good));
}

#[test]
fn an_event_that_lost() {
    let expected = ("Hero: Dodge lost arbitration to `Alive -> Hit on Damage`", 1, &[1][..]);
    let waits_for_a_lock = play(HERO, "dispatch Swing; send Dodge; tick 60 3");
    pair(Kind::LostEvent, &play(HERO, "send Dodge; send Damage; tick 16"), expected, &waits_for_a_lock);
    assert_eq!(of_kind(&sample("lost-arbitration"), Kind::LostEvent)[0].links[0].frame.0, 243);
}

#[test]
fn a_rule_that_always_loses() {
    let losses = "send Dodge; send Damage; tick 16; tick 300;".repeat(3);
    let expected = ("Hero: `Idle -> Roll on Dodge [stamina >= 10]` always loses", 3, &[1, 3, 5][..]);
    pair(Kind::AlwaysLoses, &play(HERO, &losses), expected, &play(HERO, &format!("{losses} dispatch Dodge")));
}

#[test]
fn a_shadowed_rule() {
    let chart = |rules: &str| {
        format!(
            r#"{{"id": "C", "context": {{"x": true}}, "states": {{"S": {{"on": {{"go": {rules}}}}}, "A": {{}}, "B": {{}}}}}}"#
        )
    };
    let (bad, good) = (
        chart(r#"["A", {"guard": "x", "target": "B"}]"#),
        chart(r#"["A", {"guard": "x", "target": "B", "priority": 1}]"#),
    );
    pair(Kind::Shadowed, &play(&bad, ""), ("C: `S -> B on go [x]` is shadowed", 0, &[]), &play(&good, ""));
}

#[test]
fn an_unreachable_state() {
    let chart =
        r#"{"id": "C", "states": {"S": {"on": {"go": "P.Y"}}, "P": {"initial": "X", "states": {"X": {}, "Y": {}}}}}"#;
    pair(Kind::Unreachable, &play(chart, ""), ("C: P/X is unreachable", 0, &[]), &play(chart, "request X; tick 1"));
    assert_eq!(findings(&play(HERO, "")), []);
}

#[test]
fn a_parent_only_target() {
    let chart = |initial| {
        format!(
            r#"{{"id": "C", "initial": "S", "states": {{"S": {{"on": {{"go": "P"}}}}, "P": {{{initial} "states": {{"X": {{}}}}}}}}}}"#
        )
    };
    let title = "C: `S -> P on go` enters P, which has no `initial`";
    pair(
        Kind::ParentOnly,
        &play(&chart(""), "dispatch go"),
        (title, 1, &[1]),
        &play(&chart(r#""initial": "X","#), "dispatch go"),
    );
    assert_eq!(of_kind(&play(&chart(""), ""), Kind::ParentOnly)[0].title, title);
}

#[test]
fn a_stuck_machine() {
    let chart = r#"{"id": "C", "states": {"Idle": {"on": {"go": "Walk"}}, "Walk": {"on": {"stop": "Idle"}}}}"#;
    let crowd = || Game::new(chart, &["a", "b", "c", "d", "e", "f"]).run("send go; tick 16 10");
    let all_but_c = ["a", "b", "d", "e", "f"].map(|name| format!("@{name}; send stop;")).concat();
    let (bad, good) = (crowd().run(&all_but_c).run("tick 16 300"), crowd().run("send stop; tick 16 300"));
    pair(Kind::Stuck, &bad.finish(), ("C: a machine is stuck in Walk", 1, &[1]), &good.finish());
}

#[test]
fn a_gap() {
    let expected = ("Records are missing: the recorder could not keep up", 1, &[1][..]);
    pair(Kind::Gap, &play(HERO, "tick 1; gap; tick 1; back; tick 1"), expected, &play(HERO, "tick 1; cut; tick 1"));
}

#[test]
fn a_full_queue_ranks_first() {
    let flood = |count| play(HERO, &format!("dispatch what; {} tick 1", "send Swing;".repeat(count)));
    pair(Kind::QueueFull, &flood(1025), ("Hero: Swing was refused by a full queue", 1, &[2]), &flood(5));
    assert_eq!(findings(&flood(1025))[0].severity, Severity::Error);
}

#[test]
fn many_machines_give_one_finding() {
    let trace = Game::new(HERO, &["a", "b", "c"]).run("dispatch what; dispatch what").finish();
    let [found] = &findings(&trace)[..] else { panic!() };
    assert_eq!((found.count, found.links.len(), &*found.links[1].label), (6, Finding::LINKS, "b"));
}

//! Each cause has a run that gives it, and one that differs by a little and must not.

use statescope_analysis::expect::{Expectations, check};
use statescope_analysis::overview::Overview;
use statescope_analysis::why::{self, ReasonKind, Why};
use statescope_analysis::{MachineFilter, Trace, clip};
use statescope_core::{Nanos, Record, Snapshot};
use statescope_trace::format::Encoder;
use statescope_trace::{Engine, Frame, MachineId};

use crate::rig::{self, FIRST, Game, HERO, play, sample};

fn ask_at(trace: &Trace, frame: u64, state: &str) -> Why {
    let (_, chart) = trace.charts().iter().next().unwrap();
    why::why(trace, FIRST, Frame(frame), chart.find(state).unwrap())
}

/// About the last frame.
fn ask(chart: &str, script: &str, state: &str) -> Why {
    let trace = play(chart, script);
    ask_at(&trace, trace.frames().end().0, state)
}

fn causes(why: &Why) -> Vec<ReasonKind> {
    why.reasons.iter().map(|reason| reason.cause).collect()
}

fn frames(why: &Why) -> Vec<u64> {
    why.reasons[0].links.iter().map(|link| link.frame.0).collect()
}

#[track_caller]
fn pair(chart: &str, state: &str, cause: ReasonKind, (script, text): (&str, &str), other_script: &str) {
    let why = ask(chart, script, state);
    assert_eq!((why.active, why.reasons[0].cause, &*why.reasons[0].text), (Some(false), cause, text), "{why:#?}");
    assert!(why.headline.ends_with(&format!(": {text}.")));
    let other = ask(chart, other_script, state);
    assert!(!causes(&other).contains(&cause), "{other:#?}");
}

#[test]
fn the_event_never_came() {
    pair(
        HERO,
        "Roll",
        ReasonKind::NoEvent,
        ("tick 16 3", "the event Dodge never came"),
        "set stamina 0; dispatch Dodge",
    );
    let misspelt = ask(HERO, "dispatch dodge", "Roll");
    assert_eq!(misspelt.reasons[0].text, "the event Dodge never came; dodge #1, which no rule names, came in frame 1");
}

#[test]
fn an_old_attempt_is_told_as_old_and_the_next_event_is_linked() {
    let why = ask_at(&play(HERO, "set stamina 0; dispatch Dodge; tick 16 100; dispatch Dodge"), 90, "Roll");
    assert_eq!(why.reasons[0].cause, ReasonKind::NoEvent);
    assert!(
        why.reasons[0]
            .text
            .starts_with("no Dodge has come since frame 1; Dodge #1 reached Idle in frame 1, but the guard")
    );
    assert_eq!(frames(&why), [1, 0, 102]);
}

#[test]
fn the_source_was_not_active() {
    let text = "Swing #1 came to Run in frame 2, when Idle was not active; it exited in frame 1 by `Idle -> Run when speed > 0.1`";
    pair(HERO, "Attack", ReasonKind::SourceInactive, ("set speed 1.0; tick 16; dispatch Swing", text), "tick 16");
}

#[test]
fn another_state_consumed_it_first() {
    let text = "Damage #2 came in frame 2, but Roll consumed it first, by the rule `Roll on Damage`, so it never reached Alive";
    pair(HERO, "Hit", ReasonKind::ConsumedFirst, ("dispatch Dodge; dispatch Damage", text), "dispatch Dodge; tick 16");
}

#[test]
fn an_earlier_or_a_global_rule_took_it() {
    let chart = r#"{"id": "C", "context": {"a": true, "g": false}, "global": {"event": "go", "guard": "g"},
        "states": {"S": {"on": {"go": [{"guard": "a", "target": "A"}, "B"]}}, "A": {}, "B": {}}}"#;
    let text = "go #1 came in frame 1, but the rule `S -> A on go [a]` consumed it first";
    pair(chart, "B", ReasonKind::ConsumedFirst, ("dispatch go", text), "tick 1");
    let text = "go #1 came in frame 1, but the rule `global on go [g]` consumed it before any state saw it";
    pair(chart, "B", ReasonKind::ConsumedFirst, ("set g true; dispatch go", text), "set g true; tick 1");
}

#[test]
fn the_event_is_held() {
    let text = "Dodge #2 came in frame 2, but Hit holds it until it exits (32 ms so far)";
    pair(
        HERO,
        "Roll",
        ReasonKind::Held,
        ("dispatch Damage; dispatch Dodge; tick 16 2", text),
        "dispatch Damage; tick 16 2",
    );
}

#[test]
fn the_event_expired() {
    let text = "Dodge #2 came in frame 2, but Hit held it past its limit of 150 ms, and it expired in frame 4; it missed its next offer, in frame 5, by 150 ms";
    let (script, in_time) =
        ("dispatch Damage; dispatch Dodge; tick 100 3", "dispatch Damage; tick 200; dispatch Dodge; tick 100");
    pair(HERO, "Roll", ReasonKind::Expired, (script, text), in_time);
    let before = ask_at(&play(HERO, script), 3, "Roll");
    assert!(
        before.headline.ends_with("later Hit held it past its limit of 150 ms, and it expired in frame 4; it missed its next offer, in frame 5, by 150 ms."),
        "{before:#?}"
    );
}

#[test]
fn the_guard_was_false() {
    let script = "tick 16 3; set stamina 8; tick 16 2; dispatch Dodge";
    let text = "Dodge #1 reached Idle in frame 6, but the guard `stamina >= 10` was false (stamina is 8); it last held in frame 3";
    pair(HERO, "Roll", ReasonKind::GuardFalse, (script, text), "set stamina 10; dispatch Dodge");
    let later = ask_at(&play(HERO, &format!("{script}; set stamina 11; tick 16")), 6, "Roll");
    assert!(later.headline.ends_with("it next holds in frame 7."));
    assert_eq!(frames(&later), [6, 7]);
}

#[test]
fn a_polled_guard_was_false() {
    let text = "Idle was active, but the guard `speed > 0.1` was false (speed is 0.05); it holds in no other frame that was searched";
    pair(HERO, "Run", ReasonKind::GuardFalse, ("set speed 0.05; tick 16", text), "dispatch Swing; tick 16");
}

#[test]
fn a_guard_on_a_payload_holds_only_where_an_event_made_it() {
    let chart = r#"{"id": "C", "events": {"hit": {"n": 9}},
        "states": {"S": {"on": {"hit": {"guard": "event.n > 5", "target": "T"}}}, "T": {}}}"#;
    let why = ask_at(&play(chart, "tick 1; send hit n 2; tick 1 4; send hit n 7; tick 1"), 2, "T");
    assert!(why.headline.ends_with("(event.n is 2); it next holds in frame 6."), "{why:#?}");
}

#[test]
fn a_lock_held() {
    let text = "Dodge #2 reached Attack in frame 3, but Attack is locked by its lock `elapsed < 100` (elapsed is 16.0)";
    pair(
        HERO,
        "Roll",
        ReasonKind::Locked,
        ("dispatch Swing; send Dodge; tick 8 2", text),
        "dispatch Swing; tick 100; dispatch Dodge",
    );
}

#[test]
fn it_lost() {
    let text = "Dodge #1 reached Idle in frame 1, but it lost to Alive -> Hit (Damage #2): parent outranks child";
    pair(HERO, "Roll", ReasonKind::Lost, ("send Dodge; send Damage; tick 16", text), "send Dodge; tick 16");
    let text =
        "`Idle -> Run when speed > 0.1` held in frame 1, but it lost to global -> Dead (hp <= 0): global outranks all";
    pair(HERO, "Run", ReasonKind::Lost, ("set speed 1.0; set hp 0; tick 16", text), "set hp 0; tick 16");
}

#[test]
fn it_was_entered_and_left_in_one_chain() {
    let chart = r#"{"id": "C", "context": {"ammo": 0}, "states": {"Aim": {"on": {"go": "Fire"}},
        "Fire": {"always": {"guard": "ammo == 0", "target": "Reload"}, "on": {"go": "Reload"}}, "Reload": {}}}"#;
    let text = "Aim -> Fire (go #1) entered it in frame 1, but it was left again in the same chain by \
                `Fire -> Reload always [ammo == 0]`, as ammo is 0";
    pair(chart, "Fire", ReasonKind::PassedThrough, ("dispatch go", text), "set ammo 1; dispatch go; dispatch go");
}

#[test]
fn a_failure_on_the_way_through_a_passing_state_counts() {
    let chart = r#"{"id": "C", "context": {"ok": false}, "states": {"Idle": {"on": {"go": {"guard": "ok", "target": "Windup"}}},
        "Windup": {"always": "Roll"}, "Roll": {}}}"#;
    let text = "go #1 reached Idle in frame 1, but the guard `ok` was false (ok is false); it holds in no other frame that was searched; \
                that way leads on by `Windup -> Roll always`";
    pair(chart, "Roll", ReasonKind::GuardFalse, ("dispatch go", text), "tick 1");
}

#[test]
fn it_was_left() {
    let text = "it was left in frame 2 by `Roll -> Idle after 300 ms`";
    pair(HERO, "Roll", ReasonKind::Left, ("dispatch Dodge; tick 300; tick 16", text), "tick 300");
}

#[test]
fn a_timer_is_not_due_or_its_guard_was_false() {
    let chart = r#"{"id": "C", "context": {"ok": false}, "states": {"S": {"after": {"100": {"guard": "ok", "target": "T"}}}, "T": {}}}"#;
    pair(
        chart,
        "T",
        ReasonKind::NotDue,
        ("tick 30 2", "S has been active for 60 ms of its timer's 100 ms"),
        "tick 100",
    );
    let text = "the timer of S (100 ms) was due in frame 1, but the guard `ok` was false (ok is false); it next holds in frame 2";
    pair(chart, "T", ReasonKind::GuardFalse, ("tick 100; set ok true; tick 100", text), "tick 30");
    assert!(ask_at(&play(chart, "tick 30 5"), 2, "T").headline.ends_with("it is due in frame 4."));
}

#[test]
fn a_polled_rule_waits_for_the_step_after_its_entry() {
    let text = "Idle was entered in frame 2, and its rule waits for the next step";
    pair(
        HERO,
        "Run",
        ReasonKind::NotTried,
        ("dispatch Dodge; set speed 1.0; tick 300", text),
        "dispatch Dodge; tick 300",
    );
}

#[test]
fn a_scheduled_event_waits_or_is_cancelled() {
    let chart = r#"{"id": "C", "states": {"S": {"entry": {"send": "ring", "delay": 100, "id": "x"},
        "on": {"ring": "T", "hush": {"actions": {"cancel": "x"}}}}, "T": {}}}"#;
    pair(
        chart,
        "T",
        ReasonKind::Queued,
        ("tick 40", "ring #1 came in frame 0, but it is due only in 60 ms"),
        "dispatch hush",
    );
    pair(
        chart,
        "T",
        ReasonKind::Dropped,
        ("dispatch hush", "ring #1 came in frame 0, but in frame 1 it was cancelled"),
        "tick 40",
    );
}

const MENU: &str = r##"{"id": "C", "initial": "Play", "on": {"open": {"push": ".Menu"}, "jump": ".Menu"}, "states": {
    "Play": {"initial": "A", "on": {"out": "Away"}, "states": {"h": {"type": "history", "id": "h"}, "A": {"on": {"next": "B"}},
        "B": {"initial": "B1", "states": {"B1": {"on": {"next": "B2"}}, "B2": {}}}}},
    "Away": {"on": {"back": "#h", "fresh": "Play"}}, "Menu": {"on": {"close": {"pop": true}}}, "Island": {}}}"##;

#[test]
fn shallow_history_forgot_it() {
    let script = "dispatch next; dispatch next; dispatch out; dispatch back";
    let text = "it was there when Play exited in frame 3, but that state's history is shallow, so Away -> Play (history) (back #4) \
                restored only B in frame 4, which started again at B1; deep history would restore B2";
    pair(MENU, "B2", ReasonKind::Diverted, (script, text), "dispatch next; dispatch next; dispatch out");
    let deep = ask(&MENU.replace(r#""type": "history""#, r#""type": "history", "history": "deep""#), script, "B2");
    assert_eq!(
        deep.headline,
        "m is in B2 in frame 4: Away -> Play (history) (back #4) entered it through the deep history of Play in frame 4."
    );
}

#[test]
fn an_initial_chose_another_child() {
    let text = "Away -> Play (fresh #3) led to A in frame 3, through the `initial` of Play";
    pair(
        MENU,
        "B",
        ReasonKind::Diverted,
        ("dispatch next; dispatch out; dispatch fresh", text),
        "dispatch next; dispatch out",
    );
}

#[test]
fn rules_lead_there_through_initials_history_and_pops() {
    let titles =
        |script, state| ask(MENU, script, state).reasons.into_iter().map(|reason| reason.title).collect::<Vec<_>>();
    assert!(titles("dispatch out", "A").contains(&"Away -> Play on fresh, through the `initial` of Play".to_owned()));
    assert!(
        titles("dispatch next; dispatch out", "B")
            .contains(&"Away -> Play (history) on back, through the shallow history of Play".to_owned())
    );
    assert!(
        titles("dispatch next; dispatch open", "B1").contains(&"Menu -> pop on close, through the stack".to_owned())
    );
    assert!(!titles("dispatch next; dispatch open", "A").iter().any(|title| title.contains("pop")));
}

#[test]
fn there_was_nothing_to_pop() {
    let text = "close #2 reached Menu in frame 2, but the stack had nothing to return to";
    pair(MENU, "A", ReasonKind::NothingToPop, ("dispatch jump; dispatch close", text), "dispatch open; dispatch close");
}

#[test]
fn no_rule_leads_there_but_code_may_ask() {
    let text = "no rule leads to Island as things stand, so only code can ask for it";
    pair(MENU, "Island", ReasonKind::NoRule, ("tick 1", text), "request Island; tick 1");
    let asked = ask(MENU, "request Island; tick 1", "Island");
    assert_eq!(causes(&asked), [ReasonKind::Requested; 2]);
    assert_eq!(asked.reasons[1].text, "the game asked for Island in frame 1");
    let lost = ask(MENU, "request Island; send jump; tick 1", "Island");
    assert_eq!(lost.reasons[0].cause, ReasonKind::Lost, "{lost:#?}");
}

#[test]
fn the_machine_is_not_running() {
    pair(HERO, "Roll", ReasonKind::NotRunning, ("tick 1; stop; tick 1", "it was stopped"), "tick 1");
    let gone = ask_at(&play(HERO, "tick 1; destroy 0; tick 1 3"), 3, "Idle");
    assert_eq!(
        (gone.active, &*gone.headline),
        (Some(false), "m does not exist in frame 3: it was destroyed in frame 1.")
    );
}

#[test]
fn the_chain_of_causes_goes_back_to_the_game() {
    let why = ask(HERO, "dispatch Damage; tick 200; dispatch Dodge; tick 100; tick 16", "Roll");
    let texts: Vec<&str> = why.reasons.iter().map(|reason| &*reason.text).collect();
    let expected = [
        "Idle -> Roll (Dodge #2) entered it in frame 4, as `stamina >= 10` held (stamina is 50)",
        "Hit held Dodge #2 from frame 3 until it exited",
        "the game sent Dodge #2 in frame 3",
    ];
    assert_eq!((why.active, texts), (Some(true), expected.to_vec()));

    let chart = r#"{"id": "C", "states": {"A": {"on": {"go": "B"}}, "B": {"entry": {"raise": "on"}, "on": {"on": "D"}}, "D": {"always": "E"}, "E": {}}}"#;
    assert_eq!(
        causes(&ask(chart, "dispatch go", "E")),
        [ReasonKind::Won, ReasonKind::Won, ReasonKind::Sent, ReasonKind::Won, ReasonKind::Sent]
    );
    assert_eq!(
        ask(HERO, "tick 1; set speed 2.0; tick 1 3", "Run").reasons[1].text,
        "speed went from 0.0 to 2.0 in frame 2"
    );
    assert_eq!(causes(&ask(HERO, "tick 1", "Idle")), [ReasonKind::Started]);
}

#[test]
fn the_trace_cannot_tell_in_a_gap_or_of_what_it_hid() {
    let trace = Game::new(HERO, &["m"]).run("tick 1; gap; dispatch Swing; tick 1; back; tick 1").finish();
    let inside = ask_at(&trace, 2, "Roll");
    assert_eq!((inside.active, causes(&inside), frames(&inside)), (None, vec![ReasonKind::Unknown], vec![1, 3]));
    assert_eq!(causes(&ask_at(&trace, 4, "Attack")), [ReasonKind::Unknown]);
    assert_eq!(
        ask_at(&trace, 4, "Roll").reasons[0].text,
        "no Dodge has come since frame 3, and the trace cannot tell of earlier ones"
    );
    assert!(!causes(&ask_at(&trace, 0, "Roll")).contains(&ReasonKind::Unknown));
}

#[test]
fn the_trace_cannot_tell_before_its_start() {
    let ring = clip(&play(HERO, "dispatch Swing; tick 1 9"), Frame(5)..=Frame(10), &MachineFilter::default());
    let early = ask_at(&ring, 2, "Attack");
    assert!(early.active.is_none() && early.headline.contains("it begins at frame 5; a larger ring"), "{early:#?}");
    assert_eq!(causes(&ask_at(&ring, 7, "Attack")), [ReasonKind::Unknown]);
}

#[test]
fn a_thin_trace_is_not_blamed_for_what_it_does_not_report() {
    let (chart, mut encoder) = (rig::chart(HERO), Encoder::default());
    encoder.snapshot(
        FIRST,
        "m".into(),
        &chart,
        Engine::Inferred,
        Snapshot::new(&chart),
        statescope_trace::SnapshotReason::Attached,
    );
    for state in ["Hero", "Alive", "Idle"] {
        encoder.record(FIRST, Record::Enter { state: chart.find(state).unwrap(), early: Nanos::ZERO });
    }
    let trace = rig::finish(encoder);
    for state in ["Roll", "Run"] {
        let why = ask_at(&trace, 0, state);
        assert!(why.headline.contains("lines for its events, candidates and guards' values"), "{why:#?}");
        assert!(!causes(&why).iter().any(|cause| [ReasonKind::NoEvent, ReasonKind::GuardFalse].contains(cause)));
    }
}

#[test]
fn a_thin_trace_compares_an_event_with_the_one_that_led_there() {
    let lines = r#"{"machine": "m", "frame": 1, "active": "Idle"}
        {"machine": "m", "frame": 2, "event": "Dodge", "route": ["Idle"], "status": "consumed"}
        {"machine": "m", "frame": 2, "active": "Roll"}
        {"machine": "m", "frame": 3, "active": "Run"}
        {"machine": "m", "frame": 9, "event": "Dodge", "route": ["Run"], "status": "ignored"}"#;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("t.jsonl"), lines).unwrap();
    let why = ask_at(&Trace::open(folder.path().join("t.jsonl")).unwrap(), 9, "Roll");
    let text = "Dodge #2 came in frame 9 by the route Run (ignored), and the trace cannot tell whether it could have led there; \
                Dodge #1 did in frame 2 (consumed by Idle)";
    assert_eq!(
        (causes(&why), &*why.reasons[0].text),
        (vec![ReasonKind::Unknown, ReasonKind::Left, ReasonKind::Unknown], text)
    );
}

fn mismatch(script: &str, expectation: &str) -> String {
    let trace = play(HERO, script);
    let results =
        check(&trace, &Expectations::parse(&format!(r#"{{"expect": [{expectation}]}}"#)).unwrap().list).unwrap();
    why::mismatch(&trace, &results.mismatches[0]).headline
}

#[test]
fn each_kind_of_mismatch_is_explained() {
    assert_eq!(
        mismatch("dispatch Damage; dispatch Dodge; tick 100 5", r#"{"on": "Dodge", "within": 4, "path": "Roll"}"#),
        "m is not in Roll by frame 6: Dodge #2 came in frame 2, but Hit held it past its limit of 150 ms, and it expired in frame 4; it missed its next offer, in frame 5, by 150 ms."
    );
    assert!(
        mismatch("dispatch Dodge; dispatch Damage", r#"{"on": "Damage", "route": ["Roll", "Alive"]}"#)
            .starts_with("The route lacks Alive: Damage #2 came in frame 2, but Roll consumed it first")
    );
    assert_eq!(
        mismatch("set stamina 1; dispatch Dodge", r#"{"on": "Dodge", "consumed_by": "Idle"}"#),
        "Idle did not consume Dodge #1: it reached Idle in frame 1, but the guard `stamina >= 10` was false (stamina is 1); it last held in frame 0."
    );
    assert_eq!(
        mismatch("dispatch Damage", r#"{"on": "Damage", "route": ["Idle"]}"#),
        "The route of Damage #1 has more states than expected: it reached Idle in frame 1, which has no rule for Damage."
    );
    assert_eq!(
        mismatch("dispatch Swing", r#"{"never": ["Alive", "Attack"]}"#),
        "m was in Alive and Attack in frame 1: Idle -> Attack (Swing #1) entered it in frame 1."
    );
}

#[test]
fn one_question_explains_each_sample_bug() {
    for (name, machine, frame, state, cause, words) in [
        (
            "missed-dodge",
            "hero",
            447,
            "Roll",
            ReasonKind::GuardFalse,
            "(stamina is 8); it last held in frame 423, where stamina went from 28 to 8",
        ),
        ("swallowed-event", "hero", 387, "Hit", ReasonKind::ConsumedFirst, "Action consumed it first"),
        (
            "lost-arbitration",
            "hero",
            243,
            "Roll",
            ReasonKind::Lost,
            "lost to Alive -> Hit (Damage #4): parent outranks child",
        ),
        ("forgotten-route", "goblin 1", 428, "Right", ReasonKind::Diverted, "history is shallow"),
    ] {
        let trace = sample(name);
        let lane = Overview::of(&trace).lanes().iter().find(|lane| &*lane.name == machine).cloned().unwrap();
        let why = why::why(&trace, lane.id, Frame(frame), trace.charts().get(lane.chart).unwrap().find(state).unwrap());
        assert!(why.reasons[0].cause == cause && why.headline.contains(words), "{name}: {why:#?}");
    }
}

#[test]
fn a_crowd_shares_the_reach_and_is_told_so() {
    let trace = Game::new(HERO, &["m"; 1000]).run("tick 1 10; cut; tick 1 730").finish();
    let idle = trace.charts().iter().next().unwrap().1.find("Idle").unwrap();
    let crowd: Vec<_> = (0..1000).map(|id| (MachineId(id), idle)).collect();
    let answer = why::each(&trace, &crowd, Frame(740), statescope_analysis::why::Depth::USUAL).remove(0);
    assert!(answer.headline.contains("were not searched"), "{answer:#?}");
    assert_eq!(causes(&ask_at(&trace, 740, "Idle")), [ReasonKind::Started]);
}

//! What a game declares in its lines: guards as text, initial states, timers, waiting rules and behaviour trees.

use serde_json::{Value, json};
use statescope_analysis::Trace;
use statescope_analysis::why::ReasonKind;

use crate::faults::{ask, certain};
use crate::{read, show, transitions, try_read};

fn guarded(guard: &str, vars: &Value) -> Trace {
    let chart = json!({"chart": "m", "rules": [{"source": "A", "target": "B", "guard": guard}]});
    read(format!("{chart}\n{}\n", json!({"machine": "m", "frame": 1, "active": "A", "vars": vars})))
}

#[test]
fn guard_text_is_evaluated_on_the_variables_and_marked_as_derived() {
    let vars =
        json!({"hp": 20, "on": false, "weapon": "bow", "foe": {"hp": 5}, "at": [3, 4], "aim": null, "Is Up": false});
    for (guard, values) in [
        ("hp < 0.3", "hp is 20 (test: < 0.3)"),
        ("on", "on is false"),
        ("hp > 1 and not (weapon == \"bow\" or on)", "weapon is 'bow' (test: == 'bow')"),
        ("foe.hp * 2 >= hp", "foe.hp * 2 is 10 (test: >= 20)"),
        ("length(at) < 5 || at.y < 0", "length(at) is 5.0 (test: < 5), at.y is 4 (test: < 0)"),
        ("aim != null", "aim is 'null' (test: != 'null')"),
        ("`Is Up` && hp > 0", "Is Up is false"),
        ("!In('A')", "In('A') is true"),
        ("mana > 3 && sees_foe() && on", "on is false"),
    ] {
        let trace = guarded(guard, &vars);
        let reason = &certain(&trace, "B", 1)[0];
        assert!(reason.ends_with(&format!("was false ({values})")), "{reason}");
        assert_eq!(show(&trace, "m", 1)["inferred"], true);
    }
}

#[test]
fn a_guard_that_the_variables_do_not_settle_stays_unknown() {
    for guard in ["IsAwake", "mana > 3 || on", "hp > 'a'", "hp <", "raycast(hp) && on", "elapsed > 5", "$0$ > 1", "é'"]
    {
        let trace = guarded(guard, &json!({"hp": 20, "on": false}));
        assert!(ask(&trace, "B", 1).reasons.iter().all(|reason| reason.cause == ReasonKind::Unknown), "{guard}");
        assert_eq!(show(&trace, "m", 1)["inferred"], false, "{guard}");
    }
}

#[test]
fn any_text_may_be_a_guard() {
    let pieces: Vec<&str> =
        "hp|on|word|at|x.y|$|$0$|1|0.5|'a'|'|`|(|)|!| && | or | > | == |-|?|:|In(|abs(|[|]|,|null|elapsed|é|event.a"
            .split('|')
            .collect();
    for seed in 0..3_000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let guard: String = (0..rng.usize(1..8)).map(|_| *rng.choice(&pieces).unwrap()).collect();
        let trace = guarded(&guard, &json!({"hp": 20, "on": false, "word": "b", "at": [1, 2]}));
        assert_eq!(show(&trace, "m", 1)["active"], json!(["A"]), "{guard}");
    }
}

#[test]
fn an_initial_state_rules_out_its_siblings() {
    let trace = read(
        r#"{"chart": "m", "states": ["Idle", "Fight/Chase", "Fight/Flee"], "initial": ["Idle", "Fight/Chase"], "rules": [{"source": "Idle", "target": "Fight", "guard": "near"}]}
        {"machine": "m", "frame": 1, "active": "Idle", "vars": {"near": false}}"#,
    );
    let first = &ask(&trace, "Chase", 1).reasons[0];
    assert!(first.cause == ReasonKind::GuardFalse && first.title.ends_with("through the `initial` of Fight"));
    assert!(ask(&trace, "Flee", 1).reasons.iter().all(|reason| reason.cause == ReasonKind::Unknown));
}

#[test]
fn a_timer_explains_a_change_only_once_it_is_due() {
    let trace = read(
        r#"{"chart": "m", "rules": [{"source": "Hit", "target": "Idle", "after": 0.4}]}
        {"machine": "m", "frame": 0, "active": "Idle"}
        {"machine": "m", "frame": 10, "active": "Hit"}
        {"machine": "m", "frame": 34, "active": "Idle"}
        {"machine": "m", "frame": 40, "active": "Hit"}
        {"machine": "m", "frame": 42, "active": "Idle"}
        {"machine": "m", "frame": 50, "active": "Hit"}
        {"machine": "m", "frame": 51, "candidates": [{"target": "Idle", "after": 0.4}], "active": "Idle"}"#,
    );
    let by_timer: Vec<bool> = transitions(&trace).iter().map(|change| change.contains("after 400 ms")).collect();
    assert_eq!(by_timer, [false, false, true, false, false, false, true]);
    assert_eq!(certain(&trace, "Idle", 20)[0], "the timer of Hit (400 ms) has not taken the rule since frame 10");
}

#[test]
fn a_rule_that_waits_says_for_what_and_wins_when_its_change_comes() {
    let trace = read(crate::tiers::manual());
    assert!(transitions(&trace).contains(&"68 knight: Swing -> Block (Parry, a rule of Swing)".to_owned()));
    let trace = read(
        r#"{"frame": 1, "active": "Swing"}
        {"frame": 2, "candidates": [{"target": "Block", "guard": "Parries", "waits": "its exit time"}]}
        {"frame": 6, "candidates": [{"target": "Roll", "guard": "Dodges", "waits": true}]}
        {"frame": 9, "active": "Block"}"#,
    );
    assert!(certain(&trace, "Block", 4)[0].ends_with("it has to wait for its exit time"));
    assert_eq!(transitions(&trace)[1], "9 machine: Swing -> Block");
}

#[test]
fn a_trees_nodes_keep_their_status_until_its_state_exits() {
    let trace = read(
        r#"{"chart": "m", "states": ["Rest", "Hunt"], "trees": {"Hunt": {"kind": "selector", "children": ["bite", {"kind": "invert", "children": ["prowl"]}]}}}
        {"chart": "m", "trees": {"Rest": "sleep"}}
        {"machine": "m", "frame": 1, "active": "Hunt", "nodes": {"0": "running", "bite": "FAILURE", "3": "running"}}
        {"machine": "m", "frame": 2, "nodes": {"bite": null}}
        {"machine": "m", "frame": 3, "active": "Rest", "nodes": {"sleep": "success"}}"#,
    );
    let statuses = |frame| {
        let moments = trace.moments(statescope_trace::Frame(frame), &Default::default());
        let report = moments[0].1.report().unwrap();
        let nodes = report.chart().nodes().iter().zip(report.machine.snapshot.memory.nodes());
        nodes
            .filter_map(|(node, memory)| Some(format!("{} {:?}", node.kind, memory.status?)))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let expected =
        ["selector Running, bite Failure, prowl Running", "selector Running, prowl Running", "sleep Success"];
    assert_eq!([1, 2, 3].map(statuses), expected);
    crate::twin::assert_survives(&trace, "trees");
}

#[test]
fn a_bad_declaration_is_named_and_the_rest_loads() {
    let timers: Vec<_> = (0..33).map(|after| json!({"source": "A", "after": after})).collect();
    for (line, why) in [
        (json!({"chart": "m", "trees": {"B": {"kind": "parallel", "children": ["a"]}}}), "a node's `kind` must be"),
        (json!({"chart": "m", "states": ["B/C"], "trees": {"B": "a"}}), "only a state without children"),
        (json!({"chart": "m", "rules": [{"after": -1}]}), "`after` must be"),
        (json!({"chart": "m", "rules": timers}), "a state has at most 32 timers"),
        (json!({"machine": "m", "nodes": {"bite": "running"}}), "`nodes` names a node that no"),
        (json!({"machine": "m", "nodes": {"a": "busy"}}), "a node's status must be"),
        (json!({"machine": "m", "active": "A/B"}), "a history node, or a state with a behaviour tree"),
    ] {
        let first = json!({"machine": "m", "frame": 1, "trees": {"A": "a"}, "active": "A"});
        let trace = try_read(format!("{first}\n{line}\n{}", crate::active("m", 2, "Z"))).unwrap();
        assert!(
            matches!(&trace.warnings()[..], [only] if only.starts_with(&format!("line 2: {why}"))),
            "{:?}",
            trace.warnings()
        );
        assert_eq!(show(&trace, "m", 2)["active"], json!(["Z"]));
    }
}

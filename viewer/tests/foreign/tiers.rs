//! What each tier of JSON Lines shows.

use serde_json::{Value, json};
use statescope_analysis::missing_detail;
use statescope_analysis::{MachineAtFrame, MachineFilter, Trace};
use statescope_core::{Chart, StateId};
use statescope_trace::Frame;

use crate::{active, read, sample, show, transitions, try_read};

fn only_chart(trace: &Trace) -> &Chart {
    assert_eq!(trace.charts().iter().count(), 1);
    trace.charts().iter().next().unwrap().1
}

#[test]
fn the_tree_grows_and_a_list_makes_a_state_parallel() {
    let trace = read(
        r#"{"machine": "hero", "frame": 12, "time": 0.2, "active": "Alive/Move/Run"}
        {"machine": "hero", "frame": 13, "active": "/Alive/Move/Run/"}
        {"machine": "hero", "frame": 14, "time": 0.4, "active": ["Alive/Weapon/Aim", "Alive/Move/Idle"]}
        {"machine": "hero", "frame": 20, "active": "Dead"}
        {"machine": "hero", "frame": 21, "active": ""}"#,
    );
    let expected = [
        "12 hero: - -> Alive/Move/Run",
        "14 hero: Alive/Move/Run -> Alive/Move/Idle, Alive/Weapon/Aim",
        "20 hero: Alive/Move/Idle, Alive/Weapon/Aim -> Dead",
        "21 hero: Dead -> -",
    ];
    assert_eq!(transitions(&trace), expected);
    let chart = only_chart(&trace);
    let parallel: Vec<_> = chart.states().iter().filter(|&&state| chart.is_parallel(state)).collect();
    assert_eq!(parallel, [&chart.find("Alive").unwrap()]);
    assert_eq!([13, 20].map(|frame| show(&trace, "hero", frame)["time"].clone()), [0.3, 0.5]);
    assert_eq!(show(&trace, "hero", 17)["active"], json!(["Alive/Move/Idle", "Alive/Weapon/Aim"]));
}

#[test]
fn frames_or_times_or_both_may_be_missing() {
    let expected = ["0 machine: - -> A", "1 machine: A -> B", "2 machine: B -> C"];
    let lines = |stamps: [&str; 3]| {
        read(
            stamps
                .iter()
                .zip(["A", "B", "C"])
                .map(|(stamp, to)| format!("{{{stamp}\"active\":\"{to}\"}}\n"))
                .collect::<String>(),
        )
    };
    let timed = lines([r#""time":1.5,"#, r#""time":1.501,"#, r#""time":"9","#]);
    assert_eq!(
        (transitions(&timed), &show(&timed, "*", 2)["time"]),
        (expected.map(String::from).to_vec(), &json!(9.0))
    );
    assert_eq!(transitions(&lines([r#""frame":0,"#, r#""frame":1.0,"#, r#""frame":"2","#])), expected);
    assert_eq!(transitions(&lines([r#""frame":0,"time":0,"#, r#""time":0.0167,"#, r#""frame":2,"#])), expected);
    assert_eq!(transitions(&lines(["", "", ""])), expected);
}

#[test]
fn an_event_has_its_route_and_explains_only_its_own_transition() {
    let trace = read(
        r#"{"machine": "hero", "frame": 1, "active": "Alive/Move/Run"}
        {"machine": "hero", "frame": 2, "event": "Dodge", "route": ["Run", "Move"], "status": "consumed", "data": {"side": "left"}}
        {"machine": "hero", "frame": 2, "active": "Alive/Roll"}
        {"machine": "hero", "frame": 3, "event": "Jump", "route": ["Roll", "Alive", "Root"], "status": "ignored"}
        {"machine": "hero", "frame": 3, "active": "Dead"}"#,
    );
    assert_eq!(
        transitions(&trace)[1..],
        ["2 hero: Alive/Move/Run -> Alive/Roll (Dodge #1)", "3 hero: Alive/Roll -> Dead"]
    );
    let told = |frame| {
        ["route", "status", "consumed_by", "payload"].map(|key| show(&trace, "hero", frame)["events"][0][key].clone())
    };
    assert_eq!(told(2), [json!(["Run", "Move"]), json!("consumed"), json!(["Move"]), json!({"side": "left"})]);
    assert_eq!(told(3), [json!(["Roll", "Alive", "hero"]), json!("ignored"), json!([]), json!({})]);
}

#[test]
fn a_pending_event_keeps_its_id_once_its_holder_exits() {
    let trace = read(
        r#"{"frame": 1, "active": "Hit"}
        {"frame": 2, "event": "Dodge", "route": ["Hit"], "status": "pending"}
        {"frame": 3, "event": "Dodge", "route": ["Hit"], "status": "pending"}
        {"frame": 4, "event": "Dodge", "status": "expired"}
        {"frame": 5, "active": "Idle"}
        {"frame": 5, "event": "Dodge", "route": ["Idle"], "active": "Roll"}"#,
    );
    let held = |frame| {
        show(&trace, "*", frame)["held"].as_array().unwrap().iter().map(|event| event["id"].clone()).collect::<Value>()
    };
    assert_eq!([3, 4, 5].map(held), [json!([1, 2]), json!([2]), json!([])]);
    assert_eq!(transitions(&trace)[1..], ["5 machine: Hit -> Idle", "5 machine: Idle -> Roll (Dodge #2)"]);
}

#[test]
fn a_winner_is_the_cause_even_if_a_loser_follows_it() {
    let trace = read(
        r#"{"frame": 1, "active": "Alive/Run"}
        {"frame": 2, "event": "Damage", "route": ["Run", "Alive"]}
        {"candidates": [{"source": "Alive", "target": "Dead", "guard": "IsDead"}]}
        {"candidates": [{"target": "Alive/Idle", "reason": "too late"}]}
        {"active": "Dead"}
        {"frame": 3, "candidates": [{"guard": "IsMourned"}]}"#,
    );
    assert_eq!(transitions(&trace)[1..], ["2 machine: Alive/Run -> Dead (IsDead, a rule of Alive)"]);
    assert_eq!(show(&trace, "*", 3)["candidates"][0]["won"], true);
}

/// The examples of the manual, up to its live part, as one game's file.
pub fn manual() -> String {
    let page = include_str!("../../../docs/json-lines.md").split("\n## Live").next().unwrap();
    page.lines().filter(|line| line.starts_with('{')).map(|line| format!("{line}\n")).collect()
}

#[test]
fn the_manuals_candidates_have_their_guards_and_verdicts() {
    let trace = read(manual());
    let frame = show(&trace, "hero", 50);
    assert_eq!(frame["variables"], json!({"stamina": 8, "grounded": true, "weapon": "bow"}));
    let rule = &frame["events"][0]["rules"][0];
    assert_eq!(rule["rule"], "Move -> Roll on Dodge [CanDodge]");
    let values = json!([{"name": "stamina", "value": 8, "op": ">=", "threshold": 10}]);
    assert_eq!(rule["guard"], json!({"text": "CanDodge", "holds": false, "values": values}));

    let candidates = &show(&trace, "hero", 61)["candidates"];
    let verdicts = [0, 1].map(|index| ["source", "won", "reason"].map(|key| candidates[index][key].clone()));
    assert_eq!(json!(verdicts), json!([["Alive", true, null], ["Run", false, "parent outranks child"]]));
    let (_, goblin) = trace.charts().iter().find(|(_, chart)| chart.name() == "goblin").unwrap();
    assert_eq!((goblin.states().len(), goblin.rules().len()), (5, 3));
    crate::twin::assert_survives(&trace, "the manual");
}

#[test]
fn a_guard_and_a_variable_may_have_any_name() {
    let names = ["grounded", "elapsed", "true", "hp < 10 and (", "event", "In", "it's"];
    let line = |name: &str| {
        json!({"active": "A", "candidates": [{"guard": name, "holds": 0}], "vars": {"hp": 1}}).to_string() + "\n"
    };
    let late = json!({"vars": {"grounded": true}, "candidates": [{"guard": "hp", "holds": false}]});
    let trace = read(names.map(line).concat() + &late.to_string());
    assert_eq!((only_chart(&trace).rules().len(), only_chart(&trace).vars().len()), (names.len() + 1, 2));
}

#[test]
fn after_dropped_lines_a_machine_is_unknown_until_it_says_where_it_is() {
    let gap = "{\"frame\": 5, \"dropped\": 3}\n{\"machine\": \"b\", \"frame\": 9, \"destroyed\": true}\n";
    let trace =
        read([&active("a", 1, "X"), &active("b", 1, "X"), gap, &active("a", 8, "Y"), &active("a", 10, "Z")].concat());
    assert_eq!(transitions(&trace), ["1 a: - -> X", "1 b: - -> X", "10 a: Y -> Z"]);
    assert!(matches!(trace.moments(Frame(6), &MachineFilter::new(Some("a")))[..], [(_, MachineAtFrame::Unknown(_))]));
    assert_eq!(show(&trace, "a", 8)["active"], json!(["Y"]));
    assert_eq!(trace.moments(Frame(10), &MachineFilter::default()).len(), 1);
}

#[test]
fn a_thousand_goblins_share_one_chart() {
    let named = (0..500).map(|n| active(&format!("goblin ({n})"), 1, &format!("S{}", n % 7)));
    let numbered =
        (0..500).map(|n| json!({"machine": "goblin", "instance": n, "frame": 1, "active": "S0"}).to_string() + "\n");
    let trace = read(named.chain(numbered).collect::<String>());
    assert_eq!((only_chart(&trace).states().len(), transitions(&trace).len()), (8, 1000));
}

#[test]
fn a_tree_that_keeps_growing_is_stored_a_few_times_and_stops_at_the_limit() {
    let lines: String = (0..61_000).map(|n| active("m", n, &format!("S{n}"))).collect();
    let trace = try_read(lines).unwrap();
    assert_eq!(only_chart(&trace).children(StateId::ROOT).len(), 59_999);
    assert!(trace.charts().blocks().all(|block| block.header().index < 10));
    assert!(matches!(&trace.warnings()[..], [warning] if warning.starts_with("line 60000: a chart has at most")));
}

#[test]
fn a_game_that_starts_again_in_the_same_file_follows_its_first_run() {
    let run = [active("m", 0, "A"), active("m", 4, "B")].concat();
    let trace = try_read(run.repeat(2)).unwrap();
    assert_eq!(transitions(&trace), ["0 m: - -> A", "4 m: A -> B", "5 m: - -> A", "9 m: A -> B"]);
    assert_eq!(trace.warnings(), ["line 3: the game starts again; its frames are shown after frame 4"]);
}

#[test]
fn a_thin_trace_says_what_more_would_show() {
    let first = active("m", 0, "A");
    assert!(missing_detail(&read(&first)).unwrap().contains("`event` and `route`"));
    assert!(missing_detail(&read(first + r#"{"machine": "m", "event": "Go"}"#)).unwrap().contains("`candidates`"));
    assert_eq!(missing_detail(&read(manual())), None);
    assert_eq!(missing_detail(&Trace::open(sample("clean.sstrace")).unwrap()), None);
}

#[test]
fn lines_that_make_no_sense_together_still_give_a_whole_trace() {
    let names = ["A", "A/B", "A/C", "B", "C/A/B", "", "root", "/"];
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut line = || {
            let [a, b, c] = [(); 3].map(|()| rng.choice(names).unwrap());
            let status = rng.choice(["consumed", "ignored", "pending", "lost", "expired", "dropped"]);
            let mut line = json!({
                "machine": rng.choice(["m1", "m2"]), "frame": rng.choice([0, 1, 5, 500, u64::MAX]), "time": rng.u8(..),
                "active": [a, b], "event": c, "route": [b, c], "status": status, "vars": {a: b, c: [1.5]}, "expect": c,
                "candidates": [{"source": a, "target": c, "guard": b, "holds": rng.bool(), "values": {a: 1}, "reason": c}],
                "chart": a, "states": [b], "parallel": [c], "rules": [{"source": b, "target": a, "event": c, "guard": a}],
                "destroyed": true, "dropped": 1, "initial": [a],
                "run": rng.u8(..2),
            });
            line.as_object_mut().unwrap().retain(|_, _| rng.u8(..3) == 0);
            line.to_string() + "\n"
        };
        let trace = try_read(active("m1", 0, "A") + &(0..40).map(|_| line()).collect::<String>()).unwrap();
        transitions(&trace);
        [0, 1, 5, 500].into_iter().for_each(|frame| _ = show(&trace, "*", frame));
        assert!(
            trace.warnings().iter().all(|warning| warning.contains("starts again") || warning.contains("too late")),
            "{seed}: {:?}",
            trace.warnings()
        );
        crate::twin::assert_survives(&trace, seed);
    }
}

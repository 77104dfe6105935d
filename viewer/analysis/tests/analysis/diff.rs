use statescope_analysis::diff::{Difference, diff};
use statescope_analysis::{MachineFilter, Trace, clip};
use statescope_trace::Frame;

use crate::rig::{Game, HERO, play, sample};

fn words(difference: Option<&Difference>) -> String {
    difference.map(|Difference { frame, what, a, b }| format!("{frame} {what}: {a} | {b}")).unwrap_or_default()
}

/// The first machine's divergence and input.
fn first(a: &Trace, b: &Trace) -> [String; 2] {
    let pair = diff(a, b).machines.remove(0);
    [words(pair.divergence.as_ref()), words(pair.input.as_ref())]
}

#[test]
fn a_trace_is_the_same_as_itself_and_as_its_clip() {
    let whole = sample("clean");
    for other in [whole.clone(), clip(&whole, Frame(700)..=Frame(1500), &MachineFilter::default())] {
        let diff = diff(&whole, &other);
        assert!(diff.is_same() && diff.machines.iter().all(|pair| pair.input.is_none()), "{diff:#?}");
    }
}

#[test]
fn the_variable_that_differed_is_named() {
    let run = |stamina| play(HERO, &format!("tick 16; set stamina {stamina}; tick 16 3; dispatch Dodge; tick 16"));
    assert_eq!(first(&run(30), &run(8)), ["5 states: Alive/Roll | Alive/Idle", "2 variable stamina: 30 | 8"]);
    assert_eq!(first(&run(30), &run(20)), ["", "2 variable stamina: 30 | 20"]);
}

#[test]
fn the_event_or_the_tick_that_differed_is_named() {
    let [a, b] = ["send Swing; tick 16", "tick 16"].map(|script| play(HERO, script));
    assert_eq!(first(&a, &b), ["1 states: Alive/Attack | Alive/Idle", "1 events: Swing | none"]);
    let [a, b] = [300, 299].map(|ms| play(HERO, &format!("dispatch Dodge; tick {ms}")));
    assert_eq!(first(&a, &b), ["2 states: Alive/Idle | Alive/Roll", "2 tick: 300 ms | 299 ms"]);
}

#[test]
fn another_chart_with_the_same_inputs_has_no_input_to_blame() {
    let newer = HERO
        .replace(">= 10", ">= 60")
        .replace(r#""Idle": {"#, r#""Swim": {}, "Idle": {"#)
        .replace(r#""hp": 100"#, r#""air": 1, "hp": 100"#);
    let [a, b] = [HERO, &newer].map(|chart| play(chart, "tick 16; dispatch Dodge"));
    assert_eq!(first(&a, &b), ["2 states: Alive/Roll | Alive/Idle", ""]);
}

#[test]
fn the_same_states_by_another_chain_diverge() {
    let chart = |to| {
        format!(r#"{{"id": "C", "states": {{"A": {{"on": {{"go": "{to}"}}}}, "B": {{"always": "D"}}, "D": {{}}}}}}"#)
    };
    let [a, b] = ["B", "D"].map(|to| play(&chart(to), "dispatch go"));
    assert_eq!(first(&a, &b)[0], "1 chain: exit A, enter B, exit B, enter D | exit A, enter D");
}

#[test]
fn machines_are_matched_by_name_and_the_earliest_divergence_comes_first() {
    let a = Game::new(HERO, &["x", "y", "gone"]).run("tick 1; @y; dispatch Swing; @x; dispatch Swing").finish();
    let b = Game::new(HERO, &["y", "x"]).run("tick 1 3").finish();
    let order: Vec<_> =
        diff(&a, &b).machines.iter().map(|pair| format!("{} {}", pair.name, words(pair.divergence.as_ref()))).collect();
    let expected = [
        "gone 0 states: Alive/Idle | no such machine",
        "y 2 states: Alive/Attack | Alive/Idle",
        "x 3 states: Alive/Attack | Alive/Idle",
    ];
    assert_eq!(order, expected);
}

#[test]
fn a_gap_is_no_divergence_and_hides_none_after_it() {
    let whole = play(HERO, "tick 1; dispatch Swing; tick 1 3");
    let [same, other] =
        ["Swing", "Dodge"].map(|event| play(HERO, &format!("tick 1; gap; dispatch {event}; tick 1; back; tick 1 2")));
    assert!(diff(&whole, &same).first().is_none() && !diff(&whole, &same).is_same());
    assert_eq!(first(&whole, &other)[0], "3 states: Alive/Attack | Alive/Roll");
}

#[test]
fn inputs_are_compared_to_the_end_of_a_long_run() {
    let names: Vec<String> = (0..500).map(|index| format!("m{index}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let [a, b] = [30, 8].map(|stamina| {
        let early = format!("tick 1 5; @m1; set stamina {stamina}; tick 1 2200; cut");
        let late = format!("tick 1 2200; @m2; set hp {stamina}; tick 1; cut; @m1; dispatch Dodge");
        Game::new(HERO, &names).run(&early).run(&late).finish()
    });
    let found = diff(&a, &b).machines.into_iter().filter(|pair| pair.input.is_some());
    let found: Vec<_> = found.map(|pair| [&pair.divergence, &pair.input].map(|first| words(first.as_ref()))).collect();
    let expected =
        [["4407 states: Alive/Roll | Alive/Idle", "6 variable stamina: 30 | 8"], ["", "4406 variable hp: 30 | 8"]];
    assert_eq!(found, expected);
    let tail = clip(&a, Frame(4400)..=Frame(4407), &MachineFilter::default());
    assert!(diff(&a, &tail).machines.iter().all(|pair| pair.divergence.is_none() && pair.input.is_none()));
}

#[test]
fn a_cancelled_comparison_of_long_traces_ends() {
    let trace = crate::rig::Game::new(HERO, &["m"; 100]).run("tick 16 15000").finish();
    assert!(trace.record_count() > 1_400_000, "it must take more than one round");
    let progress = statescope_analysis::Progress::default();
    progress.cancel();
    let cancelled = trace.watched(&progress);
    assert_eq!(diff(&cancelled, &cancelled).machines.len(), 0);
}

#[test]
fn a_variable_that_the_chart_wrote_is_not_laid_to_the_game() {
    let costly = HERO.replace(r#""Swing": "Attack""#, r#""Swing": {"actions": {"set": {"stamina": "0"}}}"#);
    let [_, input] = first(&play(HERO, "dispatch Swing"), &play(&costly, "dispatch Swing"));
    assert!(input.contains("variable stamina, which the chart itself wrote"), "{input}");
}

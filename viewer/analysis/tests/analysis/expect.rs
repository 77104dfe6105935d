use statescope_analysis::Trace;
use statescope_analysis::expect::{Expectations, Results, Standing, check, from_range};
use statescope_trace::Frame;

use crate::rig::{FIRST, Game, HERO, play};

fn checked(trace: &Trace, list: &str) -> Result<Results, String> {
    let expectations =
        Expectations::parse(&format!(r#"{{"expect": [{list}]}}"#)).map_err(|problem| problem.to_string())?;
    check(trace, &expectations.list).map_err(|problem| problem.to_string())
}

fn standing(script: &str, expectation: &str) -> Standing {
    checked(&play(HERO, script), expectation).unwrap().tallies[0].standing()
}

/// The first mismatch's levels.
fn levels(script: &str, expectation: &str) -> String {
    let results = checked(&play(HERO, script), expectation).unwrap();
    assert!(!results.passed());
    let mismatch = &results.mismatches[0];
    let levels =
        mismatch.levels.iter().map(|(state, how)| format!("{} {}", how.word(), mismatch.chart.state_name(*state)));
    format!("{}: {}", mismatch.frame, levels.collect::<Vec<_>>().join(", "))
}

#[test]
fn a_path_in_a_frame() {
    let expectation = r#"{"frame": 2, "path": "Alive/Roll"}"#;
    assert_eq!(standing("tick 1; dispatch Dodge", expectation), Standing::Passed);
    assert_eq!(levels("tick 1; dispatch Swing", expectation), "2: same Alive, missing Roll, extra Attack");
    assert_eq!(standing("tick 1", expectation), Standing::NeverApplied);
}

#[test]
fn a_path_some_frames_after_an_event() {
    let script = "dispatch Damage; tick 200; dispatch Dodge; tick 50 2; tick 1";
    let within = |frames| format!(r#"{{"on": "Dodge", "in": "Hit", "within": {frames}, "path": "Roll"}}"#);
    assert_eq!(standing(script, &within(2)), Standing::Passed);
    assert_eq!(levels(script, &within(1)), "3: same Alive, missing Roll, extra Hit");
    assert_eq!(standing("dispatch Dodge", &within(2)), Standing::NeverApplied);
    assert_eq!(checked(&play(HERO, "dispatch Damage; dispatch Dodge"), &within(9)).unwrap().tallies[0].undecided, 1);
}

#[test]
fn a_route_and_a_consumer() {
    let (route, consumer) =
        (r#"{"on": "Damage", "route": ["Roll", "Alive"]}"#, r#"{"on": "Damage", "consumed_by": "Alive"}"#);
    for expectation in [route, consumer] {
        assert_eq!(levels("dispatch Dodge; dispatch Damage", expectation), "2: same Roll, missing Alive");
    }
    assert_eq!(standing("dispatch Damage", consumer), Standing::Passed);
    assert_eq!(standing("dispatch Damage", r#"{"on": "Damage", "route": ["Idle", "Alive"]}"#), Standing::Passed);
    let held = "dispatch Damage; tick 200; dispatch Dodge; tick 100";
    assert_eq!(standing(held, r#"{"on": "Dodge", "route": ["Hit"], "consumed_by": "Idle"}"#), Standing::Passed);
}

#[test]
fn states_that_must_never_meet() {
    let never = r#"{"never": ["Alive", "Attack"]}"#;
    assert_eq!(standing("dispatch Dodge", never), Standing::Passed);
    assert_eq!(levels("tick 1; dispatch Swing; cut; tick 1", never), "2: extra Alive, extra Attack");
    assert_eq!(checked(&play(HERO, "dispatch Swing; cut; tick 1"), never).unwrap().failures(), 1);
}

#[test]
fn what_the_game_expected() {
    let mut game = Game::new(HERO, &["m"]);
    game.each(|machine| machine.expect_path("Roll", 1).unwrap());
    let results = checked(&game.run("tick 1 3").finish(), "").unwrap();
    assert_eq!((results.failures(), &*results.mismatches[0].what), (1, "The game expected Alive/Roll within 1 frame"));
}

#[test]
fn a_pattern_picks_machines() {
    let trace = Game::new(HERO, &["orc1", "orc2", "elf"]).run("@orc2; dispatch Swing").finish();
    let tally = checked(&trace, r#"{"machine": "orc*", "frame": 1, "path": "Idle"}"#).unwrap().tallies.remove(0);
    assert_eq!((tally.held, tally.failed), (1, 1));
    let tally = checked(&trace, r#"{"machine": "elff", "frame": 1, "path": "Idle"}"#).unwrap().tallies.remove(0);
    assert!(tally.hint.unwrap().ends_with(r#"did you mean "elf"?"#));
}

#[test]
fn a_machine_among_thousands_is_not_taken_for_a_misspelling() {
    let names: Vec<String> = (0..1500).map(|index| format!("orc {index}")).collect();
    let game = Game::new(HERO, &names.iter().map(String::as_str).collect::<Vec<_>>());
    let trace = game.run("tick 1; destroy 1400; tick 1 2").finish();
    let passes =
        |name| checked(&trace, &format!(r#"{{"machine": "{name}", "frame": 3, "path": "Idle"}}"#)).unwrap().passed();
    assert!(passes("orc 1400") && !passes("orc 1500"));
}

#[test]
fn a_gap_is_neither_a_pass_nor_a_failure() {
    let script = "tick 1; gap; dispatch Swing; tick 500; back; tick 1";
    for expectation in [
        r#"{"never": "Attack"}"#,
        r#"{"frame": 2, "path": "Idle"}"#,
        r#"{"on": "Swing", "path": "Roll"}"#,
        r#"{"on": "Swing", "frame": 2, "path": "Roll"}"#,
    ] {
        assert_eq!(standing(script, expectation), Standing::Unseen, "{expectation}");
    }
    assert_eq!(standing(script, r#"{"frame": 4, "path": "Idle"}"#), Standing::Passed);
}

#[test]
fn a_frame_in_a_lost_block_is_unseen() {
    let (whole, mut holed) = (play(HERO, "tick 1; cut; tick 1 3; cut; tick 1"), Trace::default());
    let blocks = whole.charts().blocks().chain([&whole.blocks()[0], &whole.blocks()[2]]);
    blocks.for_each(|block| holed.push(block.clone()));
    assert_eq!(checked(&holed, r#"{"frame": 2, "path": "Idle"}"#).unwrap().tallies[0].standing(), Standing::Unseen);
}

#[test]
fn a_file_edited_by_hand_reads_like_a_clean_one() {
    let edited =
        "// 闪避\n{\"expect\": [\n {\"frame\": 2.0, \"within\": 30.0, \"path\": \"A//B,]\"}, /* was Hit */\n]}";
    let list = Expectations::parse(edited).unwrap().list;
    assert_eq!(
        (list[0].to_string(), list[0].position.unwrap().line),
        ("In frame 2, be in A//B,] within 30 frames".to_owned(), 3)
    );
}

#[test]
fn mistakes_name_their_place_and_the_fix() {
    let error = |list| checked(&play(HERO, "tick 1"), list).unwrap_err();
    assert_eq!(
        error("\n {\"frame\": 1, \"path\": \"Idel\"}"),
        "line 2, column 2: there is no state \"Idel\" in Hero\nhelp: did you mean \"Idle\"?"
    );
    assert!(error(r#"{"frame": 1, "paht": "Idle"}"#).ends_with(r#"did you mean "path"?"#));
    assert!(error(r#"{"path": "Idle"}"#).ends_with("add `frame` or `on`"));
    assert!(error(r#"{"frame": -1, "path": "Idle"}"#).starts_with("line 1, column"));
}

#[test]
fn a_range_becomes_expectations_that_catch_a_change() {
    let script = "tick 1; dispatch Dodge; dispatch Damage; tick 1";
    let list = from_range(&play(HERO, script), FIRST, Frame(1)..=Frame(3));
    let expected = r#"{"expect": [
  {"machine":"m","frame":1,"path":"Alive/Idle"},
  {"machine":"m","frame":2,"on":"Dodge","in":"Idle","route":["Idle"],"consumed_by":"Idle"},
  {"machine":"m","frame":2,"path":"Alive/Roll"},
  {"machine":"m","frame":3,"on":"Damage","in":"Roll","route":["Roll"],"consumed_by":"Roll"},
  {"machine":"m","frame":3,"path":"Alive/Roll"}
]}
"#;
    assert_eq!(Expectations::to_text(&list), expected);
    assert_eq!(check(&play(&HERO.replace(r#""on": {"Damage": {}}, "#, ""), script), &list).unwrap().failures(), 3);
}

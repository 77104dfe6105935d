use statescope_analysis::Trace;
use statescope_analysis::search::{Query, search};

use crate::rig::{Game, HERO};

fn trace() -> Trace {
    let script = "@hero; dispatch Dodge; set hp 15; tick 16; dispatch Damage; tick 300; \
                  @*; dispatch Damage; dispatch Dodge; tick 200; cut; tick 200; dispatch Dodge";
    Game::new(HERO, &["hero", "Goblin's"]).run(script).finish()
}

fn hits(text: &str) -> Vec<String> {
    let hits = search(&trace(), &Query::parse(text).unwrap(), 100);
    hits.iter().map(|hit| format!("{} {}: {}", hit.link.frame, hit.link.label, hit.text)).collect()
}

#[test]
fn plain_words_match_machines_states_events_and_outcomes() {
    assert_eq!(hits("hero ROLL"), ["1 hero: enter Alive/Roll", "9 hero: enter Alive/Roll"]);
    assert_eq!(hits("goblin's dod expired"), ["7 Goblin's: Dodge #2: expired"]);
    assert_eq!(hits("nothing"), [""; 0]);
}

#[test]
fn keys_narrow_it_down() {
    assert_eq!(hits("machine:gob* state:alive/hit"), ["5 Goblin's: enter Alive/Hit"]);
    assert_eq!(hits("machine:hero outcome:held"), ["6 hero: Dodge #4: held by Hit"]);
    assert_eq!(
        hits("machine:\"Goblin's\" event:Dodge frames:7.."),
        ["7 Goblin's: Dodge #2: expired", "9 Goblin's: Dodge #3: consumed by Idle"]
    );
}

#[test]
fn an_event_is_found_by_the_state_that_it_came_in() {
    assert_eq!(hits("event:Damage state:Roll"), ["3 hero: Damage #2: consumed by Roll"]);
    assert_eq!(hits("event:Damage In('Idle') && hp < 20"), ["5 hero: Damage #3: consumed by Alive"]);
}

#[test]
fn an_expression_is_found_where_it_becomes_true() {
    let text = "becomes true: hp is 15, In('Roll') is true";
    assert_eq!(hits("hp < 20 && In('Roll')"), [format!("2 hero: {text}"), format!("9 hero: {text}")]);
    assert_eq!(hits("frames:3..8 hp<20"), [""; 0]);
}

#[test]
fn a_search_leaves_the_traces_chart_as_it_was() {
    let trace = crate::rig::play(r#"{"id": "C", "context": {"weapon": "bow"}, "states": {"A": {}}}"#, "tick 1");
    let names = || trace.charts().iter().next().unwrap().1.name_counts();
    let before = names();
    assert_eq!(search(&trace, &Query::parse("weapon != 'axe'").unwrap(), 9).len(), 1);
    assert_eq!(names(), before);
}

#[test]
fn only_so_many_are_returned() {
    assert_eq!(search(&trace(), &Query::parse("").unwrap(), 3).len(), 3);
}

#[test]
fn mistakes_get_a_suggestion() {
    let error = |text| Query::parse(text).and_then(|query| query.check(&trace())).unwrap_err().to_string();
    assert!(error("machin:hero").ends_with(r#"did you mean "machine"?"#));
    assert!(error("outcome:ignord").ends_with(r#"did you mean "ignored"?"#));
    assert!(error("stamna < 3").ends_with(r#"did you mean "stamina"?"#));
    assert_eq!(error("frames:9..2"), "the range ends before it begins");
    assert_eq!(error("state: Roll"), "`state:` needs a value right after it");
}

#[test]
fn a_symbol_is_found_once_a_growing_trace_has_it() {
    let chart = r#"{"id": "C", "context": {"weapon": "bow"}, "states": {"A": {}}}"#;
    let (whole, query) = (
        crate::rig::play(chart, "tick 1; cut; set weapon axe; tick 1"),
        Query::parse("weapon == 'sword' || weapon == 'axe'").unwrap(),
    );
    let (mut growing, mut counts) = (Trace::default(), Vec::new());
    // The chart, and then its names, as a game sends them.
    for (definitions, data) in [1, usize::MAX].into_iter().zip(whole.blocks()) {
        for block in whole.charts().blocks().take(definitions).chain([data]) {
            growing.push(block.clone());
        }
        counts.push(search(&growing, &query, 9).len());
    }
    assert_eq!((counts, growing.warnings()), (vec![0, 1], Vec::new()));
}

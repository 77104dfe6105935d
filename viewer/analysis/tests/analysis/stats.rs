use statescope_analysis::MachineFilter;
use statescope_analysis::stats::{EventCounts, RuleCounts, Table, merge, stats};

use crate::rig::{FIRST, Game, HERO, play};

const SCRIPT: &str = "tick 100 2; dispatch Damage; dispatch Dodge; tick 100 3; set stamina 0; dispatch Dodge; tick 100";

fn table(chart: &str, script: &str) -> Table {
    stats(&play(chart, script)).of_machine(FIRST).unwrap().table()
}

/// Visits, frames and milliseconds.
fn state(table: &Table, path: &str) -> (u64, u64, f64) {
    let counts = table.states.iter().find(|row| row.path == path).unwrap().counts;
    (counts.visits, counts.frames, counts.time.as_millis())
}

#[test]
fn states_rules_and_events_are_counted() {
    let table = table(HERO, SCRIPT);
    let states = ["Alive", "Alive/Idle", "Alive/Hit", "Dead"].map(|path| state(&table, path));
    assert_eq!(states, [(1, 9, 600.0), (2, 5, 300.0), (1, 4, 300.0), (0, 0, 0.0)]);
    assert_eq!((table.states_visited(), table.states.len(), table.rules_run()), (3, 7, 2));
    let dodge = table.rules.iter().find(|row| row.rule.starts_with("Idle -> Roll")).unwrap();
    assert_eq!(dodge.counts, RuleCounts { won: 0, lost: 0, refused: 1, unknown: 0 });
    let dodges = table.events.iter().find(|row| row.name == "Dodge").unwrap();
    assert_eq!(dodges.counts, EventCounts { ignored: 1, expired: 1, held: 1, ..EventCounts::default() });
}

#[test]
fn keyframes_change_nothing_and_gaps_are_not_counted() {
    assert_eq!(table(HERO, &SCRIPT.replace(';', "; cut;")), table(HERO, SCRIPT));
    assert_eq!(state(&table(HERO, "tick 10 2; gap; tick 10 5; back; tick 10"), "Alive/Idle"), (2, 3, 30.0));
}

#[test]
fn machines_add_up_by_chart() {
    let stats = stats(&Game::new(HERO, &["a", "b", "c"]).run("@b; dispatch Swing; tick 10").finish());
    let [all] = &stats.tables(&MachineFilter::default())[..] else { panic!() };
    assert_eq!((all.machines, state(all, "Alive/Idle"), state(all, "Alive/Attack")), (3, (3, 5, 20.0), (1, 1, 10.0)));
    assert_eq!(stats.tables(&MachineFilter::new(Some("a")))[0].states_visited(), 2);
}

#[test]
fn traces_of_two_builds_are_merged_by_names() {
    let newer = HERO.replace(r#""Idle": {"#, r#""Swim": {}, "Idle": {"#);
    let [merged] = &merge([table(HERO, SCRIPT), table(&newer, SCRIPT)])[..] else { panic!() };
    assert_eq!((state(merged, "Alive/Hit"), state(merged, "Alive/Swim")), ((2, 8, 600.0), (0, 0, 0.0)));
}

#[test]
fn heat_is_relative_to_the_most_used_leaf() {
    let stats = stats(&play(HERO, SCRIPT));
    let usage = stats.of_machine(FIRST).unwrap();
    let heat: Vec<_> = usage.heat().into_iter().map(|(state, heat)| (usage.chart.state_name(state), heat)).collect();
    assert_eq!(heat, [("Idle", 1.0), ("Hit", 0.8)]);
}

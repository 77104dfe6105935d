use std::sync::Arc;

use statescope_core::file::{ChartFile, Command, Rehearsal, Script};
use statescope_core::{Chart, Record, SendError, Status};

use crate::{assert_says, steps};

const HERO: &str = r#"{"id": "Hero", "initial": "Idle", "context": {"hp": 10, "weapon": "axe"}, "states": {
    "Idle": {"on": {"Damage": {"actions": {"set": {"hp": "hp - event.amount"}}},
                    "Open door": {"guard": "has key", "target": "Fight"},
                    "Shout": {"guard": "event.word == 'open # sesame' && weapon == 'long bow'", "target": "Fight"}},
             "when": {"guard": "hp <= 0", "target": "Dead"}},
    "Fight": {"tree": "attack"},
    "Dead": {"type": "final"}}}"#;

fn file() -> ChartFile {
    ChartFile::from_json(HERO).unwrap()
}

fn chart() -> Arc<Chart> {
    file().runnable().unwrap()
}

fn commands(script: &str, chart: &Chart) -> Vec<Command> {
    Script::parse(script, chart).unwrap().commands.into_iter().map(|(_, command)| command).collect()
}

#[test]
fn events_carry_fields_and_quotes_keep_words_whole() {
    assert_eq!(steps(&file(), "send Damage amount=4\ntick 16.5\ndispatch Damage amount=6"), ["", "-Idle +Dead"]);
    assert_eq!(steps(&file(), "set weapon \"long bow\"\ndispatch Shout word='open # sesame' # go"), ["-Idle +Fight"]);
}

#[test]
fn a_script_as_people_save_it_gives_the_same_commands() {
    let chart = chart();
    let messy = "\u{feff}# it's a test\r\n\r\n\tset  hp 3# low\r\n  tick 16 \r\n";
    for text in [messy, &messy.replace('\n', "")] {
        assert_eq!(commands(text, &chart), commands("set hp 3\ntick 16", &chart));
    }
}

#[test]
fn an_unbound_guard_is_a_switch() {
    assert_eq!(steps(&file(), "dispatch Open door\nset has key true\ndispatch 'Open door'"), ["", "-Idle +Fight"]);
    let rehearsal = Rehearsal::new(&chart(), ());
    assert_eq!(rehearsal.switches().map(|(_, holds)| holds).collect::<Vec<_>>(), [false]);
    assert_says(
        &rehearsal.warnings(&Script::default()),
        &["line 3, column 34: Idle: the guard \"has key\"", "the task \"attack\""],
    );
    let script = Script::parse("set has key true\ntick 1\nset attack failure", &chart()).unwrap();
    assert_says(&rehearsal.warnings(&script), &["the task \"attack\""]);
}

#[test]
fn the_observer_hears_what_a_task_was_told_to_answer() {
    let chart = chart();
    let mut rehearsal = Rehearsal::new(&chart, Vec::new());
    for command in commands("set has key true\ndispatch Open door\ntick 1\nset attack running\ntick 1", &chart) {
        rehearsal.apply(&command).unwrap();
    }
    let answer = |record: &Record| if let Record::Node { status, .. } = record { *status } else { None };
    assert_eq!(rehearsal.observer().iter().filter_map(answer).collect::<Vec<_>>(), [Status::Success, Status::Running]);
    assert_eq!(rehearsal.frame_number(), 3);
}

#[test]
fn a_dispatch_to_a_finished_machine_is_an_empty_frame() {
    let chart = chart();
    let mut rehearsal = Rehearsal::new(&chart, ());
    let commands = commands("set hp 0\ntick 1\ndispatch Damage", &chart);
    let results: Vec<_> = commands.iter().map(|command| rehearsal.apply(command)).collect();
    assert_eq!(results, [Ok(()), Ok(()), Err(SendError::Stopped)]);
    assert_eq!((rehearsal.frame_number(), rehearsal.frame().steps.len()), (2, 0));
    assert_eq!(rehearsal.frame().active, ["Dead"]);
}

#[test]
fn mistakes_are_errors_with_their_place() {
    for (line, expected) in [
        ("tik 16", "line 2, column 1: there is no command \"tik\"\nhelp: did you mean \"tick\"?"),
        ("tick 16ms", "line 2, column 6: \"16ms\" is no time"),
        ("tick -1", "is no time"),
        ("tick NaN", "is no time"),
        ("tick", "expected `tick MS`"),
        ("set hp", "expected `set NAME VALUE`"),
        ("set hp = 1", "expected `set NAME VALUE`"),
        ("set hpp 1", "did you mean \"hp\"?"),
        ("set hp 0.5", "line 2, column 8: the variable \"hp\" is an integer"),
        ("set has key 1", "can be true or false"),
        ("set attack true", "can be success, failure or running"),
        ("send", "expected `send EVENT`"),
        ("send Damage amont=1", "did you mean \"amount\"?"),
        ("send Damage amount=1 2", "column 22: expected `FIELD=VALUE`"),
        ("send Damage amount=1 amount=2", "given twice"),
        ("send Damage 25", "did you mean `Damage amount=25`?"),
        ("set weapon 'bow", "column 12: the quote ' is never closed"),
    ] {
        assert_says(&Script::parse(&format!("tick 1\n{line}"), &chart()).unwrap_err().0, &[expected]);
    }
}

#[test]
fn a_misspelt_event_warns_once() {
    let script = Script::parse("send Damge\nsend Damge\nsend Weather", &chart()).unwrap();
    assert_says(&script.warnings, &["did you mean \"Damage\"?"]);
    assert_eq!(script.commands.len(), 3);
}

//! Steering a game that allows it.

use statescope_core::{Literal, Record};
use statescope_recorder::live::{Command, Status};
use statescope_recorder::{Flow, Serve};
use statescope_trace::{Breakpoint, Cause, Frame, Hit, MachineId, When};

use super::guards::{hello, say};
use super::{BRIEF, Debugger, served, steering};
use crate::support::{Trace, dump, states};

const GUARD: MachineId = MachineId(1);

fn set(var: &str, value: impl Into<Literal>) -> Command {
    Command::Set { machine: GUARD, var: var.into(), value: value.into() }
}

fn send(event: &str, field: &str) -> Command {
    Command::Send { machine: GUARD, event: event.into(), fields: vec![(field.into(), 7.into())] }
}

fn force(state: &str) -> Command {
    Command::Force { machine: GUARD, state: state.into() }
}

#[test]
fn pause_step_and_resume_are_obeyed_and_noted() {
    let (mut game, addr) = served(steering());
    let mut debugger = Debugger::attach(addr);
    game.play(3);
    debugger.command([Command::Pause]);
    assert_eq!([game.frame(), game.frame()], [Flow::Paused; 2]);
    assert_eq!(
        debugger.status(|status| status.paused),
        Status { control: true, paused: true, frame: Frame(3), hit: None }
    );

    debugger.command([Command::Step, Command::Step]);
    assert_eq!(game.run_until_held(), 5);
    assert_eq!(debugger.trace_to(5).last_frame(), Frame(5));
    debugger.command([Command::Resume]);
    game.play(5);
    let trace = debugger.trace_to(10);
    let (stepped, resumed) = ("the debugger stepped one frame", "the debugger resumed the game");
    assert_eq!(trace.notes(), [(3, "the debugger paused the game"), (3, stepped), (4, stepped), (5, resumed)]);
}

#[test]
fn the_game_stops_on_the_very_frame_of_each_kind_of_breakpoint() {
    let kinds = [
        (When::Enter("Walk".into()), 5),
        (When::Exit("Walk".into()), 15),
        (When::Event("Damage".into()), 7),
        (When::Condition("hp < 100".into()), 8),
        (When::MissedExpectation, 12),
    ];
    for (on, frame) in kinds {
        let (mut game, addr) = served(steering());
        let (mut debugger, mut onlooker) = (Debugger::attach(addr), Debugger::attach(addr));
        let breakpoint = Breakpoint::new("*-1", on);
        debugger.command([Command::Breakpoints(vec![When::Loop.into(), breakpoint.clone()])]);
        while game.frame() == Flow::Run {
            match game.recorder.current_frame().0 {
                7 => _ = game.guards[1].send("Damage").unwrap(),
                10 => game.guards[1].expect_path("Dead", 2).unwrap(),
                now => assert!(now < 20, "{breakpoint} was not hit"),
            }
        }
        let status = debugger.status(|status| status.paused);
        assert_eq!(status.hit, Some(Hit { frame: Frame(frame), machine: GUARD, breakpoint: 1 }));
        assert_eq!(onlooker.status(|status| status.paused), Status { hit: None, ..status });
        let trace = Trace::of(&debugger.blocks);
        assert_eq!(trace.frames.last_key_value(), Some((&Frame(frame), &states(&game.guards))));
        assert_eq!(trace.notes(), [(frame, &*format!("the game stopped at a breakpoint: {breakpoint}"))]);

        debugger.command([Command::Resume]);
        game.play(5);
    }
}

#[test]
fn interventions_change_one_machine_and_are_in_the_trace() {
    let (mut game, addr) = served(steering());
    let mut debugger = Debugger::attach(addr);
    debugger.command([set("hp", 50), send("Damage", "amount"), force("Walk")]);
    game.play(1);
    let seen = |index: usize| (game.guards[index].paths().concat(), game.guards[index].get_named("hp").unwrap());
    assert_eq!([seen(0), seen(1)], [("Alive/Rest".into(), 100), ("Alive/Walk".into(), 43)]);
    assert_eq!(game.recorder.last_transitions(1)[0].cause, Cause::Forced);

    let records: Vec<_> = Trace::read(&dump(&game.recorder)).records.into_iter().map(|(.., record)| record).collect();
    let caused: Vec<_> = records.windows(2).filter(|pair| pair[0] == Record::Intervened).map(|pair| pair[1]).collect();
    assert!(matches!(caused[..], [Record::Set { .. }, Record::Sent { .. }, Record::Requested { forced: true, .. }]));
}

#[test]
fn a_command_that_makes_no_sense_comes_back_with_the_reason() {
    let (mut game, addr) = served(steering());
    let mut debugger = Debugger::attach(addr);
    let refusals = [
        (set("hq", 1), r#"there is no variable named "hq""#),
        (set("hp", true), r#"the variable "hp" is an integer, but true is a bool"#),
        (send("Damgae", "amount"), r#"did you mean "Damage"?"#),
        (send("Damage", "size"), r#"no field named "size""#),
        (force("Asleep"), r#"there is no state "Asleep""#),
        (Command::Force { machine: MachineId(7), state: "Dead".into() }, "no such machine"),
        (Command::Breakpoints(vec![When::Loop.into(); 257]), "257 breakpoints are past the limit of 256"),
        (force(&"x".repeat(70_000)), "past the limit of 65536"),
    ];
    for (command, reason) in refusals {
        let given = debugger.refusal(command);
        assert!(given.contains(reason), "{given}");
    }
    game.play(1);
    assert!(!Trace::read(&dump(&game.recorder)).records.iter().any(|(.., record)| *record == Record::Intervened));
}

#[test]
fn the_game_resumes_and_forgets_the_breakpoints_when_its_debugger_leaves() {
    let (mut game, addr) = served(steering());
    let (mut debugger, _onlooker) = (Debugger::attach(addr), Debugger::attach(addr));
    debugger.command([Command::Breakpoints(vec![When::Enter("Walk".into()).into()])]);
    assert_eq!(game.run_until_held(), 5);
    drop(debugger);
    game.await_release();
    game.play(50);
    assert_eq!(Trace::read(&dump(&game.recorder)).notes()[1], (5, "the debugger left, so the game resumed"));
}

#[test]
fn the_game_resumes_when_its_debugger_falls_silent_but_not_when_it_is_only_idle() {
    let (mut game, addr) = served(Serve { timeout: BRIEF, ..steering() });
    let silent = hello(addr);
    say(&silent, r#"{"command": "pause"}"#);
    game.run_until_held();
    game.await_release();

    let mut idle = Debugger::attach(addr);
    idle.command([Command::Pause]);
    std::thread::sleep(2 * BRIEF);
    assert_eq!(game.frame(), Flow::Paused);
}

//! `after` rules.

use statescope_core::{Action, State, ms, stay, to};

use crate::rig::{Rig, leaves, parent};

#[test]
fn a_timer_counts_from_its_states_entry_and_dies_with_it() {
    let a = State::new("A").after(ms(100), "C").on("go", "B");
    let mut rig = Rig::new(parent("R", [a, State::new("B").on("go", "A"), State::new("C")]));
    assert_eq!(rig.send("go").tick(90), "-A +B go:consumed");
    assert_eq!(rig.send("go").tick(90), "-B +A go:consumed");
    assert_eq!([rig.tick(99), rig.tick(1)], ["", "-A +C"]);
}

#[test]
fn a_parents_timer_runs_on_while_its_children_change() {
    let children = [State::new("A").after(ms(60), "B"), State::new("B")];
    let mut rig = Rig::new(parent("R", [parent("P", children).after(ms(100), "Out"), State::new("Out")]));
    assert_eq!([rig.tick(60), rig.tick(40)], ["-A +B", "-B -P +Out"]);
}

#[test]
fn a_repeating_timer_does_not_drift_with_the_frame_rate() {
    for frame in [7, 16, 33, 100] {
        let mut rig = Rig::new(parent("R", [State::new("Fire").after(ms(100), to("Fire").reenter())]));
        let shots = (0..10_000_u64.div_ceil(frame)).filter(|_| rig.tick(frame) == "-Fire +Fire").count();
        assert_eq!(shots, 100, "{frame} ms a frame");
    }
}

#[test]
fn a_timer_is_spent_when_it_wins_or_its_guard_is_false() {
    let state = State::new("A").after(ms(20), stay().run("late")).after(ms(10), stay().run("early"));
    let mut rig =
        Rig::new(parent("R", [state.after(ms(30), to("B").guard("ready")), State::new("B")]).var("ready", false));
    assert_eq!(rig.tick(50), "!early !late A:refused");
    assert_eq!(rig.set("ready", true).tick(50), "");
}

#[test]
fn a_timer_that_loses_stays_due_and_then_counts_from_now() {
    let a = State::new("A").lock("elapsed < 50").after(ms(10), "B");
    let mut rig = Rig::new(parent("R", [a, State::new("B").after(ms(30), "C")]).states(leaves(["C"])));
    assert_eq!([rig.tick(25), rig.tick(25), rig.tick(29), rig.tick(1)], ["A:locked(A)", "-A +B", "", "-B +C"]);
}

#[test]
fn a_huge_tick_saturates_the_clock() {
    let mut rig = Rig::new(parent("R", [State::new("A").after(ms(10), "B"), State::new("B")]));
    assert_eq!([rig.tick(u64::MAX), rig.tick(u64::MAX)], ["-A +B", ""]);
}

#[test]
fn of_two_timers_that_conflict_the_first_due_wins_however_long_the_frame() {
    let child = State::new("A").after(ms(100), "#first");
    let p = parent("P", [child]).after(ms(300), to("Second").priority(5)).after(ms(200), stay().run("late"));
    let mut rig = Rig::new(parent("R", [p, State::new("First").id("first"), State::new("Second")]));
    assert_eq!([rig.tick(500), rig.tick(500)], ["-A -P +First", ""]);
}

#[test]
fn a_later_timer_sees_what_an_earlier_one_did() {
    let a = State::new("A").after(ms(20), to("B").guard("ready")).after(ms(10), stay().set("ready", "true"));
    let mut rig = Rig::new(parent("R", [a, State::new("B")]).var("ready", false));
    assert_eq!(rig.tick(50), "-A +B");
}

#[test]
fn a_new_states_timer_waits_for_the_next_step_unless_a_later_one_would_overtake_it() {
    let children = || [State::new("A").after(ms(100), "B"), State::new("B").after(ms(50), "C"), State::new("C")];
    let mut alone = Rig::new(parent("R", children()));
    assert_eq!([alone.tick(500), alone.tick(1)], ["-A +B", "-B +C"]);
    let mut raced = Rig::new(parent("R", [parent("P", children()).after(ms(300), "Out"), State::new("Out")]));
    assert_eq!(raced.tick(500), "-A +B -B +C -C -P +Out");
}

#[test]
fn timers_and_scheduled_events_keep_their_order() {
    for (delay, expected) in [(50, "-A +Sent go:consumed"), (150, "-A +Timed go:ignored")] {
        let a = State::new("A").entry(Action::send("go", ms(delay))).on("go", "Sent").after(ms(100), "Timed");
        assert_eq!(Rig::new(parent("R", [a]).states(leaves(["Sent", "Timed"]))).tick(500), expected);
    }
}

#[test]
fn a_state_that_is_passed_through_adds_no_drift() {
    let fire = State::new("Fire").after(ms(100), "Choice");
    let mut rig = Rig::new(parent("R", [fire, State::new("Choice").always("Fire")]));
    assert_eq!((0..304).filter(|_| !rig.tick(33).is_empty()).count(), 100);
}

#[test]
fn an_event_that_schedules_itself_is_no_loop_in_a_long_tick() {
    let beat = || Action::send("beat", ms(1));
    let a = State::new("A").entry(beat()).on("beat", stay().run(beat()).set("beats", "beats + 1"));
    let mut machine = statescope_core::Machine::new(&parent("R", [a]).var("beats", 0).build().unwrap());
    machine.tick(ms(600), &mut ());
    assert_eq!(machine.get_named::<i64>("beats"), Ok(600));
    machine.tick(ms(1_000_000), &mut ());
    assert_eq!((machine.get_named::<i64>("beats"), machine.last_loop()), (Ok(1600), None));
}

//! `after` rules.

use statescope_core::{State, ms, stay, to};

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
    assert_eq!(rig.tick(50), "A:refused !early !late");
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

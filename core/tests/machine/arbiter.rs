//! Which candidate wins, and why the others lose.

use statescope_core::{Cx, Host, State, ms, stay, to};

use crate::rig::{Rig, leaves, parent};

#[test]
fn global_beats_root_beats_parent_beats_child() {
    let chart = |level: i32| {
        let child = State::new("Child").when("level >= 1", "Sibling");
        let middle = parent("Parent", [child, State::new("Sibling")]).when("level >= 2", "P");
        let root = parent("Root", [middle]).states(leaves(["P", "R", "G"]));
        root.var("level", level).when("level >= 3", ".R").global(to(".G").guard("level >= 4"))
    };
    assert_eq!(Rig::new(chart(1)).tick(16), "-Child +Sibling");
    assert_eq!(Rig::new(chart(2)).tick(16), "Child:lost(Parent) -Child -Parent +P");
    assert_eq!(Rig::new(chart(3)).tick(16), "Parent:lost(Root) Child:lost(Root) -Child -Parent +R");
    assert_eq!(
        Rig::new(chart(4)).tick(16),
        "Root:lost(global) Parent:lost(global) Child:lost(global) -Child -Parent +G"
    );
}

#[test]
fn priority_beats_every_level_but_the_global_one() {
    let child = State::new("Child").on("go", to("B").priority(1).run("kept"));
    let root = parent("Root", [child]).states(leaves(["A", "B", "G"])).when("true", to(".A").run("dropped"));
    assert_eq!(Rig::new(root.clone()).dispatch("go"), "Root:lost(Child) -Child !kept +B go:consumed");
    assert_eq!(
        Rig::new(root.global(to(".G"))).dispatch("go"),
        "Child:lost(global) Root:lost(global) -Child +G go:lost"
    );
}

#[test]
fn one_states_candidates_go_by_event_request_timer_condition() {
    struct Asks(bool);
    impl Host for Asks {
        fn enter(&mut self, cx: &mut Cx<'_>) {
            if self.0 && cx.state_name() == "S" {
                cx.request("Asked").unwrap();
            }
        }
    }
    let state = State::new("S").when("true", "Polled").after(ms(10), "Timed").on("go", "Heard");
    let root = parent("R", [state]).states(leaves(["Polled", "Timed", "Asked", "Heard"]));
    let rig = |asks| Rig::with(root.clone(), Asks(asks));
    assert_eq!(rig(true).send("go").tick(10), "S:lost(S) S:lost(S) S:lost(S) -S +Heard go:consumed");
    assert_eq!(rig(true).tick(10), "S:lost(S) S:lost(S) -S +Asked");
    assert_eq!(rig(false).tick(10), "S:lost(S) -S +Timed");
    assert_eq!(rig(false).tick(9), "-S +Polled");
}

#[test]
fn a_request_dies_with_its_state() {
    struct AsksOnExit;
    impl Host for AsksOnExit {
        fn exit(&mut self, cx: &mut Cx<'_>) {
            cx.request("C").unwrap();
        }
    }
    let mut rig = Rig::with(parent("R", [State::new("A").on("go", "B")]).states(leaves(["B", "C"])), AsksOnExit);
    assert_eq!(rig.dispatch("go"), "-A +B go:consumed");
    assert_eq!(rig.tick(16), "A:sourceleft");
}

#[test]
fn a_request_from_outside_exits_no_more_than_it_must() {
    let mut rig = Rig::new(parent("R", [parent("Alive", leaves(["Idle", "Run"]))]));
    assert_eq!(rig.request("Run").unwrap().tick(16), "-Idle +Run");
    assert_eq!(rig.request("Run").unwrap().tick(16), "");
    assert_eq!(
        rig.request("Rn").err().unwrap().to_string(),
        "there is no state \"Rn\" in R\nhelp: did you mean \"Run\"?"
    );
}

#[test]
fn a_frame_has_one_chain() {
    let mut rig = Rig::new(parent("R", [State::new("A").when("true", "B"), State::new("B").when("true", "A")]));
    assert_eq!([rig.tick(16), rig.tick(16)], ["-A +B", "-B +A"]);
}

#[test]
fn a_satisfied_rule_restarts_nothing_and_keeps_lower_conditions_out() {
    let dead = State::new("Dead").when("true", "Idle").on("revive", "Idle");
    let mut rig = Rig::new(parent("R", [State::new("Idle"), dead]).var("hp", 0).global(to(".Dead").guard("hp <= 0")));
    assert_eq!(rig.tick(16), "-Idle +Dead");
    assert_eq!(rig.tick(16), "Dead:satisfied(global)");
    assert_eq!(rig.dispatch("revive"), "Dead:lost(Dead) -Dead +Idle revive:consumed");
}

#[test]
fn a_polled_reaction_never_loses_and_does_not_end_its_list() {
    let state = State::new("A").when("true", stay().run("first")).when("true", "B").when("true", stay().run("never"));
    let mut rig = Rig::new(parent("R", [state]).states(leaves(["B", "C"])).when("true", ".C"));
    assert_eq!(rig.tick(16), "A:lost(R) -A !first +C");
}

fn locked() -> Rig {
    let attack = State::new("Attack").lock("elapsed < 300").on("dodge", "Roll");
    let alive = parent("Alive", [attack, State::new("Roll")]).on("hit", "Down");
    let root = parent("Root", [alive]).states(leaves(["Down", "Paused"]));
    Rig::new(root.on("pause", ".Paused").global_on("die", ".Down"))
}

#[test]
fn a_lock_buffers_one_press_until_it_ends() {
    let mut rig = locked();
    assert_eq!(rig.send("dodge").tick(100), "Attack:locked(Attack) dodge:kept(lock)");
    assert_eq!(
        rig.send("dodge").tick(100),
        "Attack:locked(Attack) Attack:locked(Attack) dodge:superseded dodge:kept(lock)"
    );
    assert_eq!(rig.tick(100), "-Attack +Roll dodge:consumed");
}

#[test]
fn a_lock_holds_against_a_parent_but_not_the_root_or_a_global_rule() {
    assert_eq!(locked().dispatch("hit"), "Alive:locked(Attack) hit:kept(lock)");
    assert_eq!(locked().dispatch("pause"), "-Attack -Alive +Paused pause:consumed");
    assert_eq!(locked().dispatch("die"), "-Attack -Alive +Down die:consumed");
}

#[test]
fn a_locked_always_rule_waits_without_looping() {
    let mut rig = Rig::new(parent("R", [State::new("A").lock("elapsed < 20").always("B"), State::new("B")]));
    assert_eq!(rig.started, "+A A:locked(A)");
    assert_eq!(rig.tick(20), "-A +B");
}

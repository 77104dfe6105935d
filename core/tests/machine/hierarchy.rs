//! Exits and entries: domains, history, regions and final states.

use statescope_core::{Cx, Depth, Host, Life, Rule, State, stay, to};

use crate::rig::{Rig, leaves, parent};

#[test]
fn a_transition_leaves_and_enters_only_below_its_domain() {
    let line = |from_leaf: Option<Rule>, from_parent: Option<Rule>| {
        let a = from_leaf.into_iter().fold(State::new("A"), |a, rule| a.on("go", rule.run("act")));
        let p = from_parent.into_iter().fold(parent("P", [a, State::new("B")]), |p, rule| p.on("go", rule.run("act")));
        Rig::new(parent("R", [p, parent("Q", leaves(["C", "D"]))])).dispatch("go").replace(" go:consumed", "")
    };
    assert_eq!(line(Some(to("B")), None), "-A !act +B");
    assert_eq!(line(Some(to("A")), None), "!act");
    assert_eq!(line(Some(to("A").reenter()), None), "-A !act +A");
    assert_eq!(line(Some(to("Q/D")), None), "-A -P !act +Q +D");
    assert_eq!(line(Some(to("R/P")), None), "-A -P !act +P +A");
    assert_eq!(line(None, Some(to(".B"))), "-A !act +B");
    assert_eq!(line(None, Some(to(".B").reenter())), "-A -P !act +P +B");
    assert_eq!(line(None, Some(to("P"))), "-A !act +A");
}

#[test]
fn falling_back_to_the_first_child_warns_once_a_rule() {
    let bare = State::new("Bare").states(leaves(["First", "Second"])).on("back", "A");
    let mut rig = Rig::new(parent("R", [State::new("A").on("go", "Bare").on("jump", "Bare"), bare]));
    assert_eq!(rig.dispatch("go"), "-A +Bare Bare:fellback +First go:consumed");
    rig.dispatch("back");
    assert_eq!(rig.dispatch("go"), "-A +Bare +First go:consumed");
    rig.dispatch("back");
    assert_eq!(rig.dispatch("jump"), "-A +Bare Bare:fellback +First jump:consumed");
}

/// A guard who has walked to the inner route's second stop, and has then been alerted.
fn alerted(patrol: impl FnOnce(State) -> State, back: &str) -> Rig<NextChild> {
    let routes = [State::new("Outer").on("turn", "Inner.Two"), parent("Inner", leaves(["One", "Two"]))];
    let patrol = patrol(parent("Patrol", routes)).on("noise", "Alert");
    let mut rig = Rig::with(parent("R", [patrol, State::new("Alert").on("calm", back)]), NextChild(Vec::new()));
    rig.dispatch("turn");
    rig.dispatch("noise");
    rig.host.0.clear();
    rig
}

struct NextChild(Vec<String>);

impl Host for NextChild {
    fn enter(&mut self, cx: &mut Cx<'_>) {
        self.0.push(format!("{}>{}", cx.state_name(), cx.next_child().unwrap_or("none")));
    }
}

#[test]
fn history_restores_one_level_or_all() {
    for (depth, leaf) in [(Depth::Shallow, "One"), (Depth::Deep, "Two")] {
        let expected = format!("-Alert +Patrol +Inner +{leaf} calm:consumed");
        let with_node = |patrol: State| patrol.states([State::history("Back", depth)]);
        assert_eq!(alerted(with_node, "Patrol.Back").dispatch("calm"), expected);
        assert_eq!(alerted(|patrol| patrol.remember(depth), "Patrol").dispatch("calm"), expected);
        assert_eq!(alerted(with_node, "Patrol").dispatch("calm"), "-Alert +Patrol +Outer calm:consumed");
    }
}

#[test]
fn a_parent_knows_its_next_child_on_entry() {
    let mut rig = alerted(|patrol| patrol.remember(Depth::Deep), "Patrol");
    rig.dispatch("calm");
    assert_eq!(rig.host.0, ["Patrol>Inner", "Inner>Two", "Two>none"]);
}

#[test]
fn an_explicit_target_overrides_what_a_parent_remembers() {
    let mut rig = alerted(|patrol| patrol.remember(Depth::Deep), "Patrol.Outer");
    assert_eq!(rig.dispatch("calm"), "-Alert +Patrol +Outer calm:consumed");
}

#[test]
fn an_empty_history_node_uses_its_default_and_else_the_initial() {
    for (node, leaf) in [(State::history("H", Depth::Deep).initial("B"), "B"), (State::history("H", Depth::Deep), "A")]
    {
        let mut rig =
            Rig::new(parent("R", [State::new("Out").on("go", "P.H"), parent("P", leaves(["A", "B"])).states([node])]));
        assert_eq!(rig.dispatch("go"), format!("-Out +P +{leaf} go:consumed"));
    }
}

#[test]
fn entries_use_what_the_same_hop_stored() {
    let p = parent("P", [State::new("A").on("go", "B"), State::new("B")]).remember(Depth::Shallow);
    let mut rig = Rig::new(parent("R", [p.on("again", to("P").reenter()).on("restart", "P")]));
    rig.dispatch("go");
    assert_eq!(rig.dispatch("again"), "-B -P +P +B again:consumed");
    assert_eq!(rig.dispatch("restart"), "-B +A restart:consumed");
}

#[test]
fn stopping_stores_history_like_any_exit() {
    let mut rig =
        Rig::new(parent("R", [parent("P", [State::new("A").on("go", "B"), State::new("B")]).remember(Depth::Deep)]));
    rig.dispatch("go");
    assert_eq!([rig.stop(), rig.start()], ["-B -P", "+P +B"]);
}

fn body(idle: State, rest: State) -> State {
    let (legs, arms) = (parent("Legs", [idle, State::finish("Run")]), parent("Arms", [rest, State::finish("Aim")]));
    State::parallel("Body").states([legs, arms])
}

#[test]
fn regions_exit_together_then_act_then_enter_together() {
    let body =
        body(State::new("Idle").on("go", to("Run").run("legs")), State::new("Rest").on("go", to("Aim").run("arms")));
    let mut rig = Rig::new(parent("R", [body.on("go", stay().run("never")).on_done("Out"), State::new("Out")]));
    assert_eq!(rig.started, "+Body +Legs +Idle +Arms +Rest");
    assert_eq!(
        rig.dispatch("go"),
        "-Rest -Idle !legs !arms +Run +Aim go:consumed done.state.Legs:ignored done.state.Arms:ignored \
         -Aim -Arms -Run -Legs -Body +Out done.state.Body:consumed"
    );
}

#[test]
fn regions_share_an_event_and_only_one_holds_it() {
    let idle = State::new("Idle").defer("both").defer("taken");
    let rest = State::new("Rest").defer("both").on("taken", stay());
    let mut rig = Rig::new(parent("R", [body(idle, rest).on("*", stay().run("parent"))]));
    assert_eq!(rig.dispatch("both"), "both:held(Idle)");
    assert_eq!(rig.dispatch("taken"), "taken:consumed");
    assert_eq!(rig.dispatch("other"), "!parent other:consumed");
}

#[test]
fn a_parents_rule_moves_one_region_but_a_regions_rule_for_another_restarts_all() {
    let chart =
        parent("R", [body(State::new("Idle").on("across", "Arms/Aim"), State::new("Rest")).on("down", ".Arms.Aim")]);
    assert_eq!(Rig::new(chart.clone()).dispatch("down"), "-Rest +Aim down:consumed done.state.Arms:ignored");
    assert_eq!(
        Rig::new(chart).dispatch("across"),
        "-Rest -Arms -Idle -Legs +Legs +Idle +Arms +Aim across:consumed done.state.Arms:ignored"
    );
}

#[test]
fn a_machine_whose_root_is_done_takes_no_more_steps() {
    let mut rig = Rig::new(parent("R", [State::new("A").on("end", "End"), State::finish("End")]).on("go", ".A"));
    assert_eq!(rig.send("end other").tick(16), "-A +End done end:consumed other:kept(behind) other:stopped");
    assert_eq!((rig.dispatch("go"), rig.tick(16)), ("go:stopped".into(), String::new()));
    assert_eq!((rig.machine.life(), rig.machine.paths()), (Life::Done, vec!["End".to_owned()]));
}

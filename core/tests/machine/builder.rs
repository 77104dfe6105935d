//! A mistake names its place and its fix.

use statescope_core::def::{ChartDef, StateDef};
use statescope_core::{Action, Chart, Depth, Node, State, StateId, ms, pop, to};

use crate::rig::{Rig, error, leaves, parent};

fn hero(hit: State) -> State {
    let alive = parent("Alive", [State::new("Idle"), hit, parent("Action", leaves(["Attack", "Roll"]))]);
    parent("Hero", [alive, State::new("Dead").id("dead")]).var("stamina", 20)
}

fn hit() -> State {
    State::new("Hit")
}

#[test]
fn an_unknown_target_gets_a_suggestion() {
    let cases = [
        ("Idel", "\"Idel\", which is not a sibling of Hit\nhelp: did you mean \"Idle\"?"),
        ("Roll", "\"Roll\", which is not a sibling of Hit\nhelp: did you mean \"Action/Roll\"?"),
        ("Action.Rol", "\"Action.Rol\", but \"Rol\" is not a child of Action\nhelp: did you mean \"Roll\"?"),
        ("#deed", "\"#deed\", but no state has that id\nhelp: did you mean \"dead\"?"),
        ("Fly", "\"Fly\", which is not a sibling of Hit\nhelp: the choices are Idle, Hit, Action"),
    ];
    for (target, rest) in cases {
        let expected = format!("Alive/Hit: the rule `after 400 ms` targets {rest}");
        assert_eq!(error(hero(hit().after(ms(400), target))), expected);
    }
}

#[test]
fn every_suggested_target_builds() {
    let targets =
        [("Idle", "Alive/Idle"), ("Action/Roll", "Alive/Action/Roll"), ("#dead", "Dead"), ("Hero/Dead", "Dead")];
    for (target, path) in targets {
        let chart = hero(hit().on("go", target)).build().unwrap();
        assert_eq!(chart.path(chart.rule(chart.rules().next().unwrap()).targets[0]), path);
    }
}

#[test]
fn a_wrong_state_names_its_place() {
    let cases = [
        (State::new("Idle"), "Alive: two children are named \"Idle\"\nhelp: rename one of them"),
        (State::new(""), "Alive: a state has no name"),
        (hit().remember(Depth::Deep), "Alive/Hit: `remember` needs children to remember"),
        (hit().weight(0.5), "Alive/Hit: only a layer, the child of a parallel state, has a weight"),
        (
            hit().lock("stamina"),
            "Alive/Hit: its lock: `stamina` is an integer, where a bool is needed\nhelp: compare it, as in `stamina > 0`",
        ),
        (
            hit().entry(Action::set("stamnia", "0")),
            "Alive/Hit: on entry: there is no variable named \"stamnia\"\nhelp: did you mean \"stamina\"?",
        ),
        (hit().tree(Node::sequence([])), "Alive/Hit: its behaviour tree: `sequence` takes at least one child"),
        (
            hit().tree(Node::task("a").repeat(0)),
            "Alive/Hit: its behaviour tree: `repeat 0` would never run its child\nhelp: count from 1",
        ),
        (
            hit().states(leaves(["Low"])).initial("Lo"),
            "Alive/Hit: `initial` is \"Lo\", which is not a child of Hit\nhelp: did you mean \"Low\"?",
        ),
        (State::finish("Hit").states(leaves(["Low"])), "Alive/Hit: a final state needs a parent and has no children"),
        (hit().var("stamina", 5), "the variable \"stamina\" is declared twice"),
    ];
    for (state, expected) in cases {
        assert_eq!(error(hero(state)), expected);
    }
}

#[test]
fn a_wrong_rule_names_itself() {
    let cases = [
        (hit().global(to("Idle")), "`each step`: only the root can have global rules"),
        (hit().on_done("Idle"), "`done`: only a state with children is ever done"),
        (hit().on("go", pop().and("Idle")), "`go`: a pop takes no target"),
        (
            hit().on("go", to("Idle").and("Action")),
            "`go`: it cannot go to both Alive/Idle and Alive/Action\nhelp: several targets must lie in different regions of a parallel state",
        ),
    ];
    for (state, expected) in cases {
        assert_eq!(error(hero(state)), format!("Alive/Hit: the rule {expected}"));
    }
}

#[test]
fn all_wrong_targets_are_reported_at_once() {
    let problems = hero(hit().on("a", "X").on("b", "Y")).on("c", "Z").build().unwrap_err().0;
    assert_eq!(problems.iter().map(|problem| &problem.place).collect::<Vec<_>>(), ["Hero", "Alive/Hit", "Alive/Hit"]);
}

#[test]
fn a_definition_that_is_no_tree_is_refused() {
    let state = |name: &str, parent| StateDef { name: name.into(), parent, ..StateDef::default() };
    let refusal = |states| Chart::new(ChartDef { states, ..ChartDef::default() }).unwrap_err().to_string();
    assert_eq!(refusal(vec![]), "a chart's first state must be its root");
    assert_eq!(
        refusal(vec![state("R", None), state("A", Some(StateId(1)))]),
        "the state \"A\" must come after its parent"
    );
}

#[test]
fn names_that_turn_up_in_a_run_are_no_part_of_the_chart() {
    let mut rig = Rig::new(hero(hit().on("go", "Idle")).var("weapon", "bow"));
    let before = rig.machine.chart().to_def();
    rig.set("weapon", "spoon").dispatch("stray");
    let chart = rig.machine.chart();
    assert_eq!(chart.to_def(), before);
    assert_eq!(chart.event_name(chart.known_event("stray").unwrap()), Some("stray"));
    assert_eq!(Chart::new(before).unwrap().known_symbol("bow"), chart.known_symbol("bow"));

    // Nor does a question add any.
    let names = chart.name_counts();
    let holds = |text| {
        let condition = statescope_core::expr::Expr::condition(text, chart).unwrap();
        condition.holds(&mut rig.machine.snapshot().env(chart, statescope_core::StateId::ROOT, None, |_| false))
    };
    assert_eq!(["weapon == 'spoon'", "weapon == 'axe'", "'axe' == 'mace'"].map(holds), [true, false, false]);
    assert_eq!(chart.name_counts(), names);
}

#[test]
fn states_are_found_by_any_unambiguous_tail() {
    let chart = parent("R", [parent("A", leaves(["Idle", "走"])), parent("B", leaves(["Idle"]))]).build().unwrap();
    assert_eq!(chart.path(chart.find("走").unwrap()), "A/走");
    assert_eq!(chart.short_path(chart.find(" B / Idle ").unwrap()), "B/Idle");
    assert_eq!(
        chart.find("Idle").unwrap_err().to_string(),
        "\"Idle\" names more than one state\nhelp: write more of the path, such as \"A/Idle\" or \"B/Idle\""
    );
}

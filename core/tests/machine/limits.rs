//! At a limit things work; past it they are refused.

use statescope_core::{Action, Machine, Node, SendError, State, limits, ms, stay, to};

use crate::rig::{Rig, error, leaves, parent};

fn tower(levels: usize) -> State {
    (0..levels).fold(State::new("S"), |inner, _| State::parallel("S").states([inner]))
}

#[test]
fn the_deepest_chart_runs_and_a_far_deeper_one_is_refused() {
    let mut rig = Rig::new(tower(limits::DEPTH).on("go", ".S"));
    assert_eq!(rig.started.matches('+').count(), limits::DEPTH);
    assert_eq!(rig.dispatch("noise"), "noise:ignored");
    assert_eq!(error(tower(limits::DEPTH + 1)), "S: too many levels of states: the limit is 100");
    assert_eq!(error(tower(200_000)), "too many states: the limit is 60000");
}

#[test]
fn the_longest_expressions_run_and_longer_ones_are_refused() {
    let chart = |guard: String| parent("R", [State::new("A").on("go", stay().guard(guard))]);
    let shapes: [fn(usize) -> String; 3] = [
        |n| format!("{}true{}", "(".repeat(n), ")".repeat(n)),
        |n| format!("{}true", "!!".repeat(n)),
        |n| format!("{}true", "true && ".repeat(n)),
    ];
    for shape in shapes {
        assert_eq!(Rig::new(chart(shape(limits::EXPRESSION_TOKENS / 2 - 1))).dispatch("go"), "go:consumed");
        let refusal = error(chart(shape(100_000)));
        assert!(refusal.ends_with("too many parts in an expression: the limit is 500") && refusal.len() < 300);
    }
}

#[test]
fn nesting_and_timers_have_limits() {
    let tree = (0..1_000).fold(Node::task("a"), |inner, _| inner.invert());
    assert_eq!(error(State::new("R").tree(tree)), "R: its behaviour tree: too many levels: the limit is 32");
    let action =
        (0..1_000).fold(Action::raise("a"), |inner, _| Action::If { branches: vec![], otherwise: vec![inner] });
    assert_eq!(
        error(State::new("R").entry(action)),
        "R: on entry: too many `if` actions inside each other: the limit is 32"
    );
    let timers = |count| (1..=count).fold(State::new("R"), |state, delay| state.after(ms(delay), stay().run("a")));
    let mut rig = Rig::new(timers(32));
    assert_eq!((rig.tick(100).matches("!a").count(), rig.tick(100)), (32, String::new()));
    assert_eq!(error(timers(33)), "R: too many timers on one state: the limit is 32");
}

#[test]
fn a_full_queue_refuses_the_new_event_and_then_drains() {
    let mut rig = Rig::new(parent("R", leaves(["A"])));
    (0..limits::EVENTS).for_each(|_| _ = rig.machine.send("old").unwrap());
    assert_eq!(rig.machine.send("new"), Err(SendError::QueueFull));
    assert_eq!(rig.line(), "new:queuefull");
    assert_eq!(rig.tick(16), vec!["old:ignored"; limits::EVENTS].join(" "));
}

#[test]
fn requests_and_unknown_names_are_bounded() {
    let mut machine = Machine::new(&parent("R", leaves(["A"])).build().unwrap());
    (0..limits::REQUESTS).for_each(|_| machine.request("A").unwrap());
    assert_eq!(machine.request("A").unwrap_err().to_string(), "too many requests before one step: the limit is 1024");
    (0..limits::LATE_NAMES).for_each(|n| _ = machine.dispatch(&n.to_string(), &mut ()).unwrap());
    assert!(machine.send("one more").unwrap_err().to_string().starts_with("no room for \"one more\""));
}

#[test]
fn a_loop_is_cut_off_in_a_valid_state_and_named() {
    let spin = |name, other| State::new(name).always(to(other).guard("spin"));
    let mut rig = Rig::new(parent("R", [spin("A", "B"), spin("B", "A")]).var("spin", false));
    assert_eq!(rig.set("spin", true).tick(16), format!("{}looped", "-A +B -B +A ".repeat(limits::ROUNDS / 2)));
    assert_eq!(rig.machine.last_loop().unwrap(), "B -> A always [spin]; A -> B always [spin]");
    assert_eq!((rig.set("spin", false).tick(16), rig.machine.paths()), (String::new(), vec!["A".to_owned()]));
}

#[test]
fn a_loop_of_raised_events_does_not_come_back() {
    let mut rig = Rig::new(parent("R", [State::new("A").on("echo", stay().raise("echo"))]));
    assert!(rig.dispatch("echo").ends_with("echo:consumed looped echo:looped"));
    assert_eq!((rig.machine.last_loop().unwrap(), rig.tick(16)), ("A on echo".into(), String::new()));
}

#[test]
fn a_chain_of_exactly_the_limit_is_no_loop() {
    let again = stay().guard(format!("n < {}", limits::ROUNDS)).set("n", "n + 1").raise("echo");
    let mut rig = Rig::new(parent("R", [State::new("A").on("echo", again)]).var("n", 0));
    assert!(rig.dispatch("echo").ends_with("A:refused echo:ignored"));
}

#[test]
fn ten_thousand_states_in_a_ring_each_with_its_own_event() {
    let state = |n: usize| State::new(format!("S{n}")).on(format!("e{n}"), format!("S{}", (n + 1) % 10_000));
    let mut rig = Rig::new(State::new("R").initial("S0").states((0..10_000).map(state)));
    for n in 0..10_000 {
        assert_eq!(rig.dispatch(&format!("e{}", (n + 64) % 10_000)), format!("e{}:ignored", (n + 64) % 10_000));
        assert_eq!(rig.dispatch(&format!("e{n}")), format!("-S{n} +S{} e{n}:consumed", (n + 1) % 10_000));
    }
}

#[test]
fn ten_thousand_states_in_regions_all_move_at_once() {
    let region =
        |n| parent(&format!("L{n}"), [State::new("Off").on("go", to("On").guard("In('Off')")), State::new("On")]);
    let mut rig = Rig::new(State::parallel("R").states((0..3_333).map(region)));
    assert_eq!(rig.dispatch("go"), format!("{}{}go:consumed", "-Off ".repeat(3_333), "+On ".repeat(3_333)));
}

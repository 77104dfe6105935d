//! Push and pop.

use statescope_core::{Code, State, limits, pop, push, stay, to};

use crate::rig::{Rig, leaves, parent};

fn game() -> Rig {
    let play = parent("Play", [State::new("Walk").on("jump", "Jump"), State::new("Jump")]);
    let talk = parent("Talk", [State::new("Line").on("next", "End"), State::finish("End")]).on_done(pop());
    let screens = parent("Game", [play, talk, State::new("Menu").on("swap", "Map")]).states(leaves(["Map", "Options"]));
    let screens = screens.on("menu", push(".Menu")).on("options", push(".Options")).on("talk", push(".Talk"));
    let screens = screens.on("back", pop()).on("back", stay().run("beep")).on("quit", "Title");
    Rig::new(parent("R", [screens, State::new("Title").on("play", "Game")]))
}

#[test]
fn a_pop_returns_to_the_leaves_that_the_push_left() {
    let mut rig = game();
    rig.dispatch("jump");
    assert_eq!(rig.dispatch("menu"), "-Jump -Play +Menu menu:consumed");
    assert_eq!(rig.dispatch("options"), "-Menu +Options options:consumed");
    assert_eq!(rig.dispatch("back"), "-Options +Menu back:consumed");
    assert_eq!(rig.dispatch("swap"), "-Menu +Map swap:consumed");
    assert_eq!(rig.dispatch("back"), "-Map +Play +Jump back:consumed");
    assert_eq!(rig.dispatch("back"), "Game:nothingtopop !beep back:consumed");
}

#[test]
fn enter_code_can_tell_a_return_from_a_fresh_entry() {
    let chart = parent("R", [State::new("Swing").on("pause", push("Menu")), State::new("Menu").on("back", pop())]);
    let code = Code::<Vec<bool>>::new().enter("Swing", |returns, cx| returns.push(cx.resumed()));
    let (mut actor, mut returns) = (code.bind(&chart.build().unwrap()).unwrap().spawn(), Vec::new());
    ["pause", "back"].into_iter().for_each(|event| _ = actor.dispatch(event, &mut returns));
    assert_eq!(returns, [false, true]);
}

#[test]
fn a_pushed_state_returns_by_itself_when_it_is_done() {
    let mut rig = game();
    rig.dispatch("talk");
    assert_eq!(rig.dispatch("next"), "-Line +End next:consumed -End -Talk +Play +Walk done.state.Talk:consumed");
}

#[test]
fn leaving_the_domain_discards_its_entries() {
    let mut rig = game();
    ["menu", "quit", "play"].into_iter().for_each(|event| _ = rig.dispatch(event));
    assert_eq!(rig.dispatch("back"), "Game:nothingtopop !beep back:consumed");
}

#[test]
fn an_outer_push_keeps_the_entries_inside_it() {
    let inner = parent("Inner", [State::new("A").on("in", push("B")), State::new("B").on("back", pop())]);
    let mut rig = Rig::new(parent("R", [inner.on("out", push("Pause")), State::new("Pause").on("back", pop())]));
    ["in", "out"].into_iter().for_each(|event| _ = rig.dispatch(event));
    assert_eq!([rig.dispatch("back"), rig.dispatch("back")], ["-Pause +Inner +B back:consumed", "-B +A back:consumed"]);
}

#[test]
fn each_region_pops_its_own_entry() {
    let region = |name: &str, [low, high]: [&str; 2], back: &str| {
        parent(name, [State::new(low).on("up", push(high)), State::new(high).on(back, pop())])
    };
    let mut rig =
        Rig::new(State::parallel("R").states([region("L", ["A", "B"], "left"), region("M", ["C", "D"], "right")]));
    rig.dispatch("up");
    assert_eq!([rig.dispatch("left"), rig.dispatch("right")], ["-B +A left:consumed", "-D +C right:consumed"]);
}

#[test]
fn a_leaf_that_pushes_itself_as_it_is_exited_stacks_nothing() {
    let a = State::new("A").on("go", push("A"));
    let mut rig = Rig::new(parent("R", [a, State::new("B")]).when("true", to(".B")));
    assert_eq!(rig.dispatch("go"), "-A +B go:consumed");
    assert_eq!(rig.machine.memory().stack(), []);
}

#[test]
fn a_push_onto_a_full_stack_is_refused() {
    let mut rig = game();
    (0..limits::STACK).for_each(|_| _ = rig.dispatch("menu"));
    assert_eq!(rig.dispatch("options"), "Game:stackfull options:lost");
}

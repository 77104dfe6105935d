//! Charts for the tests of pictures and widgets.

use std::sync::Arc;

use kurbo::{Point, Rect};
use statescope_core::{Chart, RuleId, State, ms, pop, push, stay, to};

use super::Marks;

pub fn hero() -> Arc<Chart> {
    let moving = State::new("Move").initial("Idle").on("Jump", to(".Jump").guard("grounded"));
    let moving = moving.on("Attack", to("Action.Attack").guard("stamina >= 20")).states([
        State::new("Idle").when("speed > 0.1", "Run"),
        State::new("Run").when("speed <= 0.1", "Idle"),
        State::new("Jump").when("grounded", "Idle"),
    ]);
    let dodge = to("Action/Roll").guard("stamina >= 10");
    let action = State::new("Action").initial("Attack").states([
        State::new("Attack").on("Dodge", dodge.clone()).after(ms(400), "Move/Idle"),
        State::new("Roll").on("Damage", stay()).after(ms(300), "Move/Idle"),
    ]);
    let hit = State::new("Hit").defer("Dodge").after(ms(300), "Move");
    let alive =
        State::new("Alive").initial("Move").on("Damage", ".Hit").states([moving.on("Dodge", dodge), action, hit]);
    let states = [alive, State::new("Dead").after(ms(1500), "Alive"), State::new("Paused").on("Pause", pop())];
    let root = State::new("Hero").var("hp", 100).var("stamina", 20).var("speed", 0.0).var("grounded", true);
    let root = root.global(to(".Dead").guard("hp <= 0")).on("Pause", push(".Paused").guard("hp > 0"));
    root.initial("Alive").states(states).build().unwrap()
}

/// The rule that is described so.
pub fn rule(chart: &Chart, start: &str) -> RuleId {
    chart.rules().find(|&rule| chart.describe_rule(rule).starts_with(start)).unwrap()
}

/// `levels` deep, with a ring of `width` states in each container.
pub fn rings(width: usize, levels: usize) -> Arc<Chart> {
    fn ring(name: String, width: usize, levels: usize) -> State {
        let child = |at| ring(format!("S{at}"), width, levels - 1).on("Next", format!("S{}", (at + 1) % width));
        if levels == 0 { State::new(name) } else { State::new(name).initial("S0").states((0..width).map(child)) }
    }
    ring("Rings".into(), width, levels).build().unwrap()
}

/// The frame in which a blow beats the end of the hero's attack, and a dodge is refused.
pub fn missed_dodge(hero: &Chart) -> Marks {
    let state = |name| hero.find(name).unwrap();
    Marks {
        active: hero.lineage(state("Hit")).collect(),
        route: hero.lineage(state("Attack")).take(3).collect(),
        consumer: Some(state("Alive")),
        won: vec![rule(hero, "Alive -> Hit")],
        lost: vec![rule(hero, "Attack -> Idle")],
        refused: vec![rule(hero, "Attack -> Roll")],
        expected: vec![state("Roll")],
        ..Marks::default()
    }
}

pub fn is_on_border(point: Point, rect: Rect) -> bool {
    rect.inset(0.6).contains(point) && !rect.inset(-0.6).contains(point)
}

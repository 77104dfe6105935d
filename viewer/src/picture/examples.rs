//! Charts for the tests of pictures and widgets.

use std::sync::Arc;

use statescope_core::{Chart, RuleId, State, ms, pop, push, stay, to};

pub fn hero() -> Arc<Chart> {
    let moving = State::new("Move").initial("Idle").on("Jump", ".Jump").on("Attack", "Action").states([
        State::new("Idle").when("speed > 0.1", "Run"),
        State::new("Run").when("speed <= 0.1", "Idle"),
        State::new("Jump").when("grounded", "Idle"),
    ]);
    let action = State::new("Action").initial("Attack").states([
        State::new("Attack").on("Dodge", to("Roll").guard("stamina >= 10")).after(ms(400), "Move/Idle"),
        State::new("Roll").lock("stamina > 0").after(ms(350), "Move/Idle"),
    ]);
    let alive = State::new("Alive").initial("Move").on("Damage", ".Hit").on("Pause", push("Paused"));
    let alive = alive.on("Pickup", stay().set("hp", "hp + 10")).states([
        moving.on("Dodge", to("Action.Roll").guard("stamina >= 10")),
        action,
        State::new("Hit").defer("Dodge").after(ms(300), "Move"),
    ]);
    let root = State::new("Hero").var("hp", 100).var("stamina", 20).var("speed", 0.0).var("grounded", true);
    let others = [alive, State::new("Dead").on("Respawn", "Alive"), State::new("Paused").on("Pause", pop())];
    root.global(to(".Dead").guard("hp <= 0")).initial("Alive").states(others).build().unwrap()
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

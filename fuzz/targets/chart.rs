use std::sync::Arc;

use statescope_core::{Chart, State, ms, stay, to};

/// A chart with something of each type to name. It is new each time, as a chart learns the names that it meets.
pub fn chart(guard: &str) -> Option<Arc<Chart>> {
    let idle = State::new("Idle").on("Hit", to("Hurt").guard(guard)).on("Heal", stay().set("hp", "hp + 10"));
    let hurt = State::new("Hurt").after(ms(100), "Idle").when("speed > 2 && sees", "Idle").defer("Heal");
    let hero = State::new("Hero").var("hp", 100).var("speed", 0.5).var("armed", true).var("weapon", "bow");
    hero.field("Hit", "amount", 1).code_guard("sees").initial("Idle").states([idle, hurt]).build().ok()
}

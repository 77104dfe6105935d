use std::sync::Arc;

use statescope_core::{BuildError, Chart, State, ms, pop, push, stay, to};

use super::{FULL_HP, FULL_STAMINA};
use crate::Bug;

/// The hero's states and rules.
///
/// An attack needs 20 stamina and costs 10, so there is always enough left to cancel it with a dodge.
pub fn chart(bug: Option<Bug>) -> Result<Arc<Chart>, BuildError> {
    // A parent outranks its children, so a dodge needs a priority to beat a blow in the same frame.
    let dodge = to("Action/Roll").guard("stamina >= 10").set("stamina", "stamina - 10");
    let dodge = if bug == Some(Bug::LostArbitration) { dodge } else { dodge.priority(1) };

    let movement = State::new("Move")
        .initial("Idle")
        .on("Jump", to(".Jump").guard("grounded").run("leap"))
        .on("Attack", to("Action.Attack").guard("stamina >= 20").set("stamina", "stamina - 10"))
        .on("Dodge", dodge.clone())
        .states([
            State::new("Idle").when("speed > 0.1", "Run"),
            State::new("Run").when("speed <= 0.1", "Idle"),
            State::new("Jump").when("grounded", "Idle"),
        ]);

    let action = State::new("Action").initial("Attack").states([
        State::new("Attack").on("Dodge", dodge).after(ms(400), "Move/Idle"),
        // Consuming Damage keeps it from bubbling up to Alive: a roll is invulnerable.
        State::new("Roll").on("Damage", stay()).after(ms(300), "Move/Idle"),
    ]);
    let action = if bug == Some(Bug::SwallowedEvent) { action.on("Damage", stay()) } else { action };

    State::new("Hero")
        .constant("DODGE_BUFFER", if bug == Some(Bug::ShortBuffer) { 150 } else { 250 })
        .var("hp", FULL_HP)
        .var("stamina", FULL_STAMINA)
        .var("speed", 0.0)
        .var("grounded", true)
        .field("Damage", "amount", 0)
        .global(to(".Dead").guard("hp <= 0"))
        .on("Pause", push(".Paused").guard("hp > 0"))
        .initial("Alive")
        .states([
            State::new("Alive").initial("Move").on("Damage", to(".Hit").set("hp", "hp - event.amount")).states([
                movement,
                action,
                // A dodge that is pressed a little early is held, and happens as soon as Hit ends.
                State::new("Hit").defer_for("Dodge", "DODGE_BUFFER").after(ms(300), "Move"),
            ]),
            State::new("Dead").after(ms(1500), to("Alive").set("hp", FULL_HP.to_string())),
            // A pop enters the interrupted state again, so its timer starts afresh.
            State::new("Paused").on("Pause", pop()),
        ])
        .build()
}

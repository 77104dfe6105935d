use std::sync::Arc;

use statescope_core::{Action, BuildError, Chart, Depth, Node, Rule, State, ms, stay, to};

use super::FULL_HP;
use crate::{Bug, gate};

/// What a kind of enemy calls its chart and states. Names can be in any language.
#[derive(Clone, Copy, Debug)]
pub struct ChartNames {
    chart: &'static str,
    patrol: &'static str,
    resume: &'static str,
    pub(super) route_a: &'static str,
    route_b: &'static str,
    pub(super) left: &'static str,
    pub(super) right: &'static str,
    rest: &'static str,
    pub(super) alert: &'static str,
    pub(super) combat: &'static str,
    pub(super) dead: &'static str,
}

impl ChartNames {
    /// In English.
    pub const GOBLIN: Self = Self {
        chart: "Goblin",
        patrol: "Patrol",
        resume: "Resume",
        route_a: "RouteA",
        route_b: "RouteB",
        left: "Left",
        right: "Right",
        rest: "Rest",
        alert: "Alert",
        combat: "Combat",
        dead: "Dead",
    };

    /// In Chinese.
    pub const SENTRY: Self = Self {
        chart: "哨兵",
        patrol: "巡逻",
        resume: "继续",
        route_a: "路线甲",
        route_b: "路线乙",
        left: "向左",
        right: "向右",
        rest: "休息",
        alert: "警觉",
        combat: "战斗",
        dead: "死亡",
    };
}

/// An enemy's states and rules. `distance` is to the hero, and `to_go` to the next waypoint.
pub fn chart(names: ChartNames, bug: Option<Bug>) -> Result<Arc<Chart>, BuildError> {
    let ChartNames { chart, patrol, resume, route_a, route_b, left, right, rest, alert, combat, dead } = names;
    let hurt = |rule: Rule| rule.set("hp", "hp - event.amount");
    // Only deep history remembers the leg of a nested route.
    let depth = if bug == Some(Bug::ForgottenRoute) { Depth::Shallow } else { Depth::Deep };

    State::new(chart)
        .var("hp", FULL_HP)
        .var("distance", 0.0)
        .var("to_go", 0.0)
        .var("gate", gate::ENTITY)
        .field("Damage", "amount", 0)
        .code_guard("sees_hero")
        .global(to("#dead").guard("hp <= 0"))
        .on("Damage", hurt(stay()))
        .initial(patrol)
        .states([
            State::new(patrol)
                .initial(route_a)
                // The cheap test comes first, so the code runs only for enemies near the hero.
                .when("distance < 4 && sees_hero", alert)
                .on("Damage", hurt(to(alert)))
                .states([
                    State::history(resume, depth).id("resume"),
                    State::new(route_a).id("first_route").when("to_go < 0.1", route_b),
                    State::new(route_b).initial(left).states([
                        State::new(left).when("to_go < 0.1", right),
                        State::new(right).when("to_go < 0.1", rest),
                        State::new(rest).after(ms(800), "#first_route"),
                    ]),
                ]),
            State::new(alert).after(ms(500), to(combat).guard("distance < 5 && sees_hero")).after(ms(1000), "#resume"),
            State::new(combat).tree(fight()).when("distance > 6 || !sees_hero", "#resume"),
            State::new(dead).id("dead").entry(Action::send_to("Died", "gate")).after(ms(1000), stay().run("vanish")),
        ])
        .build()
}

/// The first branch that can run does, and halts any later one.
fn fight() -> Node {
    Node::reactive_selector([
        Node::sequence([Node::condition("hp <= 20"), Node::task("retreat").timeout(ms(900)).succeed()])
            .cooldown(ms(5000)),
        Node::sequence([Node::task("approach"), Node::task("attack")]).cooldown(ms(1100)),
        Node::task("defend"),
    ])
}

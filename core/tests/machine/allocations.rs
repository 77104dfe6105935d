//! A machine that has warmed up does not allocate.

use statescope_core::{Code, Depth, Machine, Node, State, Status, ms, pop, push, to};

use crate::random::{Case, Input};
use crate::rig::parent;

#[test]
fn a_busy_frame_allocates_nothing() {
    let idle = State::new("Idle").on("hit", to("Hit").guard("event.damage > 0").fade(ms(50)).run("flash"));
    let hit = State::new("Hit").lock("elapsed < 20").defer("dodge").after(ms(40), "Fight");
    let fight = State::new("Fight").tree(Node::task("swing").cooldown(ms(30))).when("speed > 0.5 && near", "Idle");
    let body = parent("Body", [idle, hit, fight]).remember(Depth::Deep);
    let arms = parent("Arms", [State::new("Low").on("hit", "High"), State::new("High").on("dodge", "Low")]);
    let play = State::parallel("Play").states([body, arms]).on("menu", push("Menu"));
    let root = parent("Hero", [play, State::new("Menu").on("menu", pop())]).var("speed", 0.0).code_guard("near");
    let chart = root.field("hit", "damage", 0).build().unwrap();
    let code = Code::<u32>::new().action("flash", |flashes, _| *flashes += 1).guard("near", |_, _| true);
    let code = code.task("swing", |_, cx| Status::from(cx.raise("swung").is_ok()));
    let mut hero = code.update("High", |_, cx| cx.request("Low").unwrap()).bind(&chart).unwrap().spawn();

    let (speed, mut flashes, mut blend) = (chart.var::<f32>("speed").unwrap(), 0, Vec::new());
    let mut frames = |frames: std::ops::Range<u32>| {
        for frame in frames {
            hero.set(speed, (frame % 10) as f32 / 10.0);
            match frame % 20 {
                0 | 7 => _ = hero.send_with("hit", &[("damage", 5.into())]).unwrap(),
                1 | 8 => _ = hero.dispatch("dodge", &mut flashes).unwrap(),
                13 | 16 => _ = hero.send("menu").unwrap(),
                _ => {}
            }
            hero.tick(ms(16), &mut flashes);
            hero.blend(&mut blend);
        }
    };
    frames(0..100);
    assert_eq!(allocation_counter::measure(|| frames(100..1_000)).count_total, 0);
    assert!(flashes >= 50, "only {flashes} hits landed");
}

#[test]
fn idle_ticks_of_any_chart_allocate_only_until_their_lists_have_grown() {
    let mut allocating = Vec::new();
    for seed in 0..100 {
        let case = Case::new(seed, 0);
        let mut machine = Machine::new(&case.chart);
        let mut ticks = |count| (0..count).for_each(|_| Input::Tick(ms(16)).apply(&mut machine, &mut ()));
        ticks(200);
        if allocation_counter::measure(|| ticks(20)).count_total > 0 {
            allocating.push(seed);
        }
    }
    assert_eq!(allocating, [0; 0]);
}

//! Save games that outlive a chart's ids.

use statescope_core::{Depth, Machine, Node, Saved, State, ms, pop, push, stay, to};

use crate::rig::{Rig, leaves, parent};

fn play() -> State {
    let hit = State::new("Hit").defer("dodge").after(ms(50), stay().run("flash")).after(ms(400), "Idle");
    let idle = State::new("Idle").on("hurt", to("Hit").fade(ms(200))).on("dodge", to("Roll").guard("event.far"));
    parent("Play", [idle, hit.tree(Node::wait(ms(900))), State::new("Roll")]).remember(Depth::Deep)
}

fn game(play: State) -> State {
    let root = parent("Hero", [play.on("menu", push("Menu")), State::new("Menu").on("back", pop())]);
    root.var("hp", 100).var("range", 0.0).var("weapon", "bow").field("dodge", "far", false)
}

/// Through JSON, 100 ms into being hit, with a dodge held.
fn saved() -> Saved {
    let mut rig = Rig::new(game(play()));
    rig.set("hp", 35).set("range", f64::INFINITY).set("weapon", "spoon").dispatch("hurt");
    rig.machine.send_with("dodge", &[("far", true.into())]).unwrap();
    assert_eq!(rig.tick(100), "dodge:held(Hit) !flash");
    serde_json::from_str(&serde_json::to_string(&rig.machine.save()).unwrap()).unwrap()
}

#[test]
fn a_save_loads_into_a_reordered_and_extended_chart() {
    let hit =
        State::new("Hit").after(ms(20), stay().run("new")).after(ms(400), "Idle").after(ms(50), stay().run("flash"));
    let idle = State::new("Idle").on("jump", "Air").on("dodge", to("Roll").guard("event.far && event.style == 1"));
    let states = [State::new("Air"), State::new("Roll"), hit.defer("dodge").tree(Node::wait(ms(700))), idle];
    let root = State::new("Hero").var("mana", 5).var("weapon", "axe").var("range", 1.0).var("hp", 1.0);
    let root = root.field("dodge", "style", 1).field("dodge", "far", false).initial("Play");
    let chart = root.states(leaves(["Map"])).states([parent("Play", states)]).build().unwrap();

    let mut machine = Machine::new(&chart);
    machine.load(&saved()).unwrap();
    let mut blend = Vec::new();
    machine.blend(&mut blend);
    assert_eq!(blend, [(chart.find("Hit").unwrap(), 0.5), (chart.find("Idle").unwrap(), 0.5)]);
    assert_eq!((machine.get_named("hp"), machine.get_named("range")), (Ok(35.0), Ok(f64::INFINITY)));
    assert_eq!((machine.get_named("mana"), machine.get_named("weapon")), (Ok(5), chart.symbol("spoon")));
    assert_eq!(machine.snapshot().active[2].spent, 0b10);
    machine.tick(ms(299), &mut ());
    assert_eq!(machine.paths(), ["Play/Hit"]);
    machine.tick(ms(1), &mut ());
    assert_eq!(machine.paths(), ["Play/Roll"]);
}

#[test]
fn a_chart_that_no_longer_fits_is_an_error_and_the_machine_stays_as_it_was() {
    let with_hit = |hit: State| game(parent("Play", [State::new("Idle"), hit]));
    let bare = || parent("Hero", [play()]).var("range", 0.0).var("weapon", "bow");
    let cases = [
        (with_hit(State::new("Hits")), "", "there is no state \"Play/Hit\"\nhelp: did you mean \"Hits\"?"),
        (
            with_hit(State::new("Hit").tree(Node::task("reel"))),
            "Play/Hit: ",
            "its behaviour tree was running, and now has other nodes",
        ),
        (
            bare().var("HP", 1).field("dodge", "far", false),
            "",
            "there is no variable named \"hp\"\nhelp: did you mean \"HP\"?",
        ),
        (
            bare().var("hp", true).field("dodge", "far", false),
            "",
            "the variable \"hp\" is a bool, but 35 is an integer",
        ),
    ];
    for (root, place, why) in cases {
        let mut rig = Rig::new(root);
        let before = rig.machine.snapshot();
        let refusal = rig.machine.load(&saved()).unwrap_err().to_string();
        assert_eq!(refusal, format!("{place}cannot load the save into Hero: {why}"));
        assert_eq!((rig.machine.snapshot(), rig.line()), (before, String::new()));
    }
}

#[test]
fn a_saved_leaf_that_has_gained_children_is_an_error() {
    let saved = Rig::new(parent("R", leaves(["A"]))).machine.save();
    let refusal = Rig::new(parent("R", [parent("A", leaves(["B"]))])).machine.load(&saved).unwrap_err();
    assert_eq!(refusal.to_string(), "A: cannot load the save into R: it needs exactly one active child");
}

#[test]
fn a_save_of_another_version_says_so() {
    let refusal = serde_json::from_str::<Saved>(r#"{"version": 3, "active": "anything"}"#).unwrap_err().to_string();
    assert!(
        refusal.starts_with("the machine was saved in version 3, and this build reads up to version 2"),
        "{refusal}"
    );
}

#[test]
fn a_damaged_save_is_refused_or_runs_without_a_panic() {
    let (mut rng, mut loaded) = (fastrand::Rng::with_seed(1), 0);
    for seed in 0..100 {
        let mut case = crate::random::Case::new(seed, 30);
        let mut machine = Machine::new(&case.chart);
        case.inputs.iter().for_each(|input| input.apply(&mut machine, &mut case.host));
        let bytes = postcard::to_allocvec(&machine.save()).unwrap();
        for _ in 0..100 {
            let mut damaged = bytes.clone();
            damaged[rng.usize(..bytes.len())] ^= 1 << rng.u8(..8);
            if postcard::from_bytes(&damaged).is_ok_and(|saved| machine.load(&saved).is_ok()) {
                case.inputs[..8].iter().for_each(|input| input.apply(&mut machine, &mut case.host));
                loaded += 1;
            }
        }
    }
    assert!(loaded > 500, "only {loaded} damaged saves were run");
}

#[test]
fn a_save_from_before_a_patch_keeps_what_fits() {
    let idle = State::new("Idle").on("dodge", "Roll");
    let root = parent("Hero", [State::new("Menu"), parent("Play", [idle, State::new("Stagger"), State::new("Roll")])]);
    let mut machine = Machine::new(&root.var("hp", 100).var("range", false).build().unwrap());
    assert!(machine.load(&saved()).is_err());
    let dropped: Vec<_> =
        machine.load_what_fits(&saved()).unwrap().iter().map(|problem| problem.message.clone()).collect();
    assert_eq!(
        dropped,
        [
            "there is no state \"Play/Hit\"",
            "the variable \"range\" is a bool, but inf is a float",
            "there is no variable named \"weapon\"",
            "the event dodge has no field named \"far\"",
            "its behaviour tree was running, and now has other nodes",
            "the machine starts in Play/Idle, which was not active in the save",
        ]
    );
    assert_eq!((machine.paths(), machine.get_named("hp")), (vec!["Play/Idle".to_owned()], Ok(35)));
    // The state that held the dodge is gone, so it is offered again.
    machine.tick(ms(16), &mut ());
    assert_eq!(machine.paths(), ["Play/Roll"]);
}

#[test]
fn any_save_loads_into_any_chart_as_far_as_it_fits() {
    for seed in 0..300 {
        let (old, new) = (crate::random::Case::new(seed, 40), crate::random::Case::new(seed + 1, 10));
        let (mut before, mut after) = (Machine::new(&old.chart), Machine::new(&new.chart));
        old.inputs.iter().for_each(|input| input.apply(&mut before, &mut { old.host }));
        assert_eq!(Machine::new(&old.chart).load_what_fits(&before.save()), Ok(Vec::new()), "seed {seed}");
        after.load_what_fits(&before.save()).unwrap_or_else(|problem| panic!("seed {seed}: {problem}"));
        new.inputs.iter().for_each(|input| input.apply(&mut after, &mut { new.host }));
        assert_eq!(after.snapshot().check(&new.chart), Ok(()), "seed {seed}");
    }
}

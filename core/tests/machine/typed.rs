//! A game's own types as states, events and variables.

use statescope_core::{
    Action, Answer, Chart, Code, Entity, Events, Machine, Mailbox, State, States, Symbols, Vars, ms, stay, to,
};

use crate::rig::{leaves, parent};

#[derive(Clone, Copy, Debug, PartialEq, States)]
enum S {
    Alive,
    Idle,
    Roll,
    #[statescope(name = "Game over")]
    Dead,
}

#[derive(Clone, Copy, Debug, PartialEq, Symbols)]
enum Stance {
    Sword,
    Bow,
}

#[derive(Clone, Copy, Debug, PartialEq, Events)]
enum Input {
    Dodge,
    Damage { amount: i32, with: Stance },
}

#[derive(Clone, Copy, Debug, PartialEq, Vars)]
struct Hero {
    hp: i32,
    stance: Stance,
    position: [f32; 2],
    target: Option<Entity>,
}

const FIRST: Hero = Hero { hp: 30, stance: Stance::Bow, position: [1.0, 2.0], target: None };

fn hero() -> State {
    let hurt = stay().set("hp", "hp - event.amount").set("stance", "event.with");
    let alive = parent("Alive", [State::new(S::Idle).on(Input::DODGE, S::Roll), State::new(S::Roll)]);
    let alive = alive.on(Input::DAMAGE, hurt).when("hp <= 0", S::Dead);
    parent("Hero", [alive, State::new(S::Dead)]).vars(FIRST).events::<Input>()
}

fn misfits<T: statescope_core::typed::Described>(chart: &Chart) -> Vec<String> {
    chart
        .bind::<T>()
        .unwrap_err()
        .0
        .iter()
        .map(|problem| problem.to_string().split_once("Hero: ").unwrap().1.to_owned())
        .collect()
}

#[test]
fn types_drive_a_machine_as_strings_do() {
    let chart = hero().build().unwrap();
    assert_eq!((chart.bind::<S>(), chart.bind::<Input>(), chart.bind::<Hero>()), (Ok(()), Ok(()), Ok(())));
    let [mut typed, mut named] = [(); 2].map(|()| Machine::new(&chart).observed(Vec::new()));
    assert_eq!((typed.leaf::<S>(), typed.vars()), (None, Some(FIRST)));

    typed.set(Hero::TARGET, Some(Entity(4)));
    typed.dispatch(Input::Dodge, &mut ()).unwrap();
    assert!(typed.is_in(S::Roll) && typed.is_in(S::Alive) && !typed.is_in(S::Idle));
    assert_eq!(typed.leaf_in(S::Alive), Some(S::Roll));
    typed.send(Input::Damage { amount: 30, with: Stance::Sword }).unwrap();
    typed.tick(ms(16), &mut ());
    assert_eq!((typed.leaf(), typed.get(Hero::HP), typed.get(Hero::STANCE)), (Some(S::Dead), 0, Stance::Sword));

    named.set_named("target", Entity(4)).unwrap();
    named.dispatch("Dodge", &mut ()).unwrap();
    named.send_with("Damage", &[("amount", 30.into()), ("with", "Sword".into())]).unwrap();
    named.tick(ms(16), &mut ());
    assert_eq!(typed.observer(), named.observer());
}

#[test]
fn binding_checks_both_ways() {
    let alive = parent("Alive", leaves(["Idle", "Rol", "Swim"])).on("Jump", stay().raise("Own")).on("Damage", stay());
    let root =
        parent("Hero", [alive, State::new("Game over")]).var("hp", 1.0).var("mana", 1).var("target", None::<Entity>);
    let root = root.var("stance", "Sword").one_of("stance", ["Sword", "Bow", "Axe"]).field("Damage", "amount", 0);
    let chart = root
        .field("Damage", "with", "Sword")
        .one_of("with", ["Sword", "Bow"])
        .field("Damage", "crit", false)
        .build()
        .unwrap();
    assert_eq!(
        misfits::<S>(&chart),
        [
            "there is no state \"Roll\" in Hero\nhelp: did you mean \"Rol\"?",
            "it has no variant for the state \"Alive/Rol\"",
            "it has no variant for the state \"Alive/Swim\"",
        ]
    );
    assert_eq!(
        misfits::<Input>(&chart),
        [
            "the chart has no event named \"Dodge\"\nhelp: the choices are Damage, Jump, Own",
            "its variant for Damage lacks the field \"crit\"",
            "it has no variant for the event \"Jump\"",
        ]
    );
    assert_eq!(
        misfits::<Hero>(&chart),
        [
            "the variable \"hp\" is a float in the chart, and an integer in Rust",
            "the enum of the variable \"stance\" has no variant for \"Axe\"",
            "there is no variable named \"position\"\nhelp: the choices are hp, mana, target, stance",
            "it has no field for the variable \"mana\"",
        ]
    );

    let mut machine = Machine::new(&chart).observed(Vec::new());
    machine.set(Hero::HP, 7);
    assert!(machine.send(Input::Dodge).is_err() && !machine.is_in(S::Roll) && machine.observer().is_empty());
    assert_eq!((machine.get(Hero::HP), machine.vars::<Hero>()), (0, None));
}

#[test]
fn code_reads_typed_events_and_params_and_sends_to_another_chart() {
    #[derive(Vars)]
    struct Swing {
        damage: i32,
    }
    let swing = to("Done").run(Action::call("swing").with("damage", 12));
    let chart = parent("Orc", [State::new("Ready").on("go", swing), State::new("Done")]).build().unwrap();
    let code = Code::<Vec<Input>>::new().action("swing", |_, cx| {
        let Swing { damage } = cx.params().unwrap();
        cx.send_to(Entity(1), Input::Damage { amount: damage, with: Stance::Bow }).unwrap();
    });
    let mut orc = code.bind(&chart).unwrap().spawn();
    let code = Code::<Vec<Input>>::new().event(S::Idle, |seen, cx| {
        seen.extend(cx.event_as::<Input>());
        Answer::Ignored
    });
    let (mut hero, mut seen) = (code.bind(&hero().build().unwrap()).unwrap().spawn(), Vec::new());
    hero.set_entity(Entity(1));
    orc.dispatch("go", &mut seen).unwrap();
    Mailbox::new().deliver([&mut orc, &mut hero]);
    hero.tick(ms(16), &mut seen);
    assert_eq!((seen, hero.get(Hero::HP)), (vec![Input::Damage { amount: 12, with: Stance::Bow }], 18));
}

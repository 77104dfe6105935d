//! Constants, input buffers, enums, delays from variables, functions, vectors, parameters and invoked tasks.

use statescope_core::expr::Expr;
use statescope_core::{
    Action, Code, Entity, Fate, Invoke, Literal, Machine, Node, ProblemKind, Record, State, StateId, Status, ms, stay,
    to,
};

type Recorded = Machine<Vec<Record>>;

fn start(chart: State) -> Recorded {
    let mut machine = Machine::new(&chart.build().unwrap()).observed(Vec::new());
    machine.start(&mut ());
    machine.observer_mut().clear();
    machine
}

/// Ticks 20 ms at a time, and sends each event before the tick of its frame. Lists the entries and the events' ends.
fn run(mut machine: Recorded, frames: u32, presses: &[(u32, &str)]) -> Vec<String> {
    let (chart, mut log) = (machine.chart().clone(), Vec::new());
    for frame in 1..=frames {
        for (_, event) in presses.iter().filter(|(when, _)| *when == frame) {
            machine.send(event).unwrap();
        }
        machine.tick(ms(20), &mut ());
        log.extend(machine.observer_mut().drain(..).filter_map(|record| match record {
            Record::Enter { state, .. } => Some(format!("{frame} +{}", chart.state_name(state))),
            Record::Settled { id, fate } => Some(format!("{frame} {id} {fate:?}")),
            _ => None,
        }));
    }
    log
}

fn fighter() -> Recorded {
    start(
        State::new("Fighter")
            .constant("BUFFER", 100)
            .buffer("Attack", "BUFFER")
            .initial("Idle")
            .states([State::new("Idle").on("Attack", "Swing"), State::new("Swing").after(ms(200), "Idle")]),
    )
}

#[test]
fn mashing_buffers_one_press() {
    let expected = [
        "1 +Swing",
        "1 #1 Consumed",
        "9 #2 Superseded",
        "10 #3 Superseded",
        "11 +Idle",
        "12 +Swing",
        "12 #4 Consumed",
        "22 +Idle",
    ];
    assert_eq!(run(fighter(), 30, &[(1, "Attack"), (8, "Attack"), (9, "Attack"), (10, "Attack")]), expected);
}

#[test]
fn a_press_fires_until_it_is_older_than_its_buffer() {
    let in_time = run(fighter(), 12, &[(1, "Attack"), (8, "Attack")]);
    assert_eq!(in_time[2..], ["11 +Idle", "12 +Swing", "12 #2 Consumed"]);
    let early = run(fighter(), 12, &[(1, "Attack"), (7, "Attack")]);
    assert_eq!(early[2..], ["11 +Idle", "12 #2 Expired"]);
}

#[test]
fn a_buffered_press_gets_its_first_offer_in_a_long_frame() {
    let mut machine = fighter();
    machine.send("Attack").unwrap();
    machine.tick(ms(500), &mut ());
    assert_eq!(machine.paths(), ["Swing"]);
}

#[test]
fn a_buffer_keeps_a_press_that_lost_or_was_locked_but_not_for_ever() {
    let ground = State::new("Ground")
        .initial("Run")
        .when("!grounded", "Coyote")
        .states([State::new("Run").on("Jump", "Hero/Air")]);
    let states = [ground, State::new("Coyote").on("Jump", "Air"), State::new("Air")];
    let ledge =
        start(State::new("Hero").var("grounded", false).buffer("Jump", ms(100)).initial("Ground").states(states));
    assert_eq!(run(ledge, 3, &[(1, "Jump")]), ["1 +Coyote", "2 +Air", "2 #1 Consumed"]);

    let states = [State::new("Cast").lock("elapsed < 3000").on("Dodge", "Roll"), State::new("Roll")];
    let locked = start(State::new("Mage").buffer("Dodge", ms(100)).initial("Cast").states(states));
    assert_eq!(run(locked, 200, &[(1, "Dodge")]), ["6 #1 Expired"]);
}

#[test]
fn a_constant_stands_wherever_a_number_or_a_time_does() {
    let rule = to("B").guard("hp > LOW").priority("RANK").fade("TIME").run(Action::send("Echo", "TIME"));
    let tree = Node::wait("TIME").repeat("RANK");
    let a = State::new("A").after("TIME", rule).defer_for("Jump", "TIME").tree(tree);
    let layer = State::new("Layer").weight("SHARE").initial("A").states([a, State::new("B")]);
    let root =
        State::parallel("Hero").constant("TIME", 40).constant("LOW", 2.5).constant("RANK", 3).constant("SHARE", 0.5);
    let chart = root.var("hp", "RANK").states([layer]).build().unwrap();
    let (a, rule) = (chart.find("A").unwrap(), chart.rule(chart.rules().next().unwrap()));
    assert_eq!((rule.priority, rule.fade, rule.label()), (3, ms(40).into(), "after TIME [hp > LOW]".into()));
    assert_eq!(chart.hold_limit(a, chart.event("Jump").unwrap().id()), Some(ms(40).into()));
    assert_eq!(chart.state(chart.find("Layer").unwrap()).weight, Some(0.5));
    assert_eq!(Vec::from_iter(chart.nodes().iter().map(|node| node.kind.to_string())), ["repeat 3", "wait 40 ms"]);

    // Changing it in the definition changes every use.
    let mut def = chart.to_def();
    def.constants[0].1 = 100.into();
    let mut machine = Machine::new(&statescope_core::Chart::new(def).unwrap());
    machine.tick(ms(99), &mut ());
    assert_eq!(machine.paths(), ["Layer/A"]);
    machine.tick(ms(1), &mut ());
    assert_eq!((machine.paths(), machine.get_named("hp")), (vec!["Layer/B".to_owned()], Ok(3)));
}

#[test]
fn a_misspelt_or_unfit_constant_is_an_error() {
    let error = |state: State| state.constant("STUN", 100).constant("NAME", "bob").build().unwrap_err().to_string();
    assert_eq!(
        error(State::new("Hero").after("STUM", stay())),
        "Hero: the delay \"STUM\" is no constant and no variable\nhelp: did you mean \"STUN\"?"
    );
    assert_eq!(
        error(State::new("Hero").buffer("Jump", "NAME")),
        "`buffer`: NAME is 'bob', where a time in ms, 0 or more, is needed"
    );
}

#[test]
fn a_delay_is_read_from_its_variable_on_entry() {
    let hit = to("Stop").set("stun", "event.amount * 20");
    let states = [
        State::new("Idle").on("Hit", hit),
        State::new("Stop").after("stun", "Idle").after(ms(100), stay().raise("Late")),
    ];
    let mut machine = start(State::new("Hero").var("stun", 0).field("Hit", "amount", 3).initial("Idle").states(states));
    machine.dispatch("Hit", &mut ()).unwrap();
    machine.set_named("stun", 1000).unwrap();
    machine.observer_mut().clear();
    assert_eq!(run(machine, 10, &[(4, "Hit")]), ["3 +Idle", "4 +Stop", "4 #2 Consumed", "7 +Idle"]);
}

#[test]
fn a_symbol_outside_its_enum_is_refused_at_build_and_when_set() {
    let hero = || State::new("Hero").var("stance", "Sword").one_of("stance", ["Sword", "Bow"]);
    for wrong in [
        hero().when("stance == 'Swrd'", stay()),
        hero().on("Swap", stay().set("stance", "true ? 'Bow' : 'Swrd'")),
        State::new("Hero").var("stance", "Swrd").one_of("stance", ["Sword", "Bow"]),
    ] {
        let error = wrong.build().unwrap_err().to_string();
        assert!(error.ends_with("'Swrd' is no value of stance\nhelp: did you mean \"Sword\"?"), "{error}");
    }
    let mut machine = start(hero().field("Swap", "to", "Bow").on("Swap", stay().set("stance", "event.to")));
    assert_eq!(machine.set_named("stance", "Axe").unwrap_err().kind, ProblemKind::UnknownName);
    machine.dispatch_with("Swap", &[("to", "Axe".into())], &mut ()).unwrap();
    assert!(machine.observer().iter().any(|record| matches!(record, Record::Rejected { .. })));
    assert_eq!(machine.chart().literal(machine.memory().vars()[0]), "Sword".into());
}

#[test]
fn functions_vectors_and_entities_evaluate() {
    let chart =
        State::new("Hero").var("n", -7).var("at", [3.0, 4.0]).var("up", [0.0, 0.0, 2.0]).var("target", None::<Entity>);
    let mut machine = Machine::new(&chart.var("boss", Entity(9)).constant("HOME", [0.0, 0.0]).build().unwrap());
    machine.set_entity(Entity(9));
    let (chart, snapshot) = (machine.chart(), machine.snapshot());
    for text in [
        "abs(n) == 7 && min(n, 2.5) == -7 && max(1, 2) == 2 && clamp(n, -2, 5) == -2 && clamp(1, 3, 2.0) == 2",
        "floor(-1.5) == -2 && round(2.5) % 2 == 1 && (n > 0 ? 1 : n < -5 ? 2.5 : 3) == 2.5",
        "length(at) == 5 && distance(at, HOME) == 5 && dot(at, [1, 0]) == at.x && (at - [1, 1]).y == 3 && up.z == 2",
        "at * 2 == [6, 8] && 2 * at == at + at && -at / 2 == [-1.5, -2] && at != HOME",
        "target == null && boss != null && boss == self && target != self",
    ] {
        assert!(
            Expr::condition(text, chart).unwrap().holds(&mut snapshot.env(chart, StateId::ROOT, None, |_| false)),
            "{text}"
        );
    }
    let error = |text| Expr::condition(text, chart).unwrap_err().to_string();
    assert_eq!(error("at.z > 0"), "a 2D vector has no `.z`\nhelp: it has .x, .y");
    assert_eq!(error("dot(at, up) > 0"), "`up` is a 3D vector, where a 2D vector is needed");
    assert_eq!(error("target"), "`target` is an entity, where a bool is needed\nhelp: write `target != null`");
    assert_eq!(error("lenght(at) > 0"), "there is no function named \"lenght\"\nhelp: did you mean \"length\"?");
    assert_eq!(error("min(n) > 0"), "`min` takes two arguments, and has 1");
    for literal in [[1.5, -2.0].into(), [0.0, 1.0, 2.0].into(), Entity(7).into(), Literal::NoEntity] {
        assert_eq!(Literal::parse(&literal.to_string()), literal);
    }
}

#[test]
fn an_action_gives_its_code_parameters_and_its_event_a_payload() {
    let swing = stay()
        .run(Action::call("hit").with("damage", "LIGHT * 2").with("kind", "'cut'"))
        .run(Action::raise("Hurt").with("amount", "hp / 2"));
    let hero = State::new("Hero").constant("LIGHT", 10).var("hp", 9.0).field("Hurt", "amount", 0.0);
    let chart = hero.on("Swing", swing).on("Hurt", stay().set("hp", "hp - event.amount")).build().unwrap();
    let code = Code::<Vec<Option<i32>>>::new()
        .action("hit", |hits, cx| hits.extend(["damage", "kind", "other"].map(|name| cx.param(name))));
    let (mut hero, mut hits) = (code.bind(&chart).unwrap().spawn(), Vec::new());
    hero.dispatch("Swing", &mut hits).unwrap();
    assert_eq!((hits, hero.get_named("hp")), (vec![Some(20), None, None], Ok(4.5)));
}

#[test]
fn an_invoked_task_runs_from_entry_until_it_ends_or_its_state_exits() {
    let load = State::new("Load").invoke(Invoke::new("read").on_done("Play").on_error("Menu")).on("Back", "Menu");
    let chart =
        State::new("Game").initial("Menu").states([State::new("Menu").on("Go", "Load"), load, State::new("Play")]);
    let code = Code::<(Status, Vec<String>)>::new()
        .task("read", |(status, log), cx| {
            log.push(if cx.resumed() { "poll" } else { "begin" }.into());
            *status
        })
        .halt("read", |(_, log), _| log.push("halt".into()))
        .enter("Menu", |(_, log), _| log.push("+Menu".into()))
        .enter("Play", |(_, log), _| log.push("+Play".into()));
    let (mut game, mut host) =
        (code.bind(&chart.build().unwrap()).unwrap().spawn().observed(Vec::new()), (Status::Running, Vec::new()));
    use Status::{Failure, Running, Success};
    let script = [
        ("Go", Running),
        ("", Running),
        ("Back", Running),
        ("Go", Failure),
        ("Go", Running),
        ("Back", Success),
        ("Go", Running),
        ("", Success),
        ("", Success),
    ];
    for (event, status) in script {
        host.0 = status;
        if !event.is_empty() {
            game.send(event).unwrap();
        }
        game.tick(ms(16), &mut host);
    }
    let expected = "+Menu begin poll poll halt +Menu begin +Menu begin poll +Menu begin poll +Play";
    assert_eq!(host.1.join(" "), expected);
    // The success that came with Back is not kept for the next stay.
    assert_eq!(
        game.observer().iter().filter(|record| matches!(record, Record::Settled { fate: Fate::Cancelled, .. })).count(),
        1
    );
}

#[test]
fn a_name_one_slip_from_a_known_one_is_noticed() {
    let mut machine = fighter();
    for (name, meant) in [("Atack", Some("Attack")), ("attack", Some("Attack")), ("Attach2", None), ("Attack", None)] {
        machine.send(name).unwrap();
        assert_eq!(machine.chart().likely_meant(machine.chart().known_event(name).unwrap()), meant, "{name}");
    }
}

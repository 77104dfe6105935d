use statescope_core::{Code, Machine, ProblemKind, SendError, State, ms};

fn hero() -> State {
    State::new("Hero")
        .initial("Idle")
        .states([State::new("Idle").on("Dodge", "Roll").on("Jump", "Roll"), State::new("Roll")])
}

#[test]
fn a_handle_never_acts_on_another_variable_or_event() {
    let own = hero().var("hp", 100).var("speed", 1.5).build().unwrap();
    let (hp, speed, dodge) =
        (own.var::<i32>("hp").unwrap(), own.var::<f32>("speed").unwrap(), own.event("Dodge").unwrap());
    let other = State::new("Door").var("width", 3).var("speed", 0).on("Push", statescope_core::stay()).build().unwrap();
    let mut door = Machine::new(&other);
    door.set(hp, 7);
    door.set(speed, 9.0);
    assert_eq!((door.get_named("width"), door.get_named("speed")), (Ok(3), Ok(0)));
    assert_eq!((door.get(hp), door.get(speed)), (100, 1.5));
    assert!(matches!(door.send(dodge), Err(SendError::Invalid(problem)) if problem.kind == ProblemKind::WrongChart));

    let mut coded = Code::<()>::new().update("", move |(), cx| cx.set(hp, 7)).bind(&other).unwrap().spawn();
    coded.tick(ms(16), &mut ());
    assert_eq!(coded.get_named("width"), Ok(3));
}

#[test]
fn a_handle_finds_its_name_where_the_ids_differ() {
    let own = hero().var("hp", 100).build().unwrap();
    let mut later = Machine::new(&hero().var("mana", 5).var("hp", 80).event("Block").build().unwrap());
    later.set(own.var::<i32>("hp").unwrap(), 7);
    later.dispatch(own.event("Dodge").unwrap(), &mut ()).unwrap();
    assert_eq!((later.get_named("mana"), later.get_named("hp"), later.is_in("Roll")), (Ok(5), Ok(7), Ok(true)));
}

#[test]
fn asking_about_a_symbol_adds_no_name() {
    let chart = State::new("Hero").var("weapon", "bow").build().unwrap();
    let before = chart.name_counts();
    let asked = statescope_core::expr::Expr::condition("weapon == 'axe'", &chart).unwrap();
    let snapshot = Machine::new(&chart).snapshot();
    assert!(!asked.holds(&mut snapshot.env(&chart, statescope_core::StateId::ROOT, None, |_| false)));
    assert_eq!(chart.name_counts(), before);
}

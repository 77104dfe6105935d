use statescope_core::{Action, Code, Delivery, Entity, Literal, Machine, Mailbox, Record, State, ms, stay};

const BOSS: Entity = Entity(1);

fn boss() -> Machine<Vec<Record>> {
    let died = stay().set("order", "order * 10 + event.rank").set("last", "event.sender").set("kind", "event.kind");
    let chart =
        State::new("Boss").var("order", 0).var("last", None::<Entity>).var("kind", "").field("Died", "kind", "");
    let mut boss = Machine::new(&chart.field("Died", "rank", 0).on("Died", died).build().unwrap()).observed(Vec::new());
    boss.set_entity(BOSS);
    boss
}

fn minion(entity: u64, rank: &str) -> Machine<Vec<Record>> {
    let tell = stay().run(Action::send_to("Died", "boss").with("rank", rank).with("kind", "'imp'"));
    let mut minion =
        Machine::new(&State::new("Minion").var("boss", BOSS).on("Hit", tell).build().unwrap()).observed(Vec::new());
    minion.set_entity(Entity(entity));
    minion
}

fn hit(mut minion: Machine<Vec<Record>>) -> Machine<Vec<Record>> {
    minion.dispatch("Hit", &mut ()).unwrap();
    minion
}

fn deliveries(machine: &Machine<Vec<Record>>) -> Vec<Delivery> {
    let delivery =
        |record: &Record| if let Record::Delivered { delivery, .. } = record { Some(*delivery) } else { None };
    machine.observer().iter().filter_map(delivery).collect()
}

#[test]
fn events_arrive_in_the_order_of_their_senders_whatever_the_order_of_the_machines() {
    for rotation in 0..4 {
        let mut machines = vec![boss(), hit(minion(7, "3")), hit(hit(minion(5, "2"))), hit(minion(2, "1"))];
        machines.rotate_left(rotation);
        assert_eq!(Mailbox::new().deliver(&mut machines).delivered, 4);
        machines.rotate_right(rotation);
        let boss = &mut machines[0];
        boss.tick(ms(16), &mut ());
        assert_eq!((boss.get_named("order"), boss.get_named("last")), (Ok(1223), Ok(Some(Entity(7)))));
        assert_eq!(boss.chart().literal(boss.memory().vars()[2]), Literal::from("imp"));
        assert_eq!(deliveries(&machines[2]), [Delivery::Queued; 2]);
    }
}

#[test]
fn what_could_not_be_delivered_is_recorded_with_its_cause() {
    let outcome = |mut minion, mut boss: Vec<Machine<Vec<Record>>>| {
        assert_eq!(Mailbox::new().deliver(boss.iter_mut().chain([&mut minion])).undelivered, 1);
        assert_eq!(minion.memory().outbox(), []);
        deliveries(&minion)
    };
    let mut stopped = boss();
    stopped.start(&mut ());
    stopped.stop(&mut ());
    assert_eq!(outcome(hit(minion(2, "1")), Vec::new()), [Delivery::NoSuchMachine]);
    assert_eq!(outcome(hit(minion(2, "1")), vec![stopped]), [Delivery::Stopped]);
    assert_eq!(outcome(hit(minion(2, "0.5")), vec![boss()]), [Delivery::WrongFields]);

    let mut orphan = minion(2, "1");
    orphan.set_named("boss", None::<Entity>).unwrap();
    assert!(hit(orphan).observer().iter().any(|record| matches!(record, Record::Unaddressed { .. })));
}

#[test]
fn the_last_words_of_a_dropped_machine_arrive_and_code_can_send_too() {
    let (mut mailbox, mut boss) = (Mailbox::new(), boss());
    mailbox.collect(&mut hit(minion(2, "4")));
    let code = Code::<()>::new().enter("", |(), cx| cx.send_to_with(BOSS, "Died", &[("rank", 5.into())]).unwrap());
    let mut ghost = code.bind(&State::new("Ghost").build().unwrap()).unwrap().spawn().observed(Vec::new());
    ghost.set_entity(Entity(3));
    ghost.start(&mut ());
    assert_eq!(mailbox.deliver([&mut boss, ghost.as_mut()]).delivered, 2);
    boss.tick(ms(16), &mut ());
    assert_eq!(boss.get_named("order"), Ok(45));
}

#[test]
fn a_steady_exchange_allocates_nothing() {
    let (mut mailbox, mut machines) = (Mailbox::new(), [boss().observed(()), minion(2, "1").observed(())]);
    let mut frame = || {
        machines[1].dispatch("Hit", &mut ()).unwrap();
        assert_eq!(mailbox.deliver(&mut machines).delivered, 1);
        machines[0].tick(ms(16), &mut ());
    };
    frame();
    assert_eq!(allocation_counter::measure(|| (0..100).for_each(|_| frame())).count_total, 0);
}

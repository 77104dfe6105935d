//! The game's code: behaviours, closures, guards, tables and mounts.

use statescope_core::{Actor, Answer, Behaviour, Chart, Cmp, Code, Cx, Hooks, Machine, Program, Record, State, Table};
use statescope_core::{Value, context, ms, stay, to};

use crate::rig::{Teller, leaves, parent};

type Log = Vec<String>;

/// Counts its updates, and asks for `Rest` after two.
#[derive(Clone, Default)]
struct Swing {
    updates: u32,
}

impl Behaviour<Log> for Swing {
    fn enter(&mut self, log: &mut Log, cx: &mut Cx<'_>) {
        self.updates = 0;
        log.push(format!("enter {}", cx.state_name()));
    }

    fn update(&mut self, log: &mut Log, cx: &mut Cx<'_>) {
        self.updates += 1;
        log.push(format!("update {} after {:?}", self.updates, cx.elapsed()));
        if self.updates == 2 {
            cx.request("Rest").unwrap();
        }
    }

    fn exit(&mut self, log: &mut Log, _: &mut Cx<'_>) {
        log.push("exit".into());
    }

    fn event(&mut self, log: &mut Log, cx: &mut Cx<'_>) -> Answer {
        log.push(format!("{} of {:?}", cx.event_name().unwrap(), cx.field::<i32>("power")));
        Answer::Consumed
    }
}

fn swinger() -> Program<Log> {
    let chart = parent("Arm", leaves(["Swing", "Rest"])).field("parry", "power", 1).build().unwrap();
    Code::new().behaviour("Swing", Swing::default()).bind(&chart).unwrap()
}

#[test]
fn a_behaviour_hears_enter_event_update_and_exit() {
    let (mut arm, mut log) = (swinger().spawn(), Log::new());
    arm.dispatch_with("parry", &[("power", 3.into())], &mut log).unwrap();
    (0..3).for_each(|_| arm.tick(ms(10), &mut log));
    assert_eq!(log, ["enter Swing", "parry of Some(3)", "update 1 after 10ms", "update 2 after 20ms", "exit"]);
}

#[test]
fn each_machine_has_its_own_behaviours_and_a_checkpoint_holds_them() {
    let program = swinger();
    let swing = program.chart().find("Swing").unwrap();
    let updates = |arm: &mut Actor<Log>| arm.behaviour_mut::<Swing>(swing).unwrap().updates;
    let (mut left, mut right, mut log) = (program.spawn(), program.spawn(), Log::new());
    left.tick(ms(10), &mut log);
    assert_eq!((updates(&mut left), updates(&mut right)), (1, 0));

    let (checkpoint, snapshot) = (left.checkpoint(), left.snapshot());
    (0..2).for_each(|_| left.tick(ms(10), &mut log));
    left.roll_back(&checkpoint).unwrap();
    assert_eq!((updates(&mut left), left.snapshot()), (1, snapshot));
    assert_eq!(
        swinger().spawn().roll_back(&checkpoint).unwrap_err().to_string(),
        "the checkpoint is from another program"
    );
}

#[test]
fn code_runs_inside_its_states_actions_and_updates_go_in_chart_order() {
    let say = |word: &'static str| move |log: &mut Log, _: &mut Cx<'_>| log.push(word.into());
    let a = State::new("A").exit("exit action").on("go", to("B").run("rule"));
    let chart = parent("R", [parent("P", [a, State::new("B").entry("entry action")])]).build().unwrap();
    let code = ["exit action", "rule", "entry action"]
        .iter()
        .fold(Code::<Log>::new(), |code, name| code.action(name, say(name)));
    let code = code.update("B", say("update B")).update("", say("update R")).update("P", say("update P"));
    let (mut actor, mut log) =
        (code.exit("A", say("exit")).enter("B", say("enter")).bind(&chart).unwrap().spawn(), vec![]);
    actor.send("go").unwrap();
    actor.tick(ms(10), &mut log);
    assert_eq!(log, ["exit", "exit action", "rule", "entry action", "enter", "update R", "update P", "update B"]);
}

#[test]
fn an_event_raised_in_enter_joins_the_chain_and_one_from_update_the_next() {
    let chart = parent("R", [State::new("A").on("go", "B"), State::new("B").on("go", "C"), State::new("C")]);
    let raise = |(): &mut (), cx: &mut Cx<'_>| _ = cx.raise("go");
    let program = Code::<()>::new().enter("A", raise).update("B", raise).bind(&chart.build().unwrap()).unwrap();
    let (mut actor, mut teller) = (program.spawn().observed(Vec::new()), Teller::default());
    let lines = [(); 2].map(|()| {
        actor.tick(ms(10), &mut ());
        teller.line(&mut actor)
    });
    assert_eq!(lines, ["+A -A +B go:consumed", "-B +C go:consumed"]);
}

#[test]
fn a_context_can_borrow() {
    struct Body<'a> {
        x: &'a mut f32,
    }
    context!(BodyContext = for<'a> Body<'a>);
    let chart = parent("R", leaves(["Run"])).build().unwrap();
    let speeding = Hooks::<BodyContext, f32>::new(0.0).update(|speed, body, _| {
        *speed += 1.0;
        *body.x += *speed;
    });
    let (mut actor, mut x) = (Code::new().behaviour("Run", speeding).bind(&chart).unwrap().spawn(), 0.0);
    (0..3).for_each(|_| actor.tick(ms(10), &mut Body { x: &mut x }));
    assert_eq!(x, 6.0);
}

#[test]
fn a_guard_in_code_reports_what_it_compared() {
    let chart = parent("R", [State::new("A").on("go", to("B").guard("near")), State::new("B")]).code_guard("near");
    let chart = chart.build().unwrap();
    let code = Code::<f64>::new().guard("near", |distance, probe| probe.compare("distance", *distance, Cmp::Lt, 5.0));
    let mut actor = code.bind(&chart).unwrap().spawn().observed(Vec::new());
    actor.dispatch("go", &mut 7.5).unwrap();
    let records = actor.observer().iter().skip_while(|record| !matches!(record, Record::Offered { .. }));
    let expected = [
        Record::Reading { label: chart.symbol("distance").unwrap(), value: Value::Float(7.5) },
        Record::Threshold { cmp: Cmp::Lt, value: Value::Float(5.0) },
        Record::Checked {
            guard: chart.symbol("near").unwrap(),
            holds: false,
            asker: statescope_core::Asker::Rule(statescope_core::RuleId(0)),
        },
        Record::Refused { rule: chart.rules().next().unwrap() },
    ];
    assert_eq!(records.skip(1).take(4).copied().collect::<Vec<_>>(), expected);
}

#[test]
fn a_name_missing_on_either_side_is_an_error() {
    let chart = parent("R", [State::new("Idle").entry("dust")]).build().unwrap();
    let refusal = |code: Code<()>| code.bind(&chart).err().unwrap().to_string();
    let bound = || Code::<()>::new().action("dust", |_, _| {});
    assert_eq!(
        refusal(Code::new()),
        "Idle: no code is bound to the action \"dust\"\nhelp: add `.action(\"dust\", ...)`"
    );
    assert_eq!(
        refusal(bound().action("dusk", |_, _| {})),
        "code is bound to the action \"dusk\", which the chart does not use\nhelp: did you mean \"dust\"?"
    );
    assert_eq!(refusal(bound().action("dust", |_, _| {})), "the action \"dust\" is bound twice");
    assert_eq!(
        refusal(bound().enter("Idel", |_, _| {})),
        "there is no state \"Idel\" in R\nhelp: did you mean \"Idle\"?"
    );
}

#[test]
fn a_table_calls_back_on_each_transition() {
    let table = Table::<Log>::new("Door")
        .row("Shut", "push", "Open", |log, _| log.push("creak".into()))
        .row("Open", "push", "Open", |log, _| log.push("bump".into()))
        .row("Open", "pull", "Shut", |log, _| log.push("slam".into()));
    let (mut door, mut log) = (table.build().unwrap().spawn(), Log::new());
    ["pull", "push", "push", "pull"].into_iter().for_each(|event| _ = door.dispatch(event, &mut log));
    assert_eq!((log.join(" "), door.paths()), ("creak bump slam".into(), vec!["Shut".to_owned()]));
}

#[test]
fn a_table_refuses_two_rows_for_one_state_and_event() {
    let table = Table::<()>::new("Door").row("Shut", "push", "Open", |_, _| {}).row("Shut", "push", "Ajar", |_, _| {});
    assert_eq!(
        table.build().err().unwrap().to_string(),
        "Shut: two rows are for the event \"push\"\nhelp: remove one of them"
    );
}

#[test]
fn a_sub_chart_runs_alone_and_mounted_twice_with_its_own_code() {
    let gun = parent("Gun", [State::new("Ready").on("fire", to("Empty").guard("!In('Empty')").run("bang"))]);
    let gun = gun.states([State::new("Empty").on("fire", stay())]).var("ammo", 1);
    let code = |sound: &'static str| {
        let code = Code::<Log>::new().action("bang", move |log, _| log.push(sound.into()));
        code.enter("Empty", |log, cx| log.push(cx.chart().path(cx.state())))
    };
    let fire = |code: Code<Log>, root: State| {
        let mut log = Log::new();
        code.bind(&root.build().unwrap()).unwrap().spawn().dispatch("fire", &mut log).unwrap();
        log
    };
    assert_eq!(fire(code("pop"), gun.clone()), ["pop", "Empty"]);
    let both = State::parallel("Hero").states([gun.clone().named("Left"), gun.named("Right")]);
    let mounted = Code::new().mount("Left", code("pop")).mount("Right", code("boom"));
    assert_eq!(fire(mounted, both), ["pop", "boom", "Left/Empty", "Right/Empty"]);
}

#[test]
fn one_machines_code_can_step_another() {
    let lamp = |name| parent(name, [State::new("Off").on("go", to("On").run("act")), State::new("On")]);
    let chart = State::parallel("R").states([lamp("Left"), lamp("Right")]).build().unwrap();
    let code = Code::<Machine>::new().action("act", |inner, _| _ = inner.dispatch("go", &mut ()));
    let (mut outer, mut inner) = (code.bind(&chart).unwrap().spawn(), Machine::new(&chart));
    outer.dispatch("go", &mut inner).unwrap();
    assert_eq!([outer.paths(), inner.paths()], [["Left/On", "Right/On"]; 2]);
}

#[test]
fn machines_of_one_chart_run_on_any_thread_without_meeting() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Chart, Machine, Program<Log>, Actor<Log>)>();
    let program = swinger();
    let paths = std::thread::scope(|scope| {
        let threads = [1, 3].map(|ticks| {
            let mut arm = program.spawn();
            scope.spawn(move || {
                (0..ticks).for_each(|_| arm.tick(ms(10), &mut Log::new()));
                arm.paths().join("")
            })
        });
        threads.map(|thread| thread.join().unwrap())
    });
    assert_eq!(paths, ["Swing", "Rest"]);
}

#[test]
fn a_tick_updates_just_the_active_states_that_have_code_whichever_those_are() {
    const LEVELS: usize = 9;
    let tower = |name: &str| {
        let level = |inner, level| parent(&format!("{name}{level}"), [inner]);
        (0..LEVELS - 1).rev().fold(State::new(format!("{name}{}", LEVELS - 1)), level)
    };
    let chart = parent("R", [tower("A").on("go", "B0"), tower("B")]).build().unwrap();
    for with_code in 0..1 << LEVELS {
        let names =
            |name| (0..LEVELS).filter(move |level| with_code >> level & 1 == 1).map(move |n| format!("{name}{n}"));
        let tell = |log: &mut Log, cx: &mut Cx<'_>| log.push(cx.state_name().into());
        let code = names("A").chain(names("B")).fold(Code::<Log>::new(), |code, name| code.update(&name, tell));
        let (mut actor, mut log) = (code.bind(&chart).unwrap().spawn(), Log::new());
        actor.tick(ms(1), &mut log);
        actor.dispatch("go", &mut log).unwrap();
        actor.tick(ms(1), &mut log);
        assert_eq!(log, names("A").chain(names("B")).collect::<Log>());
    }
}

#[test]
fn code_raises_an_event_with_a_payload() {
    let hurt = stay().set("hp", "hp - event.amount");
    let root = parent("R", [State::new("Burning")]).var("hp", 10).field("Damage", "amount", 1).on("Damage", hurt);
    let burn = |_: &mut (), cx: &mut Cx<'_>| _ = cx.raise_with("Damage", &[("amount", 4.into())]).unwrap();
    let mut actor = Code::<()>::new().enter("Burning", burn).bind(&root.build().unwrap()).unwrap().spawn();
    actor.start(&mut ());
    assert_eq!(actor.get_named("hp"), Ok(6));
}

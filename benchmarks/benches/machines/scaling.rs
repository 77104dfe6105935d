//! Building and running charts of several shapes, at one size and at ten times that.
//! The cost for each state should stay about the same.

use std::time::Duration;

use benchmarks::{Amount, Target, best, report};
use statescope_core::file::ChartFile;
use statescope_core::{Code, Depth, Machine, Node, Program, State, Status, Table, ms, to};

type ChartBuilder = fn(usize) -> Program<()>;

/// `time` is given the number of states.
fn grow(what: &str, time: impl Fn(usize) -> Duration) {
    let [small, large] = [1_000, 10_000].map(|states| Amount::each(time(states), states));
    report(&format!("{what}, a state of 10,000 / of 1,000"), large, small, Target::None);
}

pub fn run() {
    let shapes: [(&str, ChartBuilder); _] = [("wide", wide), ("deep", deep), ("regions", regions), ("table", table)];
    for (name, shape) in shapes {
        grow(&format!("{name}: build"), |states| best(5, || shape(states)));
        grow(&format!("{name}: dispatch each event"), |states| {
            let program = shape(states);
            let events: Vec<String> = program.chart().to_def().events.into_iter().map(|event| event.name).collect();
            // Each event of `regions` visits all of them, so one is enough.
            let events = if name == "regions" { vec!["go".to_owned()] } else { events };
            best(5, || {
                let mut actor = program.spawn();
                events.iter().for_each(|event| _ = actor.dispatch(event, &mut ()));
            })
        });
    }
    grow("regions: save and load", |states| {
        let mut machine = Machine::new(regions(states).chart());
        machine.start(&mut ());
        best(5, || machine.load(&machine.save()).unwrap())
    });
    grow("tree: tick", |nodes| {
        let tree =
            Node::selector((0..nodes / 3).map(|_| Node::sequence([Node::condition("hp > 0"), Node::task("try")])));
        let chart = State::new("Root").var("hp", 1).tree(tree).build().unwrap();
        let mut actor = Code::<()>::new().task("try", |_, _| Status::Failure).bind(&chart).unwrap().spawn();
        best(20, || actor.tick(ms(16), &mut ()))
    });
    grow("JSON: load", |states| {
        let state = |n| format!(r#""S{n}": {{"on": {{"e{n}": {{"target": "S{}", "guard": "hp > {n}"}}}}}}"#, n / 2);
        let states = (0..states).map(state).collect::<Vec<_>>().join(",\n");
        let text = format!(r#"{{"id": "Root", "context": {{"hp": 1}}, "initial": "S0", "states": {{{states}}}}}"#);
        best(5, || ChartFile::from_json(&text).unwrap().runnable().unwrap())
    });
    grow("SCXML: load", |states| {
        let state = |n| format!("<state id='S{n}'><transition event='e{n}' target='S{}'/></state>\n", n / 2);
        let states: String = (0..states).map(state).collect();
        let text = format!("<scxml xmlns='http://www.w3.org/2005/07/scxml' version='1.0'>{states}</scxml>");
        best(5, || ChartFile::from_scxml(&text).unwrap().runnable().unwrap())
    });
}

fn without_code(root: State) -> Program<()> {
    Code::new().bind(&root.build().unwrap()).unwrap()
}

/// Any state leads to any other, by the root's rules.
fn wide(states: usize) -> Program<()> {
    let root = State::new("Root").initial("S0").states((0..states).map(|n| State::new(format!("S{n}"))));
    without_code((0..states).fold(root, |root, n| root.on(format!("e{n}"), format!(".S{n}"))))
}

/// Towers of fifty levels.
fn deep(states: usize) -> Program<()> {
    let towers = states / 50;
    let tower = |n: usize| {
        let level = |inner, _| State::new("S").initial("S").states([inner]);
        let tower = (1..50).fold(State::new("S"), level).named(format!("T{n}")).remember(Depth::Deep);
        tower.on(format!("e{}", n * 50), format!("T{}", (n + 1) % towers))
    };
    without_code(State::new("Root").initial("T0").states((0..towers).map(tower)))
}

/// One sub-chart with its code, mounted many times.
fn regions(states: usize) -> Program<()> {
    let off = State::new("Off").on("go", to("On").guard("In('Off')").run("click")).after(ms(10), "On");
    let lamp = State::new("Lamp").initial("Off").states([off, State::finish("On")]);
    let names = (0..states / 3).map(|n| format!("L{n}"));
    let chart = State::parallel("Root").states(names.clone().map(|name| lamp.clone().named(name))).build().unwrap();
    let code = || Code::new().action("click", |_, _| {}).enter("On", |_, _| {});
    names.fold(Code::new(), |all, name| all.mount(&name, code())).bind(&chart).unwrap()
}

fn table(states: usize) -> Program<()> {
    let row = |table: Table<()>, n| {
        table.row(&format!("S{n}"), &format!("e{n}"), &format!("S{}", (n + 1) % states), |_, _| {})
    };
    (0..states).fold(Table::new("Ring"), row).build().unwrap()
}

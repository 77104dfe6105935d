//! Building and running charts of several shapes, at one size and at ten times that.
//! The cost for each state should stay about the same.

use statescope_core::{Code, Depth, Program, State, Table, ms, to};

use crate::best;
use crate::race::{nanos_each, report};

type Shape = fn(usize) -> Program<()>;

pub fn run() {
    let shapes: [(&str, Shape); _] = [("wide", wide), ("deep", deep), ("regions", regions), ("table", table)];
    for (name, shape) in shapes {
        let [small, large] = [1_000, 10_000].map(|states| {
            let program = shape(states);
            let events: Vec<String> = program.chart().to_def().events.into_iter().map(|event| event.name).collect();
            let mut actor = program.spawn();
            let run = || events.iter().for_each(|event| _ = actor.dispatch(event, &mut ()));
            // Each event of `regions` moves all of them, so one is enough.
            let run =
                if name == "regions" { best(5, || program.spawn().dispatch("go", &mut ())) } else { best(5, run) };
            [best(5, || shape(states)), run].map(|time| nanos_each(time, states))
        });
        report(&format!("build {name}, a state at 10000 / at 1000"), large[0], small[0], None);
        report(&format!("run {name}, a state at 10000 / at 1000"), large[1], small[1], None);
    }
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

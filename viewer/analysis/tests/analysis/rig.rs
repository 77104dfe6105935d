//! Small games, recorded.

use std::sync::Arc;
use std::time::Duration;

use statescope_analysis::Trace;
use statescope_core::file::ChartFile;
use statescope_core::{Chart, Literal, Machine, Nanos, Record, Snapshot};
use statescope_trace::format::{Block, BlockKind, Encoder, Header};
use statescope_trace::{Engine, Frame, Gap, MachineId};

pub const HERO: &str = r#"{
  "id": "Hero", "initial": "Alive", "context": {"hp": 100, "stamina": 50, "speed": 0.0},
  "global": [{"guard": "hp <= 0", "target": ".Dead"}],
  "states": {
    "Alive": {
      "initial": "Idle", "on": {"Damage": ".Hit"},
      "states": {
        "Idle": {
          "on": {"Dodge": {"target": "Roll", "guard": "stamina >= 10"}, "Swing": "Attack"},
          "when": {"guard": "speed > 0.1", "target": "Run"}
        },
        "Run": {"when": {"guard": "speed <= 0.1", "target": "Idle"}},
        "Attack": {"lock": "elapsed < 100", "on": {"Dodge": "Roll"}, "after": {"400": "Idle"}},
        "Roll": {"on": {"Damage": {}}, "after": {"300": "Idle"}},
        "Hit": {"defer": {"Dodge": 150}, "after": {"300": "Idle"}}
      }
    },
    "Dead": {}
  }
}"#;

pub const FIRST: MachineId = MachineId(0);

pub fn chart(json: &str) -> Arc<Chart> {
    ChartFile::from_json(json).unwrap().runnable().unwrap()
}

/// A trace of one machine, called `m`.
pub fn play(json: &str, script: &str) -> Trace {
    Game::new(json, &["m"]).run(script).finish()
}

pub fn sample(name: &str) -> Trace {
    Trace::open(format!("{}/../../sample-traces/{name}.sstrace", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn finish(mut encoder: Encoder) -> Trace {
    let mut trace = Trace::default();
    encoder.flush();
    encoder.take_blocks().for_each(|block| trace.push(block));
    trace.push(Block::new(Header::of(BlockKind::END), &[]).unwrap());
    trace
}

/// Machines of one chart, driven by commands that `;` separates.
///
/// `tick MS [TIMES]` and `dispatch EVENT` begin a frame. `send`, `set` and `request` belong to the next.
/// `@NAME` addresses the commands after it but ticks, and `@*` all machines again. After `gap`, nothing is
/// recorded until `back`. `lose ID` makes one machine unknown, whether or not there is one. `cut` begins a segment.
pub struct Game {
    machines: Vec<(String, Machine<Vec<Record>>)>,
    encoder: Encoder,
    frame: Frame,
    time: Nanos,
    addressed: String,
}

impl Game {
    pub fn new(json: &str, names: &[&str]) -> Self {
        let (chart, mut encoder) = (chart(json), Encoder::default());
        let start = |(id, name): (u32, &&str)| {
            encoder.snapshot(
                MachineId(id),
                (*name).into(),
                &chart,
                Engine::Native,
                Snapshot::new(&chart),
                statescope_trace::SnapshotReason::Attached,
            );
            let mut machine = Machine::new(&chart).observed(Vec::new());
            machine.start(&mut ());
            (name.to_string(), machine)
        };
        let machines = (0..).zip(names).map(start).collect();
        let mut game = Self { machines, encoder, frame: Frame(0), time: Nanos::ZERO, addressed: "*".into() };
        game.record();
        game
    }

    fn record(&mut self) {
        self.encoder.frame(self.frame, self.time);
        for (id, (_, machine)) in (0..).zip(&mut self.machines) {
            machine.observer_mut().drain(..).for_each(|record| _ = self.encoder.record(MachineId(id), record));
        }
    }

    pub fn each(&mut self, mut call: impl FnMut(&mut Machine<Vec<Record>>)) {
        let addressed = self.machines.iter_mut().filter(|(name, _)| [name, "*"].contains(&&*self.addressed));
        addressed.for_each(|(_, machine)| call(machine));
    }

    fn next_frame(&mut self, dt: Duration) {
        (self.frame, self.time) = (self.frame.plus(1), self.time + dt.into());
        self.record();
    }

    pub fn run(mut self, script: &str) -> Self {
        for command in script.split(';') {
            match command.split_whitespace().collect::<Vec<_>>()[..] {
                [] => {}
                ["tick", ms, ref times @ ..] => {
                    let dt = Duration::from_millis(ms.parse().unwrap());
                    for _ in 0..times.first().map_or(1, |times| times.parse().unwrap()) {
                        self.machines.iter_mut().for_each(|(_, machine)| machine.tick(dt, &mut ()));
                        self.next_frame(dt);
                    }
                }
                ["dispatch", event] => {
                    self.each(|machine| _ = machine.dispatch(event, &mut ()));
                    self.next_frame(Duration::ZERO);
                }
                ["send", event] => self.each(|machine| _ = machine.send(event)),
                ["send", event, field, value] => {
                    self.each(|machine| _ = machine.send_with(event, &[(field, Literal::parse(value))]))
                }
                ["set", var, value] => self.each(|machine| machine.set_named(var, Literal::parse(value)).unwrap()),
                ["request", state] => self.each(|machine| machine.request(state).unwrap()),
                ["stop"] => self.each(|machine| machine.stop(&mut ())),
                ["destroy", id] => self.encoder.destroyed(MachineId(id.parse().unwrap())),
                ["cut"] => self.encoder.cut(),
                ["gap"] => self.encoder.gap(Gap::Overload),
                ["lose", id] => {
                    let name = self.machines.get(id.parse::<usize>().unwrap()).map_or("stranger", |(name, _)| name);
                    self.encoder.unknown(MachineId(id.parse().unwrap()), name.into(), Gap::Unreadable);
                }
                ["back"] => {
                    for (id, (name, machine)) in (0..).zip(&self.machines) {
                        self.encoder.snapshot(
                            MachineId(id),
                            name.as_str().into(),
                            machine.chart(),
                            Engine::Native,
                            machine.snapshot(),
                            statescope_trace::SnapshotReason::Resumed,
                        );
                    }
                }
                [name] if name.starts_with('@') => self.addressed = name[1..].to_owned(),
                _ => panic!("what is {command:?}?"),
            }
        }
        self
    }

    /// Starts every machine again, on another chart.
    pub fn change_chart(mut self, json: &str) -> Self {
        let chart = chart(json);
        for (id, (name, machine)) in (0..).zip(&mut self.machines) {
            *machine = Machine::new(&chart).observed(Vec::new());
            let reason = statescope_trace::SnapshotReason::ChartChanged;
            self.encoder.snapshot(
                MachineId(id),
                name.as_str().into(),
                &chart,
                Engine::Native,
                machine.snapshot(),
                reason,
            );
        }
        self
    }

    pub fn finish(self) -> Trace {
        finish(self.encoder)
    }
}

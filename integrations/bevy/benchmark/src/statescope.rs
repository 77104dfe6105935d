//! The same recorded machines in a `Vec`, and as components. Both keep crash traces, as the plugin does by default.

use std::sync::Arc;

use bevy_app::{App, TaskPoolPlugin, Update};
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use statescope_bevy::prelude::*;
use statescope_bevy::statescope_core::{Chart, Cx, EventHandle, Host, Machine, State, Var};
use statescope_bevy::statescope_recorder::{Dumps, Recorder, Tap};
use tempfile::TempDir;

use crate::{ATTACK_TIME, Contender, FRAME, MACHINES};

#[derive(Clone, Copy, PartialEq)]
pub enum Crowd {
    Still,
    /// In every frame, each machine gets a new position, and a new value for a variable that a guard reads.
    Moving,
}

fn chart(crowd: Crowd) -> Arc<Chart> {
    let mut idle = State::new("Idle").on("Attack", "Attacking");
    if crowd == Crowd::Moving {
        idle = idle.when("distance < 0", "Attacking");
    }
    let states = [idle, State::new("Attacking").after(ATTACK_TIME, "Idle")];
    State::new("Enemy").var("distance", 0.0_f32).initial("Idle").states(states).build().unwrap()
}

fn place(index: usize) -> Transform {
    Transform::from_xyz((index % 100) as f32, 0.0, (index / 100) as f32)
}

fn walk(transform: &mut Transform) {
    transform.translation.x += FRAME.as_secs_f32();
}

fn catch_up(recorder: &Recorder) {
    assert_eq!(recorder.stats().unwrap().gaps, 0, "the recorder was overloaded");
}

#[derive(Resource, Default)]
struct Entries(usize);

impl Host for Entries {
    fn enter(&mut self, _: &mut Cx<'_>) {
        self.0 += 1;
    }
}

pub struct PlainLoop {
    machines: Vec<Machine<Tap>>,
    /// Empty for a still crowd.
    transforms: Vec<Transform>,
    attack: EventHandle,
    distance: Var<f32>,
    entries: Entries,
    recorder: Recorder,
    _traces: TempDir,
}

impl PlainLoop {
    pub fn new(crowd: Crowd) -> Self {
        let (chart, recorder, traces) = (chart(crowd), Recorder::new(), TempDir::new().unwrap());
        recorder.keep_on_disk(&traces).unwrap();
        recorder.dump_on(Dumps::into_folder(traces.path())).unwrap();
        Self {
            machines: (0..MACHINES).map(|_| Machine::new(&chart).observed(recorder.tap("enemy"))).collect(),
            transforms: if crowd == Crowd::Moving { (0..MACHINES).map(place).collect() } else { Vec::new() },
            attack: chart.event("Attack").unwrap(),
            distance: chart.var("distance").unwrap(),
            entries: Entries(0),
            recorder,
            _traces: traces,
        }
    }
}

impl Contender for PlainLoop {
    fn frame(&mut self, attackers: &mut dyn Iterator<Item = usize>) {
        self.recorder.frame(FRAME);
        for index in attackers {
            self.machines[index].send(self.attack).unwrap();
        }
        let mut transforms = self.transforms.iter_mut();
        for machine in &mut self.machines {
            if let Some(transform) = transforms.next() {
                walk(transform);
                machine.set(self.distance, transform.translation.x);
                machine.set_position(transform.translation.to_array());
                machine.set_facing((transform.rotation * Vec3::NEG_Z).to_array());
            }
            machine.tick(FRAME, &mut self.entries);
        }
    }

    fn finish_frame(&mut self) -> usize {
        catch_up(&self.recorder);
        std::mem::take(&mut self.entries.0)
    }
}

pub struct PluginApp {
    app: App,
    machines: Vec<Entity>,
    attack: EventHandle,
    _traces: TempDir,
}

impl PluginApp {
    pub fn new(crowd: Crowd) -> Self {
        let (chart, traces, mut app) = (chart(crowd), TempDir::new().unwrap(), App::new());
        let count = |mut entered: MessageReader<StateEntered>, mut entries: ResMut<Entries>| {
            entries.0 += entered.read().count()
        };
        let plugin = StatescopePlugin::default().with_crash_traces(traces.path());
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin, plugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
            .init_resource::<Entries>()
            .add_systems(Update, count.after(MachineSystems));
        if crowd == Crowd::Moving {
            let walk_all = |mut all: Query<&mut Transform>| all.iter_mut().for_each(|mut one| walk(&mut one));
            app.add_systems(Update, walk_all.before(MachineSystems));
            app.add_variable_source("distance", |transform: &Transform| transform.translation.x);
        }
        let enemy = |index| (Name::new("enemy"), place(index), StateMachine::new(&chart));
        let machines = app.world_mut().spawn_batch((0..MACHINES).map(enemy)).collect();
        Self { app, machines, attack: chart.event("Attack").unwrap(), _traces: traces }
    }
}

impl Contender for PluginApp {
    fn frame(&mut self, attackers: &mut dyn Iterator<Item = usize>) {
        for index in attackers {
            self.app.world_mut().get_mut::<StateMachine>(self.machines[index]).unwrap().send(self.attack).unwrap();
        }
        self.app.update();
    }

    fn finish_frame(&mut self) -> usize {
        catch_up(self.app.world().resource::<AppRecorder>());
        std::mem::take(&mut self.app.world_mut().resource_mut::<Entries>().0)
    }
}

//! The same recorded machines in a `Vec`, and as components.

use std::sync::Arc;

use bevy_app::{App, TaskPoolPlugin, Update};
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use statescope_bevy::prelude::*;
use statescope_bevy::statescope_core::{Chart, Cx, EventHandle, Host, Machine, State};
use statescope_bevy::statescope_recorder::{Recorder, Tap};

use crate::{ATTACK_TIME, Contender, FRAME, MACHINES};

fn chart() -> (Arc<Chart>, EventHandle) {
    let states = [State::new("Idle").on("Attack", "Attacking"), State::new("Attacking").after(ATTACK_TIME, "Idle")];
    let chart = State::new("Enemy").initial("Idle").states(states).build().unwrap();
    let attack = chart.event("Attack").unwrap();
    (chart, attack)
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
    attack: EventHandle,
    entries: Entries,
    recorder: Recorder,
}

impl PlainLoop {
    pub fn new() -> Self {
        let ((chart, attack), recorder) = (chart(), Recorder::new());
        let machines = (0..MACHINES).map(|_| Machine::new(&chart).observed(recorder.tap("enemy"))).collect();
        Self { machines, attack, entries: Entries(0), recorder }
    }
}

impl Contender for PlainLoop {
    fn frame(&mut self, attackers: &mut dyn Iterator<Item = usize>) {
        self.recorder.frame(FRAME);
        for index in attackers {
            self.machines[index].send(self.attack).unwrap();
        }
        for machine in &mut self.machines {
            machine.tick(FRAME, &mut self.entries);
        }
    }

    fn finish_turn(&mut self) -> usize {
        catch_up(&self.recorder);
        std::mem::take(&mut self.entries.0)
    }
}

pub struct PluginApp {
    app: App,
    machines: Vec<Entity>,
    attack: EventHandle,
}

impl PluginApp {
    pub fn new() -> Self {
        let ((chart, attack), mut app) = (chart(), App::new());
        let count = |mut entered: MessageReader<StateEntered>, mut entries: ResMut<Entries>| {
            entries.0 += entered.read().count()
        };
        // The plain loop keeps no file either.
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin, StatescopePlugin::default().without_crash_traces()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
            .init_resource::<Entries>()
            .add_systems(Update, count.after(MachineSystems));
        let enemy = |_| (Name::new("enemy"), StateMachine::new(&chart));
        let machines = app.world_mut().spawn_batch((0..MACHINES).map(enemy)).collect();
        Self { app, machines, attack }
    }
}

impl Contender for PluginApp {
    fn frame(&mut self, attackers: &mut dyn Iterator<Item = usize>) {
        for index in attackers {
            self.app.world_mut().get_mut::<StateMachine>(self.machines[index]).unwrap().send(self.attack).unwrap();
        }
        self.app.update();
    }

    fn finish_turn(&mut self) -> usize {
        catch_up(self.app.world().resource::<AppRecorder>());
        std::mem::take(&mut self.app.world_mut().resource_mut::<Entries>().0)
    }
}

//! A debugger that pauses and steps the app.

use std::time::Duration;

use bevy::prelude::*;
use bevy_ecs::system::RunSystemOnce;
use bevy_time::TimeUpdateStrategy;
use statescope_bevy::prelude::*;
use statescope_core::ms;
use statescope_recorder::live::{Access, Command, Link, LinkEvent};
use statescope_recorder::{Breakpoint, MachineId, When};

use crate::support::{DOOR, FRAME, TIMEOUT, TestApp, app, app_with, chart, plugin};

#[derive(Resource, Default)]
struct FixedSteps(u64);

struct Game {
    app: App,
    link: Link,
    door: Entity,
}

#[derive(Debug, PartialEq)]
struct Clocks {
    frame: u64,
    fixed_steps: u64,
    virtual_time: Duration,
    machine_time: Duration,
}

impl Game {
    fn new(mut app: App, update: Duration) -> Self {
        app.insert_resource(Time::<Fixed>::from_duration(FRAME))
            .insert_resource(TimeUpdateStrategy::ManualDuration(update));
        app.init_resource::<FixedSteps>().add_systems(FixedLast, |mut steps: ResMut<FixedSteps>| steps.0 += 1);
        let (door, link) =
            (app.spawn(StateMachine::new(&chart(DOOR))), app.world().resource::<AppRecorder>().link(Access::Control));
        app.play(5);
        Self { app, link, door }
    }

    /// Returns once the game has dealt with it, which it shows by refusing one more.
    fn command(&self, command: Command) {
        self.link.send(command);
        self.link.send(Command::Force { machine: MachineId(999), state: String::new() });
        let deadline = std::time::Instant::now() + TIMEOUT;
        while !matches!(self.link.events().recv_deadline(deadline).unwrap(), LinkEvent::Refused { .. }) {}
    }

    fn is_paused(&mut self) -> bool {
        self.app.world_mut().run_system_once(paused_by_debugger).unwrap()
    }

    /// After enough updates for a pause or a step to take effect.
    fn clocks(&mut self) -> Clocks {
        self.app.play(10);
        let world = self.app.world();
        Clocks {
            frame: world.resource::<AppRecorder>().current_frame().0,
            fixed_steps: world.resource::<FixedSteps>().0,
            virtual_time: world.resource::<Time<Virtual>>().elapsed(),
            machine_time: self.app.machine(self.door).memory().now().into(),
        }
    }
}

#[test]
fn a_pause_stops_virtual_time_and_the_fixed_schedule_and_a_step_is_one_update() {
    let mut game = Game::new(app(), FRAME);
    game.command(Command::Pause);
    let at = |frame: u32| {
        let time = FRAME * (frame - 1);
        Clocks { frame: frame.into(), fixed_steps: (frame - 1).into(), virtual_time: time, machine_time: time }
    };
    assert_eq!(game.clocks(), at(5));
    assert!(game.is_paused() && game.app.world().resource::<Time>().delta().is_zero());
    assert!(!game.app.world().resource::<Time<Virtual>>().is_paused());

    game.command(Command::Step);
    assert_eq!(game.clocks(), at(6));
    game.command(Command::Resume);
    assert_eq!(game.clocks(), at(16));
    assert!(!game.is_paused());
}

#[test]
fn the_games_own_pause_outlasts_the_debuggers() {
    let mut game = Game::new(app(), FRAME);
    game.command(Command::Pause);
    game.app.update();
    game.app.world_mut().resource_mut::<Time<Virtual>>().pause();
    game.app.update();
    game.command(Command::Resume);
    let clocks = game.clocks();
    assert_eq!((clocks.frame, clocks.virtual_time), (15, FRAME * 4));
}

#[test]
fn in_a_fixed_schedule_a_frame_and_a_step_are_one_fixed_step_at_any_frame_rate() {
    for update in [ms(5), FRAME, ms(50)] {
        let mut game = Game::new(app_with(plugin().in_schedule(FixedUpdate), None), update);
        let running = game.clocks();
        assert_eq!([running.frame, running.fixed_steps], [update.as_millis() as u64 * 14 / 16; 2]);

        game.command(Command::Pause);
        let paused = game.clocks();
        assert!(game.is_paused() && paused.frame == running.frame && game.clocks() == paused);
        for frame in paused.frame + 1..paused.frame + 4 {
            game.command(Command::Step);
            let stepped = game.clocks();
            let time = FRAME * frame as u32;
            assert_eq!(stepped, Clocks { frame, fixed_steps: frame, virtual_time: time, machine_time: time });
        }
    }
}

#[test]
fn a_breakpoint_stops_the_fixed_steps_in_the_middle_of_an_update() {
    let mut game = Game::new(app_with(plugin().in_schedule(FixedUpdate), None), FRAME * 5);
    game.command(Command::Breakpoints(vec![Breakpoint::new("*", When::Enter("Still".into()))]));
    game.app.machine(game.door).send("Push").unwrap();
    let clocks = game.clocks();
    assert_eq!([clocks.frame, clocks.fixed_steps], [22; 2]);
    assert_eq!(game.app.machine(game.door).paths(), ["Open/Still"]);
}

#[test]
fn a_forced_state_reaches_the_games_systems() {
    let mut game = Game::new(app(), FRAME);
    let machine = game.app.machine(game.door).observer().tap().id().unwrap();
    game.command(Command::Force { machine, state: "Still".into() });
    game.app.update();
    let entered = game.app.world_mut().resource_mut::<Messages<StateEntered>>().drain().last();
    assert_eq!(entered.unwrap().state.path(), "Open/Still");
}

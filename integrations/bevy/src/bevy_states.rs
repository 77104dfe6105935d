//! Bevy's own `States` in the trace. A machine with no rules follows each type.

use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_reflect::Typed;
use bevy_state::state::{StateTransition, StateTransitionEvent, StateTransitionSystems, States};
use bevy_time::{Time, Virtual};
use statescope_core::{BuildError, Chart, Machine, Observer, Record, Snapshot, State};
use statescope_recorder::Tap;

use crate::recorder::AppRecorder;

/// The state of a type that has no value at present. No variant can have this name.
const ABSENT: &str = "(none)";

pub(crate) fn record<S: States + Typed>(app: &mut App) {
    // Before the game's own exits and entries, so that the dump of a panic in one has the change.
    let system =
        follow::<S>.after(StateTransitionSystems::DependentTransitions).before(StateTransitionSystems::ExitSchedules);
    app.add_systems(StateTransition, system);
}

fn type_name<S: Typed>() -> &'static str {
    S::type_ident().unwrap_or_else(S::short_type_path)
}

/// A state for each variant of an enum, or one for any other type.
fn chart<S: Typed>() -> Result<Arc<Chart>, BuildError> {
    let only = [type_name::<S>()];
    let names = S::type_info().as_enum().map_or(&only[..], |info| info.variant_names());
    State::new(type_name::<S>())
        .initial(ABSENT)
        .states([ABSENT].iter().chain(names).map(|name| State::new(*name)))
        .build()
}

fn state_name<S: Typed>(value: &S) -> &str {
    value.reflect_ref().as_enum().map_or(type_name::<S>(), |value| value.variant_name())
}

fn follow<S: States + Typed>(
    mut machine: Local<Option<Option<Machine<ReadOnlyTap>>>>,
    mut changes: MessageReader<StateTransitionEvent<S>>,
    recorder: Res<AppRecorder>,
    time: Res<Time<Virtual>>,
) {
    let report = |error: &dyn std::fmt::Display| {
        recorder.report_mistake(format!("{} is not recorded: {error}", type_name::<S>()))
    };
    let make = || {
        Some(
            Machine::new(&chart::<S>().inspect_err(|error| report(error)).ok()?)
                .observed(ReadOnlyTap(recorder.tap(type_name::<S>()))),
        )
    };
    let Some(machine) = machine.get_or_insert_with(make) else { return };
    machine.start(&mut ());
    if !time.delta().is_zero() {
        machine.tick(time.delta(), &mut ());
    }
    for StateTransitionEvent { entered, .. } in changes.read().filter(|change| change.entered != change.exited) {
        let name = entered.as_ref().map_or(ABSENT, state_name);
        if let Some(value) = entered.as_ref().map(|value| format!("{value:?}")).filter(|value| value != name) {
            recorder.note(format!("{} is {value}", type_name::<S>()));
        }
        match machine.request(name) {
            Ok(()) => machine.step(&mut ()),
            Err(problem) => report(&problem),
        }
    }
}

/// Drops what a debugger asks of the machine, as Bevy's state would not follow.
struct ReadOnlyTap(Tap);

impl Observer for ReadOnlyTap {
    fn record(&mut self, record: Record) {
        self.0.record(record);
    }

    fn begin(&mut self, chart: &Arc<Chart>, snapshot: impl FnOnce() -> Snapshot) {
        self.0.begin(chart, snapshot);
    }

    fn restored(&mut self) {
        self.0.restored();
    }

    fn chart_changed(&mut self) {
        self.0.chart_changed();
    }

    fn intervention(&mut self) -> Option<statescope_core::Intervention> {
        while self.0.intervention().is_some() {
            log::warn!("the debugger cannot change one of Bevy's own states");
        }
        None
    }
}

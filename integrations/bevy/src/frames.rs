//! Begins the trace's frames, and holds Bevy's clocks while a debugger has paused the game.

use std::time::Duration;

use bevy_app::{App, First, FixedMain};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Real, Time, TimeSystems, Virtual, update_virtual_time};
use statescope_recorder::Flow;

use crate::recorder::AppRecorder;

#[derive(Resource, Default)]
pub struct DebuggerPause {
    is_paused: bool,
    /// Whether the last fixed step ended a pause. If the debugger is stepping, no time may pass after it.
    was_released: bool,
    /// Virtual time before this update. The recorder needs the update's length before it says whether that may run.
    time_before: Time<Virtual>,
}

/// A run condition: whether a debugger has paused the game.
///
/// Virtual time and the fixed schedules stop by themselves. Use this for systems that change the game whatever the time.
pub fn paused_by_debugger(pause: Res<DebuggerPause>) -> bool {
    pause.is_paused
}

pub(crate) fn build(app: &mut App, is_fixed: bool) {
    app.init_resource::<DebuggerPause>().add_systems(First, remember_time.before(TimeSystems));
    if is_fixed {
        app.add_systems(First, begin_first_fixed_frame.after(TimeSystems));
        app.add_systems(FixedMain, begin_next_fixed_frame.after(FixedMain::run_fixed_main));
    } else {
        app.add_systems(First, begin_frame.after(TimeSystems));
    }
}

fn remember_time(mut pause: ResMut<DebuggerPause>, time: Res<Time<Virtual>>) {
    pause.time_before = *time;
}

#[derive(bevy_ecs::system::SystemParam)]
struct Clocks<'w> {
    generic: ResMut<'w, Time>,
    virtual_time: ResMut<'w, Time<Virtual>>,
    real: Res<'w, Time<Real>>,
}

impl Clocks<'_> {
    /// Redoes this update of virtual time as a paused one. The game's own pause and speed stay as they are.
    fn hold(&mut self, before: Time<Virtual>) {
        *self.virtual_time = before;
        self.virtual_time.pause();
        update_virtual_time(&mut self.generic, &mut self.virtual_time, &self.real);
        if !before.is_paused() {
            self.virtual_time.unpause();
        }
    }

    /// Redoes this update of virtual time with another length.
    fn advance(&mut self, before: Time<Virtual>, delta: Duration) {
        let context = *self.virtual_time.context();
        *self.virtual_time = before;
        *self.virtual_time.context_mut() = context;
        self.virtual_time.advance_by(delta);
        *self.generic = self.virtual_time.as_generic();
    }
}

fn begin_frame(recorder: Res<AppRecorder>, mut pause: ResMut<DebuggerPause>, mut clocks: Clocks) {
    pause.is_paused = recorder.frame(clocks.virtual_time.delta()) == Flow::Paused;
    if pause.is_paused {
        clocks.hold(pause.time_before);
    }
}

/// A fixed step cannot be called off once it has begun, so its frame begins before it, when it is known to be due.
fn begin_first_fixed_frame(
    recorder: Res<AppRecorder>,
    mut pause: ResMut<DebuggerPause>,
    mut clocks: Clocks,
    fixed: Res<Time<Fixed>>,
) {
    let (delta, until_due) = (clocks.virtual_time.delta(), fixed.timestep().saturating_sub(fixed.overstep()));
    let may_be_stepping = pause.is_paused || pause.was_released && !delta.is_zero();
    if !may_be_stepping && delta < until_due {
        return;
    }
    let is_paused = recorder.frame(fixed.timestep()) == Flow::Paused;
    (pause.was_released, pause.is_paused) = (pause.is_paused && !is_paused, is_paused);
    if is_paused {
        clocks.hold(pause.time_before);
    } else if may_be_stepping {
        // Exactly one step, however long the screen's frames are.
        clocks.advance(pause.time_before, until_due);
    }
}

fn begin_next_fixed_frame(
    recorder: Res<AppRecorder>,
    mut pause: ResMut<DebuggerPause>,
    mut fixed: ResMut<Time<Fixed>>,
) {
    let overstep = fixed.overstep();
    if overstep >= fixed.timestep() && recorder.frame(fixed.timestep()) == Flow::Paused {
        pause.is_paused = true;
        fixed.discard_overstep(overstep);
    }
}

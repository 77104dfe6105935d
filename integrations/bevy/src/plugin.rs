use std::path::PathBuf;

use bevy_app::{App, FixedMainScheduleOrder, Last, OnAppExitSystems, Plugin, Update};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
#[cfg(feature = "live")]
use statescope_recorder::Serve;
use statescope_recorder::{Dumps, Options, Recorder};

use crate::frames::{self, paused_by_debugger};
use crate::recorder::{self, AppRecorder};
use crate::tick::{self, Dimensions};
use crate::{asset, lifecycle, report, variables};

/// Ticks and records every [`StateMachine`](crate::StateMachine). Add it after `DefaultPlugins`.
///
/// By default machines tick in `Update`, crash traces go to the folder `traces`, and no socket is opened.
#[derive(Clone, Debug)]
#[must_use]
pub struct StatescopePlugin {
    schedule: InternedScheduleLabel,
    dimensions: Dimensions,
    options: Options,
    crash_traces: Option<PathBuf>,
    #[cfg(feature = "live")]
    serve: Option<Serve>,
}

/// The systems that copy variables, tick the machines, deliver their events and report what they did.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MachineSystems;

impl Default for StatescopePlugin {
    fn default() -> Self {
        Self {
            schedule: Update.intern(),
            dimensions: Dimensions::Three,
            options: Options::default(),
            // A page has no files.
            crash_traces: cfg!(not(target_family = "wasm")).then(|| "traces".into()),
            #[cfg(feature = "live")]
            serve: None,
        }
    }
}

impl StatescopePlugin {
    /// Ticks machines in this schedule. In a fixed one, such as `FixedUpdate`, each fixed step is a frame of the trace.
    pub fn in_schedule(self, schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern(), ..self }
    }

    /// Places machines by their x and y, facing along their own x. Otherwise it is by all three, facing forward.
    pub fn in_2d(self) -> Self {
        Self { dimensions: Dimensions::Two, ..self }
    }

    /// Sets up the recorder.
    pub fn with_options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Keeps crash traces in this folder: the [ring on disk](Recorder::keep_on_disk), and a dump for a panic.
    pub fn with_crash_traces(self, folder: impl Into<PathBuf>) -> Self {
        Self { crash_traces: Some(folder.into()), ..self }
    }

    /// Writes no file unless the game asks.
    pub fn without_crash_traces(self) -> Self {
        Self { crash_traces: None, ..self }
    }

    /// Lets a debugger on this computer watch and control the game.
    #[cfg(feature = "live")]
    pub fn serve(self) -> Self {
        self.serve_with(Serve { control: true, ..Serve::default() })
    }

    /// Serves debuggers with these settings.
    #[cfg(feature = "live")]
    pub fn serve_with(self, serve: Serve) -> Self {
        Self { serve: Some(serve), ..self }
    }

    /// A folder or a port that cannot be had is no reason to stop the game.
    fn start_recorder(&self) -> AppRecorder {
        #[cfg_attr(not(feature = "live"), expect(unused_mut))]
        let mut recorder = AppRecorder::new(Recorder::with(self.options.clone()));
        if let Some(folder) = &self.crash_traces
            && let Err(error) = recorder.keep_on_disk(folder).and_then(|_| recorder.dump_on(Dumps::into_folder(folder)))
        {
            recorder.report_error(&format!("no crash traces are kept: {error}"));
        }
        #[cfg(feature = "live")]
        if let Some(serve) = &self.serve {
            match recorder.serve(serve.clone()) {
                Ok(addr) => {
                    log::info!("serving the debugger: `statescope connect {addr}`");
                    recorder.addr = Some(addr);
                }
                Err(error) => recorder.report_error(&error.to_string()),
            }
        }
        recorder
    }
}

impl Plugin for StatescopePlugin {
    fn build(&self, app: &mut App) {
        let is_fixed = app.world().resource::<FixedMainScheduleOrder>().labels.contains(&self.schedule);
        frames::build(app, is_fixed);
        asset::build(app);
        report::build(app);
        variables::build(app);
        let systems =
            (lifecycle::attach_new_machines, variables::copy, tick::tick, report::deliver_mail, report::report_all);
        app.insert_resource(self.start_recorder())
            .insert_resource(self.dimensions)
            .init_resource::<lifecycle::NewMachines>()
            .configure_sets(self.schedule, MachineSystems.run_if(not(paused_by_debugger)))
            .add_systems(self.schedule, systems.chain().in_set(MachineSystems))
            .add_systems(Last, (recorder::log_errors, recorder::close_on_exit).chain().in_set(OnAppExitSystems));
    }
}

//! Statescope's state machines, flight recorder and debugger as a Bevy plugin.
//!
//! - [`StatescopePlugin`] ticks and records every [`StateMachine`]. A [`ChartHandle`] makes one from a chart file.
//! - Inputs are events, from [`SendEventExt`], and [variables that follow components](StatescopeAppExt::add_variable_source).
//! - Outputs are [`StateMarkers`], and [`StateEntered`] and its kin, which are both events and messages.
//! - The feature `live`, which is on by default, serves the debugger's window.
//! - The feature `egui` draws the debugger inside the game.

#![warn(missing_docs)]

mod app_ext;
mod asset;
mod bevy_states;
mod commands;
#[cfg(feature = "egui")]
mod debugger;
mod entity;
mod events;
mod frames;
mod host;
mod lifecycle;
mod machine;
mod markers;
mod observer;
mod plugin;
mod recorder;
mod report;
mod tick;
mod variables;

pub use app_ext::StatescopeAppExt;
pub use asset::{ChartAsset, ChartHandle};
pub use commands::SendEventExt;
#[cfg(feature = "egui")]
pub use debugger::{DebuggerPlugin, InGameDebugger};
pub use entity::{ChartEntity, to_bevy_entity, to_chart_entity};
pub use events::{ActionCalled, ChartState, StateEntered, StateExited, TaskHalted, TaskStarted};
pub use frames::paused_by_debugger;
pub use machine::StateMachine;
pub use markers::StateMarkers;
pub use observer::MachineObserver;
pub use plugin::{MachineSystems, StatescopePlugin};
pub use recorder::AppRecorder;
pub use {statescope_core, statescope_recorder};

/// What most games use.
pub mod prelude {
    pub use crate::{
        ActionCalled, AppRecorder, ChartAsset, ChartEntity, ChartHandle, MachineSystems, SendEventExt, StateEntered,
        StateExited, StateMachine, StateMarkers, StatescopeAppExt, StatescopePlugin, TaskHalted, TaskStarted,
        paused_by_debugger, to_bevy_entity, to_chart_entity,
    };
    #[cfg(feature = "egui")]
    pub use crate::{DebuggerPlugin, InGameDebugger};
}

/// The manual's examples are tests.
#[cfg(all(doctest, feature = "live", feature = "egui"))]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;

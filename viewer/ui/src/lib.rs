//! The Statescope debugger as an [egui] widget.
//!
//! ```no_run
//! # fn host(ui: &mut egui::Ui) {
//! // Once:
//! let mut viewer = statescope_ui::Viewer::default();
//! viewer.open_file(ui.ctx(), "run.sstrace");
//! // In every UI frame:
//! viewer.ui(ui);
//! # }
//! ```
//!
//! Inside a game, [`Viewer::attach`] reads its recorder, and an [`Overlay`] shows one machine in a corner.
//!
//! A `session` holds one open source and its `model`. In each UI frame it builds a `View` of the cursor's position,
//! which the `panels` around the edge and the `tabs` in the middle draw. They return [`Action`]s, which the [`Viewer`]
//! applies in one place, in order.

mod action;
mod canvas;
mod dialogs;
mod fonts;
mod keys;
mod log_preview;
mod model;
mod overlay;
mod panels;
mod samples;
mod session;
mod tabs;
mod task;
mod theme;
mod view;
mod viewer;
mod widgets;

pub use action::{Action, Direction, EditAction, SaveKind, SessionAction, StepTarget, Tab};
pub use dialogs::Dialog;
pub use overlay::Overlay;
pub use statescope_export::Overwrite;
pub use viewer::{Settings, Viewer};

/// The manual's examples are tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/in-game.md")]
struct InGame;

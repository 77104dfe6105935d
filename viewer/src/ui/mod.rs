//! The window. Nothing outside this module knows egui.

pub mod chart;
pub mod fonts;
pub mod theme;

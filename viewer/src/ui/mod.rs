//! The window. Nothing outside this module knows egui.

pub mod fonts;
pub mod theme;

//! The window. Nothing outside this module knows egui.

pub mod behaviour_tree;
pub mod chart;
pub mod fonts;
pub mod graph;
pub mod theme;

//! Pictures of charts and of the game's [`world`], for the window and for export.
//!
//! A [`Layout`] says where things go and [`Marks`] say what happened. Together they give a list of [`Shape`]s.

mod colour;
#[cfg(any(test, feature = "test-charts"))]
pub mod examples;
mod frame;
mod layout;
mod marks;
mod scene;
mod shape;
mod svg;
mod text;
pub mod words;
pub mod world;

pub use colour::{Colour, ColourScheme};
pub use layout::{
    Detail, Edge, Fold, Layout, LayoutError, PANEL, PreviousLayout, StateBox, collapsed_for, containers, deferral,
};
pub use marks::Marks;
pub use scene::{DETAIL_SCALE, Viewport};
pub use shape::{LineStyle, Shape};
pub use svg::svg;
pub use text::{Font, printable};

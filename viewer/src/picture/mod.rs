//! Pictures of charts, for the window and for export.

mod ink;
mod marks;

pub use ink::{Ink, Scheme};
pub use marks::Marks;

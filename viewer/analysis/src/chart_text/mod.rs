//! A chart as text: a JSON file, a Mermaid diagram, or how it differs from another.

mod builder;
mod differences;
mod json;
mod mermaid;
mod targets;

pub use self::builder::builder_changes;
pub use self::differences::differences;
pub(crate) use self::json::{is_written_as_null, time_text};
pub use self::json::{json, json_losses};
pub use self::mermaid::mermaid;
pub use self::targets::{initial_text, target_text};

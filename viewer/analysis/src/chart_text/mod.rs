//! A chart as text: a JSON file, a Mermaid diagram, or how it differs from another.

mod differences;
mod json;
mod mermaid;

pub use self::differences::differences;
pub use self::json::{json, json_losses};
pub use self::mermaid::mermaid;

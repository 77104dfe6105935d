//! What the window looks at and where, apart from how it is drawn.

mod cursor;
mod designer;
mod expected;
mod reading;
mod run;
mod source;
mod watcher;

pub use cursor::{Cursor, Place};
pub use designer::Designer;
pub use expected::Expected;
pub use reading::Reading;
pub use run::Run;
pub use source::{Connection, Opened, Shared, Source};

//! Edits a chart, as the text of a JSON chart file.
//!
//! A [`ChartEdit`] names its states and rules, so the same edit applies to the chart of a recording and to the file that
//! the game loaded it from. A [`Document`] changes only the text that the edit is about. A [`Draft`] adds undo and saving.
//!
//! ```
//! use statescope_analysis::chart_edit::{ChartEdit, Document, StatePath};
//!
//! let door = Document::new(r#"{"initial": "Shut", "states": {"Shut": {} /* locked */}}"#)?;
//! let renamed = door.apply(&ChartEdit::RenameState(StatePath::default().child("Shut"), "Closed".into()))?;
//! assert_eq!(renamed.text(), r#"{"initial": "Closed", "states": {"Closed": {} /* locked */}}"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod actions;
mod completion;
mod declarations;
mod disk_file;
mod document;
mod draft;
mod edit;
mod json_text;
mod references;
mod rules;
mod state_fields;
mod state_tree;
mod tuning;

pub use self::completion::{Completions, Vocabulary};
pub use self::document::Document;
pub use self::draft::{Draft, SaveMode};
pub use self::edit::{ChartEdit, Declaration, RuleField, RuleKey, RuleTrigger, StateField, StatePath};
pub use self::tuning::edits_of_changes;

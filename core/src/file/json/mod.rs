//! Charts in the shape of an XState machine config.

mod action;
mod root;
mod rule;
mod state;
mod tree;
mod value;

use jsonc_parser::ast::Value;
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions};
use rustc_hash::FxHashMap;

use super::draft::{Dialect, Draft};
use super::{ChartFile, START};
use crate::{BuildError, Nanos, Problem, limits};

struct Reader {
    draft: Draft,
    /// The root's `delays`.
    delays: FxHashMap<String, Nanos>,
    /// Guards that are said to be code, in `guards` or as `{"type": name}`.
    guards: Vec<String>,
}

pub(super) fn load(text: &str) -> Result<ChartFile, BuildError> {
    let draft = Draft::new(text, Dialect { phrases: true, one_number_type: false });
    // Comments, trailing commas and JavaScript's quoting leave no doubt about what is meant.
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).map_err(|error| {
        let problem = Problem::new(match error.kind() {
            ParseErrorKind::NestingDepthExceeded => {
                format!("too many levels of brackets: a chart's limit is {} levels of states", limits::DEPTH)
            }
            cause => format!("this is not valid JSON: {cause}"),
        });
        draft.place(problem, draft.position(error.range().start))
    })?;
    let value: Value<'_> = parsed.value.ok_or_else(|| draft.place(Problem::new("the file is empty"), START))?;

    let mut reader = Reader { draft, delays: FxHashMap::default(), guards: Vec::new() };
    let mut root = reader.root(&value)?;
    root.guards = reader.guards;
    reader.draft.finish(root)
}

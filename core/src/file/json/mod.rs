//! Charts in the shape of an XState machine config.

mod action;
mod invoke;
mod params;
mod root;
mod rule;
mod state;
mod tree;
mod tuning;
mod value;

use jsonc_parser::ast::Value;
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions};
use rustc_hash::FxHashMap;

use super::loader::{Dialect, Loader};
use super::{ChartFile, START};
use crate::{BuildError, Problem, ProblemKind, limits};

struct JsonReader<'t> {
    loader: Loader,
    tuning: tuning::Tuning,
    /// Guards that are said to be code, in `guards` or as `{"type": name}`.
    guards: Vec<String>,
    /// The `params` that each guard in code was first given, without spaces.
    guard_params: FxHashMap<String, String>,
    text: &'t str,
    /// Whether the file is `JSON.stringify(machine)`, and not a config.
    is_definition: bool,
}

pub(super) fn load(text: &str) -> Result<ChartFile, BuildError> {
    let loader = Loader::new(text, Dialect { guard_phrases: true, one_number_type: false });
    // Comments, trailing commas and JavaScript's quoting leave no doubt about what is meant.
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).map_err(|error| {
        let problem = match error.kind() {
            ParseErrorKind::NestingDepthExceeded => {
                let message =
                    format!("too many levels of brackets: a chart's limit is {} levels of states", limits::DEPTH);
                Problem::new(message).with_kind(ProblemKind::OverLimit)
            }
            cause => Problem::new(format!("this is not valid JSON: {cause}")).with_kind(ProblemKind::Syntax),
        };
        loader.place(problem, loader.position(error.range().start))
    })?;
    let value: Value<'_> = parsed
        .value
        .ok_or_else(|| loader.place(Problem::new("the file is empty").with_kind(ProblemKind::Syntax), START))?;

    let mut reader = JsonReader {
        loader,
        tuning: tuning::Tuning::default(),
        guards: Vec::new(),
        guard_params: FxHashMap::default(),
        text,
        is_definition: false,
    };
    let mut root = reader.root(&value)?;
    root.guards = reader.guards;
    reader.loader.finish(root)
}

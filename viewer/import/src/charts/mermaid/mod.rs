//! Mermaid's state diagrams, and the conventions that writing one shares with reading it.

mod diagram;
mod rules;
mod states;
mod text;

use serde::{Deserialize, Serialize};
use statescope_core::def::{ChartDef, RuleDef, StateDef, StateKind};
use statescope_core::file::ChartFile;
use statescope_core::{BuildError, StateId};

use self::diagram::Diagram;
use self::states::States;
pub use self::text::{escape, label};
use super::ChartOptions;
use super::draft::Draft;

const EXTRA_PREFIX: &str = "%% statescope ";

/// What follows the name of a history node, for which Mermaid has no shape.
pub const HISTORY_SUFFIX: &str = " (history)";

/// What a diagram cannot show, kept in a comment. The state with the number 3 is the one with the id `s3`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extra {
    /// The chart's name.
    Name(String),
    /// The chart, without states and rules.
    Chart(ChartDef),
    /// A state, without its name and its parent.
    State(StateId, StateDef),
    /// The rest of the rule of the arrow above.
    Arrow(RuleDef),
    /// The arrow above is one more target of the rule before it.
    SameRule,
    /// A rule that has no arrow.
    Rule(RuleDef),
}

impl Extra {
    /// Its line in a diagram.
    pub fn comment(&self) -> String {
        // Mermaid obeys a `%%{...}%%` wherever it stands, and JSON has a `%` only inside strings.
        let json = serde_json::to_string(self).unwrap_or_default().replace('%', "\\u0025");
        format!("{EXTRA_PREFIX}{json}")
    }
}

pub(super) fn read(text: &str, options: &ChartOptions<'_>) -> Result<ChartFile, BuildError> {
    let diagram = Diagram::parse(text)?;
    let mut draft = Draft::new(diagram.title.unwrap_or(options.name), StateKind::Plain, diagram.nodes[0].line);
    for (extra, ..) in &diagram.extras {
        match extra {
            Extra::Name(name) => draft.state(StateId::ROOT).name.clone_from(name),
            Extra::Chart(chart) => {
                draft.def =
                    ChartDef { states: std::mem::take(&mut draft.def.states), rules: Vec::new(), ..chart.clone() }
            }
            _ => {}
        }
    }
    let states = States::read(&diagram, &mut draft)?;
    rules::add(&diagram, &states, &mut draft)?;
    draft.finish()
}

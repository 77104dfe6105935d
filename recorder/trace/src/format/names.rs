//! Event names and symbols that turn up during a run.

use serde::{Deserialize, Serialize};
use statescope_core::{Chart, EventKind, Symbol};

use super::{Block, BlockKind, FormatError, Header};
use crate::ChartId;

/// How many event names and symbols a chart has.
pub(super) type NameCounts = (usize, usize);

/// The payload of a [`BlockKind::NAMES`] block.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LateNames {
    first_event: usize,
    events: Vec<String>,
    first_symbol: usize,
    symbols: Vec<String>,
}

impl LateNames {
    /// A block of the names that `chart` gained between two counts.
    pub fn block(id: ChartId, chart: &Chart, from: NameCounts, to: NameCounts) -> Result<Block, FormatError> {
        let events = (from.0..to.0).filter_map(|index| chart.event_name(EventKind::at(index)));
        let symbols = (from.1..to.1).filter_map(|index| chart.symbol_text(Symbol::at(index)));
        let (events, symbols) = (events.map(String::from).collect(), symbols.map(String::from).collect());
        let header = Header { number: id.0, index: (to.0 + to.1) as u32, ..Header::of(BlockKind::NAMES) };
        Block::json(header, &Self { first_event: from.0, events, first_symbol: from.1, symbols })
    }

    /// Gives the names their ids in a reader's copy of the chart.
    pub fn add_to(&self, chart: &Chart) -> Result<(), FormatError> {
        let (events, symbols) = chart.name_counts();
        if self.first_event > events || self.first_symbol > symbols {
            return Err(FormatError::malformed("the names before its own are missing"));
        }
        let mut events = self.events.iter().zip(self.first_event..);
        let mut symbols = self.symbols.iter().zip(self.first_symbol..);
        if events.all(|(name, id)| chart.any_event(name).is_ok_and(|kind| kind.index() == id))
            && symbols.all(|(text, id)| chart.symbol(text).is_ok_and(|symbol| symbol.index() == id))
        {
            return Ok(());
        }
        Err(FormatError::malformed("its names contradict earlier ones"))
    }
}

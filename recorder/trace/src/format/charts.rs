use std::collections::BTreeMap;
use std::sync::Arc;

use statescope_core::def::ChartDef;
use statescope_core::{Chart, StateId};

use super::names::LateNames;
use super::{Block, BlockKind, FormatError};
use crate::ChartId;

/// The charts of a trace, each in its latest revision and with the names that turned up in the run.
#[derive(Clone, Debug, Default)]
pub struct Charts {
    charts: BTreeMap<ChartId, StoredChart>,
    replacements: u64,
}

#[derive(Clone, Debug)]
struct StoredChart {
    chart: Arc<Chart>,
    definition: Block,
    names: Vec<Block>,
}

impl Charts {
    /// Takes in a block of a chart or of names. One that adds nothing to what is known changes nothing.
    pub fn add(&mut self, block: &Block) -> Result<(), FormatError> {
        let id = ChartId(block.header().number);
        if block.header().kind == BlockKind::NAMES { self.add_names(id, block) } else { self.add_chart(id, block) }
    }

    fn add_chart(&mut self, id: ChartId, block: &Block) -> Result<(), FormatError> {
        let known = self.charts.get(&id);
        if known.is_some_and(|known| known.definition.header().index >= block.header().index) {
            return Ok(());
        }
        let chart = Chart::new(block.parse::<ChartDef>()?).map_err(FormatError::malformed)?;
        if let Some(known) = known {
            if !extends(&chart, &known.chart) {
                return Err(FormatError::malformed("a chart's revision drops parts of the one before"));
            }
            self.replacements += 1;
        }
        self.charts.insert(id, StoredChart { chart, definition: block.clone(), names: Vec::new() });
        Ok(())
    }

    fn add_names(&mut self, id: ChartId, block: &Block) -> Result<(), FormatError> {
        let known = self.charts.get_mut(&id).ok_or_else(|| FormatError::malformed("its chart is missing"))?;
        if known.names.last().is_none_or(|last| last.header().index < block.header().index) {
            block.parse::<LateNames>()?.add_to(&known.chart)?;
            known.names.push(block.clone());
        }
        Ok(())
    }

    /// Counts the revisions that replaced another, so that a decoder can tell when to catch up.
    pub fn replacements(&self) -> u64 {
        self.replacements
    }

    /// The chart with this id.
    pub fn get(&self, id: ChartId) -> Option<&Arc<Chart>> {
        self.charts.get(&id).map(|known| &known.chart)
    }

    /// Every chart, by id.
    pub fn iter(&self) -> impl Iterator<Item = (ChartId, &Arc<Chart>)> {
        self.charts.iter().map(|(id, known)| (*id, &known.chart))
    }

    /// The blocks that they were read from.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.charts.values().flat_map(|known| std::iter::once(&known.definition).chain(&known.names))
    }
}

/// Whether every id of `earlier` is valid in `later`, with the states in the same places.
pub(super) fn extends(later: &Chart, earlier: &Chart) -> bool {
    let sizes = |chart: &Chart| {
        let (events, symbols) = chart.name_counts();
        [chart.states().len(), chart.rules().len(), chart.vars().len(), chart.nodes().len(), events, symbols]
    };
    sizes(later).iter().zip(sizes(earlier)).all(|(later, earlier)| *later >= earlier)
        && earlier.states().iter().all(|&state: &StateId| later.parent(state) == earlier.parent(state))
}

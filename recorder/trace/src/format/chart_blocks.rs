//! Which charts and names an encoder has written.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::Chart;

use super::names::{LateNames, NameCounts};
use super::{Block, BlockKind, FormatError, Header};
use crate::ChartId;

/// Every segment refers to all of a chart's blocks of names, so past this many they are merged into one.
const MAX_NAME_BLOCKS: usize = 64;

/// Numbers the charts of a run, and makes the blocks that each segment needs of them.
#[derive(Debug, Default)]
pub(super) struct ChartBlocks {
    charts: BTreeMap<ChartId, WrittenChart>,
    /// By the address of the chart.
    ids: FxHashMap<usize, ChartId>,
    next_id: ChartId,
}

#[derive(Debug)]
struct WrittenChart {
    chart: Arc<Chart>,
    next_revision: u32,
    definition: Option<Block>,
    /// Its late names, in blocks that segments share, each with the counts that it reaches.
    names: Vec<(Block, NameCounts)>,
    is_used_in_segment: bool,
    /// Whether the current segment has been given the definition and those blocks.
    is_given_to_segment: bool,
}

impl ChartBlocks {
    /// The chart's id, and whether it is new.
    pub fn id(&mut self, chart: &Arc<Chart>) -> (ChartId, bool) {
        let id = *self.ids.entry(Arc::as_ptr(chart).addr()).or_insert(self.next_id);
        let is_new = id == self.next_id;
        if is_new {
            self.next_id.0 = id.0.wrapping_add(1);
            let (chart, (next_revision, definition, names, is_used_in_segment, is_given_to_segment)) =
                (Arc::clone(chart), Default::default());
            self.charts.insert(
                id,
                WrittenChart { chart, next_revision, definition, names, is_used_in_segment, is_given_to_segment },
            );
        }
        (id, is_new)
    }

    pub fn mark_used(&mut self, id: ChartId) {
        self.charts.entry(id).and_modify(|written| written.is_used_in_segment = true);
    }

    /// Gives `later` the id of `earlier`, if that has one.
    pub fn revise(&mut self, earlier: &Arc<Chart>, later: &Arc<Chart>) -> Option<ChartId> {
        let id = self.ids.remove(&Arc::as_ptr(earlier).addr())?;
        self.ids.insert(Arc::as_ptr(later).addr(), id);
        let written = self.charts.get_mut(&id)?;
        (written.chart, written.definition, written.names, written.is_given_to_segment) =
            (Arc::clone(later), None, Vec::new(), false);
        Some(id)
    }

    pub fn begin_segment(&mut self) {
        // The game may start another machine of a chart that it still holds, and that should keep its id.
        self.charts.retain(|_, written| Arc::strong_count(&written.chart) > 1);
        self.ids.retain(|_, id| self.charts.contains_key(id));
        for written in self.charts.values_mut() {
            (written.is_used_in_segment, written.is_given_to_segment) = (false, false);
        }
    }

    /// Adds the blocks that the current segment needs and lacks. Fails with the last that could not be made.
    pub fn add_missing(&mut self, blocks: &mut Vec<Block>) -> Result<(), FormatError> {
        let used = self.charts.iter_mut().filter(|(_, written)| written.is_used_in_segment);
        used.filter_map(|(id, written)| written.add_missing(*id, blocks).err()).last().map_or(Ok(()), Err)
    }
}

impl WrittenChart {
    fn add_missing(&mut self, id: ChartId, blocks: &mut Vec<Block>) -> Result<(), FormatError> {
        let (fixed, now) = (self.chart.fixed_name_counts(), self.chart.name_counts());
        let written = self.names.last().map_or(fixed, |(_, counts)| *counts);
        if !self.is_given_to_segment {
            if self.definition.is_none() {
                let header = Header { number: id.0, index: self.next_revision, ..Header::of(BlockKind::CHART) };
                self.definition = Some(Block::json(header, &self.chart.to_def())?);
                self.next_revision += 1;
            }
            if self.names.len() > MAX_NAME_BLOCKS {
                // Without the new names, so that a file which has the others can leave this block out.
                self.names = vec![(LateNames::block(id, &self.chart, fixed, written)?, written)];
            }
            blocks.extend(self.definition.iter().chain(self.names.iter().map(|(block, _)| block)).cloned());
            self.is_given_to_segment = true;
        }
        if written != now {
            let block = LateNames::block(id, &self.chart, written, now)?;
            self.names.push((block.clone(), now));
            blocks.push(block);
        }
        Ok(())
    }
}

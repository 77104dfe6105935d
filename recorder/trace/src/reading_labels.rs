use rustc_hash::{FxHashMap, FxHashSet};
use statescope_core::{Chart, Symbol, Type};

use crate::{ChartId, Replica};

/// The labels under which each chart's guards have reported values, with the type of the first.
///
/// They go by the chart's name, as a guard need not run in every version of a chart that is reloaded.
#[derive(Clone, Debug, Default)]
pub struct ReadingLabels {
    by_chart: FxHashMap<String, Vec<(String, Type)>>,
    count: usize,
    /// Those that were added, so that a record needs no work on text.
    added: FxHashSet<(ChartId, Symbol)>,
}

impl ReadingLabels {
    /// A chart has at most this many, so that labels made of changing text cannot slow every record.
    pub(crate) const MOST: usize = 256;

    /// Notes a label of a machine's chart, unless it is known.
    #[inline]
    pub fn add(&mut self, machine: &Replica, label: Symbol, ty: Type) {
        if !self.added.contains(&(machine.chart_id, label)) && self.of(&machine.chart).len() < Self::MOST {
            self.added.insert((machine.chart_id, label));
            self.add_text(machine.chart.name(), machine.chart.symbol_text(label).unwrap_or_default(), ty);
        }
    }

    fn add_text(&mut self, chart: &str, label: &str, ty: Type) {
        let labels = self.by_chart.entry(chart.to_owned()).or_default();
        if labels.len() < Self::MOST && labels.iter().all(|(other, _)| other != label) {
            labels.push((label.to_owned(), ty));
            self.count += 1;
        }
    }

    /// Adds all of `other`'s.
    pub fn append(&mut self, other: &Self) {
        for (chart, labels) in &other.by_chart {
            for (label, ty) in labels {
                self.add_text(chart, label, *ty);
            }
        }
    }

    /// A chart's labels, in order of appearance.
    pub fn of(&self, chart: &Chart) -> &[(String, Type)] {
        self.by_chart.get(chart.name()).map_or(&[], Vec::as_slice)
    }

    /// How many all charts have.
    pub(crate) fn count(&self) -> usize {
        self.count
    }
}

//! Which machines the list and the timeline show.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use statescope_analysis::overview::Lane;
use statescope_core::StateId;
use statescope_trace::{ChartId, Frame, MachineId};

use crate::view::View;

/// With no more machines than this, all are always listed.
pub const FEW: usize = 7;
/// The timeline's frames are rounded out to this many, so that rows keep still while it scrolls.
const STRIDE: u64 = 256;

/// The machines to list: those that match the filter, or without one, those that exist in or near the timeline's
/// frames.
#[derive(Default)]
pub struct MachineRows {
    /// Positions among the run's lanes, in order.
    pub lanes: Vec<usize>,
    /// The selected machine's row.
    pub selected: Option<usize>,
    key: Option<RowsKey>,
    /// How many of the run's lanes have been looked at. A live run adds to them.
    scanned: usize,
}

#[derive(PartialEq)]
struct RowsKey {
    /// A live run forgets lanes along with its first frames.
    run: (u64, Frame),
    machine: MachineId,
    row_filter: RowFilter,
}

#[derive(PartialEq)]
enum RowFilter {
    During(RangeInclusive<Frame>),
    /// Those with this text in their name, or in that of a state that is active in this frame.
    Matching(String, Frame),
}

impl MachineRows {
    pub fn update(&mut self, view: &View<'_>, filter: &str, frames: RangeInclusive<f64>) {
        let (run, lanes) = (view.run, view.run.overview.lanes());
        let row_filter = match filter.trim() {
            "" if lanes.len() <= FEW => RowFilter::During(Frame::ALL),
            "" => {
                let [start, end] = [frames.start(), frames.end()].map(|&frame| frame as u64 / STRIDE * STRIDE);
                RowFilter::During(Frame(start)..=Frame(end.saturating_add(STRIDE)))
            }
            text => RowFilter::Matching(text.to_lowercase(), view.cursor.frame),
        };
        let key = RowsKey { run: (run.key, run.first()), machine: view.lane.id, row_filter };
        if self.key.as_ref() != Some(&key) {
            (self.lanes, self.scanned) = Default::default();
        }

        // By chart and state, whether it matches, so that no machine needs work on its states' names.
        let mut matching: HashMap<ChartId, Vec<bool>> = HashMap::new();
        let mut passes = |lane: &Lane| match &key.row_filter {
            RowFilter::During(frames) => {
                lane.id == key.machine
                    || lane.born <= *frames.end() && lane.gone.is_none_or(|gone| gone >= *frames.start())
            }
            RowFilter::Matching(text, frame) => {
                let has = |name: &str| name.to_lowercase().contains(text);
                let states = matching.entry(lane.chart_at(*frame)).or_insert_with(|| {
                    let Some(chart) = run.chart(lane, *frame) else { return Vec::new() };
                    (0..chart.states().len()).map(|index| has(chart.state_name(StateId::at(index)))).collect()
                });
                let change = lane.change_at(*frame).filter(|_| lane.is_alive(*frame));
                let active = change.and_then(|index| run.overview.states(lane.changes[index])).unwrap_or_default();
                active.iter().any(|state| states.get(state.index()) == Some(&true)) || has(&lane.name)
            }
        };
        self.lanes.extend((self.scanned..lanes.len()).filter(|&index| passes(&lanes[index])));
        self.selected =
            run.overview.position(view.lane.id).and_then(|position| self.lanes.binary_search(&position).ok());
        (self.scanned, self.key) = (lanes.len(), Some(key));
    }
}

/// Keeps the selected machine in sight in a list whose rows come and go.
#[derive(Default)]
pub struct SelectionScroller {
    last: Option<(MachineId, Option<usize>)>,
    window_height: f32,
    /// Whether its row was drawn. If the user has scrolled away, the list stays there.
    pub in_sight: bool,
}

impl SelectionScroller {
    /// The row to scroll to. Call it before the rows are drawn.
    pub fn reveal(&mut self, ui: &egui::Ui, view: &View<'_>, machine_rows: &MachineRows) -> Option<usize> {
        let (was_in_sight, height) = (self.in_sight, ui.ctx().content_rect().height());
        let has_shrunk = std::mem::replace(&mut self.window_height, height) > height;
        let moved = match self.last.replace((view.lane.id, machine_rows.selected)) {
            Some((machine, row)) if machine == view.lane.id => {
                (has_shrunk || row != machine_rows.selected) && (was_in_sight || row.is_none())
            }
            _ => true,
        };
        // Rows may shift again before the scroll takes effect.
        self.in_sight = moved;
        machine_rows.selected.filter(|_| moved)
    }
}

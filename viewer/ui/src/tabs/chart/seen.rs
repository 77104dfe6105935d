//! The chart to draw for another engine, which also has the transitions that were seen.

use std::sync::Arc;

use egui::Context;
use statescope_analysis::with_seen_transitions;
use statescope_core::Chart;

use crate::task::CachedQuery;
use crate::view::{MarkedChart, View};

#[derive(Default)]
pub struct SeenChart {
    /// By the address of the trace's chart, which tells its revisions apart.
    query: CachedQuery<usize, Option<Arc<Chart>>>,
    /// The trace's chart and the one drawn for it. That stays while it is the same, as another is laid out anew.
    shown: Option<(Arc<Chart>, Arc<Chart>)>,
}

impl SeenChart {
    pub fn marked<'a>(&'a mut self, ctx: &Context, view: &'a View<'a>) -> MarkedChart<'a> {
        let own = Arc::clone(view.chart);
        let address = Arc::as_ptr(&own).addr();
        let found = self.query.get(ctx, view.run, address, move |trace, _| with_seen_transitions(trace, &own));
        self.shown.take_if(|(own, _)| !Arc::ptr_eq(own, view.chart));
        if let Some(Some(found)) = found
            && self.shown.as_ref().is_none_or(|(_, shown)| shown.rules().len() != found.rules().len())
        {
            self.shown = Some((Arc::clone(view.chart), Arc::clone(found)));
        }
        MarkedChart { chart: self.shown.as_ref().map_or(view.chart, |(_, shown)| shown), ..view.marked() }
    }
}

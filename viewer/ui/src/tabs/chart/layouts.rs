//! One chart's layout, made on a thread.

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{Context, Vec2};
use kurbo::Size;
use statescope_core::{Chart, StateId};

use crate::task::BackgroundTask;
use statescope_picture::{Detail, Layout, LayoutError, PreviousLayout};

/// A version with more new states than this is laid out afresh.
const MOST_ADDED: usize = 8;

enum LayoutRequest {
    Overview,
    Exactly(BTreeSet<StateId>, Detail),
}

/// The last good layout stays visible while the next is made, and if that fails.
pub struct Layouts {
    chart: Arc<Chart>,
    current: Option<Arc<Layout>>,
    /// An earlier version of the chart with its layout, until this one has its own.
    earlier: Option<(Arc<Chart>, Arc<Layout>)>,
    error: Option<LayoutError>,
    task: Option<BackgroundTask<Result<Layout, LayoutError>>>,
    /// The next layout to make. It waits for the task, so that quick clicks do not pile up threads.
    requested: Option<LayoutRequest>,
}

impl Layouts {
    pub fn new(chart: Arc<Chart>, earlier: Option<(Arc<Chart>, Arc<Layout>)>) -> Self {
        Self { chart, earlier, current: None, error: None, task: None, requested: Some(LayoutRequest::Overview) }
    }

    pub fn chart(&self) -> &Arc<Chart> {
        &self.chart
    }

    pub fn current(&self) -> Option<Arc<Layout>> {
        self.current.clone()
    }

    /// What there is to draw: the current layout, or else that of the earlier version.
    pub fn drawn(&self) -> Option<(Arc<Chart>, Arc<Layout>)> {
        self.current().map(|layout| (Arc::clone(&self.chart), layout)).or_else(|| self.earlier.clone())
    }

    pub fn error(&self) -> Option<&LayoutError> {
        self.error.as_ref()
    }

    pub fn is_settled(&self) -> bool {
        self.task.is_none() && self.requested.is_none()
    }

    /// Asks for a layout with exactly these states collapsed.
    pub fn request(&mut self, collapsed: BTreeSet<StateId>, detail: Detail) {
        self.requested = Some(LayoutRequest::Exactly(collapsed, detail));
    }

    /// Takes a finished layout.
    pub fn receive(&mut self) {
        let Some(result) = self.task.as_ref().and_then(BackgroundTask::poll) else { return };
        match result.map_err(LayoutError::Engine).flatten() {
            Ok(layout) => (self.current, self.error) = (Some(Arc::new(layout)), None),
            Err(error) => self.error = Some(error),
        }
        (self.task, self.earlier) = (None, None);
    }

    /// Starts on the layout that was asked for, if there is one and the thread is free.
    pub fn work(&mut self, ctx: &Context, panel: Vec2) {
        let Some(requested) = self.requested.take_if(|_| self.task.is_none()) else { return };
        let (chart, panel) = (self.chart.clone(), Size::new(panel.x.into(), panel.y.into()));
        let earlier = self.earlier.clone();
        self.task = Some(BackgroundTask::spawn(ctx, move |_| match requested {
            // A chart that is still being discovered may grow from a few states to more than fit.
            LayoutRequest::Overview
                if let Some((old, layout)) =
                    earlier.filter(|(old, _)| chart.states().len() <= old.states().len() + MOST_ADDED) =>
            {
                let previous = PreviousLayout::new(&old, &layout, &chart);
                Layout::after(&previous, &chart, &previous.collapsed, layout.detail(), panel)
            }
            LayoutRequest::Overview => Layout::overview(&chart, panel),
            LayoutRequest::Exactly(collapsed, detail) => Layout::new(&chart, &collapsed, detail, panel),
        }));
    }
}

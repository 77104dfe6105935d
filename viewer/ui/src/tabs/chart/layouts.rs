//! One chart's layout, made on a thread.

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{Context, Vec2};
use kurbo::Size;
use statescope_core::{Chart, StateId};

use crate::task::BackgroundTask;
use statescope_picture::{Detail, Layout, LayoutError};

enum LayoutRequest {
    Overview,
    Exactly(BTreeSet<StateId>, Detail),
}

/// The last good layout stays visible while the next is made, and if that fails.
pub struct Layouts {
    chart: Arc<Chart>,
    current: Option<Arc<Layout>>,
    error: Option<LayoutError>,
    task: Option<BackgroundTask<Result<Layout, LayoutError>>>,
    /// The next layout to make. It waits for the task, so that quick clicks do not pile up threads.
    requested: Option<LayoutRequest>,
}

impl Layouts {
    pub fn new(chart: Arc<Chart>) -> Self {
        Self { chart, current: None, error: None, task: None, requested: Some(LayoutRequest::Overview) }
    }

    pub fn chart(&self) -> &Arc<Chart> {
        &self.chart
    }

    pub fn current(&self) -> Option<Arc<Layout>> {
        self.current.clone()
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
        self.task = None;
    }

    /// Starts on the layout that was asked for, if there is one and the thread is free.
    pub fn work(&mut self, ctx: &Context, panel: Vec2) {
        let Some(requested) = self.requested.take_if(|_| self.task.is_none()) else { return };
        let (chart, panel) = (self.chart.clone(), Size::new(panel.x.into(), panel.y.into()));
        self.task = Some(BackgroundTask::spawn(ctx, move |_| match requested {
            LayoutRequest::Overview => Layout::overview(&chart, panel),
            LayoutRequest::Exactly(collapsed, detail) => Layout::new(&chart, &collapsed, detail, panel),
        }));
    }
}

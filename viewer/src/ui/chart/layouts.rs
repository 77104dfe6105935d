//! One chart's layout, made on a thread.

use std::collections::BTreeSet;
use std::sync::Arc;

use crossbeam_channel::{Receiver, TryRecvError};
use eframe::egui::Context;
use statescope_core::{Chart, StateId};

use crate::picture::{Layout, LayoutError};

/// A layout on its way. The window repaints when it arrives.
pub struct Job<T>(Receiver<Result<T, LayoutError>>);

impl<T: Send + 'static> Job<T> {
    pub fn start(ctx: &Context, work: impl FnOnce() -> Result<T, LayoutError> + Send + 'static) -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        let ctx = ctx.clone();
        // If there is no thread, the sender is dropped, which `poll` reports.
        _ = std::thread::Builder::new().name("statescope-layout".into()).spawn(move || {
            _ = sender.send(work());
            ctx.request_repaint();
        });
        Self(receiver)
    }

    pub fn poll(&self) -> Option<Result<T, LayoutError>> {
        match self.0.try_recv() {
            Ok(result) => Some(result),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Err(LayoutError::Engine("its thread ended early".into()))),
        }
    }
}

enum Wish {
    Overview,
    Collapse(BTreeSet<StateId>),
}

/// The last good layout stays on show while the next is made, and if that fails.
pub struct Layouts {
    chart: Arc<Chart>,
    current: Option<Arc<Layout>>,
    error: Option<LayoutError>,
    job: Option<Job<Layout>>,
    /// Waits for the job, so that quick clicks do not pile up threads.
    wish: Option<Wish>,
}

impl Layouts {
    pub fn new(chart: Arc<Chart>) -> Self {
        Self { chart, current: None, error: None, job: None, wish: Some(Wish::Overview) }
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
        self.job.is_none() && self.wish.is_none()
    }

    /// Asks for a layout with exactly these states collapsed.
    pub fn collapse(&mut self, states: BTreeSet<StateId>) {
        self.wish = Some(Wish::Collapse(states));
    }

    /// Takes a finished layout.
    pub fn receive(&mut self) {
        let Some(result) = self.job.as_ref().and_then(Job::poll) else { return };
        self.job = None;
        match result {
            Ok(layout) => (self.current, self.error) = (Some(Arc::new(layout)), None),
            Err(error) => self.error = Some(error),
        }
    }

    /// Starts on the layout that was asked for, if there is one and the thread is free.
    pub fn work(&mut self, ctx: &Context) {
        let Some(wish) = self.wish.take_if(|_| self.job.is_none()) else { return };
        let chart = self.chart.clone();
        self.job = Some(Job::start(ctx, move || match wish {
            Wish::Overview => Layout::overview(&chart),
            Wish::Collapse(states) => Layout::new(&chart, &states),
        }));
    }
}

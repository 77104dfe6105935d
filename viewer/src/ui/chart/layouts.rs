//! One chart's layout, made on a thread.

use std::collections::BTreeSet;
use std::sync::Arc;

use crossbeam_channel::{Receiver, TryRecvError};
use eframe::egui::Context;
use statescope_core::{Chart, StateId};

use crate::picture::{Layout, LayoutError};

enum Wish {
    Overview,
    Collapse(BTreeSet<StateId>),
}

/// The last good layout stays on show while the next is made, and if that fails.
pub struct Layouts {
    chart: Arc<Chart>,
    current: Option<Arc<Layout>>,
    error: Option<LayoutError>,
    job: Option<Receiver<Result<Layout, LayoutError>>>,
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
        match self.job.as_ref().map(Receiver::try_recv) {
            None | Some(Err(TryRecvError::Empty)) => return,
            Some(Ok(Ok(layout))) => (self.current, self.error) = (Some(Arc::new(layout)), None),
            Some(Ok(Err(error))) => self.error = Some(error),
            Some(Err(TryRecvError::Disconnected)) => self.error = Some(LayoutError::Engine("it did not start".into())),
        }
        self.job = None;
    }

    /// Starts on the layout that was asked for, if there is one and the thread is free.
    pub fn work(&mut self, ctx: &Context) {
        let Some(wish) = self.wish.take_if(|_| self.job.is_none()) else { return };
        let (chart, ctx) = (self.chart.clone(), ctx.clone());
        let (sender, receiver) = crossbeam_channel::bounded(1);
        self.job = Some(receiver);
        // If there is no thread, the sender is dropped, which `receive` reports.
        _ = std::thread::Builder::new().name("statescope-chart".into()).spawn(move || {
            _ = sender.send(match wish {
                Wish::Overview => Layout::overview(&chart),
                Wish::Collapse(states) => Layout::new(&chart, &states),
            });
            ctx.request_repaint();
        });
    }
}

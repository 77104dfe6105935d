//! Long work off the UI thread, with progress and cancel.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, TryRecvError};
use egui::{Align2, Area, Context, Frame, Order, ProgressBar, Ui};
use statescope_analysis::{Progress, Trace};

use super::model::Run;
use super::widgets::muted;

/// Work that ends sooner than this shows no progress bar, which would only flicker.
const PROGRESS_DELAY: Duration = Duration::from_millis(200);

const MIN_COOLDOWN: Duration = Duration::from_millis(300);

/// Work on a thread of its own. Dropping it cancels it.
pub struct BackgroundTask<T> {
    result: Receiver<T>,
    progress: Progress,
    began: Instant,
    ctx: Context,
}

impl<T: Send + 'static> BackgroundTask<T> {
    pub fn spawn(ctx: &Context, work: impl FnOnce(&Progress) -> T + Send + 'static) -> Self {
        let ((sender, result), progress) = (crossbeam_channel::bounded(1), Progress::default());
        let (window, watched) = (ctx.clone(), progress.clone());
        // If the thread cannot start, the sender is dropped, which `poll` reports.
        _ = std::thread::Builder::new().name("statescope-task".into()).spawn(move || {
            _ = sender.send(work(&watched));
            window.request_repaint();
        });
        Self { result, progress, began: Instant::now(), ctx: ctx.clone() }
    }

    /// The result, once there is one and the user is not in the middle of a click.
    ///
    /// egui tells widgets apart by their order, so rows that appear during a click would hand it to another widget.
    pub fn poll(&self) -> Option<Result<T, String>> {
        if self.ctx.input(|input| input.pointer.could_any_button_be_click()) {
            self.ctx.request_repaint();
            return None;
        }
        match self.result.try_recv() {
            Ok(result) => Some(Ok(result)),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Err("the work stopped unexpectedly".to_owned())),
        }
    }

    /// When work that has just ended may be repeated on a growing run.
    pub fn end_of_cooldown(&self) -> Instant {
        Instant::now() + (self.began.elapsed() * 4).max(MIN_COOLDOWN)
    }

    /// Shows a progress bar after [`PROGRESS_DELAY`]. Returns whether the user cancelled.
    pub fn show(&self, ui: &mut Ui, doing: &str) -> bool {
        ui.ctx().request_repaint_after(Duration::from_millis(100));
        if self.began.elapsed() < PROGRESS_DELAY {
            return false;
        }
        let row = ui.horizontal_wrapped(|ui| {
            muted(ui, doing);
            ui.add(ProgressBar::new(self.progress.fraction()).desired_width(140.0).desired_height(8.0));
            ui.button("Cancel").clicked()
        });
        row.inner
    }

    /// Like [`show`](Self::show), in a box that floats over the window.
    pub fn float(&self, ui: &mut Ui, doing: &str) -> bool {
        if self.began.elapsed() < PROGRESS_DELAY {
            return self.show(ui, doing);
        }
        let area = Area::new(ui.id().with(doing))
            .pivot(Align2::CENTER_TOP)
            .fixed_pos(ui.max_rect().center_top() + egui::vec2(0.0, 120.0))
            .order(Order::Foreground);
        area.show(ui.ctx(), |ui| Frame::popup(ui.style()).inner_margin(12).show(ui, |ui| self.show(ui, doing)).inner)
            .inner
    }
}

impl<T> Drop for BackgroundTask<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

/// The result of a query on a run, computed in the background and cached until the query or the run changes.
///
/// `M` is the state that incremental work keeps between calls while a run grows.
pub struct CachedQuery<K, T, M = ()> {
    /// The run's key and the query, and the run's revision when the work began.
    started_for: Option<((u64, K), u64)>,
    task: Option<BackgroundTask<(T, M)>>,
    answer: Option<T>,
    progress_state: Option<M>,
    /// Why there is no answer and no task.
    stopped: Option<String>,
    /// The query on a growing run is repeated no sooner than this.
    cooldown_until: Instant,
}

impl<K, T, M> Default for CachedQuery<K, T, M> {
    fn default() -> Self {
        Self {
            started_for: None,
            task: None,
            answer: None,
            progress_state: None,
            stopped: None,
            cooldown_until: Instant::now(),
        }
    }
}

impl<K: PartialEq + Clone + Send + 'static, T: Send + 'static, M: Default + Send + 'static> CachedQuery<K, T, M> {
    /// The result of `query`, starting the work if need be. While a live run grows, it may lag a little.
    pub fn get(
        &mut self,
        ctx: &Context,
        run: &Run,
        query: K,
        work: impl FnOnce(&Trace, K) -> T + Send + 'static,
    ) -> Option<&T> {
        self.get_incremental(ctx, run, query, |trace, query, _| work(trace, query))
    }

    /// Like [`get`](Self::get), for work that can continue from its last state.
    pub fn get_incremental(
        &mut self,
        ctx: &Context,
        run: &Run,
        query: K,
        work: impl FnOnce(&Trace, K, &mut M) -> T + Send + 'static,
    ) -> Option<&T> {
        if let Some((result, until)) = self.task.as_ref().and_then(|task| Some((task.poll()?, task.end_of_cooldown())))
        {
            (self.task, self.cooldown_until) = (None, until);
            match result {
                Ok((answer, progress_state)) => {
                    (self.answer, self.progress_state) =
                        (Some(answer), Some(progress_state).filter(|_| !run.trace.is_closed()))
                }
                Err(why) => self.stopped = Some(why),
            }
        }
        let query = (run.key, query);
        let revision =
            self.started_for.as_ref().filter(|(started_for, _)| *started_for == query).map(|(_, revision)| *revision);
        let is_stale = revision != Some(run.revision) && self.task.is_none() && self.stopped.is_none();
        // Once the run stops growing, the user is probably looking at it, so skip the rest of the cooldown.
        let cooldown =
            self.cooldown_until.min(run.last_block_at + MIN_COOLDOWN).saturating_duration_since(Instant::now());
        if revision.is_none() || is_stale && cooldown.is_zero() {
            (self.answer, self.stopped) = (self.answer.take().filter(|_| revision.is_some()), None);
            let (trace, key) = (run.trace_now(), query.1.clone());
            let mut progress_state = self.progress_state.take().filter(|_| revision.is_some()).unwrap_or_default();
            self.task = Some(BackgroundTask::spawn(ctx, move |progress| {
                (work(&trace.watched(progress), key, &mut progress_state), progress_state)
            }));
            self.started_for = Some((query, run.revision));
        } else if is_stale {
            ctx.request_repaint_after(cooldown);
        }
        self.answer.as_ref()
    }

    /// The result of the last query.
    pub fn answer(&self) -> Option<&T> {
        self.answer.as_ref()
    }

    /// The result of the last query. While there is none, shows a progress bar or the reason.
    pub fn answer_or_progress(&mut self, ui: &mut Ui, doing: &str) -> Option<&T> {
        if self.answer.is_none() && self.task.as_ref().is_some_and(|task| task.show(ui, doing)) {
            (self.task, self.stopped) = (None, Some("Cancelled.".to_owned()));
        }
        if let Some(why) = &self.stopped
            && ui.horizontal(|ui| muted(ui, why) | ui.button("Try again")).inner.clicked()
        {
            self.started_for = None;
        }
        self.answer.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use egui::{Event, Modifiers, PointerButton, RawInput, pos2};

    use super::*;

    #[test]
    fn a_result_waits_from_the_press_until_after_the_release() {
        let ctx = Context::default();
        let (sender, result) = crossbeam_channel::bounded(1);
        sender.send(7).unwrap();
        let task = BackgroundTask { result, progress: Progress::default(), began: Instant::now(), ctx: ctx.clone() };
        let button = |pressed| Event::PointerButton {
            pos: pos2(5.0, 5.0),
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        let polled = [vec![button(true)], vec![], vec![button(false)], vec![]].map(|events| {
            let mut polled = None;
            ctx.run_ui(RawInput { events, ..RawInput::default() }, |_| polled = task.poll()).textures_delta.clear();
            polled
        });
        assert_eq!(polled, [None, None, None, Some(Ok(7))]);
    }
}

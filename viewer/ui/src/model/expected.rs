use std::path::PathBuf;

use egui::Context;
use statescope_analysis::Trace;
use statescope_analysis::expect::{Expectation, Expectations, IncrementalCheck, Results};

use super::Run;
use super::file_watcher::FileWatcher;
use crate::task::BackgroundTask;

/// The loaded and typed expectations, and their results on the selected run.
#[derive(Default)]
pub struct ExpectationSet {
    file: Option<FileWatcher>,
    from_file: Vec<Expectation>,
    typed: Vec<Expectation>,
    /// What is wrong with the file, or with a name in an expectation.
    pub problems: Vec<String>,
    file_problems: Vec<String>,
    pub results: Results,
    /// The key and revision of the run that the results are of.
    checked: Option<(u64, u64)>,
    /// The check is in `task` while it runs and in `check` otherwise. It is incremental, so a live run is read once.
    task: Option<BackgroundTask<(ExpectationCheck, Results, Option<String>)>>,
    check: Option<ExpectationCheck>,
}

struct ExpectationCheck {
    run: (u64, u64),
    check: IncrementalCheck,
}

impl ExpectationCheck {
    fn advance(mut self, trace: &Trace, is_growing: bool) -> (Self, Results, Option<String>) {
        let (results, problem) = self.check.results(trace, is_growing);
        (self, results, problem.map(|problem| problem.to_string()))
    }
}

impl ExpectationSet {
    /// Takes expectations from a file, now and whenever it is saved. It need not exist yet.
    pub fn watch(&mut self, ctx: &Context, path: PathBuf) {
        self.file = Some(FileWatcher::new(ctx, path));
        self.load();
    }

    fn load(&mut self) {
        if let Some(path) = self.file.as_ref().map(FileWatcher::path).filter(|path| path.exists()) {
            match Expectations::open(path) {
                Ok(file) => {
                    self.file_problems =
                        file.warnings.iter().map(|warning| format!("{}: {warning}", path.display())).collect();
                    self.set(file.list);
                }
                Err(error) => {
                    self.file_problems = vec![error.to_string()];
                    self.set(Vec::new());
                }
            }
        }
    }

    pub fn set(&mut self, list: Vec<Expectation>) {
        self.from_file = list;
        self.reset();
    }

    pub fn add_typed(&mut self, expectation: Expectation) {
        self.typed.push(expectation);
        self.reset();
    }

    pub fn remove_typed(&mut self, index: usize) {
        if index < self.typed.len() {
            self.typed.remove(index);
            self.reset();
        }
    }

    fn reset(&mut self) {
        (self.task, self.check, self.checked) = (None, None, None);
        self.problems.clone_from(&self.file_problems);
    }

    /// In the order of the results' tallies.
    pub fn all(&self) -> impl Iterator<Item = &Expectation> {
        self.from_file.iter().chain(&self.typed)
    }

    /// The position among the typed ones of the expectation with this tally.
    pub fn typed_position(&self, tally: usize) -> Option<usize> {
        tally.checked_sub(self.from_file.len()).filter(|&index| index < self.typed.len())
    }

    /// Whether the results are for this run, though perhaps not yet for its newest frames.
    pub fn covers(&self, run: &Run) -> bool {
        self.checked.is_some_and(|(key, _)| key == run.key)
    }

    /// The check that is under way.
    pub fn task(&self) -> Option<&BackgroundTask<impl Send + 'static>> {
        self.task.as_ref()
    }

    /// Stops a check that takes too long, and leaves the run unchecked.
    pub fn cancel(&mut self, run: &Run) {
        (self.task, self.checked) = (None, Some((run.key, run.revision)));
        // The old results may be for other expectations, or for fewer frames.
        self.results = Results::default();
        self.problems.push("The check was cancelled, so mismatches are not shown.".to_owned());
    }

    /// Reloads the file if it was saved, and checks again if the run has changed.
    pub fn update(&mut self, ctx: &Context, run: &Run) {
        if self.file.as_ref().is_some_and(FileWatcher::changed) {
            self.load();
        }
        match self.task.as_ref().and_then(BackgroundTask::poll) {
            Some(Ok((check, results, problem))) => {
                self.problems = self.file_problems.iter().cloned().chain(problem).collect();
                (self.task, self.checked, self.check, self.results) = (None, Some(check.run), Some(check), results);
            }
            Some(Err(_)) => self.cancel(run),
            None => {}
        }
        if self.checked.is_some_and(|(key, _)| key != run.key) {
            self.results = Results::default();
            self.reset();
        }
        let now = (run.key, run.revision);
        if self.task.is_none() && self.checked != Some(now) {
            let mut check = self.check.take().unwrap_or_else(|| ExpectationCheck {
                run: now,
                check: IncrementalCheck::new(self.all().cloned().collect()),
            });
            check.run = now;
            let (trace, is_growing) = (run.trace_now(), run.growing);
            self.task =
                Some(BackgroundTask::spawn(ctx, move |progress| check.advance(&trace.watched(progress), is_growing)));
        }
    }
}

//! The edit that is being tried on the recording, and what it changes.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Instant;

use egui::Context;
use statescope_analysis::expect::{self, Expectation, Mismatch};
use statescope_analysis::what_if::{Change, InputEdit, MachineChanges, Setting, WhatIf, edited};
use statescope_analysis::{MachineFilter, Progress, Trace, clip};
use statescope_core::{BuildError, Chart};
use statescope_trace::Frame;

use super::{ExpectationSet, Run};
use crate::task::BackgroundTask;

/// In a trace with more records than this, the frames in view are worked out first.
const PREVIEW_RECORDS: u64 = 200_000;

/// What the user is trying.
#[derive(Clone, Debug, Default)]
pub struct Edit {
    /// The recorded chart that `changes` are of.
    pub chart: Option<Arc<Chart>>,
    pub changes: Vec<Change>,
    /// Each in words, with what it does.
    pub inputs: Vec<(String, Vec<InputEdit>)>,
    pub assumed: BTreeMap<String, bool>,
    /// The editor's charts, each in place of the recorded ones with this name.
    pub replacements: Vec<(String, Arc<Chart>)>,
}

/// The other history.
pub struct WhatIfResult {
    pub run: Run,
    pub machines: Vec<MachineChanges>,
    /// The recording's mismatches that it lacks, and its own that the recording lacks.
    pub fixed: Vec<Mismatch>,
    pub broken: Vec<Mismatch>,
    /// Whether it is only of the selected machine in the frames in view, and has no expectations judged.
    pub is_preview: bool,
}

#[derive(Default)]
pub struct WhatIfModel {
    edit: Edit,
    /// The run that the edit is of.
    run: Option<u64>,
    /// Whether the edit has changed since the last task began.
    is_stale: bool,
    /// How many mismatches the recording had then.
    mismatches: usize,
    task: Option<BackgroundTask<Result<WhatIfResult, String>>>,
    /// Whether the last task to begin was a preview, so that the whole is still owed.
    began_preview: bool,
    /// The run's revision when the last task began, and when a later one may be taken up.
    revision: u64,
    cooldown_until: Option<Instant>,
    /// Whether the task only catches up with a run that has grown.
    is_catching_up: bool,
    /// It stays while a newer edit is worked out, so that the lane does not flicker during a drag.
    pub result: Option<Result<WhatIfResult, String>>,
}

impl Edit {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.inputs.is_empty() && self.replacements.is_empty()
    }

    /// A setting's value with the edit.
    pub fn value(&self, chart: &Arc<Chart>, setting: &Setting) -> f64 {
        let change = self.changes.iter().find(|change| change.setting == *setting).filter(|_| self.is_of(chart));
        change.map_or_else(|| setting.value(chart), |change| change.to)
    }

    pub fn is_of(&self, chart: &Arc<Chart>) -> bool {
        self.chart.as_ref().is_some_and(|other| Arc::ptr_eq(other, chart))
    }

    /// Adds a change, or replaces that of its setting. An edit is of one chart, so one of another chart ends the others.
    pub fn set(&mut self, chart: &Arc<Chart>, change: Change) {
        if !self.is_of(chart) {
            (self.chart, self.changes) = (Some(Arc::clone(chart)), Vec::new());
        }
        match self.changes.iter_mut().find(|other| other.setting == change.setting) {
            Some(other) => *other = change,
            None => self.changes.push(change),
        }
    }

    pub fn what_if(&self, trace: &Trace) -> Result<WhatIf, BuildError> {
        let mut charts = Vec::new();
        for (_, recorded) in trace.charts().iter() {
            let replacement = self.replacements.iter().find(|(name, _)| name == recorded.name());
            charts.extend(replacement.map(|(_, new)| (Arc::clone(recorded), Arc::clone(new))));
            // A game that reloads its chart has several versions. A constant is the same thing in each.
            let Some(chart) = self.chart.as_ref().filter(|chart| chart.name() == recorded.name()) else { continue };
            let is_same = Arc::ptr_eq(chart, recorded) || chart.to_def() == recorded.to_def();
            let applies = |change: &&Change| {
                is_same || matches!(&change.setting, Setting::Constant(name) if recorded.constant(name).is_some())
            };
            let changes: Vec<Change> = self.changes.iter().filter(applies).cloned().collect();
            if replacement.is_none() && !changes.is_empty() {
                charts.push((Arc::clone(recorded), edited(recorded, &changes)?));
            }
        }
        let inputs = self.inputs.iter().flat_map(|(_, edits)| edits.clone()).collect();
        Ok(WhatIf { charts, inputs, assumed: self.assumed.clone(), ..WhatIf::default() })
    }
}

impl WhatIfModel {
    pub fn edit(&self) -> &Edit {
        &self.edit
    }

    pub fn change(&mut self, run: &Run, change: impl FnOnce(&mut Edit)) {
        change(&mut self.edit);
        (self.run, self.is_stale) = (Some(run.key), true);
        if self.edit.is_empty() {
            *self = Self::default();
        }
    }

    pub fn set_replacements(&mut self, run: &Run, charts: Vec<(String, Arc<Chart>)>) {
        let addresses =
            |charts: &[(String, Arc<Chart>)]| charts.iter().map(|(_, chart)| Arc::as_ptr(chart)).collect::<Vec<_>>();
        if addresses(&charts) != addresses(&self.edit.replacements) {
            self.change(run, |edit| edit.replacements = charts);
        }
    }

    /// The other history, once there is one.
    pub fn other(&self) -> Option<&WhatIfResult> {
        self.result.as_ref()?.as_ref().ok()
    }

    /// Whether the result is of an earlier edit, or missing.
    pub fn is_working(&self) -> bool {
        self.is_stale || self.began_preview || self.task.is_some() && !self.is_catching_up
    }

    /// `in_view` is the selected machine's name, and the frames that the timeline shows.
    pub fn update(
        &mut self,
        ctx: &Context,
        run: &Run,
        expected: &ExpectationSet,
        in_view: (&str, RangeInclusive<Frame>),
    ) {
        if self.run != Some(run.key) {
            return *self = Self::default();
        }
        if let Some((result, until)) = self.task.as_ref().and_then(|task| Some((task.poll()?, task.end_of_cooldown())))
        {
            (self.task, self.result, self.cooldown_until) = (None, Some(result.flatten()), Some(until));
        }
        let recorded = &expected.results.mismatches;
        self.is_stale |= self.mismatches != recorded.len();
        if self.is_stale && std::mem::take(&mut self.is_catching_up) {
            self.task = None;
        }
        let cooldown = self.cooldown_until.filter(|_| self.revision != run.revision && self.task.is_none());
        let cooldown = cooldown.map(|until| until.saturating_duration_since(Instant::now()));
        cooldown.inspect(|&left| ctx.request_repaint_after(left));
        let previews = self.is_stale && run.trace.record_count() > PREVIEW_RECORDS;
        if previews && (self.task.is_none() || !self.began_preview) {
            (self.is_stale, self.began_preview, self.mismatches) = (false, true, recorded.len());
            let (edit, trace, machines) = (self.edit.clone(), run.trace_now(), MachineFilter::new(Some(in_view.0)));
            self.task =
                Some(BackgroundTask::spawn(ctx, move |progress| preview(&edit, &trace, machines, in_view.1, progress)));
        } else if self.task.is_none() && (self.is_working() || cooldown.is_some_and(|left| left.is_zero())) {
            (self.is_catching_up, self.revision) = (!self.is_working(), run.revision);
            (self.is_stale, self.began_preview, self.mismatches) = (false, false, recorded.len());
            let (edit, trace, expectations, recorded) =
                (self.edit.clone(), run.trace_now(), expected.all().cloned().collect::<Vec<_>>(), recorded.clone());
            self.task = Some(BackgroundTask::spawn(ctx, move |progress| {
                work(&edit, &trace.watched(progress), &expectations, recorded, progress)
            }));
        }
    }
}

fn preview(
    edit: &Edit,
    trace: &Trace,
    machines: MachineFilter,
    frames: RangeInclusive<Frame>,
    progress: &Progress,
) -> Result<WhatIfResult, String> {
    let trace = clip(trace, frames, &machines);
    let what_if = edit.what_if(&trace).map_err(|error| error.to_string())?;
    let run = Run::read(what_if.history(&trace), progress);
    Ok(WhatIfResult { run, machines: what_if.changes(&trace), fixed: Vec::new(), broken: Vec::new(), is_preview: true })
}

fn work(
    edit: &Edit,
    trace: &Trace,
    expectations: &[Expectation],
    recorded: Vec<Mismatch>,
    progress: &Progress,
) -> Result<WhatIfResult, String> {
    let what_if = edit.what_if(trace).map_err(|error| error.to_string())?;
    let (machines, history) = (what_if.changes(trace), what_if.history(trace));
    // An expectation with a mistake has its own notice, and then nothing counts as fixed.
    let now = expect::check(&history.watched(progress), expectations)
        .map_or_else(|_| recorded.clone(), |results| results.mismatches);
    let lacking = |these: &[Mismatch], those: &[Mismatch]| {
        let key = |mismatch: &Mismatch| (mismatch.expectation, mismatch.machine, mismatch.frame);
        let known: std::collections::BTreeSet<_> = those.iter().map(key).collect();
        these.iter().filter(|mismatch| !known.contains(&key(mismatch))).cloned().collect()
    };
    Ok(WhatIfResult {
        fixed: lacking(&recorded, &now),
        broken: lacking(&now, &recorded),
        machines,
        run: Run::read(history, progress),
        is_preview: false,
    })
}

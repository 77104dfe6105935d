//! The charts and the pattern with which another engine's file is read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::Context;
use statescope_analysis::stage::open_chart;
use statescope_import::{JoinedChart, Pattern, ReadOptions};

use super::Viewer;
use crate::action::Action;
use crate::dialogs::DialogState;
use crate::model::Source;

const NO_FILE: &str = "A chart is joined to a file of another engine. Save this run and open it, or start \
    `statescope listen --chart FILE`.";

/// The file that was last asked for, and its options. They last until another file is asked for.
#[derive(Default)]
pub(super) struct Reading {
    path: PathBuf,
    options: ReadOptions,
}

impl Reading {
    pub fn options_for(&mut self, path: &Path) -> ReadOptions {
        if self.path != path {
            *self = Self { path: path.to_owned(), options: ReadOptions::default() };
        }
        self.options.clone()
    }

    pub fn dialog(&self, ctx: &Context) -> DialogState {
        DialogState::for_log(ctx, &self.path, self.options.pattern.as_ref().map(Pattern::as_str))
    }
}

impl Viewer {
    /// Opens another engine's trace with the charts that its machines run, or a log with a pattern.
    pub fn open_file_with(&mut self, ctx: &Context, path: impl Into<PathBuf>, options: ReadOptions) {
        self.reading = Reading { path: path.into(), options };
        self.apply(ctx, Action::Open(self.reading.path.clone()));
    }

    pub(super) fn open_log(&mut self, ctx: &Context, path: PathBuf, pattern: Option<&str>) {
        let options = self.reading.options_for(&path);
        match pattern.map(str::parse::<Pattern>).transpose() {
            Ok(pattern) => self.open_file_with(ctx, path, ReadOptions { pattern, ..options }),
            Err(error) => self.error = Some(error.message),
        }
    }

    /// Reads the open file again with a chart, which replaces an earlier one of its name.
    pub(super) fn join_chart(&mut self, ctx: &Context, chart: &Path) {
        let (path, again): (PathBuf, fn(PathBuf) -> Action) = match &self.session {
            Some(session) if let Some(path) = session.trace_path() => (path.to_owned(), Action::Open),
            Some(session)
                if matches!(session.source, Source::Feed)
                    && session.name == crate::model::file_name(&self.reading.path) =>
            {
                (self.reading.path.clone(), Action::Follow)
            }
            _ => return self.error = Some(NO_FILE.to_owned()),
        };
        let chart = match open_chart(chart) {
            Ok(file) => Arc::clone(file.drawing()),
            Err(error) => return self.error = Some(error.to_string()),
        };
        self.reading.options_for(&path);
        let charts = &mut self.reading.options.charts;
        let earlier = charts.iter().position(|other| other.chart.name() == chart.name()).map(|at| charts.remove(at));
        charts.insert(0, JoinedChart { chart, machine: earlier.and_then(|earlier| earlier.machine) });
        self.apply(ctx, again(path));
    }
}

use std::path::PathBuf;
use std::sync::Arc;

use egui::Context;
use statescope_analysis::stage::{Stage, open_chart};
use statescope_core::file::{ChartFile, Command};
use statescope_core::{Chart, Literal};

use super::file_watcher::FileWatcher;
use super::{Cursor, SourceState};

/// A chart file that the user runs by hand. Saving the file runs the new chart through the same inputs.
pub struct ChartRunner {
    /// A new chart has no file.
    pub file_watcher: Option<FileWatcher>,
    pub file: ChartFile,
    /// None if the chart cannot run.
    pub stage: Option<Stage>,
    inputs: Vec<Command>,
}

impl ChartRunner {
    pub fn new(ctx: &Context, path: Option<PathBuf>, file: ChartFile, shared: &mut SourceState) -> Self {
        let mut runner =
            Self { file_watcher: path.map(|path| FileWatcher::new(ctx, path)), file, stage: None, inputs: Vec::new() };
        runner.restart(shared);
        runner
    }

    pub fn restart(&mut self, shared: &mut SourceState) {
        self.inputs.clear();
        (shared.runs, shared.notices) = Default::default();
        for warning in &self.file.warnings {
            shared.notice(warning.to_string());
        }
        self.stage = self.file.runnable().ok().map(|chart| Stage::new(&chart));
        self.publish(shared);
    }

    pub fn apply(&mut self, commands: impl IntoIterator<Item = Command>, shared: &mut SourceState) {
        let Some(stage) = &mut self.stage else { return };
        for command in commands {
            stage.apply(&command).unwrap_or_else(|error| shared.notice(format!("The event was dropped: {error}.")));
            self.inputs.push(command);
        }
        self.publish(shared);
    }

    fn publish(&mut self, shared: &mut SourceState) {
        if let Some(stage) = &mut self.stage {
            let info = stage.run_info();
            for block in stage.take_blocks() {
                shared.push(&info, block, false);
            }
        }
    }

    /// Reloads the file if it was saved, and returns whether it did. If it is broken, the last good chart stays.
    pub fn update(&mut self, cursor: &mut Cursor, shared: &mut SourceState) -> bool {
        let Some(file) = self.file_watcher.as_ref().filter(|file| file.changed()) else { return false };
        let opened = open_chart(file.path()).map_err(|error| shared.notices = vec![error.to_string()]);
        opened.map(|file| self.replace(file, cursor, shared)).is_ok()
    }

    /// Runs another version of the chart through the same inputs.
    pub fn replace(&mut self, file: ChartFile, cursor: &mut Cursor, shared: &mut SourceState) {
        let (old, inputs) = (Arc::clone(self.file.drawing()), std::mem::take(&mut self.inputs));
        self.file = file;
        cursor.clear_chart_selection();
        self.restart(shared);
        let migrated: Vec<Command> =
            inputs.into_iter().filter_map(|input| migrate_command(input, &old, self.file.drawing())).collect();
        self.apply(migrated, shared);
    }
}

/// The same command with another chart's ids, or None if that chart lacks what it names.
fn migrate_command(command: Command, old: &Chart, new: &Chart) -> Option<Command> {
    let symbol = |symbol| new.symbol(old.symbol_text(symbol)?).ok();
    let event = |kind, fields: &[(String, Literal)]| {
        new.any_event(old.event_name(kind)?).ok().filter(|&kind| new.payload(kind, fields).is_ok())
    };
    Some(match command {
        Command::Set { var, value } => Command::Set {
            var: new.find_var(old.var_name(var)).ok().filter(|&var| new.value_for(var, &value).is_ok())?,
            value,
        },
        Command::Switch { guard, holds } => Command::Switch { guard: symbol(guard)?, holds },
        Command::Task { task, status } => Command::Task { task: symbol(task)?, status },
        Command::Send { event: kind, fields } => Command::Send { event: event(kind, &fields)?, fields },
        Command::Dispatch { event: kind, fields } => Command::Dispatch { event: event(kind, &fields)?, fields },
        Command::Tick(dt) => Command::Tick(dt),
    })
}

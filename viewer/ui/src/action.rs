//! What the user can ask for. Views return these, and the viewer applies them in one place, in order.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use statescope_analysis::Link;
use statescope_analysis::chart_edit::{ChartEdit, RuleKey, StatePath};
use statescope_analysis::expect::Expectation;
use statescope_analysis::what_if::{Change, InputEdit};
use statescope_core::file::Command;
use statescope_core::{EventId, StateId, VarId};
use statescope_export::Overwrite;
use statescope_trace::{Breakpoint, Frame, MachineId};

use super::dialogs::Dialog;

/// One thing that the user asked for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// Open a trace or a chart.
    Open(PathBuf),
    /// Open a log with this pattern, or with none.
    OpenLog(PathBuf, Option<String>),
    /// Join a chart file to the open trace of another engine.
    JoinChart(PathBuf),
    /// Open a trace that is still being written, and keep reading it.
    Follow(PathBuf),
    /// Open the built-in sample with this position.
    OpenSample(usize),
    /// Attach to a game, with a token if it needs one.
    Connect(String, Option<String>),
    /// Wait for other engines at this address.
    Listen(String, Option<String>),
    /// Begin a chart in the editor.
    NewChart,
    /// Save the edited chart to this file, or else to its own.
    SaveChart(Option<PathBuf>),
    /// Drop the selected chart's edits, after asking if they are not saved.
    DiscardEdits,
    /// Read the open trace again.
    Reload,
    /// Back to the start page.
    Close,
    /// Show a dialog.
    ShowDialog(Dialog),
    /// Write a file.
    Save(SaveKind, PathBuf, Overwrite),
    /// An action on the open source.
    Session(SessionAction),
}

/// What to save.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SaveKind {
    /// The whole run, in the format that the file's extension names.
    Run,
    /// The selected range of every machine.
    Clip,
    /// The selected range of the selected machine.
    MachineClip,
    /// What the selected machine did in the selected range, as expectations.
    RangeExpectations,
    /// The expectations in force, typed ones included.
    Expectations,
    /// The chart with this frame's marks.
    Picture,
}

/// One thing that the user asked of the open source.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SessionAction {
    /// Move the cursor.
    Seek(Frame),
    /// Move the cursor to a machine, and perhaps an event, in a frame.
    GoTo(Frame, MachineId, Option<EventId>),
    /// Move to the next or previous frame, event, transition, mismatch or search result.
    Step(StepTarget, Direction),
    /// Go to the last frame, and keep up with a live source.
    End,
    /// Start or stop playback.
    Play,
    /// Play at this many times the game's speed.
    Speed(f32),
    /// Look at the run with this position.
    SelectRun(usize),
    /// Look at a machine.
    SelectMachine(MachineId),
    /// Show the route of the frame's event with this position.
    SelectEvent(usize),
    /// Look at the call with this position among those of the frame, or at them all.
    SelectTick(Option<usize>),
    /// Look at a state, or at none.
    SelectState(Option<StateId>),
    /// Look at the state that was selected before this one.
    Back,
    /// Begin to type a new value for a variable.
    EditVariable(VarId),
    /// Plot a variable.
    Plot(VarId),
    /// Mark frames, or none.
    SelectRange(Option<RangeInclusive<Frame>>),
    /// Bring a tab to the front.
    ShowTab(Tab),
    /// Fit the chart, the world or the graph to its panel.
    Fit,
    /// Show all frames on the timeline.
    FitTimeline,
    /// Hide the panels around the tab, or show them again.
    Maximise,
    /// Explain why the machine is, or is not, in a state; or stop explaining.
    Why(Option<StateId>),
    /// Expect a state in this frame.
    ExpectState(StateId),
    /// Add an expectation.
    AddExpectation(Box<Expectation>),
    /// Remove the typed expectation with this position.
    RemoveExpectation(usize),
    /// Take expectations from this file.
    LoadExpectations(PathBuf),
    /// Compare with another trace, or stop.
    Compare(Option<PathBuf>),
    /// Add a breakpoint.
    AddBreakpoint(Breakpoint),
    /// Remove the breakpoint with this position.
    RemoveBreakpoint(usize),
    /// Pause a live game, or let it run on.
    PauseGame(bool),
    /// Run one frame of a live game.
    StepGame,
    /// Act on the selected machine of a live game, or on a chart's.
    SendCommand(Command),
    /// Force the selected machine of a live game into a state.
    Force(StateId),
    /// Restart the machine of a chart file.
    Restart,
    /// Try a change of the selected machine's chart on the recording, beside those being tried.
    Tune(Change),
    /// Try these changes of it in place of all others. None ends the trial.
    TryChanges(Vec<Change>),
    /// Take back the change of a chart with this position.
    RemoveChange(usize),
    /// Try other inputs, which these words describe.
    EditInputs(String, Vec<InputEdit>),
    /// Take back the edit of inputs with this position.
    RemoveInputEdit(usize),
    /// Assume an answer of a guard in code, where the recording lacks one.
    Assume(String, bool),
    /// Something in the editor, on the selected machine's chart.
    Edit(EditAction),
    /// Hide the notices.
    Dismiss,
}

/// One thing that the user asked of the editor.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum EditAction {
    /// Change the chart.
    Apply(ChartEdit),
    /// Add a state inside this one, and begin to type its name.
    AddState(StatePath),
    /// Add a rule, perhaps with a target, and begin to type its trigger.
    AddRule(StatePath, Option<StatePath>),
    /// Look at a state.
    Select(StatePath),
    /// Look at a state, and begin to type its name.
    Rename(StatePath),
    /// Look at a rule.
    SelectRule(RuleKey),
    /// Delete the selected rule, or else the selected state.
    Delete,
    /// Take back the last edit.
    Undo,
    /// Make it again.
    Redo,
    /// Drop all edits.
    Discard,
    /// Move the live game's machines to the edited chart.
    Send,
    /// Show the edits as changes to make in code, or stop.
    ShowChange(bool),
}

/// What the cursor can step to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StepTarget {
    Frame,
    /// One of the game's calls within a frame.
    Tick,
    Event,
    Transition,
    Mismatch,
    /// A result of the search.
    SearchResult,
}

/// A direction in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Backward,
    Forward,
}

/// What the middle of the window shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tab {
    #[default]
    Chart,
    World,
    Graph,
    Behaviour,
    Log,
    Plot,
    Findings,
    Stats,
    Diff,
    Search,
    Edit,
}

/// Where views put their actions.
#[derive(Debug, Default)]
pub struct Actions(pub Vec<Action>);

impl Actions {
    /// Adds an action.
    pub fn push(&mut self, action: impl Into<Action>) {
        self.0.push(action.into());
    }

    /// Adds an action if a widget was clicked.
    pub fn on(&mut self, response: egui::Response, action: impl Into<Action>) {
        if response.clicked() {
            self.push(action);
        }
    }
}

impl From<SessionAction> for Action {
    fn from(action: SessionAction) -> Self {
        Self::Session(action)
    }
}

impl From<EditAction> for Action {
    fn from(action: EditAction) -> Self {
        SessionAction::Edit(action).into()
    }
}

impl From<ChartEdit> for Action {
    fn from(edit: ChartEdit) -> Self {
        EditAction::Apply(edit).into()
    }
}

impl From<&Link> for SessionAction {
    fn from(link: &Link) -> Self {
        link.machine.map_or(Self::Seek(link.frame), |machine| Self::GoTo(link.frame, machine, link.event))
    }
}

impl From<Dialog> for Action {
    fn from(dialog: Dialog) -> Self {
        Self::ShowDialog(dialog)
    }
}

//! Who gave a machine an input, and who asked its code a question.

use crate::{Chart, NodeId, RuleId, StateId, Symbol};

/// Who wrote a variable or a weight, sent an event or requested a transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// The trace does not say: it is in format 1, or from another engine.
    Unknown,
    /// The game, between calls.
    Game,
    /// A debugger that controls the game.
    Debugger,
    /// The game loaded a save or restored a snapshot.
    Load,
    /// The game's code, which the machine called for this state.
    Code(StateId, Callback),
    /// An action of this rule.
    Rule(RuleId),
    /// An entry action of this state.
    Entry(StateId),
    /// An exit action of this state.
    Exit(StateId),
    /// An action of this state's `initial`, or of this history node's default.
    Initial(StateId),
    /// This state, or a task that it invoked, finished, which raises an event.
    Finished(StateId),
}

/// Which of the game's code a machine calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Callback {
    /// A state's `enter` code.
    Enter,
    /// A state's `update` code.
    Update,
    /// A state's `exit` code.
    Exit,
    /// A state's `event` code.
    Event,
    /// The action with this name.
    Action(Symbol),
    /// The task of this node.
    Task(NodeId),
    /// The first run of a task that its state invokes, on entry. Later ones are `Task`.
    Invoke(NodeId),
    /// The `halt` code of this node's task.
    Halt(NodeId),
}

/// Whose expression called a guard in code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Asker {
    /// The trace does not say: it is in format 1, or from another engine.
    #[default]
    Unknown,
    /// This rule's guard.
    Rule(RuleId),
    /// This state's lock.
    Lock(StateId),
    /// This condition of a behaviour tree.
    Node(NodeId),
    /// An `if` or `set` action that runs for this state.
    Action(StateId),
}

impl Origin {
    /// Whether the chart itself did it, so that running the chart again does it again.
    pub fn is_chart(self) -> bool {
        matches!(self, Self::Rule(_) | Self::Entry(_) | Self::Exit(_) | Self::Initial(_) | Self::Finished(_))
    }

    /// In words that can follow "by": `the update code of Run`.
    pub fn describe(self, chart: &Chart) -> String {
        let name = |state| chart.unique_name(state);
        let task = |node: NodeId| &chart.nodes()[node.index()].kind;
        match self {
            Self::Unknown => "something that the trace does not name".to_owned(),
            Self::Game => "the game".to_owned(),
            Self::Debugger => "the debugger".to_owned(),
            Self::Load => "a load".to_owned(),
            Self::Code(state, callback) => match callback {
                Callback::Enter => format!("the enter code of {}", name(state)),
                Callback::Update => format!("the update code of {}", name(state)),
                Callback::Exit => format!("the exit code of {}", name(state)),
                Callback::Event => format!("the event code of {}", name(state)),
                Callback::Action(action) => {
                    format!("the action {} of {}", chart.symbol_text(action).unwrap_or_default(), name(state))
                }
                Callback::Task(node) | Callback::Invoke(node) => format!("the task {} of {}", task(node), name(state)),
                Callback::Halt(node) => format!("the halt code of the task {} of {}", task(node), name(state)),
            },
            Self::Rule(rule) => format!("the rule `{}`", chart.describe_rule(rule)),
            Self::Entry(state) => format!("an entry action of {}", name(state)),
            Self::Exit(state) => format!("an exit action of {}", name(state)),
            Self::Initial(state) => format!("an initial action of {}", name(state)),
            Self::Finished(state) if chart.invoked(state).is_empty() => format!("the end of {}", name(state)),
            Self::Finished(state) => format!("the end of {} or of its task", name(state)),
        }
    }
}

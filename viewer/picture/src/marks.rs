use statescope_core::{RuleId, StateId};

/// What to show on a chart in one frame. Ids that the chart does not have are ignored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    /// The active states, parents included.
    pub active: Vec<StateId>,
    /// The states that an event was offered to, in order. They are numbered from 1.
    pub route: Vec<StateId>,
    /// The state that consumed the event.
    pub consumer: Option<StateId>,
    /// The state that holds the event.
    pub holder: Option<StateId>,
    /// The rules that ran.
    pub won: Vec<RuleId>,
    /// The candidates that lost.
    pub lost: Vec<RuleId>,
    /// The rules whose guard was false.
    pub refused: Vec<RuleId>,
    /// Whether the guards of the active states' other rules hold at the end of the frame.
    pub guards: Vec<(RuleId, bool)>,
    /// Transitions with no rule: source, target, and whether it won.
    pub requests: Vec<(StateId, StateId, bool)>,
    /// The states that should have been active.
    pub expected: Vec<StateId>,
    /// The state that the user chose.
    pub selected: Option<StateId>,
    /// The leaves that a pop would return to.
    pub stacked: Vec<StateId>,
    /// Blend weights.
    pub weights: Vec<(StateId, f32)>,
    /// How much each state is used, from 0 to 1.
    pub heat: Vec<(StateId, f32)>,
}

//! Which rules lead to a state, and how a parent chooses its child.

use statescope_core::def::{StackOp, StateKind};
use statescope_core::memory::Memory;
use statescope_core::{Chart, Depth, Leaves, RuleId, StateId};
use statescope_trace::Engine;

/// What takes an entry on from its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EnteredVia {
    /// The target is the state, or is inside it.
    Target,
    Initial(StateId),
    /// This parent has no `initial`.
    FirstChild(StateId),
    /// Another engine does not say where this parent starts, so it may be any child.
    AnyChild(StateId),
    History(StateId, Depth),
    /// All regions of this state are entered together.
    Region(StateId),
    Pop,
}

impl EnteredVia {
    /// ``the `initial` of Move``; nothing for a target.
    pub fn describe(self, chart: &Chart) -> Option<String> {
        Some(match self {
            Self::Target => return None,
            Self::Initial(parent) => format!("the `initial` of {}", chart.short_path(parent)),
            Self::FirstChild(parent) => {
                format!("the first child of {}, which has no `initial`", chart.short_path(parent))
            }
            Self::History(parent, Depth::Deep) => format!("the deep history of {}", chart.short_path(parent)),
            Self::History(parent, Depth::Shallow) => format!("the shallow history of {}", chart.short_path(parent)),
            Self::AnyChild(parent) => chart.short_path(parent),
            Self::Region(parent) => format!("the regions of {}", chart.short_path(parent)),
            Self::Pop => "the stack".to_owned(),
        })
    }
}

/// Where a transition is going, before its parents have chosen their children.
pub(super) struct EntryPlan<'a> {
    chart: &'a Chart,
    memory: &'a Memory,
    domain: StateId,
    wanted: Vec<(StateId, EnteredVia)>,
    /// Whether a parent without an `initial` starts with its first child, as in our engine.
    starts_at_first_child: bool,
}

impl<'a> EntryPlan<'a> {
    /// None for a reaction, and for a pop with nothing to return to.
    pub fn of_rule(chart: &'a Chart, memory: &'a Memory, rule: RuleId) -> Option<Self> {
        let rule = chart.rule(rule);
        if rule.stack != Some(StackOp::Pop) {
            return rule.moves().then(|| Self::new(chart, memory, rule.source, &rule.targets, rule.reenter));
        }
        let (domain, leaves) = &memory.stack()[memory.return_from(chart, rule.source)?];
        Some(Self {
            chart,
            memory,
            domain: *domain,
            wanted: leaves.iter().map(|&leaf| (leaf, EnteredVia::Pop)).collect(),
            starts_at_first_child: true,
        })
    }

    pub fn new(chart: &'a Chart, memory: &'a Memory, source: StateId, targets: &[StateId], reenter: bool) -> Self {
        let mut plan = Self { chart, memory, domain: StateId::ROOT, wanted: Vec::new(), starts_at_first_child: true };
        targets.iter().for_each(|&target| plan.want(target, EnteredVia::Target));
        plan.domain = chart.domain(source, &plan.wanted.iter().map(|(state, _)| *state).collect::<Leaves>(), reenter);
        plan
    }

    pub fn for_engine(self, engine: Engine) -> Self {
        Self { starts_at_first_child: engine.is_native(), ..self }
    }

    fn want(&mut self, target: StateId, way: EnteredVia) {
        let StateKind::History(depth) = self.chart.state(target).kind else { return self.wanted.push((target, way)) };
        let parent = self.chart.stands_for(target);
        if !self.recall(parent, depth) {
            match &self.chart.state(target).initial[..] {
                [] => self.start(parent, Some(target)),
                defaults => defaults.iter().for_each(|&default| self.want(default, EnteredVia::Initial(target))),
            }
        }
    }

    fn recall(&mut self, parent: StateId, depth: Depth) -> bool {
        let Some(leaves) = self.memory.remembered(parent) else { return false };
        let kept =
            |&leaf: &StateId| if depth == Depth::Deep { Some(leaf) } else { self.chart.child_towards(parent, leaf) };
        self.wanted.extend(leaves.iter().filter_map(kept).map(|state| (state, EnteredVia::History(parent, depth))));
        true
    }

    /// `tried` is a history node that was empty.
    fn start(&mut self, parent: StateId, tried: Option<StateId>) {
        let chart = self.chart;
        match &chart.state(parent).initial[..] {
            initial if !initial.is_empty() && initial.first().copied() != tried => {
                initial.iter().for_each(|&target| self.want(target, EnteredVia::Initial(parent)));
            }
            _ if chart.is_parallel(parent) => {
                self.wanted.extend(chart.substates(parent).map(|region| (region, EnteredVia::Region(parent))))
            }
            _ if !self.starts_at_first_child => {
                self.wanted.extend(chart.substates(parent).map(|child| (child, EnteredVia::AnyChild(parent))))
            }
            _ => {
                self.wanted.extend(chart.substates(parent).next().map(|first| (first, EnteredVia::FirstChild(parent))))
            }
        }
    }

    /// What would enter `state`, if the transition does.
    pub fn via(mut self, state: StateId) -> Option<EnteredVia> {
        let chart = self.chart;
        let path: Vec<StateId> = chart.lineage(state).take_while(|&above| above != self.domain).collect();
        let mut way = None;
        for &child in path.iter().rev() {
            let parent = chart.parent(child)?;
            if !self.wanted.iter().any(|&(wanted, _)| wanted != parent && chart.contains(parent, wanted)) {
                let remember = chart.state(parent).remember.filter(|_| parent != self.domain);
                if !remember.is_some_and(|depth| self.recall(parent, depth)) {
                    self.start(parent, None);
                }
            }
            let chosen = self.wanted.iter().find(|(wanted, _)| chart.contains(child, *wanted)).map(|(_, way)| *way);
            way = Some(chosen.or(chart.is_parallel(parent).then_some(EnteredVia::Region(parent)))?);
        }
        way
    }
}

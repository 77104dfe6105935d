//! All that one machine did in one frame, and why.

mod guard;
mod hop;
mod input;
mod json;
mod reporter;

use statescope_core::def::Trigger;
use statescope_core::{
    Answer, CandidateNo, Chart, EventId, EventKind, Literal, Loss, Nanos, RuleId, Snapshot, StateId, VarId,
};
use statescope_recorder::{Frame, Replica};

pub use self::guard::{GuardReport, Reading};
pub use self::hop::Hop;
pub use self::input::Input;
pub use self::reporter::Reporter;
use crate::Outcome;

/// One machine in one frame.
#[derive(Clone, Debug)]
pub struct FrameReport {
    /// Which frame.
    pub frame: Frame,
    /// The game's time in it.
    pub time: Nanos,
    /// The machine at the end of the frame.
    pub machine: Replica,
    /// The machine at its start.
    pub before: Snapshot,
    /// How many steps it took.
    pub steps: usize,
    /// One for each offer, and one for each event that was sent or dropped without an offer.
    pub events: Vec<EventReport>,
    /// In order of collection.
    pub candidates: Vec<Candidate>,
    /// The timers and polled rules that were tried and gave no candidate. The polled ones are derived.
    pub passed_over: Vec<Tried>,
    /// Its exits, actions, writes and entries, in order.
    pub chain: Vec<Link>,
    /// What deserves a warning: a loop, a fall back to a first child, or the debugger's doing.
    pub remarks: Vec<String>,
    /// The rounds of its chains, in order.
    pub hops: Vec<Hop>,
    /// What the game gave it, in order.
    pub inputs: Vec<Input>,
    /// Whether it was destroyed in this frame.
    pub destroyed: bool,
    checks: Vec<guard::Check>,
}

/// An event in a frame.
#[derive(Clone, Debug, PartialEq)]
pub struct EventReport {
    /// Which event.
    pub id: EventId,
    /// Its name's id.
    pub kind: EventKind,
    /// Its name.
    pub name: String,
    /// When it was sent, by the machine's clock.
    pub born: Nanos,
    /// Its payload.
    pub fields: Vec<(String, Literal)>,
    /// Whether it was offered.
    pub offered: bool,
    /// The states that it visited, in order.
    pub route: Vec<(StateId, Answer)>,
    /// The rules that were tried for it, global ones first.
    pub tried: Vec<Tried>,
    /// The states that consumed it. A global rule counts as the root's.
    pub consumers: Vec<StateId>,
    /// What came of it.
    pub outcome: Outcome,
}

/// A rule that was tried.
#[derive(Clone, Debug, PartialEq)]
pub struct Tried {
    /// Which rule.
    pub rule: RuleId,
    /// Its guard's values at that point.
    pub guard: Option<GuardReport>,
    /// What came of it.
    pub result: Trial,
}

/// What came of trying a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    /// It became a candidate.
    Taken,
    /// Its guard was false.
    Refused,
    /// It is a pop, and the stack has nothing for it.
    NothingToPop,
    /// It is polled and holds, but its targets are active already.
    Satisfied,
}

/// A rule or a request that went to arbitration.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// Which of the frame's steps, from 1.
    pub step: usize,
    /// Its number in that step.
    pub no: CandidateNo,
    /// The state that it came from.
    pub source: StateId,
    /// What it is.
    pub via: Via,
    /// The event that it answers.
    pub event: Option<(EventId, EventKind)>,
    /// Its guard's values.
    pub guard: Option<GuardReport>,
    /// None if the trace ends before arbitration.
    pub verdict: Option<Verdict>,
}

/// What a candidate is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Via {
    Rule(RuleId),
    Request { target: StateId, forced: bool },
}

/// What the arbiter said.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It took effect.
    Won,
    /// It had no effect.
    Lost {
        /// Why, as recorded.
        why: Loss,
        /// Why, in a few words: `parent outranks child`.
        reason: String,
        /// To whom: the winner, the satisfied rule, or the lock with its values.
        to: Option<String>,
    },
}

/// One thing that a chain did.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Link {
    Exit(StateId),
    Call(String),
    Set(VarId, Literal),
    Raise(String),
    Enter(StateId),
}

impl Link {
    /// `exit Attack`, or `hp = 75`.
    pub fn describe(&self, chart: &Chart) -> String {
        match self {
            Self::Exit(state) => format!("exit {}", chart.state_name(*state)),
            Self::Call(name) => format!("run {name}"),
            Self::Set(var, value) => format!("{} = {value}", chart.var_name(*var)),
            Self::Raise(event) => format!("raise {event}"),
            Self::Enter(state) => format!("enter {}", chart.state_name(*state)),
        }
    }
}

impl Tried {
    /// What came of it in words: `false: stamina is 8`, or `asks for Hit`.
    pub fn describe(&self, chart: &Chart) -> String {
        match self.result {
            Trial::Taken => {
                chart.rule_goal(self.rule).map_or_else(|| "reacts".to_owned(), |goal| format!("asks for {goal}"))
            }
            Trial::Refused => self.guard.as_ref().map_or_else(|| "false".to_owned(), GuardReport::describe),
            Trial::NothingToPop => "nothing to pop".to_owned(),
            Trial::Satisfied => "holds, and is there already".to_owned(),
        }
    }
}

impl Candidate {
    /// Its rule, unless it is a request.
    pub fn rule(&self) -> Option<RuleId> {
        if let Via::Rule(rule) = self.via { Some(rule) } else { None }
    }

    /// Whether it took effect.
    pub fn won(&self) -> bool {
        self.verdict == Some(Verdict::Won)
    }

    /// Whose it is: a state's name, `global` or `debugger`.
    pub fn owner<'a>(&self, chart: &'a Chart) -> &'a str {
        match self.via {
            Via::Rule(rule) => chart.rule_owner(rule),
            Via::Request { forced: true, .. } => "debugger",
            Via::Request { .. } => chart.state_name(self.source),
        }
    }

    /// Where it goes; a reaction goes nowhere.
    pub fn goal(&self, chart: &Chart) -> Option<String> {
        match self.via {
            Via::Rule(rule) => chart.rule_goal(rule),
            Via::Request { target, .. } => Some(chart.state_name(target).to_owned()),
        }
    }

    /// What made it a candidate: `Damage #89`, `after 400 ms` or `request`.
    pub fn trigger(&self, chart: &Chart) -> String {
        match (self.via, self.event) {
            (Via::Request { .. }, _) => "request".to_owned(),
            (Via::Rule(rule), Some((id, kind))) if chart.rule(rule).trigger != Trigger::Done => {
                format!("{} {id}", chart.event_name(kind).unwrap_or_default())
            }
            (Via::Rule(rule), _) => chart.rule(rule).label(),
        }
    }

    /// `Alive -> Hit (Damage #89)`.
    pub fn describe(&self, chart: &Chart) -> String {
        let goal = self.goal(chart).map(|goal| format!(" -> {goal}")).unwrap_or_default();
        format!("{}{goal} ({})", self.owner(chart), self.trigger(chart))
    }
}

impl EventReport {
    /// Its outcome in words, with who consumed it: `consumed by Alive`.
    pub fn describe(&self, chart: &Chart) -> String {
        let by_global = self.tried.iter().any(|tried| tried.result == Trial::Taken && chart.rule(tried.rule).global);
        let names: Vec<&str> = self.consumers.iter().map(|&state| chart.state_name(state)).collect();
        let consumers = if by_global { "a global rule".to_owned() } else { names.join(", ") };
        match self.outcome.describe(chart) {
            outcome if consumers.is_empty() => outcome,
            outcome if outcome == "consumed" => format!("consumed by {consumers}"),
            outcome => format!("consumed by {consumers}; {outcome}"),
        }
    }

    /// The rules of `state` that were tried for it; with none, the global ones.
    pub fn tried_at(&self, chart: &Chart, state: Option<StateId>) -> impl Iterator<Item = &Tried> {
        self.tried.iter().filter(move |tried| {
            let rule = chart.rule(tried.rule);
            state == (!rule.global).then_some(rule.source)
        })
    }
}

/// What a state said to an event when it tried no rule.
pub fn describe_answer(machine: &Replica, answer: Answer) -> &'static str {
    match (answer, machine.origin == statescope_recorder::Origin::Native) {
        (Answer::Ignored, true) => "no rule",
        (Answer::Ignored, false) => "ignored it",
        (Answer::Pending, _) => "defers it",
        (Answer::Consumed, true) => "consumed it in code",
        (Answer::Consumed, false) => "consumed it",
    }
}

impl FrameReport {
    /// The machine's chart.
    pub fn chart(&self) -> &Chart {
        &self.machine.chart
    }

    /// The paths of the leaves that are active at the end of the frame.
    pub fn paths(&self) -> Vec<String> {
        self.machine.snapshot.leaves(self.chart()).map(|leaf| self.chart().path(leaf)).collect()
    }

    /// Any rule's guard with its values at the end of the frame.
    pub fn guard_now(&self, rule: RuleId) -> Option<GuardReport> {
        let chart = self.chart();
        Some(GuardReport::new(
            chart.guard(rule)?,
            chart,
            &self.machine.snapshot,
            (chart.rule(rule).source, None),
            &self.checks,
        ))
    }

    /// A state's lock with its values at the end of the frame.
    pub fn lock_now(&self, state: StateId) -> Option<GuardReport> {
        let chart = self.chart();
        Some(GuardReport::new(chart.lock(state)?, chart, &self.machine.snapshot, (state, None), &self.checks))
    }
}

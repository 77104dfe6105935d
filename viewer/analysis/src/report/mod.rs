//! All that one machine did in one frame, and why.

mod candidate;
mod derived;
mod entities;
mod event;
mod guard;
mod input;
mod json;
mod memory;
mod polls;
mod reporter;
mod round;
mod tick;

use statescope_core::{Asker, CandidateNo, Chart, Entity, Leaves, Literal, Nanos, RuleId, Snapshot, StateId, VarId};
use statescope_trace::{Frame, Replica};

pub(crate) use self::candidate::describe_loss;
pub use self::candidate::{Candidate, Verdict};
pub use self::event::{EventReport, Trial, Tried, describe_answer};
pub use self::guard::{GuardReport, Reading};
pub use self::input::Input;
pub use self::memory::{BufferedEvent, HeldEvent, status_word};
pub(crate) use self::reporter::Reporter;
pub use self::round::{Author, PostedEvent, Request, Round, SentEvent, Write};
pub use self::tick::{Call, TickReport};
pub use statescope_trace::steps::Via;

/// One machine in one frame.
#[derive(Clone, Debug)]
pub struct FrameReport {
    /// Which frame.
    pub frame: Frame,
    /// The game's time in it.
    pub time: Nanos,
    /// Whether the trace skips the frame, so that its time is estimated from the frames around it.
    pub time_is_estimated: bool,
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
    pub chain: Vec<Effect>,
    /// What deserves a warning: a loop, a fall back to a first child, or the debugger's doing.
    pub remarks: Vec<String>,
    /// The rounds of its chains, in order.
    pub rounds: Vec<Round>,
    /// The changes of its variables, in order.
    pub writes: Vec<Write>,
    /// The events that were sent to it or that it raised, in order.
    pub sent: Vec<SentEvent>,
    /// The events that it sent to other machines, in order.
    pub posted: Vec<PostedEvent>,
    /// The transitions that were requested, in order.
    pub requests: Vec<Request>,
    /// What the game gave it, in order.
    pub inputs: Vec<Input>,
    /// The rules of a chain that was cut off as a loop.
    pub cycle: Vec<RuleId>,
    /// If the game called the machine several times in the frame: the same, for each call apart and in order.
    pub ticks: Vec<TickReport>,
    /// How long the frame lasted by the game's clock, if the trace has the frame before.
    pub frame_time: Option<Nanos>,
    /// Whether the trace ends in this frame without being closed, so that more may have happened in it.
    pub is_unfinished: bool,
    /// Whether it was destroyed in this frame.
    pub destroyed: bool,
    checks: Vec<guard::Check>,
    /// Filled by [`name_entities`](Self::name_entities).
    entity_names: Vec<(Entity, std::sync::Arc<str>)>,
}

/// One thing that a chain did.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Effect {
    Exit(StateId),
    /// A named action, with its parameters.
    Call(String, Vec<(String, Literal)>),
    /// An event for another machine, or for none if the entity is absent.
    Send {
        event: String,
        to: Option<Entity>,
        fields: Vec<(String, Literal)>,
    },
    Set(VarId, Literal),
    Raise(String),
    Enter(StateId),
    /// A save or a snapshot replaced the machine, and these leaves are then active.
    Load(Leaves),
    /// The machine moved to a reloaded chart, after doing this in the old one.
    Reload(Vec<String>),
}

impl Effect {
    /// `exit Attack`, or `hp = 75`.
    pub fn describe(&self, report: &FrameReport) -> String {
        let chart = report.chart();
        let list = |fields: &[(String, Literal)]| -> String {
            fields.iter().map(|(name, value)| format!(" {name}={}", report.value_text(value))).collect()
        };
        match self {
            Self::Exit(state) => format!("exit {}", chart.unique_name(*state)),
            Self::Call(name, params) => format!("run {name}{}", list(params)),
            Self::Send { event, to: None, .. } => format!("send {event} to nobody, as the entity is absent"),
            Self::Send { event, to, fields } => {
                format!("send {event}{} to {}", list(fields), report.value_text(&(*to).into()))
            }
            Self::Set(var, value) => format!("{} = {}", chart.var_name(*var), report.value_text(value)),
            Self::Raise(event) => format!("raise {event}"),
            Self::Enter(state) => format!("enter {}", chart.unique_name(*state)),
            Self::Reload(before) => [&before[..], &["reload the chart".to_owned()]].concat().join(", "),
            Self::Load(leaves) => {
                let names: Vec<&str> = leaves.iter().map(|&leaf| chart.unique_name(leaf)).collect();
                format!("load {}", names.join(" and ")).trim_end().to_owned()
            }
        }
    }
}

impl FrameReport {
    /// What is said of the last frame of a trace that was not closed.
    pub(crate) const UNFINISHED: &str = "the recording breaks off in this frame, so the end of it may be missing";

    /// The report of a frame in which nothing has happened yet.
    fn new(machine: Replica, frame: Frame, time: Nanos) -> Self {
        Self {
            frame,
            time,
            time_is_estimated: false,
            before: machine.snapshot.clone(),
            machine,
            steps: 0,
            events: Vec::new(),
            candidates: Vec::new(),
            passed_over: Vec::new(),
            chain: Vec::new(),
            remarks: Vec::new(),
            rounds: Vec::new(),
            writes: Vec::new(),
            sent: Vec::new(),
            posted: Vec::new(),
            requests: Vec::new(),
            cycle: Vec::new(),
            ticks: Vec::new(),
            frame_time: None,
            is_unfinished: false,
            inputs: Vec::new(),
            destroyed: false,
            checks: Vec::new(),
            entity_names: Vec::new(),
        }
    }

    /// The candidates of the latest step with their positions, the last first. A frame may have very many steps.
    fn step_candidates(&self) -> impl Iterator<Item = (usize, &Candidate)> {
        self.candidates.iter().enumerate().rev().take_while(|(_, candidate)| candidate.step == self.steps)
    }

    /// The position of a candidate of the latest step.
    fn candidate(&self, no: CandidateNo) -> Option<usize> {
        self.step_candidates().find(|(_, candidate)| candidate.no == no).map(|(index, _)| index)
    }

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
        if let Some(derived) = self.derived_guard(rule) {
            return Some(derived);
        }
        let chart = self.chart();
        Some(GuardReport::new(
            chart.guard(rule)?,
            chart,
            &self.machine.snapshot,
            (Asker::Rule(rule), chart.rule(rule).source, None),
            &self.checks,
        ))
    }

    /// A state's lock with its values at the end of the frame.
    pub fn lock_now(&self, state: StateId) -> Option<GuardReport> {
        let chart = self.chart();
        Some(GuardReport::new(
            chart.lock(state)?,
            chart,
            &self.machine.snapshot,
            (Asker::Lock(state), state, None),
            &self.checks,
        ))
    }
}

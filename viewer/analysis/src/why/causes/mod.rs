//! Causes beyond one machine's reasons: through a variable to what wrote it, and through an event to who sent it.

mod links;
mod writes;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

use serde::Serialize;
use statescope_core::EventId;
use statescope_trace::{Frame, MachineId};

use self::links::Next;
use super::index::HistoryIndex;
use super::{Lead, Reason};
use crate::Trace;
use crate::history::MachineHistory;
use crate::messages::MessageLog;
use crate::report::FrameReport;

/// How many frames of another machine are read, back from where a cause leads into it.
const REACH: i64 = 3600;
/// An answer follows the leads of this many reasons, and has at most this many chains.
const MOST_REASONS: usize = 3;
const MOST_CHAINS: usize = 3;

/// How far back causes are followed. Each level lists five more writes of a variable, and six more causes of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Depth(pub u8);

impl Depth {
    /// No causes are followed.
    pub const NONE: Self = Self(0);
    /// A variable's last few writes, and the causes of the latest.
    pub const USUAL: Self = Self(1);

    fn writes(self) -> usize {
        5 * usize::from(self.0)
    }

    fn links(self) -> usize {
        6 * usize::from(self.0)
    }
}

/// What lies behind one variable's value, or one event.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CauseChain {
    /// `what wrote minions`, or `what sent Died #3`.
    pub title: String,
    /// The latest first. One that is deeper than the one before it is its cause.
    pub causes: Vec<Cause>,
    /// Whether a greater [`Depth`] would show more.
    pub has_more: bool,
}

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cause {
    /// How many causes lie between it and what the chain is about.
    pub depth: usize,
    /// The frame in which it happened.
    pub frame: Frame,
    /// In which machine.
    #[serde(skip)]
    pub machine: MachineId,
    /// That machine's name.
    #[serde(rename = "machine")]
    pub name: Arc<str>,
    /// The event of that machine which it is about.
    pub event: Option<EventId>,
    /// What, as a clause without a full stop.
    pub text: String,
}

impl Cause {
    fn new(report: &FrameReport, event: Option<EventId>, text: String) -> Self {
        let (machine, name) = (report.machine.id, Arc::clone(&report.machine.name));
        Self { depth: 0, frame: report.frame, machine, name, event, text }
    }
}

pub(super) struct CauseFinder<'a> {
    trace: &'a Trace,
    messages: &'a MessageLog,
    depth: Depth,
    /// The machines that causes have led into, each with the frames that were read of it.
    histories: BTreeMap<MachineId, (RangeInclusive<Frame>, Rc<MachineHistory>)>,
    /// Those that they lead into and that have not been read, with the frames wanted.
    missing: BTreeMap<MachineId, RangeInclusive<Frame>>,
}

impl<'a> CauseFinder<'a> {
    pub fn new(trace: &'a Trace, messages: &'a MessageLog, depth: Depth) -> Self {
        Self { trace, messages, depth, histories: BTreeMap::new(), missing: BTreeMap::new() }
    }

    /// Follows the leads of the first reasons. All the machines that are one step further away are read in one pass.
    pub fn follow(&mut self, index: &Rc<HistoryIndex>, reasons: &[Reason]) -> Vec<CauseChain> {
        let leads = reasons.iter().take(if self.depth == Depth::NONE { 0 } else { MOST_REASONS });
        let leads: Vec<Lead> = leads.flat_map(|reason| &reason.leads).copied().collect();
        loop {
            let mut chains = Vec::<CauseChain>::new();
            for &lead in &leads {
                let chain = if chains.len() < MOST_CHAINS { self.chain(index, lead) } else { None };
                chains.extend(chain.filter(|chain| chains.iter().all(|other| other.title != chain.title)));
            }
            let missing = std::mem::take(&mut self.missing);
            if missing.is_empty() || self.trace.is_cancelled() {
                return chains;
            }
            for (machine, history) in MachineHistory::around(self.trace, missing.clone()) {
                self.histories.insert(machine, (missing[&machine].clone(), Rc::new(history)));
            }
        }
    }

    /// Another machine up to a frame, if it has been read.
    fn index_of(&mut self, machine: MachineId, frame: Frame) -> Option<Rc<HistoryIndex>> {
        let known = self.histories.get(&machine);
        if let Some((_, history)) = known.filter(|(frames, _)| frames.contains(&frame)) {
            return Some(Rc::new(HistoryIndex::new(Rc::clone(history), frame)));
        }
        let wanted = [known.map(|(frames, _)| frames), self.missing.get(&machine)].into_iter().flatten();
        let join = |all: RangeInclusive<Frame>, more: &RangeInclusive<Frame>| {
            *all.start().min(more.start())..=*all.end().max(more.end())
        };
        self.missing.insert(machine, wanted.fold(frame.plus(-REACH)..=frame, join));
        None
    }

    fn chain(&mut self, index: &Rc<HistoryIndex>, lead: Lead) -> Option<CauseChain> {
        match lead {
            Lead::Variable(var, frame) => {
                let title = format!("what wrote {}", index.report(frame)?.chart().var_name(var));
                let mut writes = writes::latest(index, var, frame, usize::MAX, self.depth.writes() + 1);
                let has_more = writes.len() > self.depth.writes();
                writes.truncate(self.depth.writes());
                let mut chain = CauseChain { title, causes: Vec::new(), has_more };
                for (position, run) in writes.into_iter().enumerate() {
                    let depth = if position == 0 { self.depth } else { Depth(self.depth.0 - 1) };
                    self.add_links(Next::Writes(run), 1 + depth.links(), &mut chain);
                }
                Some(chain).filter(|chain| !chain.causes.is_empty())
            }
            Lead::Event(id, frame) => {
                // The reasons have all that there is to say of an event that is from no other machine.
                let report = index.report(frame)?;
                let event = report.events.iter().find(|event| event.id == id && event.sender.is_some())?;
                let mut chain =
                    CauseChain { title: format!("what sent {}", event.label()), causes: Vec::new(), has_more: false };
                self.add_links(Next::Event(Rc::clone(index), id, frame), self.depth.links(), &mut chain);
                Some(chain).filter(|chain| !chain.causes.is_empty())
            }
        }
    }

    /// Adds up to `most` causes, each that of the one before.
    fn add_links(&mut self, first: Next, most: usize, chain: &mut CauseChain) {
        let mut next = Some(first);
        for depth in 0..most {
            let Some((cause, following)) = next.take().and_then(|next| self.explain(next)) else { return };
            chain.causes.push(Cause { depth, ..cause });
            next = following;
        }
        chain.has_more |= next.is_some();
    }
}

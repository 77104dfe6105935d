//! Records as readable rows.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{CandidateNo, Chart, EventId, Loss, Nanos, Record, Snapshot, StateId};
use statescope_recorder::{Arrival, Frame, Gap, MachineId, Replica, Visitor, World};

use crate::{Outcome, Trace};

/// What a row is about, to filter by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Topic {
    States,
    Events,
    Rules,
    Variables,
    Trees,
    Steps,
    /// Gaps, loops, warnings and notes.
    Notices,
}

impl Topic {
    /// Every topic.
    pub const ALL: [Self; 7] =
        [Self::States, Self::Events, Self::Rules, Self::Variables, Self::Trees, Self::Steps, Self::Notices];

    fn of(record: Record) -> Self {
        use Record::*;
        match record {
            Enter { .. } | Exit { .. } | Called { .. } | Start | Stop | Done => Self::States,
            Remembered { .. } | Pushed { .. } | Stacked { .. } | Unstacked { .. } | Fade { .. } | Fading { .. } => {
                Self::States
            }
            Sent { .. } | Field { .. } | Scheduled { .. } | Offered { .. } | Answered { .. } => Self::Events,
            Held { .. } | Released { .. } | Kept { .. } | Settled { .. } => Self::Events,
            Refused { .. } | NothingToPop { .. } | Proposed { .. } | Considered { .. } | Requested { .. } => {
                Self::Rules
            }
            Won { .. } | Lost { .. } | Spent { .. } => Self::Rules,
            Set { .. } | Weight { .. } | Reading { .. } | Threshold { .. } | Checked { .. } => Self::Variables,
            Node { .. } => Self::Trees,
            Tick { .. } | Step | Clock { .. } => Self::Steps,
            FellBack { .. } | Looped | Cycle { .. } | Intervened | Expected { .. } | ExpectedRoute { .. } => {
                Self::Notices
            }
        }
    }
}

/// A record in words. `snapshot` is the machine just before it.
pub fn describe(chart: &Chart, snapshot: &Snapshot, record: Record) -> String {
    let state = |state: StateId| chart.state_name(state);
    let text = |symbol| chart.symbol_text(symbol).unwrap_or_default();
    let named = |kind, id| format!("{} {id}", chart.event_name(kind).unwrap_or_default());
    let event = |id: EventId| snapshot.memory.event(id).map_or_else(|| id.to_string(), |event| named(event.kind, id));
    match record {
        Record::Start => "start".to_owned(),
        Record::Tick { dt } => format!("tick {dt}"),
        Record::Step => "step".to_owned(),
        Record::Stop => "stop".to_owned(),
        Record::Done => "the root is done".to_owned(),
        Record::Clock { now, .. } => format!("the clock is set to {now}"),
        Record::Set { var, value } => format!("{} = {}", chart.var_name(var), chart.literal(value.get())),
        Record::Weight { layer, weight } => format!("{} weighs {weight}", state(layer)),
        Record::Requested { target, forced: true, .. } => format!("force {}", state(target)),
        Record::Requested { source, target, .. } => format!("{} requests {}", state(source), state(target)),
        Record::Intervened => "the debugger steps in".to_owned(),
        Record::Sent { id, kind, raised } => format!("{} {}", if raised { "raise" } else { "send" }, named(kind, id)),
        Record::Field { name, value } => format!("with {} = {}", text(name), chart.literal(value.get())),
        Record::Scheduled { delay, .. } => format!("due in {delay}"),
        Record::Offered { id } => format!("offer {}", event(id)),
        Record::Answered { state: by, answer } => format!("{} answers {answer:?}", state(by)),
        Record::Released { id } => format!("{} is released", event(id)),
        Record::Held { id, .. } | Record::Kept { id, .. } | Record::Settled { id, .. } => {
            format!(
                "{}: {}",
                event(id),
                Outcome::of(record).map_or(Outcome::Waiting, |(_, outcome)| outcome).describe(chart)
            )
        }
        Record::Refused { rule } => format!("guard false: {}", chart.describe_rule(rule)),
        Record::NothingToPop { rule } => format!("nothing to pop: {}", chart.describe_rule(rule)),
        Record::Reading { label, value } => format!("a guard reads {} = {}", text(label), chart.literal(value.get())),
        Record::Threshold { cmp, value } => format!("and tests {cmp} {}", chart.literal(value.get())),
        Record::Checked { guard, holds } => format!("{} is {holds}", text(guard)),
        Record::Proposed { no, rule } => format!("candidate {}: {}", ordinal(no), chart.describe_rule(rule)),
        Record::Considered { no, source, target, .. } => {
            format!("candidate {}: {} -> {} by request", ordinal(no), state(source), state(target))
        }
        Record::Won { no } => format!("candidate {} wins", ordinal(no)),
        Record::Lost { no, why } => {
            let why = match why {
                Loss::Outranked(winner) => format!("candidate {} outranks it", ordinal(winner)),
                Loss::Satisfied(rule) => format!("`{}` still holds", chart.describe_rule(rule)),
                Loss::Locked(locked) => format!("{} is locked", state(locked)),
                Loss::StackFull => "the stack is full".to_owned(),
                Loss::SourceLeft => "its state had exited".to_owned(),
                Loss::Said(reason) => text(reason).to_owned(),
            };
            format!("candidate {} loses: {why}", ordinal(no))
        }
        Record::Spent { state: owner, .. } => format!("a timer of {} is spent", state(owner)),
        Record::Exit { state: exited } => format!("exit {}", state(exited)),
        Record::Called { action } => format!("run {}", text(action)),
        Record::Enter { state: entered, .. } => format!("enter {}", state(entered)),
        Record::FellBack { rule, state } => chart.describe_fallback(rule, state),
        Record::Looped => "the chain is cut off as a loop".to_owned(),
        Record::Cycle { rule } => format!("in the loop: {}", chart.describe_rule(rule)),
        Record::Remembered { parent, leaf, .. } => format!("{} remembers {}", state(parent), state(leaf)),
        Record::Pushed { domain } => format!("push under {}", state(domain)),
        Record::Stacked { leaf } => format!("stack {}", state(leaf)),
        Record::Unstacked { popped, .. } => if popped { "pop" } else { "discard an entry of the stack" }.to_owned(),
        Record::Fade { domain, duration: Nanos::ZERO } => format!("cut the fade in {}", state(domain)),
        Record::Fade { domain, duration } => format!("fade in {} for {duration}", state(domain)),
        Record::Fading { leaf, share } => format!("{} fades out from {share:.2}", state(leaf)),
        Record::Node { node, status, .. } => {
            format!(
                "{}: {}",
                chart.nodes()[node.index()].kind,
                status.map_or("idle".to_owned(), |status| format!("{status:?}").to_lowercase())
            )
        }
        Record::Expected { state, within } => format!("the game expects {} within {within} frames", chart.place(state)),
        Record::ExpectedRoute { id, state: next } => {
            format!("the game expects {} on the route of {}", state(next), event(id))
        }
    }
}

fn ordinal(no: CandidateNo) -> u64 {
    u64::from(no.0) + 1
}

/// One record, or a run of like ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Where the run begins and ends.
    pub frames: RangeInclusive<Frame>,
    /// Whose it is; none for a gap or a note.
    pub machine: Option<(MachineId, Arc<str>)>,
    /// What it is about.
    pub topic: Topic,
    /// The run's first record in words.
    pub text: String,
    /// How many records the run has.
    pub count: usize,
    /// Its last record in words, if that reads differently.
    pub last: Option<String>,
    /// The event that it concerns.
    pub event: Option<EventId>,
}

/// Which rows to list.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// Of these frames.
    pub frames: RangeInclusive<Frame>,
    /// Of this machine, or of all.
    pub machine: Option<MachineId>,
    /// About these.
    pub topics: Vec<Topic>,
    /// With this text, in any case.
    pub text: String,
    /// No more than this many.
    pub most: usize,
}

/// The rows that a query asks for. A record that comes again frame after frame, such as a write to one variable, is one row.
pub fn rows(trace: &Trace, query: &Query) -> Vec<Row> {
    let mut lister = Lister {
        query,
        text: query.text.to_lowercase(),
        frame: Frame(0),
        rows: Vec::new(),
        runs: FxHashMap::default(),
    };
    trace.replay(query.frames.clone(), &mut lister);
    lister.rows
}

struct Lister<'a> {
    query: &'a Query,
    text: String,
    frame: Frame,
    rows: Vec<Row>,
    /// The latest row for each thing that can repeat.
    runs: FxHashMap<(MachineId, std::mem::Discriminant<Record>, usize), usize>,
}

impl Lister<'_> {
    #[inline]
    fn row(&self, machine: Option<&Replica>, topic: Topic, text: impl FnOnce() -> String) -> Option<Row> {
        let query = self.query;
        let wanted = machine.zip(query.machine).is_none_or(|(machine, wanted)| machine.id == wanted);
        if !(wanted
            && query.frames.contains(&self.frame)
            && query.topics.contains(&topic)
            && self.rows.len() < query.most)
        {
            return None;
        }
        let text = Some(text()).filter(|text| self.text.is_empty() || text.to_lowercase().contains(&self.text))?;
        let machine = machine.map(|machine| (machine.id, Arc::clone(&machine.name)));
        Some(Row { frames: self.frame..=self.frame, machine, topic, text, count: 1, last: None, event: None })
    }

    fn notice(&mut self, machine: Option<&Replica>, text: &str) {
        self.rows.extend(self.row(machine, Topic::Notices, || text.to_owned()));
    }
}

impl Visitor for Lister<'_> {
    fn begin_frame(&mut self, frame: Frame, _: Nanos) {
        self.frame = frame;
    }

    fn arrive(&mut self, machine: &Replica, arrival: Arrival) {
        if arrival == Arrival::Stated {
            self.notice(
                Some(machine),
                if machine.snapshot.active.is_empty() { "created" } else { "its whole state is told" },
            );
        }
    }

    fn depart(&mut self, machine: &Replica) {
        self.notice(Some(machine), "destroyed");
    }

    fn gap(&mut self, _: &World, why: Gap) {
        self.notice(
            None,
            if why == Gap::Overload { "gap: the recorder could not keep up" } else { "gap: blocks are missing" },
        );
    }

    fn note(&mut self, text: &str) {
        self.notice(None, text);
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        let Some(row) =
            self.row(Some(machine), Topic::of(record), || describe(&machine.chart, &machine.snapshot, record))
        else {
            return;
        };
        let (subject, event) = match record {
            Record::Tick { .. } | Record::Threshold { .. } => (Some(0), None),
            Record::Set { var, .. } => (Some(var.index()), None),
            Record::Weight { layer, .. } => (Some(layer.index()), None),
            Record::Reading { label, .. } => (Some(label.index()), None),
            Record::Checked { guard, holds } => (Some(guard.index() * 2 + usize::from(holds)), None),
            Record::Offered { id } | Record::Kept { id, .. } => (Some(id.index()), Some(id)),
            Record::Sent { id, .. }
            | Record::Held { id, .. }
            | Record::Released { id }
            | Record::Settled { id, .. } => (None, Some(id)),
            _ => (None, None),
        };
        let key = subject.map(|subject| (machine.id, std::mem::discriminant(&record), subject));
        let run = key.and_then(|key| self.runs.get(&key)).map(|&index| &mut self.rows[index]);
        match run.filter(|run| run.frames.end().plus(1) == self.frame) {
            Some(run) => {
                (run.frames, run.count) = (*run.frames.start()..=self.frame, run.count + 1);
                run.last = Some(row.text).filter(|last| *last != run.text);
            }
            None => {
                self.runs.extend(key.map(|key| (key, self.rows.len())));
                self.rows.push(Row { event, ..row });
            }
        }
    }
}

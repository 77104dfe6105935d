//! Records as readable rows.

mod words;

use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{EventId, Nanos, Record};
use statescope_trace::{Frame, Gap, MachineId, Replica, SnapshotReason, UnknownMachine, Visitor, World};

pub use self::words::describe;
use crate::Trace;

/// What a row is about, to filter by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Topic {
    States,
    Events,
    Rules,
    Variables,
    Trees,
    /// Positions and shapes.
    World,
    Steps,
    /// Gaps, loops, warnings and notes.
    Notices,
}

impl Topic {
    /// Every topic.
    pub const ALL: [Self; 8] = [
        Self::States,
        Self::Events,
        Self::Rules,
        Self::Variables,
        Self::Trees,
        Self::World,
        Self::Steps,
        Self::Notices,
    ];

    fn of(record: Record) -> Self {
        use Record::*;
        match record {
            Enter { .. } | Exit { .. } | Called { .. } | Start | Stop | Done => Self::States,
            Remembered { .. } | Pushed { .. } | Stacked { .. } | Unstacked { .. } | Fade { .. } | Fading { .. } => {
                Self::States
            }
            Sent { .. }
            | Sender { .. }
            | Field { .. }
            | Scheduled { .. }
            | Backdated { .. }
            | Offered { .. }
            | Answered { .. } => Self::Events,
            Held { .. } | Released { .. } | Kept { .. } | Settled { .. } => Self::Events,
            Refused { .. } | NothingToPop { .. } | Proposed { .. } | Considered { .. } | Requested { .. } => {
                Self::Rules
            }
            Won { .. } | Lost { .. } | Spent { .. } => Self::Rules,
            Set { .. } | Weight { .. } | Reading { .. } | Threshold { .. } | Checked { .. } => Self::Variables,
            Posted { .. } | PostedField { .. } | Unaddressed { .. } | Delivered { .. } => Self::Events,
            Param { .. } | Delay { .. } => Self::States,
            Node { .. } => Self::Trees,
            Position { .. } | Facing { .. } => Self::World,
            _ if record.is_shape() => Self::World,
            Tick { .. } | Step | End | By { .. } | Clock { .. } => Self::Steps,
            _ => Self::Notices,
        }
    }
}

/// One record, or a run of like ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Where the run begins and ends.
    pub frames: RangeInclusive<Frame>,
    /// The machine that it is about; none for a gap or a note.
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
    trace.replay_while(query.frames.clone(), &mut lister, |lister| lister.rows.len() < query.most);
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

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        let text = match reason {
            SnapshotReason::Keyframe => return,
            SnapshotReason::Loaded => "a save or a snapshot is loaded",
            SnapshotReason::ChartChanged => "moves to another chart",
            SnapshotReason::Resumed => "known again",
            _ if machine.snapshot.active.is_empty() => "created",
            SnapshotReason::Attached => "first seen, already running",
            _ => "its whole state is recorded",
        };
        self.notice(Some(machine), text);
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.notice(Some(machine), "destroyed");
    }

    fn gap(&mut self, _: &World, why: Gap) {
        self.notice(None, &format!("gap: {}", why.describe()));
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        self.notice(Some(machine), &format!("unknown from here: {}", why.describe()));
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        if self.query.machine.is_none_or(|wanted| wanted == machine.id) {
            let UnknownMachine { name, since, why, .. } = machine;
            self.notice(None, &format!("{name} is unknown since frame {since}: {}", why.describe()));
        }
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
            Record::By { origin } => (Some(statescope_trace::format::Bits::to_bits(origin) as usize), None),
            Record::Tick { .. } | Record::End | Record::Threshold { .. } => (Some(0), None),
            _ if Topic::of(record) == Topic::World => (Some(0), None),
            Record::Set { var, .. } => (Some(var.index()), None),
            Record::Weight { layer, .. } => (Some(layer.index()), None),
            Record::Reading { label, .. } => (Some(label.index()), None),
            Record::Checked { guard, holds, .. } => (Some(guard.index() * 2 + usize::from(holds)), None),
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

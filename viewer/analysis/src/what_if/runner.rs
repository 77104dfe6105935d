//! Runs one machine again, and compares each frame with its recording.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use statescope_core::{Answer, Callback, Chart, EventId, Fate, Machine, Record, Snapshot, StateId, Symbol};
use statescope_trace::Replica;
use statescope_trace::replay::{Call, CallReader, Input, Question, RecordedCall};

use super::InputChange;
use super::chart_map::ChartMap;

/// What all machines of one edited chart share.
pub(super) struct EditedChart {
    pub map: ChartMap,
    /// The guards that hold where the recording did not ask them.
    pub holding: Vec<Symbol>,
    /// The code that gave the machine something, or answered an event, anywhere in the recording.
    acting: RefCell<FxHashSet<(StateId, Callback)>>,
}

impl EditedChart {
    pub fn new(map: ChartMap, holding: Vec<Symbol>) -> Self {
        Self { map, holding, acting: RefCell::default() }
    }

    /// A trace does not say which states have code. What never acted in it is taken to do nothing.
    pub fn matters(&self, question: Question) -> bool {
        match question {
            Question::Code(_, callback @ Callback::Action(_), _) => {
                self.acting.borrow().contains(&(StateId::ROOT, callback))
            }
            Question::Code(state, callback @ (Callback::Enter | Callback::Exit | Callback::Event), _) => {
                self.acting.borrow().contains(&(state, callback))
            }
            _ => true,
        }
    }
}

pub(super) struct Runner {
    pub chart: Rc<EditedChart>,
    /// Its observer holds the records of this frame.
    pub machine: Machine<Vec<Record>>,
    reader: CallReader,
    /// What the game could see of the recorded machine in this frame.
    recorded: Vec<Record>,
    /// Its offers of events in this frame, and the events that had an effect.
    offers: Vec<Record>,
    /// What differed before its first call.
    pub start_difference: Option<String>,
    /// Whether the frame began in the middle of a call, and so cannot be run.
    pub is_partial: bool,
    /// Of this frame.
    pub questions: Vec<Question>,
    /// The edits of inputs that are due.
    pub edits: Vec<InputChange>,
}

impl Runner {
    pub fn new(chart: &Rc<EditedChart>, recorded: &Snapshot) -> Self {
        let mut machine = Machine::new(&chart.map.new).observed(Vec::new());
        let snapshot = chart.map.snapshot(recorded);
        let is_partial = machine.restore(&snapshot).is_err();
        Self {
            start_difference: chart.map.difference(recorded, &snapshot),
            chart: Rc::clone(chart),
            machine,
            reader: CallReader::default(),
            recorded: Vec::new(),
            offers: Vec::new(),
            is_partial,
            questions: Vec::new(),
            edits: Vec::new(),
        }
    }

    /// Becomes the recorded machine, as after a load. The frame's comparison goes on.
    pub fn restore(&mut self, recorded: &Snapshot) {
        self.is_partial |= self.machine.restore(&self.chart.map.snapshot(recorded)).is_err();
    }

    #[inline]
    pub fn read(&mut self, recorded: &Replica, record: Record) {
        if record.is_shape() {
            return;
        }
        // What a reload did follows from two charts, and the replay has one.
        self.is_partial |= record == Record::Reload;
        if let Some(mut call) = self.reader.read(recorded, record) {
            self.make(&mut call, recorded);
        }
        self.is_partial |= !self.reader.has_call() && record != Record::Intervened;
        if self.chart.map.was_visible(record) {
            self.recorded.push(record);
        }
        self.offers.extend(Some(record).filter(is_offer));
    }

    pub fn finish_call(&mut self, recorded: &Replica) {
        if let Some(mut call) = self.reader.finish() {
            self.make(&mut call, recorded);
        }
    }

    #[inline]
    fn make(&mut self, call: &mut RecordedCall, recorded: &Replica) {
        if self.is_partial
            || !self.chart.map.translate_call(call)
            || !self.edits.is_empty() && !self.apply_edits(&call.call)
        {
            return;
        }
        if let Call::ExpectRoute(id, _) = &mut call.call {
            // The edited chart may have raised more events, or fewer.
            let ahead = self.machine.memory().next_event().0.wrapping_sub(recorded.snapshot.memory.next_event().0);
            *id = EventId(id.0.wrapping_add(ahead));
        }
        for run in call.code.iter().filter(|run| !run.inputs.is_empty() || run.answer != Answer::Ignored) {
            let state = if matches!(run.callback, Callback::Action(_)) { StateId::ROOT } else { run.state };
            self.chart.acting.borrow_mut().insert((state, run.callback));
        }
        self.questions.extend(call.make(&mut self.machine, &self.chart.holding));
    }

    /// Returns whether the call is still to be made. The machine refuses an input that its chart lacks.
    #[cold]
    fn apply_edits(&mut self, call: &Call) -> bool {
        let (machine, mut is_kept) = (&mut self.machine, true);
        self.edits.retain(|edit| match (edit, call) {
            (InputChange::Send(event, fields), _) => {
                let fields: Vec<_> = fields.iter().map(|(name, value)| (name.as_str(), value.clone())).collect();
                _ = machine.send_with(event, &fields);
                false
            }
            (InputChange::Omit(event), Call::Input(Input::Event { kind, .. }))
                if is_kept && machine.chart().event_name(*kind) == Some(event) =>
            {
                is_kept = false;
                false
            }
            (InputChange::Set(var, value), Call::Tick(_) | Call::Step | Call::Start) => {
                _ = machine.set_named(var, value.clone());
                true
            }
            _ => true,
        });
        is_kept
    }

    /// Whether this frame had other events than the recorded one, or others took effect. Code can ask for the event at hand.
    pub fn take_has_other_cause(&mut self, recorded: &Snapshot) -> bool {
        let is_same = self.offers.drain(..).eq(self.machine.observer().iter().copied().filter(is_offer));
        !is_same || self.machine.memory().next_event() != recorded.memory.next_event()
    }

    /// Ends the frame. Returns the first thing in it that the game could see to differ.
    pub fn compare(&mut self, recorded: &Snapshot) -> Option<String> {
        let map = &self.chart.map;
        let mut was = self.recorded.drain(..);
        let mut now = self.machine.observer().iter().copied().filter(|&record| map.is_visible_now(record));
        let mut pairs =
            std::iter::from_fn(|| Some((was.next(), now.next())).filter(|pair| !matches!(pair, (None, None))));
        let differing = pairs.find(|pair| !matches!(*pair, (Some(was), Some(now)) if map.is_alike(was, now)));
        self.start_difference.take().or_else(|| {
            let (was, now) = differing?;
            let words = |chart: &Chart, snapshot: &Snapshot, record: Option<Record>| match record {
                Some(Record::Set { var, value }) => format!("{} = {}", chart.var_name(var), chart.literal(value)),
                Some(record) => crate::log::describe(chart, snapshot, record),
                None => "nothing more".to_owned(),
            };
            Some(format!(
                "{}, where the recording has {}",
                words(&map.new, &self.machine.snapshot(), now),
                words(&map.old, recorded, was)
            ))
        })
    }
}

fn is_offer(record: &Record) -> bool {
    matches!(record, Record::Offered { .. } | Record::Settled { fate: Fate::Consumed, .. })
}

//! Collects one machine's moments and open questions.

use std::rc::Rc;
use std::sync::Arc;

use statescope_core::{Callback, Chart, Origin};
use statescope_trace::replay::Question;
use statescope_trace::{Frame, MachineId, Replica};

use super::runner::{EditedChart, Runner};
use super::{MachineChanges, Moment, OpenQuestion, WhatIf};

/// One machine during a pass.
pub(super) struct Replayed {
    pub changes: MachineChanges,
    pub runner: Option<Runner>,
    pub is_touched: bool,
    /// Whether its last frame differed.
    pub is_differing: bool,
    /// Whether it has differed and runs on, so that it is compared no more.
    pub has_diverged: bool,
    /// With each question's first frame and count. Whether one matters is known only at the end.
    questions: Vec<(Rc<EditedChart>, Question, Frame, u64)>,
    /// By moment, what its first frame asked.
    asked: Vec<(Rc<EditedChart>, Vec<Question>)>,
}

impl Replayed {
    pub fn new(id: MachineId, name: &Arc<str>) -> Self {
        let (is_edited, refusal, moments, questions, assumes_from, unseen_from) = Default::default();
        let changes = MachineChanges {
            id,
            name: Arc::clone(name),
            is_edited,
            refusal,
            moments,
            questions,
            assumes_from,
            unseen_from,
        };
        let (runner, is_touched, is_differing, has_diverged, questions, asked) = Default::default();
        Self { changes, runner, is_touched, is_differing, has_diverged, questions, asked }
    }

    /// Files a frame's difference, and what it asked that the recording did not.
    #[cold]
    pub fn add(&mut self, frame: Frame, recorded: &Replica, difference: Option<String>, is_whole: bool) {
        let Some(Runner { chart, machine, questions, .. }) = &mut self.runner else { return };
        let asked = std::mem::take(questions);
        // Code that runs on an entry, an exit or an action is part of a difference, and does not hide one.
        let decides = |question: &&Question| {
            !matches!(question, Question::Code(_, Callback::Enter | Callback::Exit | Callback::Action(_), _))
        };
        for &question in asked.iter().filter(decides).filter(|_| is_whole) {
            match self.questions.iter_mut().find(|(of, other, ..)| *other == question && Rc::ptr_eq(of, chart)) {
                Some((.., count)) => *count += 1,
                None => self.questions.push((Rc::clone(chart), question, frame, 1)),
            }
        }
        let Some(detail) = difference else { return };
        let was = recorded.snapshot.leaves(&recorded.chart).map(|leaf| recorded.chart.path(leaf)).collect();
        let moment = Moment { frame, last: frame, was, now: machine.paths(), detail, is_exact: true };
        match self.changes.moments.last_mut() {
            Some(last)
                if self.is_differing
                    && (&last.was, &last.now) == (&moment.was, &moment.now)
                    && (last.was != last.now || last.detail == moment.detail) =>
            {
                last.last = frame
            }
            _ => {
                self.changes.moments.push(moment);
                self.asked.push((Rc::clone(chart), asked));
            }
        }
    }

    pub fn finish(mut self, what_if: &WhatIf) -> MachineChanges {
        let open = |chart: &EditedChart, question, frame, count| {
            chart.matters(question).then(|| describe(&chart.map.new, question, what_if, frame, count))
        };
        for (moment, (chart, asked)) in self.changes.moments.iter_mut().zip(&self.asked) {
            moment.is_exact = asked
                .iter()
                .filter_map(|&question| open(chart, question, moment.frame, 1))
                .all(|question| question.assumed.is_some());
        }
        let questions =
            self.questions.iter().filter_map(|(chart, question, frame, count)| open(chart, *question, *frame, *count));
        let assumes_from = self
            .questions
            .iter()
            .filter(|(chart, question, ..)| !chart.matters(*question))
            .map(|(_, _, frame, _)| *frame)
            .chain(self.changes.assumes_from)
            .min();
        MachineChanges { questions: questions.collect(), assumes_from, ..self.changes }
    }
}

fn describe(chart: &Chart, question: Question, what_if: &WhatIf, frame: Frame, count: u64) -> OpenQuestion {
    let (text, guard) = match question {
        Question::Guard(state, guard) => {
            let name = chart.symbol_text(guard).unwrap_or_default();
            (format!("whether {name} holds for {}", chart.short_path(state)), Some(name.to_owned()))
        }
        Question::Code(state, callback, event) => {
            let event =
                event.and_then(|kind| chart.event_name(kind)).map(|name| format!(" with {name}")).unwrap_or_default();
            (format!("what {} does{event}", Origin::Code(state, callback).describe(chart)), None)
        }
        _ => ("what the game's code does".to_owned(), None),
    };
    OpenQuestion {
        frame,
        count,
        text,
        assumed: guard.as_ref().and_then(|name| what_if.assumed.get(name).copied()),
        guard,
    }
}

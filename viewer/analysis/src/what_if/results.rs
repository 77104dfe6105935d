//! What a replay found.

use std::sync::Arc;

use serde_json::{Value, json};
use statescope_trace::{Frame, MachineId};

use crate::words::counted;

/// What an edit changes for one machine.
#[derive(Clone, Debug, PartialEq)]
pub struct MachineChanges {
    /// Which machine.
    pub id: MachineId,
    /// Its name.
    pub name: Arc<str>,
    /// Whether the edit is of this machine or its chart. If not, it did not run again.
    pub is_edited: bool,
    /// Why it could not run again, if it could not.
    pub refusal: Option<&'static str>,
    /// The differences, by frame.
    pub moments: Vec<Moment>,
    /// What the edited chart asked of the game's code and the recording did not, in order of first asking.
    pub questions: Vec<OpenQuestion>,
    /// The first frame that rests on [`Self::ASSUMPTION`].
    pub assumes_from: Option<Frame>,
    /// The first frame of which its records are missing.
    pub unseen_from: Option<Frame>,
}

/// A difference that the game could have seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Moment {
    /// The first frame that differs.
    pub frame: Frame,
    /// The last of the frames in a row that differ in the same way, as while a shorter timer is overdue.
    pub last: Frame,
    /// The paths of the recorded leaves at the end of `frame`.
    pub was: Vec<String>,
    /// Those with the edit.
    pub now: Vec<String>,
    /// The first thing that differs: `enter Roll, where the recording has enter Hit`.
    pub detail: String,
    /// Whether the recording answers all that the frame asked of the game's code.
    pub is_exact: bool,
}

/// Something that the edited chart asked of the game's code, and the recording cannot answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenQuestion {
    /// When it was first asked.
    pub frame: Frame,
    /// How often it was.
    pub count: u64,
    /// What was asked: `whether has_room holds in Idle`.
    pub text: String,
    /// The guard's name, if it is about one.
    pub guard: Option<String>,
    /// The answer that the user gave in its place.
    pub assumed: Option<bool>,
}

impl MachineChanges {
    /// The error for an edit that touches no machine, and so proves nothing.
    pub const NONE_EDITED: &str = "no machine that the edit is of runs in these frames";

    /// What is taken for granted about the game's code, as a trace does not say which states have any.
    pub const ASSUMPTION: &str = "The game's code was not run. It is assumed to act as recorded, \
        whichever event leads to it, and to ignore events if it never answered one.";

    /// The first frame from which it is unknown whether the edit changes anything.
    pub fn unknown_from(&self) -> Option<Frame> {
        let open = self.questions.iter().filter(|question| question.assumed.is_none());
        open.map(|question| question.frame).chain(self.unseen_from).min()
    }

    /// Whether the trace proves that the edit changes nothing for it.
    pub fn is_same(&self) -> bool {
        self.moments.is_empty() && self.unknown_from().is_none() && self.refusal.is_none()
    }

    /// As `replay --json` prints it, without the trace's name.
    pub fn to_json(&self) -> Value {
        let first = self.moments.first();
        let moment = |Moment { frame, last, was, now, detail, is_exact }: &Moment| json!({"frame": frame, "last": last, "was": was, "now": now, "detail": detail, "exact": is_exact});
        let question = |OpenQuestion { frame, count, text, guard, assumed }: &OpenQuestion| json!({"frame": frame, "count": count, "question": text, "guard": guard, "assumed": assumed});
        json!({
            "machine": &*self.name,
            "diverges": first.map(|moment| moment.frame),
            "was": first.map(|moment| &moment.was),
            "now": first.map(|moment| &moment.now),
            "moments": self.moments.iter().map(moment).collect::<Value>(),
            "unknown_from": self.unknown_from(),
            "assumes_from": self.assumes_from,
            "questions": self.questions.iter().map(question).collect::<Value>(),
            "refused": self.refusal,
        })
    }
}

impl Moment {
    /// `Alive/Hit -> Alive/Roll`, or what differs if the leaves do not.
    pub fn describe(&self) -> String {
        if self.was == self.now {
            self.detail.clone()
        } else {
            format!("{} -> {}", self.was.join(", "), self.now.join(", "))
        }
    }
}

impl OpenQuestion {
    /// The question in a sentence without a full stop.
    pub fn describe(&self) -> String {
        let times = if self.count > 1 {
            format!(", and {}", counted(self.count as usize - 1, "more time", "more times"))
        } else {
            String::new()
        };
        let answer = self.assumed.map(|holds| format!("; assumed {holds}")).unwrap_or_default();
        format!("the recording does not say {} in frame {}{times}{answer}", self.text, self.frame)
    }
}

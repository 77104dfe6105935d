//! The one table of how records are spelled, from which both directions follow.

use statescope_core::Record;

use super::fields::{Field, Members, Out};
use super::names::Names;

macro_rules! records {
    ($($word:literal $variant:ident $({ $($field:ident $key:literal),* })?;)*) => {
        pub(super) fn word(record: Record) -> &'static str {
            match record { $(Record::$variant { .. } => $word,)* }
        }

        pub(super) fn put_fields(record: Record, out: &mut Out, names: &Names) {
            match record {
                $(Record::$variant $({ $($field),* })? => { $($($field.put($key, out, names);)*)? })*
            }
        }

        /// Fails with the key that is missing or wrong.
        #[inline]
        pub(super) fn get(word: &str, from: Members<'_>, names: &Names) -> Result<Record, &'static str> {
            Ok(match word {
                $($word => Record::$variant $({ $($field: Field::get($key, from, names).ok_or($key)?),* })?,)*
                _ => return Err("record"),
            })
        }
    };
}

records! {
    "tick" Tick { dt "dt_ns" };
    "set" Set { var "var", value "value" };
    "start" Start;
    "step" Step;
    "stop" Stop;
    "done" Done;
    "clock" Clock { now "now_ns", next_event "next_event" };
    "weight" Weight { layer "layer", weight "weight" };
    "requested" Requested { source "source", target "target", forced "forced" };
    "intervened" Intervened;
    "sent" Sent { id "id", kind "event", raised "raised" };
    "field" Field { name "name", value "value" };
    "scheduled" Scheduled { delay "delay_ns", key "key" };
    "offered" Offered { id "id" };
    "answered" Answered { state "state", answer "answer" };
    "held" Held { id "id", holder "holder" };
    "released" Released { id "id" };
    "kept" Kept { id "id", why "why" };
    "settled" Settled { id "id", fate "fate" };
    "refused" Refused { rule "rule" };
    "nothing_to_pop" NothingToPop { rule "rule" };
    "reading" Reading { label "name", value "value" };
    "threshold" Threshold { cmp "op", value "value" };
    "checked" Checked { guard "guard", holds "holds" };
    "proposed" Proposed { no "candidate", rule "rule" };
    "considered" Considered { no "candidate", source "source", target "target", forced "forced" };
    "won" Won { no "candidate" };
    "lost" Lost { no "candidate", why "why" };
    "spent" Spent { state "state", timer "timer" };
    "exit" Exit { state "state" };
    "called" Called { action "action" };
    "enter" Enter { state "state", early "early_ns" };
    "fell_back" FellBack { rule "rule", state "state" };
    "looped" Looped;
    "cycle" Cycle { rule "rule" };
    "remembered" Remembered { parent "parent", leaf "leaf", first "first" };
    "pushed" Pushed { domain "domain" };
    "stacked" Stacked { leaf "leaf" };
    "unstacked" Unstacked { index "index", popped "popped" };
    "fade" Fade { domain "domain", duration "duration_ns" };
    "fading" Fading { leaf "leaf", share "share" };
    "node" Node { node "node", status "status", memory "memory" };
    "expected" Expected { state "state", within "within" };
    "expected_route" ExpectedRoute { id "id", state "state" };
}

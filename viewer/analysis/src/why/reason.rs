use std::cmp::Reverse;

use serde::Serialize;
use statescope_core::{Chart, EventId, RuleId, VarId};
use statescope_trace::Frame;

use super::ReasonKind;
use crate::Link;

/// One part of an answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reason {
    /// What sort of reason.
    pub cause: ReasonKind,
    /// The rule that it is about, if any.
    #[serde(skip)]
    pub rule: Option<RuleId>,
    /// That rule in words, with how it leads to the state; else empty.
    #[serde(rename = "rule")]
    pub title: String,
    /// The reason in plain words, as a clause without a full stop.
    pub text: String,
    /// The frames that the text speaks of.
    pub links: Vec<Link>,
    /// What to do about it, where the fault is in the game's code.
    #[serde(skip)]
    pub advice: Option<&'static str>,
    /// What can be followed further back.
    #[serde(skip)]
    pub(super) leads: Vec<Lead>,
}

/// Something in a frame whose own causes may matter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Lead {
    Variable(VarId, Frame),
    Event(EventId, Frame),
}

impl Reason {
    pub(super) fn new(cause: ReasonKind, text: impl Into<String>) -> Self {
        Self {
            cause,
            rule: None,
            title: String::new(),
            text: text.into(),
            links: Vec::new(),
            advice: None,
            leads: Vec::new(),
        }
    }

    /// `subject` says what got as far as the pop.
    pub(super) fn nothing_to_pop(subject: &str) -> Self {
        Self::new(ReasonKind::NothingToPop, format!("{subject}, but the stack had nothing to return to"))
    }

    pub(super) fn of_rule(self, chart: &Chart, rule: Option<RuleId>) -> Self {
        Self { rule, title: rule.map(|rule| chart.describe_rule(rule)).unwrap_or_default(), ..self }
    }

    pub(super) fn and_leads(mut self, leads: impl IntoIterator<Item = Lead>) -> Self {
        self.leads.extend(leads);
        self
    }

    pub(super) fn ranked(self, rank: Relevance) -> RankedReason {
        RankedReason { reason: self, rank }
    }

    pub(super) fn link(mut self, link: Link) -> Self {
        if !self.links.iter().any(|other| (other.frame, other.event) == (link.frame, link.event)) {
            self.links.push(link);
        }
        self
    }

    pub(super) fn and_links(self, links: impl IntoIterator<Item = Link>) -> Self {
        links.into_iter().fold(self, Self::link)
    }

    pub(super) fn and(mut self, (clause, link): Clause) -> Self {
        self.text = format!("{}; {clause}", self.text);
        self.and_links(link)
    }

    pub(super) fn and_maybe(self, clause: Option<Clause>) -> Self {
        clause.into_iter().fold(self, Self::and)
    }
}

/// More words for a reason, with the frame that they speak of.
pub(super) type Clause = (String, Option<Link>);

/// A reason with how relevant it is.
pub(super) struct RankedReason {
    pub reason: Reason,
    pub rank: Relevance,
}

/// The least is the most relevant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Relevance {
    /// It is about the very event that was asked about.
    Asked,
    /// Something tried to get there, and failed. The latest goes first.
    Attempt(Reverse<Frame>),
    /// A rule of an active state waits for its condition or its timer.
    Waiting,
    /// How the machine came to be elsewhere, lately.
    Recent,
    /// Nothing is under way.
    Idle,
    /// The rule could not have run here.
    Remote,
}

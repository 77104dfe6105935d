//! The inspector reports only the states and context after each event. This works out what must have happened between.
//!
//! It tries every result of every guard, and every event that an action may have raised. It keeps the runs that end
//! as the actor did, and states only what all of them share.

use std::collections::{BTreeSet, VecDeque};

use compact_str::CompactString;
use rustc_hash::FxHashSet;
use statescope_core::def::StateKind;
use statescope_core::{Answer, Fate, Leaves, StateId};

use super::definition::{HandlerId, Target};
use super::microstep::{Configuration, HistoryValues, Microstep, Semantics};
use super::select::{Selection, Selector, is_error};

/// A search that takes more microsteps than this assumes that anything can follow.
const MAX_SEARCH: usize = 4_096;
const MAX_ROUNDS: usize = 64;

/// One event, seen from outside.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Observation {
    pub event: CompactString,
    /// In chart order, as is `after`.
    pub before: Leaves,
    pub history: HistoryValues,
    pub after: Leaves,
    pub context_changed: bool,
    pub is_done: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum HandlerResult {
    Won,
    Preempted,
    Refused,
    MayHaveWon,
    /// It was refused or preempted, or not tried at all.
    NotTaken,
}

/// One microstep, as far as it is certain.
#[derive(Clone, Debug, Default)]
pub(super) struct InferredRound {
    /// None for `always`, and where it is not known what the round answered.
    pub event: Option<String>,
    /// Empty unless it is certain.
    pub route: Vec<(StateId, Answer)>,
    pub fate: Option<Fate>,
    pub results: Vec<(HandlerId, HandlerResult)>,
    /// What the certain winners exit and enter.
    pub exits: BTreeSet<StateId>,
    pub entries: BTreeSet<StateId>,
}

/// The first round is the event's. The states may change further after the last, for reasons that are not known.
#[derive(Debug)]
pub(super) struct Inference {
    pub rounds: Vec<InferredRound>,
    /// The `always` handlers that were refused at the end.
    pub refused_at_end: Vec<HandlerId>,
}

/// One thing that XState may do next.
#[derive(Clone, Debug, Default)]
struct Choice {
    event: Option<String>,
    selection: Selection,
    winners: Vec<HandlerId>,
    /// None if anything can follow.
    next: Option<Configuration>,
}

/// None if no run of the definition ends as the actor did.
pub(super) fn infer(semantics: Semantics<'_>, seen: &Observation) -> Option<Inference> {
    let [before, after] = [&seen.before, &seen.after].map(|states| states.iter().copied().collect());
    let mut search = Search { semantics, seen, after, dead_ends: FxHashSet::default(), microsteps: 0 };
    let mut at = Configuration { active: before, history: seen.history.clone(), ..Default::default() };
    let mut choices = search.choices(Some(&seen.event), search.selector(&at).for_event(&seen.event), &at);
    // An error that no state takes is a crash, which has its own status.
    choices.retain(|choice| !is_error(&seen.event) || choice.is_taken() || choice.selection.is_forbidden);
    let mut rounds = Vec::new();
    loop {
        choices.retain(|choice| choice.next.as_ref().is_none_or(|next| search.can_end_as_seen(next)));
        let first = choices.first()?;
        let is_certain = choices.iter().all(|other| (&other.winners, &other.event) == (&first.winners, &first.event));
        let has_one_trigger = choices.iter().all(|other| other.event == first.event && other.is_known());
        rounds.push(if rounds.is_empty() || has_one_trigger { search.merge(&choices, &at) } else { list(&choices) });
        match &first.next {
            Some(next) if is_certain && choices.iter().all(Choice::is_known) && rounds.len() < MAX_ROUNDS => {
                at = next.clone();
            }
            _ => break,
        }
        let can_stop;
        (choices, can_stop) = search.successors(&at);
        if can_stop && search.is_as_seen(&at) {
            break;
        }
    }
    Some(Inference { rounds, refused_at_end: search.refused_at_end(&at) })
}

/// A round of which only the handlers that may have run are known.
fn list(choices: &[Choice]) -> InferredRound {
    let handlers: BTreeSet<_> = choices.iter().flat_map(|choice| &choice.winners).collect();
    let results = handlers.into_iter().map(|&id| (id, HandlerResult::MayHaveWon)).collect();
    InferredRound { results, ..InferredRound::default() }
}

impl Choice {
    fn is_known(&self) -> bool {
        self.next.is_some()
    }

    fn is_taken(&self) -> bool {
        !self.is_known() || !self.selection.taken.is_empty()
    }

    fn result(&self, id: HandlerId) -> Option<HandlerResult> {
        if self.winners.contains(&id) {
            Some(if self.is_known() { HandlerResult::Won } else { HandlerResult::MayHaveWon })
        } else if self.selection.taken.contains(&id) {
            Some(HandlerResult::Preempted)
        } else {
            self.selection.refused.contains(&id).then_some(HandlerResult::Refused)
        }
    }
}

struct Search<'a> {
    semantics: Semantics<'a>,
    seen: &'a Observation,
    /// The states in which the actor ended.
    after: BTreeSet<StateId>,
    /// From none of these can the actor end as it did.
    dead_ends: FxHashSet<Configuration>,
    microsteps: usize,
}

impl<'a> Search<'a> {
    fn selector<'b>(&self, at: &'b Configuration) -> Selector<'b>
    where
        'a: 'b,
    {
        Selector { chart: self.semantics.chart, definition: self.semantics.definition, active: &at.active }
    }

    fn is_as_seen(&self, at: &Configuration) -> bool {
        at.active == self.after && (at.effects.may_assign || !self.seen.context_changed)
    }

    fn can_end_as_seen(&mut self, start: &Configuration) -> bool {
        let (mut visited, mut queue) = (FxHashSet::default(), VecDeque::from([start.clone()]));
        while let Some(at) = queue.pop_front() {
            if self.dead_ends.contains(&at) || !visited.insert(at.clone()) {
                continue;
            }
            if self.microsteps > MAX_SEARCH {
                return true;
            }
            let (choices, can_stop) = self.successors(&at);
            if can_stop && self.is_as_seen(&at) || !choices.iter().all(Choice::is_known) {
                return true;
            }
            queue.extend(choices.into_iter().filter_map(|choice| choice.next));
        }
        self.dead_ends.extend(visited);
        false
    }

    /// The microsteps that may follow, and whether XState may also stop here.
    fn successors(&mut self, at: &Configuration) -> (Vec<Choice>, bool) {
        let semantics = self.semantics;
        if semantics.is_finished(StateId::ROOT, &at.active) && semantics.kind(StateId::ROOT) != StateKind::Parallel {
            return (Vec::new(), true);
        }
        let (mut choices, idle): (Vec<_>, Vec<_>) =
            self.choices(None, self.selector(at).for_always(), at).into_iter().partition(Choice::is_taken);
        for next in choices.iter_mut().filter_map(|choice| choice.next.as_mut()) {
            next.may_skip_always = next.active == at.active;
        }
        let is_done = self.seen.is_done && at.active == self.after;
        if idle.is_empty() && !at.may_skip_always {
            return (choices, is_done);
        }

        let mut events = Vec::new();
        for (index, state) in at.finished.iter().enumerate() {
            let mut rest = at.clone();
            rest.finished.remove(index);
            events.extend(semantics.definition.node(*state).map(|node| (node.done_event.as_str(), rest)));
        }
        // A wildcard's own text stands for the events that only it matches.
        let handlers = at.active.iter().flat_map(|&state| semantics.definition.handlers_of(state));
        let types: BTreeSet<&str> = handlers.filter_map(|(_, handler)| handler.event.as_deref()).collect();
        let raised = types.into_iter().filter(|event| at.effects.may_raise && !event.starts_with("xstate."));
        events.extend(raised.map(|event| (event, at.clone())));
        for (event, at) in events {
            let taken = self.choices(Some(event), self.selector(&at).for_event(event), &at);
            choices.extend(taken.into_iter().filter(Choice::is_taken));
        }
        (choices, true)
    }

    fn choices(&mut self, event: Option<&str>, selections: Option<Vec<Selection>>, at: &Configuration) -> Vec<Choice> {
        let unknown = Choice { event: event.map(str::to_owned), ..Choice::default() };
        let Some(selections) = selections else { return vec![unknown] };
        let mut choices = Vec::new();
        for selection in selections {
            let has_cut = selection.taken.iter().any(|&id| self.semantics.definition.handler(id).rule.is_none());
            let Some(sets) = self.semantics.possible_winners(&selection.taken, at).filter(|_| !has_cut) else {
                choices.push(Choice { winners: selection.taken.clone(), selection, ..unknown.clone() });
                continue;
            };
            for winners in sets {
                self.microsteps += 1;
                let next = Some(self.semantics.microstep(&winners, at).next)
                    .filter(|next| self.semantics.is_legal(&next.active));
                choices.push(Choice { selection: selection.clone(), winners, next, ..unknown.clone() });
            }
        }
        choices
    }

    /// What all of `choices`, which answer the same event, have in common.
    fn merge(&self, choices: &[Choice], at: &Configuration) -> InferredRound {
        let Some(first) = choices.first() else { return InferredRound::default() };
        // A wildcard does not give away a raised event's type.
        if first.event.as_ref().is_some_and(|event| event.ends_with('*') && *event != self.seen.event) {
            return list(choices);
        }
        let tried = choices.iter().flat_map(|choice| choice.selection.refused.iter().chain(&choice.selection.taken));
        let result = |id| {
            let all: BTreeSet<_> = choices.iter().map(|choice| choice.result(id)).collect();
            match all.first() {
                Some(Some(only)) if all.len() == 1 => *only,
                _ if choices.iter().any(|choice| choice.winners.contains(&id)) => HandlerResult::MayHaveWon,
                _ => HandlerResult::NotTaken,
            }
        };
        let mut results: Vec<_> = tried.collect::<BTreeSet<_>>().into_iter().map(|&id| (id, result(id))).collect();
        // In the order of a route: inner states first.
        let depth = |id| self.semantics.chart.lineage(self.semantics.definition.handler(id).source).len();
        results.sort_by_key(|&(id, _)| std::cmp::Reverse(depth(id)));

        let has_one_route = choices.iter().all(|other| other.selection.route == first.selection.route);
        let route = if has_one_route { first.selection.route.clone() } else { Vec::new() };
        let fate = if choices.iter().any(|choice| !choice.is_known() && choice.winners.is_empty()) {
            Fate::Unknown
        } else if choices.iter().all(Choice::is_taken) || route.iter().any(|(_, answer)| *answer == Answer::Consumed) {
            Fate::Consumed
        } else if choices.iter().any(Choice::is_taken) {
            Fate::Unknown
        } else {
            Fate::Ignored
        };
        let winners = results.iter().filter(|(_, result)| *result == HandlerResult::Won).map(|(id, _)| *id);
        let Microstep { exits, entries, .. } = self.semantics.microstep(&winners.collect::<Vec<_>>(), at);
        InferredRound { event: first.event.clone(), route, fate: Some(fate), results, exits, entries }
    }

    /// An actor rests only once its `always` guards are all false, unless a transition can leave it as it is.
    fn refused_at_end(&self, last_known: &Configuration) -> Vec<HandlerId> {
        let at = Configuration { active: self.after.clone(), ..last_known.clone() };
        let handlers = at.active.iter().flat_map(|&state| self.semantics.definition.handlers_of(state));
        let always: Vec<_> = handlers.filter(|(_, handler)| handler.event.is_none()).collect();
        let all_move = always.iter().all(|&(id, handler)| {
            let has_fixed_targets = handler.targets.iter().all(|target| matches!(target, Target::State(_)));
            handler.guard.is_some()
                && has_fixed_targets
                && self.semantics.microstep(&[id], &at).next.active != at.active
        });
        if all_move && !self.seen.is_done { always.into_iter().map(|(id, _)| id).collect() } else { Vec::new() }
    }
}

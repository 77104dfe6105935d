//! What each state does with an event.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Chart;
use crate::def::{Matching, Semantics, Trigger};
use crate::{EventKind, Nanos, RuleId, StateId};

/// What rules match on: an event that the chart mentions, or one of the constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HandlerKey(u16);

impl HandlerKey {
    /// Stands for `*` in a handler, and for an event that the chart does not mention in a look-up.
    const ANY: Self = Self(u16::MAX);
    /// Stands for no event, for `always` rules.
    pub const ALWAYS: Self = Self(u16::MAX - 1);

    fn bit(self) -> u64 {
        1 << (self.0 % 64)
    }
}

/// All that one state does about one key.
#[derive(Debug)]
pub(crate) struct Handler {
    key: HandlerKey,
    /// In the order in which they are tried.
    pub rules: Box<[RuleId]>,
    /// Whether the state holds the event, and then for how long.
    pub defer: Option<Option<Nanos>>,
}

/// One state's handlers, or the global ones, sorted by key.
#[derive(Debug, Default)]
pub(crate) struct Handlers {
    sorted: Box<[Handler]>,
    /// The [bits](HandlerKey::bit) of all keys that may have a handler. Most states on a route have none, and need no search.
    keys: u64,
}

impl Handlers {
    fn new(sorted: Box<[Handler]>) -> Self {
        let bits = |handler: &Handler| if handler.key == HandlerKey::ANY { u64::MAX } else { handler.key.bit() };
        Self { keys: sorted.iter().map(bits).fold(0, |all, bits| all | bits), sorted }
    }

    #[inline]
    pub fn get(&self, key: HandlerKey) -> Option<&Handler> {
        if self.keys & key.bit() == 0 {
            return None;
        }
        match self.sorted.binary_search_by_key(&key, |handler| handler.key) {
            Ok(index) => Some(&self.sorted[index]),
            Err(_) => self.sorted.last().filter(|handler| handler.key == HandlerKey::ANY && key != HandlerKey::ALWAYS),
        }
    }
}

impl Chart {
    pub(super) fn list_handlers(&mut self) {
        // By event, the events that a rule for it takes.
        let mut takes = vec![Vec::new(); self.events.fixed_len()];
        for (index, name) in self.events.iter().enumerate() {
            self.matching_events(name).for_each(|matched| takes[matched].push(HandlerKey(index as u16)));
        }
        for index in 0..self.rows.len() {
            self.logic[index].handlers = self.handlers_of(StateId::at(index), false, &takes);
        }
        self.global_handlers = self.handlers_of(StateId::ROOT, true, &takes);
    }

    fn handlers_of(&self, state: StateId, global: bool, takes: &[Vec<HandlerKey>]) -> Handlers {
        let keys = |name: &str| {
            self.events.fixed_number(name).filter(|_| name != "*").map_or(&[HandlerKey::ANY][..], |event| &takes[event])
        };
        let mut lists: BTreeMap<HandlerKey, (Vec<RuleId>, Option<Option<Nanos>>)> = BTreeMap::new();
        for &id in self.rules_of(state).iter().filter(|&&id| self.rule(id).global == global) {
            let mut file = |key| lists.entry(key).or_default().0.push(id);
            match &self.rule(id).trigger {
                Trigger::On(names) => names.iter().flat_map(|name| keys(name)).copied().for_each(file),
                Trigger::Done => {
                    if let Some(done) = self.logic[state.index()].done {
                        file(HandlerKey(done.0));
                    }
                }
                Trigger::Always => file(HandlerKey::ALWAYS),
                Trigger::After(_) | Trigger::When => {}
            }
        }
        for defer in self.state(state).defer.iter().filter(|_| !global) {
            keys(&defer.event).iter().for_each(|&key| lists.entry(key).or_default().1 = Some(defer.limit));
        }

        let (any_rules, any_defer) = lists.get(&HandlerKey::ANY).cloned().unwrap_or_default();
        let handlers = lists.into_iter().map(|(key, (mut rules, mut defer))| {
            if key < HandlerKey::ALWAYS {
                rules.extend(&any_rules);
                defer = defer.or(any_defer);
            }
            if self.def.matching == Matching::Prefix {
                rules.sort();
            }
            rules.dedup();
            rules.sort_by_key(|&rule| Reverse(self.rule(rule).priority));
            Handler { key, rules: rules.into(), defer }
        });
        Handlers::new(handlers.collect())
    }

    /// The events whose rules take an event called `name`, the longest first.
    pub(super) fn matching_events(&self, name: &str) -> impl Iterator<Item = usize> {
        let by_prefix = self.def.matching == Matching::Prefix;
        let names = std::iter::successors(Some(name), move |name| Some(name.rsplit_once('.').filter(|_| by_prefix)?.0));
        names.filter_map(|name| self.events.fixed_number(name))
    }

    #[inline]
    pub(crate) fn handler_key(&self, kind: EventKind) -> HandlerKey {
        if kind.index() < self.events.fixed_len() { HandlerKey(kind.0) } else { self.late_key(kind) }
    }

    #[cold]
    fn late_key(&self, kind: EventKind) -> HandlerKey {
        let matched = self.event_name(kind).and_then(|name| self.matching_events(name).next());
        matched.map_or(HandlerKey::ANY, |event| HandlerKey(event as u16))
    }

    pub(super) fn own_handler(&self, state: StateId, kind: EventKind) -> Option<&Handler> {
        self.logic[state.index()].handlers.get(self.handler_key(kind))
    }

    /// A state's rules for an event, in the order in which they are tried.
    pub fn rules_for(&self, state: StateId, kind: EventKind) -> &[RuleId] {
        self.own_handler(state, kind).map_or(&[], |handler| &handler.rules)
    }

    /// The global rules for an event, in the order in which they are tried.
    pub fn global_rules_for(&self, kind: EventKind) -> &[RuleId] {
        self.global_handlers.get(self.handler_key(kind)).map_or(&[], |handler| &handler.rules)
    }

    /// How long `holder` may hold an event, if there is a limit.
    pub fn hold_limit(&self, holder: StateId, kind: EventKind) -> Option<Nanos> {
        self.own_handler(holder, kind)?.defer?
    }

    /// A state's polled rules, in the order in which they are tried.
    pub fn polled_rules(&self, state: StateId) -> &[RuleId] {
        &self.logic[state.index()].polls
    }

    /// Whether it is a polled rule whose targets are all active already, so that it does nothing.
    pub(crate) fn is_satisfied(&self, rule: RuleId, is_active: impl Fn(StateId) -> bool) -> bool {
        let def = self.rule(rule);
        let arrived = def.targets.iter().all(|&target| is_active(self.stands_for(target)));
        arrived && !def.targets.is_empty() && def.trigger == Trigger::When && self.def.semantics != Semantics::Animator
    }

    /// The global polled rules, in the order in which they are tried.
    pub fn global_polled_rules(&self) -> &[RuleId] {
        &self.global_polls
    }
}

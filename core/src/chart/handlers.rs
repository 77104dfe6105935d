//! Which state on the way up has something to say to an event, in one look-up.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Chart;
use crate::def::{Matching, Trigger};
use crate::{EventKind, Nanos, RuleId, StateId};

/// What rules match on: an event that the chart mentions, or one of the constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Topic(u16);

impl Topic {
    /// Stands for `*` in a handler, and for an event that the chart does not mention in a look-up.
    const ANY: Self = Self(u16::MAX);
    /// The nameless event that `always` rules take.
    pub const ALWAYS: Self = Self(u16::MAX - 1);
}

/// All that one state does about one topic.
#[derive(Debug)]
pub(crate) struct Handler {
    pub state: StateId,
    topic: Topic,
    /// What to try if the topic is not the one sought, as topics share columns.
    next: Link,
    /// In the order in which they are tried.
    pub rules: Box<[RuleId]>,
    /// Whether the state holds the event, and then for how long.
    pub defer: Option<Option<Nanos>>,
}

/// A position in the list of handlers, or past its end for none.
type Link = u32;
const NONE: Link = Link::MAX;

/// A row for each state and one for the global rules; a column for each topic modulo the width.
#[derive(Debug, Default)]
pub(crate) struct Handlers {
    cells: Vec<Link>,
    handlers: Vec<Handler>,
    width_bits: u32,
}

/// Charts get a column a topic while their table stays below this many cells.
const CELLS: usize = 1 << 18;

impl Handlers {
    pub fn new(chart: &Chart) -> Self {
        let rows = chart.rows.len() + 1;
        let width = (chart.events.fixed_len() + 2).min((CELLS / rows).max(16)).next_power_of_two();
        let mut table =
            Self { cells: Vec::with_capacity(rows * width), handlers: Vec::new(), width_bits: width.ilog2() };

        // By event, the events that a rule for it takes.
        let mut takes = vec![Vec::new(); chart.events.fixed_len()];
        for (index, name) in chart.events.iter().enumerate() {
            chart.heard_as(name).for_each(|heard| takes[heard].push(Topic(index as u16)));
        }
        for state in (0..chart.rows.len()).map(StateId::at) {
            match chart.parent(state).filter(|&parent| !chart.is_parallel(parent)) {
                Some(parent) => table.cells.extend_from_within(parent.index() * width..(parent.index() + 1) * width),
                None => table.cells.extend(std::iter::repeat_n(NONE, width)),
            }
            table.fill_last_row(chart, &takes, state, false);
        }
        table.cells.resize(rows * width, NONE);
        table.fill_last_row(chart, &takes, StateId::ROOT, true);
        table
    }

    /// Puts a state's handlers in front of those that its row inherited.
    fn fill_last_row(&mut self, chart: &Chart, takes: &[Vec<Topic>], state: StateId, global: bool) {
        let topics = |name: &str| {
            chart.events.known(name).filter(|_| name != "*").map_or(&[Topic::ANY][..], |event| &takes[event])
        };
        let mut lists: BTreeMap<Topic, (Vec<RuleId>, Option<Option<Nanos>>)> = BTreeMap::new();
        for &id in chart.rules_of(state).iter().filter(|&&id| chart.rule(id).global == global) {
            let mut file = |topic| lists.entry(topic).or_default().0.push(id);
            match &chart.rule(id).trigger {
                Trigger::On(names) => names.iter().flat_map(|name| topics(name)).copied().for_each(file),
                Trigger::Done => chart.logic[state.index()].done.iter().for_each(|done| file(Topic(done.0))),
                Trigger::Always => file(Topic::ALWAYS),
                Trigger::After(_) | Trigger::When => {}
            }
        }
        for defer in chart.state(state).defer.iter().filter(|_| !global) {
            topics(&defer.event).iter().for_each(|&topic| lists.entry(topic).or_default().1 = Some(defer.limit));
        }

        let (any_rules, any_defer) = lists.get(&Topic::ANY).cloned().unwrap_or_default();
        let width = 1 << self.width_bits;
        let row = self.cells.len() - width;
        // `*` comes first here, so that the named handlers end up in front of it.
        for (topic, (mut rules, defer)) in lists.into_iter().rev() {
            let named = topic < Topic::ALWAYS;
            if named {
                rules.extend(&any_rules);
            }
            if chart.def.matching == Matching::Prefix {
                rules.sort();
            }
            rules.dedup();
            rules.sort_by_key(|&rule| Reverse(chart.rule(rule).priority));
            let link = self.handlers.len() as Link;
            let column = if topic == Topic::ANY { Topic::ALWAYS } else { topic };
            let next = self.cells[row + (usize::from(column.0) & (width - 1))];
            match topic {
                Topic::ANY => self.cells[row..].fill(link),
                _ => self.cells[row + (usize::from(topic.0) & (width - 1))] = link,
            }
            let defer = defer.or(any_defer.filter(|_| named));
            self.handlers.push(Handler { state, topic, next, rules: rules.into(), defer });
        }
    }

    /// The handler of `state` or of its nearest ancestor that has one, within its region.
    #[inline]
    pub fn nearest(&self, state: StateId, topic: Topic) -> Option<&Handler> {
        self.in_row(state.index(), topic)
    }

    /// The global rules for a topic.
    pub fn global(&self, topic: Topic) -> Option<&Handler> {
        self.in_row((self.cells.len() >> self.width_bits) - 1, topic)
    }

    #[inline]
    fn in_row(&self, row: usize, topic: Topic) -> Option<&Handler> {
        let column = usize::from(topic.0) & ((1 << self.width_bits) - 1);
        let mut link = self.cells[row << self.width_bits | column];
        loop {
            let handler = self.handlers.get(link as usize)?;
            if handler.topic == topic || (handler.topic == Topic::ANY && topic != Topic::ALWAYS) {
                return Some(handler);
            }
            link = handler.next;
        }
    }
}

impl Chart {
    /// The events whose rules take an event called `name`, the longest first.
    fn heard_as(&self, name: &str) -> impl Iterator<Item = usize> {
        let by_prefix = self.def.matching == Matching::Prefix;
        let names = std::iter::successors(Some(name), move |name| Some(name.rsplit_once('.').filter(|_| by_prefix)?.0));
        names.filter_map(|name| self.events.known(name))
    }

    #[inline]
    pub(crate) fn topic(&self, kind: EventKind) -> Topic {
        if kind.index() < self.events.fixed_len() { Topic(kind.0) } else { self.late_topic(kind) }
    }

    #[cold]
    fn late_topic(&self, kind: EventKind) -> Topic {
        let heard = self.event_name(kind).and_then(|name| self.heard_as(name).next());
        heard.map_or(Topic::ANY, |event| Topic(event as u16))
    }

    fn own_handler(&self, state: StateId, kind: EventKind) -> Option<&Handler> {
        self.handlers.nearest(state, self.topic(kind)).filter(|handler| handler.state == state)
    }

    /// A state's rules for an event, in the order in which they are tried.
    pub fn rules_for(&self, state: StateId, kind: EventKind) -> &[RuleId] {
        self.own_handler(state, kind).map_or(&[], |handler| &handler.rules)
    }

    /// The global rules for an event, in the order in which they are tried.
    pub fn global_rules_for(&self, kind: EventKind) -> &[RuleId] {
        self.handlers.global(self.topic(kind)).map_or(&[], |handler| &handler.rules)
    }

    /// How long `holder` may hold an event, if there is a limit.
    pub fn hold_limit(&self, holder: StateId, kind: EventKind) -> Option<Nanos> {
        self.own_handler(holder, kind)?.defer?
    }

    /// A state's polled rules, in the order in which they are tried.
    pub fn polled_rules(&self, state: StateId) -> &[RuleId] {
        &self.logic[state.index()].polls
    }

    /// The global polled rules, in the order in which they are tried.
    pub fn global_polled_rules(&self) -> &[RuleId] {
        &self.global_polls
    }
}

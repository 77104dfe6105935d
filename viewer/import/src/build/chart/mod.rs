//! A chart that grows as another engine reveals it. Ids are given at once; the [`Chart`] is built now and then.

mod join;
mod rules;
mod trees;
mod vars;

use std::cmp::Ordering;
use std::sync::Arc;

use compact_str::{CompactString, ToCompactString};
use rustc_hash::{FxHashMap, FxHashSet};
use statescope_core::def::{ChartDef, EventDef, StateDef, StateKind};
use statescope_core::{Chart, EventKind, Leaves, RuleId, StateId, Symbol, Value, VarId, limits};

use self::join::Joined;
pub(super) use self::join::states_meant;
use self::trees::Trees;
use crate::derive::Guard;
use crate::json_value::Json;
use crate::shortened;

/// Each keyframe holds all variables of every machine.
const MAX_VARS: usize = 1_024;
/// Less than a chart can hold, which leaves room for the names of guards.
const MAX_TEXTS: usize = 50_000;
const MAX_RULES: usize = 100_000;

/// A limit that a chart has reached, as a warning.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LimitReached(pub &'static str);

const STATES_FULL: LimitReached =
    LimitReached("a chart has at most 60,000 states in 100 levels; lines that need more are left out");
const NAMES_FULL: LimitReached =
    LimitReached("a chart has at most 60,000 names and 100,000 rules; lines that need more are left out");
const TIMERS_FULL: LimitReached = LimitReached("a state has at most 32 timers; lines that need more are left out");
const NO_CHILDREN: LimitReached =
    LimitReached("a history node, or a state with a behaviour tree, has no children; lines that name one are left out");
const VARS_FULL: LimitReached = LimitReached("a chart has at most 1,024 variables; further ones are left out");
const TEXTS_FULL: LimitReached =
    LimitReached("a chart has at most 50,000 different texts; further ones are shown as …");

#[derive(Debug, Default)]
pub(crate) struct GrowingChart {
    def: ChartDef,
    /// Whether the game has listed its states, or its rules.
    pub declares_states: bool,
    pub declares_rules: bool,
    /// Whether it has been compared with the user's charts.
    pub is_matched: bool,
    joined: Option<Joined>,
    trees: Trees,
    /// The rules that the game has given as candidates, so that nothing is derived of them.
    pub reported_rules: FxHashSet<RuleId>,
    pub parsed_guards: FxHashMap<Symbol, Box<Guard>>,
    /// Warnings that wait for the number of their line.
    pub remarks: Vec<String>,
    /// A limit that cost a value, but not its line.
    pub overflow: Option<LimitReached>,
    /// By state, those from the root down to it.
    lineages: Vec<Leaves>,
    rules_of: Vec<Vec<RuleId>>,
    children: Vec<FxHashMap<Box<str>, StateId>>,
    named: FxHashMap<Box<str>, Vec<StateId>>,
    /// Whole paths as the game spells them.
    spelled: FxHashMap<Box<str>, StateId>,
    rules: FxHashMap<RuleKey, RuleId>,
    events: FxHashMap<Box<str>, EventKind>,
    symbols: FxHashMap<Box<str>, Symbol>,
    vars: FxHashMap<Box<str>, VarId>,
    /// By variable, those that cannot have a value beside it: `target.hp` for `target`, and `items.0` for `items.length`.
    replaced_vars: Vec<Vec<VarId>>,
    guards: FxHashSet<Symbol>,
    built: Option<Arc<Chart>>,
    /// Whether it has gained more than event names and texts since it was built.
    needs_build: bool,
}

/// Source, target, guard and the trigger's label.
type RuleKey = (StateId, Option<StateId>, Option<Symbol>, String);

/// A path's names, without the slashes and spaces that printers leave around them.
pub(crate) fn names(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    // On text this short, a list of characters is found sooner than a single one.
    path.split(['/']).map(str::trim).filter(|name| !name.is_empty())
}

/// Whether a path has any [`names`].
pub(crate) fn has_names(path: &str) -> bool {
    path.contains(|c: char| c != '/' && !c.is_whitespace())
}

impl GrowingChart {
    pub fn new(name: &str) -> Self {
        let mut chart = Self::default();
        chart.add_state(None, if name.is_empty() { crate::UNNAMED } else { name });
        for text in ["", "…"] {
            _ = chart.symbol(text);
        }
        chart
    }

    fn add_state(&mut self, parent: Option<StateId>, name: &str) -> StateId {
        let state = StateId::at(self.def.states.len());
        self.def.states.push(StateDef { name: name.to_owned(), parent, ..StateDef::default() });
        let above = parent.map_or(&[][..], |parent| self.lineage(parent));
        self.lineages.push(above.iter().copied().chain([state]).collect());
        self.children.push(FxHashMap::default());
        self.rules_of.push(Vec::new());
        self.needs_build = true;
        state
    }

    pub fn name(&self, state: StateId) -> &str {
        &self.def.states[state.index()].name
    }

    /// From the root down to `state`.
    pub fn lineage(&self, state: StateId) -> &[StateId] {
        &self.lineages[state.index()]
    }

    pub fn parent(&self, state: StateId) -> Option<StateId> {
        self.def.states[state.index()].parent
    }

    pub fn contains(&self, outer: StateId, inner: StateId) -> bool {
        self.lineage(inner).get(self.lineage(outer).len() - 1) == Some(&outer)
    }

    /// Chart order, which later states do not disturb.
    #[inline]
    pub fn order(&self, a: StateId, b: StateId) -> Ordering {
        if a == b { Ordering::Equal } else { self.lineage(a).cmp(self.lineage(b)) }
    }

    pub fn known_child(&self, parent: StateId, name: &str) -> Option<StateId> {
        self.children[parent.index()].get(name).copied()
    }

    /// The child with this name, which is added if it is new.
    pub fn child(&mut self, parent: StateId, name: &str) -> Result<StateId, LimitReached> {
        let name = if name.is_empty() { "\"\"" } else { name };
        if let Some(child) = self.known_child(parent, name) {
            return Ok(child);
        }
        if self.def.states.len() == limits::STATES || self.lineage(parent).len() > limits::DEPTH {
            return Err(STATES_FULL);
        }
        if matches!(self.kind(parent), StateKind::History(_)) || !self.nodes_of(parent).is_empty() {
            return Err(NO_CHILDREN);
        }
        if self.kind(parent) == StateKind::Final {
            self.set_kind(parent, StateKind::Plain);
        }
        let child = self.add_state(Some(parent), name);
        self.children[parent.index()].insert(name.into(), child);
        self.named.entry(name.into()).or_default().push(child);
        Ok(child)
    }

    /// The state with this whole path, which is added if it is new.
    pub fn path(&mut self, path: &str) -> Result<StateId, LimitReached> {
        if let Some(&state) = self.spelled.get(path) {
            return Ok(state);
        }
        let state = names(path).try_fold(StateId::ROOT, |parent, name| self.child(parent, name))?;
        if self.spelled.len() < limits::STATES {
            self.spelled.insert(path.into(), state);
        }
        Ok(state)
    }

    pub fn ends_in(&self, state: StateId, tail: &str) -> bool {
        let mut above = self.lineage(state)[1..].iter().rev();
        names(tail).rev().all(|name| above.next().is_some_and(|&state| self.name(state) == name))
    }

    /// The known state with this whole path, or else the one nearest to `near` whose path ends so.
    pub fn find(&self, tail: &str, near: StateId) -> Option<StateId> {
        names(tail).try_fold(StateId::ROOT, |parent, name| self.known_child(parent, name)).or_else(|| {
            let shared = |state| self.lineage(state).iter().zip(self.lineage(near)).filter(|(a, b)| a == b).count();
            let fitting = self.named.get(names(tail).next_back()?)?.iter().filter(|&&state| self.ends_in(state, tail));
            fitting.rev().copied().max_by_key(|&state| shared(state))
        })
    }

    pub fn kind(&self, state: StateId) -> StateKind {
        self.def.states[state.index()].kind
    }

    /// The parent of a history node, and any other state itself.
    pub fn stands_for(&self, target: StateId) -> StateId {
        self.parent(target).filter(|_| matches!(self.kind(target), StateKind::History(_))).unwrap_or(target)
    }

    /// Whether `state` can be active beside all of these, as it lies in a region of its own.
    pub fn is_in_other_region(&self, state: StateId, active: &[StateId]) -> bool {
        let last_active = self.lineage(state).iter().rfind(|above| active.contains(above));
        last_active.is_some_and(|&above| self.kind(above) == StateKind::Parallel)
    }

    /// The states that are active once the region of `target` has gone there.
    pub fn moved(&mut self, active: &[StateId], target: StateId) -> Leaves {
        if active.iter().all(|&state| self.kind(state) != StateKind::Parallel) {
            return self.closure(&[target]);
        }
        let stays = |&state: &StateId| {
            let shared = self.lineage(state).iter().rfind(|&&above| self.contains(above, target));
            shared.is_some_and(|&shared| shared != target && self.kind(shared) == StateKind::Parallel)
        };
        let leaves: Leaves = active.iter().copied().filter(stays).chain([target]).collect();
        self.closure(&leaves)
    }

    pub fn set_kind(&mut self, state: StateId, kind: StateKind) {
        self.needs_build |= std::mem::replace(&mut self.def.states[state.index()].kind, kind) != kind;
    }

    pub fn set_initial(&mut self, state: StateId, child: StateId) {
        self.needs_build |= std::mem::replace(&mut self.def.states[state.index()].initial, vec![child]) != [child];
    }

    /// `leaves` and all above them, in chart order. A state with two children among them becomes parallel.
    pub fn closure(&mut self, leaves: &[StateId]) -> Leaves {
        if let [leaf] = leaves {
            return Leaves::from_slice(self.lineage(*leaf));
        }
        let mut states: Leaves = leaves.iter().flat_map(|&leaf| self.lineage(leaf)).copied().collect();
        states.sort_unstable_by(|&a, &b| self.order(a, b));
        states.dedup();
        for &[before, state] in states.array_windows() {
            if let Some(parent) = self.def.states[state.index()].parent.filter(|&parent| parent != before) {
                self.set_kind(parent, StateKind::Parallel);
            }
        }
        states
    }

    pub fn event(&mut self, name: &str) -> Result<EventKind, LimitReached> {
        if let Some(&kind) = self.events.get(name) {
            return Ok(kind);
        }
        if self.events.len() == limits::NAMES {
            return Err(NAMES_FULL);
        }
        let kind = EventKind::at(self.events.len());
        self.events.insert(name.into(), kind);
        self.def.events.push(EventDef { name: name.to_owned(), fields: Vec::new() });
        Ok(kind)
    }

    pub fn symbol(&mut self, text: &str) -> Result<Symbol, LimitReached> {
        if let Some(&symbol) = self.symbols.get(text) {
            return Ok(symbol);
        }
        if self.symbols.len() == limits::NAMES {
            return Err(NAMES_FULL);
        }
        let symbol = Symbol::at(self.symbols.len());
        self.symbols.insert(text.into(), symbol);
        self.def.symbols.push(text.to_owned());
        Ok(symbol)
    }

    pub fn symbol_text(&self, symbol: Symbol) -> &str {
        &self.def.symbols[symbol.index()]
    }

    /// The symbol for a text that may differ every time.
    pub fn text(&mut self, text: &str) -> Symbol {
        let text = shortened(text);
        let fits = self.symbols.len() < MAX_TEXTS || self.symbols.contains_key(&*text);
        fits.then(|| self.symbol(&text).ok()).flatten().unwrap_or_else(|| {
            self.overflow = Some(TEXTS_FULL);
            self.symbols["…"]
        })
    }

    pub fn value(&mut self, json: &Json) -> Value {
        match json {
            Json::Bool(value) => Value::Bool(*value),
            // An id or a hash from 2⁶³ on fits no integer variable, and a float would round it.
            Json::Number(number) if number.is_u64() && !number.is_i64() => {
                Value::Symbol(self.text(&number.to_string()))
            }
            Json::Number(number) => {
                number.as_i64().map_or_else(|| Value::Float(number.as_f64().unwrap_or(f64::NAN)), Value::Int)
            }
            Json::String(text) => match text.as_str() {
                "NaN" => Value::Float(f64::NAN),
                "Infinity" => Value::Float(f64::INFINITY),
                "-Infinity" => Value::Float(f64::NEG_INFINITY),
                text => Value::Symbol(self.text(text)),
            },
            other => Value::Symbol(self.text(&other.to_string())),
        }
    }

    /// The chart as it was last built.
    pub fn built(&self) -> Option<&Arc<Chart>> {
        self.built.as_ref()
    }

    /// Builds the chart again if it must. Returns its size if it did, and else 0.
    pub fn build(&mut self) -> Result<usize, String> {
        if !std::mem::take(&mut self.needs_build) && self.add_late_names() {
            return Ok(0);
        }
        let chart = Chart::new(self.def.clone()).map_err(|error| error.to_string())?;
        // Building names the events of final states, and those must keep their ids.
        for kind in self.events.len()..chart.name_counts().0 {
            _ = self.event(chart.event_name(EventKind::at(kind)).unwrap_or_default());
        }
        (self.built, self.needs_build) = (Some(chart), false);
        Ok(self.lineages.len() + self.rules.len() + self.events.len() + self.symbols.len())
    }

    /// Adds the new event names and texts to the built chart, so that a trace stores only those. Returns whether all fit.
    fn add_late_names(&self) -> bool {
        /// A table of late names takes more memory than revisions of a chart with so few.
        const FEW: usize = 64;
        let Some(chart) = &self.built else { return true };
        let (events, symbols) = chart.name_counts();
        let (mut events, mut symbols) = (self.def.events.iter().skip(events), self.def.symbols.iter().skip(symbols));
        if self.events.len() + self.symbols.len() <= FEW {
            return events.len() + symbols.len() == 0;
        }
        events.all(|event| chart.any_event(&event.name).is_ok()) && symbols.all(|text| chart.symbol(text).is_ok())
    }
}

/// A machine's name without its number: `goblin` of `goblin_12` and of `goblin (3)`.
pub(crate) fn kind_of(name: &str) -> &str {
    let kind = name.trim_end_matches(|c: char| c.is_ascii_digit() || " _-#:.()[]".contains(c));
    if !name[kind.len()..].contains(|c: char| c.is_ascii_digit()) {
        name
    } else if kind.is_empty() {
        crate::UNNAMED
    } else {
        kind
    }
}

/// Calls `found` with each plain value in `json` and its dotted name. A long list gives only its length.
pub(crate) fn flatten(name: &str, json: &Json, found: &mut impl FnMut(&str, &Json)) {
    const LONGEST_LIST: usize = 8;
    let mut inner = |key: &str, json: &Json| {
        if name.is_empty() {
            flatten(key, json, found);
        } else {
            flatten(&CompactString::from_iter([name, ".", key]), json, found);
        }
    };
    match json {
        Json::Object(object) => object.iter().for_each(|(key, json)| inner(key, json)),
        Json::Array(list) => {
            inner("length", &Json::Number(list.len().into()));
            if list.len() <= LONGEST_LIST {
                list.iter().enumerate().for_each(|(index, json)| inner(&index.to_compact_string(), json));
            }
        }
        Json::Null if name.is_empty() => {}
        _ => found(if name.is_empty() { "value" } else { name }, json),
    }
}

//! Variables, events and states that were looked up once, to be used in every frame.
//!
//! A handle stands for a name. It also holds the id that the name has in the chart that it came from, so on that chart it
//! needs no look-up. On any other, such as a reloaded one, it finds the same name or does nothing.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Chart, EventKind, Problem, ProblemKind, Scalar, StateId, StateKey, Type, Value, VarId};

/// A hash of a name, by which a chart finds a variable, an event or a field without comparing text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameKey(u64);

impl NameKey {
    /// The key of a name. It is 64-bit FNV-1a, which a constant can compute.
    pub const fn of(name: &str) -> Self {
        let (mut key, mut rest) = (Self(0xcbf2_9ce4_8422_2325), name.as_bytes());
        while let [byte, tail @ ..] = rest {
            (key, rest) = (key.and(*byte), tail);
        }
        key
    }

    /// The key of a variable with this name and type.
    pub const fn of_var(name: &str, ty: Type) -> Self {
        // No UTF-8 text has a byte this high.
        Self::of(name).and(0xf8 | ty as u8)
    }

    /// The key of a child's path, given that of its parent's.
    fn child(self, name: &str) -> Self {
        name.bytes().fold(self.and(0xff), Self::and)
    }

    const fn and(self, byte: u8) -> Self {
        Self((self.0 ^ byte as u64).wrapping_mul(0x0100_0000_01b3))
    }
}

/// A variable whose name and type were checked by [`Chart::var`].
///
/// With a machine whose chart has no variable of that name and type, a write does nothing and a read gives the
/// variable's first value. The first such use is logged as an error.
#[derive(Clone, Copy, Debug)]
pub struct Var<T> {
    id: VarId,
    key: NameKey,
    first: Value,
    ty: PhantomData<T>,
}

impl<T> Var<T> {
    /// The variable's id in the chart that the handle came from.
    pub fn id(self) -> VarId {
        self.id
    }

    /// The variable's id in `chart`.
    #[inline(always)]
    pub(crate) fn id_in(&self, chart: &Chart) -> Option<VarId> {
        if chart.var_keys.get(self.id.index()) == Some(&self.key) { Some(self.id) } else { find_var(chart, self.key) }
    }
}

/// Names a variable of a known type: a [`Var`], or a field of a struct that derives `Vars`.
pub trait VarKey: Copy {
    /// The variable's Rust type.
    type Value;

    #[doc(hidden)]
    fn read(self, chart: &Chart, vars: &[Value]) -> Self::Value;

    /// The variable's id in `chart` and the value for it, unless the chart lacks either.
    #[doc(hidden)]
    fn checked(self, chart: &Chart, value: Self::Value) -> Option<(VarId, Value)>;
}

impl<T: Scalar> VarKey for Var<T> {
    type Value = T;

    #[inline(always)]
    fn read(self, chart: &Chart, vars: &[Value]) -> T {
        T::from_value(self.id_in(chart).map_or(self.first, |id| vars[id.index()]))
    }

    #[inline(always)]
    fn checked(self, chart: &Chart, value: T) -> Option<(VarId, Value)> {
        let (id, value) = (self.id_in(chart)?, value.into());
        if T::TYPE == Type::Symbol && !chart.accepts_value(id, value) {
            log::error!("{}: {} is no value of {}", chart.name(), chart.literal(value), chart.var_name(id));
            return None;
        }
        Some((id, value))
    }
}

#[cold]
fn find_var(chart: &Chart, key: NameKey) -> Option<VarId> {
    let found = chart.var_by_key(key);
    if found.is_none() && !chart.warned_of_handle.swap(true, Relaxed) {
        log::error!("{}: a handle of another chart was used, and this chart has no such variable", chart.name());
    }
    found
}

/// An event whose name was checked by [`Chart::event`]. A machine whose chart does not mention that name refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventHandle {
    kind: EventKind,
    key: NameKey,
}

impl EventHandle {
    /// The event's id in the chart that the handle came from.
    pub fn id(self) -> EventKind {
        self.kind
    }

    #[inline(always)]
    pub(crate) fn id_in(self, chart: &Chart) -> Option<EventKind> {
        if chart.event_keys.get(self.kind.index()) == Some(&self.key) {
            Some(self.kind)
        } else {
            chart.event_by_key(self.key)
        }
    }
}

/// A state whose path was checked by [`Chart::state_handle`]. Unlike a [`StateId`], it stays right after a reload.
///
/// In another chart it is the state with the same path, or else the only one with its name, if it was the only one.
/// Where there is neither, it is never active.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateHandle {
    id: StateId,
    path: NameKey,
    unique_name: Option<NameKey>,
}

impl StateHandle {
    /// The state's id in `chart`.
    #[inline(always)]
    pub fn id_in(self, chart: &Chart) -> Option<StateId> {
        if chart.state_keys.get(self.id.index()) == Some(&self.path) { Some(self.id) } else { self.find_in(chart) }
    }

    #[cold]
    fn find_in(self, chart: &Chart) -> Option<StateId> {
        [self.path].into_iter().chain(self.unique_name).find_map(|key| chart.states_by_key.get(&key).copied())
    }
}

impl StateKey for StateHandle {
    type IsIn = bool;

    #[inline]
    fn state(self, chart: &Chart, _: Option<StateId>) -> Result<StateId, Problem> {
        let unknown = || Problem::new(format!("{} has no such state", chart.name())).with_kind(ProblemKind::WrongChart);
        self.id_in(chart).ok_or_else(unknown)
    }

    #[inline]
    fn look_up(self, chart: &Chart, _: Option<StateId>, is_active: impl FnOnce(StateId) -> bool) -> bool {
        self.id_in(chart).is_some_and(is_active)
    }
}

impl Chart {
    /// A handle that names a state without a look-up. `path` may be any unambiguous tail of the state's path.
    pub fn state_handle(&self, path: &str) -> Result<StateHandle, Problem> {
        let id = self.find(path)?;
        Ok(StateHandle { id, path: self.state_keys[id.index()], unique_name: self.unique_name_key(id) })
    }

    fn unique_name_key(&self, state: StateId) -> Option<NameKey> {
        let name = self.state_name(state);
        (self.named(name).len() == 1).then(|| NameKey::of(name))
    }

    /// A handle that reads and writes a variable without a look-up.
    pub fn var<T: Scalar>(&self, name: &str) -> Result<Var<T>, Problem> {
        let id = self.find_var(name)?;
        let first = self.first_values()[id.index()];
        if first.ty() != T::TYPE {
            let problem = Problem::new(format!("the variable {name:?} is {}, not {}", first.ty(), T::TYPE));
            return Err(problem.with_kind(ProblemKind::WrongType));
        }
        Ok(Var { id, key: self.var_keys[id.index()], first, ty: PhantomData })
    }

    /// A handle that sends an event without a look-up. The chart must mention the event.
    pub fn event(&self, name: &str) -> Result<EventHandle, Problem> {
        self.find_event(name).map(|kind| EventHandle { kind, key: self.event_keys[kind.index()] })
    }

    /// The variable with the [key](NameKey::of_var) of this name and type.
    #[inline]
    pub(crate) fn var_by_key(&self, key: NameKey) -> Option<VarId> {
        self.vars_by_key.get(&key).copied()
    }

    /// The event with the [key](NameKey::of) of this name, if the chart mentions it.
    #[inline]
    pub fn event_by_key(&self, key: NameKey) -> Option<EventKind> {
        self.events_by_key.get(&key).copied()
    }

    pub(crate) fn index_keys(&mut self) {
        self.var_keys = self.vars().map(|var| NameKey::of_var(self.var_name(var), self.var_type(var))).collect();
        let events = (0..self.fixed_name_counts().0).filter_map(|index| self.event_name(EventKind::at(index)));
        self.event_keys = events.map(NameKey::of).collect();
        self.vars_by_key = self.var_keys.iter().copied().zip(self.vars()).collect();
        self.events_by_key = self.event_keys.iter().copied().zip((0..).map(EventKind::at)).collect();
        for state in (0..self.rows.len()).map(StateId::at) {
            let parent = self.parent(state).map(|parent| self.state_keys[parent.index()]);
            let path = parent.map_or(NameKey::of(""), |parent| parent.child(self.state_name(state)));
            self.state_keys.push(path);
            self.states_by_key.extend([path].into_iter().chain(self.unique_name_key(state)).map(|key| (key, state)));
        }
    }
}

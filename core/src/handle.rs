//! Variables and events that were looked up once, to be used in every frame.
//!
//! A handle stands for a name. It also holds the id that the name has in the chart that it came from, so on that chart it
//! needs no look-up. On any other, such as a reloaded one, it finds the same name or does nothing.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Chart, EventKind, Problem, ProblemKind, Scalar, Type, Value, VarId};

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

impl Chart {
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
    pub fn var_by_key(&self, key: NameKey) -> Option<VarId> {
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
    }
}

//! Reading and writing a machine, and building a chart, with derived types.

use std::sync::atomic::Ordering::Relaxed;

use super::{Description, Events, Field, FieldDescription, PlainEnum, States, TypedVar, Vars};
use crate::machine::Payload;
use crate::{Chart, Cx, EventKind, Literal, Machine, Problem, State, StateId, Symbol, Type, Value, VarId, VarKey};

#[doc(hidden)]
#[inline]
pub fn resolve_state<S: States>(state: S, chart: &Chart) -> Result<StateId, Problem> {
    chart.binding::<S>().states[state.index()].clone()
}

#[doc(hidden)]
#[inline]
pub fn is_in<S: States>(state: S, chart: &Chart, is_active: impl FnOnce(StateId) -> bool) -> bool {
    or_log(chart, &chart.binding::<S>().states[state.index()]).is_some_and(is_active)
}

/// An event for the machine itself must fit its chart.
#[doc(hidden)]
#[inline]
pub fn resolve_event<E: Events>(
    event: E,
    chart: &Chart,
    is_own: bool,
    fields: &mut Payload,
) -> Result<EventKind, Problem> {
    let bound = chart.binding::<E>().events[event.index()].as_ref().map_err(Problem::clone)?;
    if is_own {
        bound.fits.clone()?;
    }
    let mut names = bound.fields.iter().copied();
    event.write(chart, &mut |value| fields.extend(names.next().map(|name| (name, value))));
    Ok(bound.kind)
}

#[doc(hidden)]
#[inline]
pub fn symbol_to_value<T: PlainEnum>(value: T, chart: &Chart) -> Value {
    // An id that no chart has, so the value is refused if the chart had no room for its name.
    chart.binding::<T>().symbols[value.index()].unwrap_or(Symbol(u16::MAX)).into()
}

#[doc(hidden)]
#[inline]
pub fn symbol_from_value<T: PlainEnum>(value: Value, chart: &Chart) -> Option<T> {
    let Value::Symbol(symbol) = value else { return None };
    chart.binding::<T>().symbols.iter().position(|&other| other == Some(symbol)).map(|index| T::ALL[index])
}

#[inline]
fn or_log<T: Copy>(chart: &Chart, id: &Result<T, Problem>) -> Option<T> {
    if let Err(problem) = id
        && !chart.warned_of_handle.swap(true, Relaxed)
    {
        log::error!("{}: {problem}", chart.name());
    }
    id.as_ref().ok().copied()
}

impl FieldDescription {
    fn zero(&self) -> Literal {
        if let (Type::Symbol, [first, ..]) = (self.ty, self.symbols) { (*first).into() } else { Literal::zero(self.ty) }
    }
}

impl<V: Vars, T: Field> VarKey for TypedVar<V, T> {
    type Value = T;

    #[inline]
    fn read(self, chart: &Chart, vars: &[Value]) -> T {
        let stored = or_log(chart, &chart.binding::<V>().vars[self.index])
            .and_then(|var| T::from_chart(vars[var.index()], chart));
        stored.unwrap_or_else(T::zero)
    }

    #[inline(always)]
    fn checked(self, chart: &Chart, value: T) -> Option<(VarId, Value)> {
        or_log(chart, &chart.binding::<V>().vars[self.index]).map(|var| (var, value.to_value(chart)))
    }
}

fn read_vars<V: Vars>(chart: &Chart, vars: &[Value]) -> Option<V> {
    let mut ids = chart.binding::<V>().vars.iter();
    V::read(chart, &mut || or_log(chart, ids.next()?).map(|var| vars[var.index()]))
}

/// Gives the value of each of `names` in turn.
fn by_name<I: Iterator<Item = (Symbol, Value)>>(
    mut names: impl Iterator<Item = Option<Symbol>>,
    fields: impl Fn() -> I,
) -> impl FnMut() -> Option<Value> {
    move || {
        let name = names.next()??;
        fields().find(|(other, _)| *other == name).map(|(_, value)| value)
    }
}

impl<O> Machine<O> {
    /// The active leaf, or in a chart with regions the first. Nothing while the machine is not running.
    #[inline]
    pub fn leaf<S: States>(&self) -> Option<S> {
        self.leaves_as().next()
    }

    /// The first active leaf inside a state, such as a region.
    pub fn leaf_in<S: States>(&self, state: S) -> Option<S> {
        let (chart, binding) = (self.chart(), self.chart().binding::<S>());
        let top = or_log(chart, &binding.states[state.index()])?;
        let leaf = self.leaves().find(|&leaf| chart.contains(top, leaf))?;
        binding.variants[leaf.index()].map(|index| S::ALL[index])
    }

    /// The active leaves, in chart order.
    #[inline]
    pub fn leaves_as<S: States>(&self) -> impl Iterator<Item = S> {
        let variants = &self.chart().binding::<S>().variants;
        self.leaves().filter_map(|leaf| variants[leaf.index()]).map(|index| S::ALL[index])
    }

    /// All variables. Nothing if the type does not fit the chart.
    pub fn vars<V: Vars>(&self) -> Option<V> {
        read_vars(self.chart(), self.memory().vars())
    }
}

impl Cx<'_> {
    /// The event being offered, or the one that caused this transition, if the type has it.
    pub fn event_as<E: Events>(&self) -> Option<E> {
        let (chart, event) = (self.chart(), self.event()?);
        let events = chart.binding::<E>().events.iter().enumerate();
        let (index, bound) = events
            .filter_map(|(index, bound)| Some((index, bound.as_ref().ok()?)))
            .find(|(_, bound)| bound.kind == event.kind)?;
        E::read(
            index,
            chart,
            &mut by_name(bound.fields.iter().copied().map(Some), || self.memory().fields_of(event.id)),
        )
    }

    /// In a named action: its parameters, if it has one for each field.
    pub fn params<P: Vars>(&self) -> Option<P> {
        let names = self.chart().binding::<P>().symbols.iter().copied();
        P::read(self.chart(), &mut by_name(names, || self.param_values().iter().copied()))
    }

    /// All variables. Nothing if the type does not fit the chart.
    pub fn vars<V: Vars>(&self) -> Option<V> {
        read_vars(self.chart(), self.memory().vars())
    }
}

impl State {
    /// Declares each field of a struct as a variable, with its first value.
    pub fn vars<V: Vars>(mut self, first: V) -> Self {
        let Description::Vars(fields) = V::DESCRIPTION else { return self };
        let mut names = fields.iter().map(|field| field.name.to_owned());
        first.write(&mut |value| self.vars.extend(names.next().map(|name| (name, value))));
        fields.iter().fold(self, Self::declare_enum)
    }

    /// Declares each variant of an enum as an event, with its fields.
    pub fn events<E: Events>(mut self) -> Self {
        let Description::Events(events) = E::DESCRIPTION else { return self };
        for &(event, fields) in events {
            self = fields.iter().fold(self.event(event), |state, field| {
                state.field(event, field.name, field.zero()).declare_enum(field)
            });
        }
        self
    }

    fn declare_enum(self, field: &FieldDescription) -> Self {
        let is_declared = self.enums.iter().any(|(name, values)| name == field.name && values == field.symbols);
        if field.symbols.is_empty() || is_declared {
            self
        } else {
            self.one_of(field.name, field.symbols.iter().copied())
        }
    }
}

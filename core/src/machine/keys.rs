//! The ways to name an event or a state: by text for convenience, or by id for speed.

use smallvec::SmallVec;

use crate::{
    Chart, EventHandle, EventKind, Literal, Problem, ProblemKind, Record, StateId, Symbol, Type, Value, VarId, limits,
};

/// Why an event was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The machine has no room.
    #[error("the machine already has {} events waiting", limits::EVENTS)]
    QueueFull,
    /// The machine takes no more steps.
    #[error("the machine has finished or was stopped")]
    Stopped,
    /// The event or one of its fields does not fit the chart.
    #[error(transparent)]
    Invalid(#[from] Problem),
}

/// An event's name, or the [`EventHandle`] that [`Chart::event`] gave for it.
pub trait EventKey: Sized {
    /// Its id in `chart`. The fields that it holds are added to `fields`.
    #[doc(hidden)]
    fn resolve(self, chart: &Chart, fields: &mut Payload) -> Result<EventKind, Problem>;

    /// The same, for an event that is sent to another machine.
    #[doc(hidden)]
    fn resolve_message(self, chart: &Chart, fields: &mut Payload) -> Result<EventKind, Problem> {
        self.resolve(chart, fields)
    }
}

/// An event's fields, by the ids of one chart.
pub type Payload = SmallVec<[(Symbol, Value); 8]>;

impl EventKey for EventHandle {
    #[inline]
    fn resolve(self, chart: &Chart, _: &mut Payload) -> Result<EventKind, Problem> {
        self.id_in(chart).ok_or_else(|| from_another_chart("event"))
    }
}

impl<T: AsRef<str> + ?Sized> EventKey for &T {
    fn resolve(self, chart: &Chart, _: &mut Payload) -> Result<EventKind, Problem> {
        chart.event_to_send(self.as_ref())
    }

    fn resolve_message(self, chart: &Chart, _: &mut Payload) -> Result<EventKind, Problem> {
        chart.any_event(self.as_ref())
    }
}

/// An event with its own fields, and with `named` ones, which take the place of those.
pub(super) fn resolve_with(
    chart: &Chart,
    event: impl EventKey,
    named: &[(&str, Literal)],
    fields: &mut Payload,
) -> Result<EventKind, Problem> {
    let kind = event.resolve(chart, fields)?;
    // The first field of a name counts, so these go before the event's own.
    for (index, (name, literal)) in named.iter().enumerate() {
        fields.insert(index, chart.checked_field(kind, name, literal)?);
    }
    Ok(kind)
}

/// Names a state: its path or the tail of one, its handle or id, or a variant of an enum that derives `States`.
pub trait StateKey: Sized {
    /// What `is_in` returns: a `bool` for a handle or a derived enum, and a `Result` where the name may be wrong.
    type IsIn;

    /// Its id in `chart`. Of several with this name, the nearest to `near`.
    fn state(self, chart: &Chart, near: Option<StateId>) -> Result<StateId, Problem>;

    #[doc(hidden)]
    fn look_up(self, chart: &Chart, near: Option<StateId>, is_active: impl FnOnce(StateId) -> bool) -> Self::IsIn;
}

impl StateKey for StateId {
    type IsIn = Result<bool, Problem>;

    #[inline]
    fn state(self, chart: &Chart, _: Option<StateId>) -> Result<StateId, Problem> {
        (self.index() < chart.rows.len()).then_some(self).ok_or_else(|| from_another_chart("state"))
    }

    #[inline]
    fn look_up(self, chart: &Chart, near: Option<StateId>, is_active: impl FnOnce(StateId) -> bool) -> Self::IsIn {
        self.state(chart, near).map(is_active)
    }
}

impl<T: AsRef<str> + ?Sized> StateKey for &T {
    type IsIn = Result<bool, Problem>;

    fn state(self, chart: &Chart, near: Option<StateId>) -> Result<StateId, Problem> {
        near.map_or_else(|| chart.find(self.as_ref()), |near| chart.find_near(self.as_ref(), near))
    }

    fn look_up(self, chart: &Chart, near: Option<StateId>, is_active: impl FnOnce(StateId) -> bool) -> Self::IsIn {
        self.state(chart, near).map(is_active)
    }
}

#[inline]
pub(super) fn check_value(chart: &Chart, var: VarId, value: Value) -> Result<(), Problem> {
    if chart.accepts_value(var, value) { Ok(()) } else { Err(from_another_chart("variable")) }
}

#[inline]
pub(super) fn check_event(chart: &Chart, kind: EventKind, fields: &[(Symbol, Value)]) -> Result<(), Problem> {
    if chart.accepts_event(kind, fields) { Ok(()) } else { Err(from_another_chart("event")) }
}

pub(super) fn check_message(chart: &Chart, kind: EventKind, fields: &[(Symbol, Value)]) -> Result<(), Problem> {
    crate::error::over_limit("fields in one event", fields.len(), limits::ACTION_FIELDS)?;
    let fits = chart.event_name(kind).is_some()
        && fields.iter().all(|&(name, value)| Record::PostedField { name, value }.fits(chart));
    if fits { Ok(()) } else { Err(from_another_chart("event")) }
}

#[cold]
fn from_another_chart(what: &str) -> Problem {
    Problem::new(format!("the {what}'s id is from another chart")).with_kind(ProblemKind::WrongChart)
}

impl Chart {
    /// Checks the fields given for an event against those that it declares.
    pub fn payload<S: AsRef<str>>(&self, kind: EventKind, given: &[(S, Literal)]) -> Result<Payload, Problem> {
        given.iter().map(|(name, literal)| self.checked_field(kind, name.as_ref(), literal)).collect()
    }

    #[inline]
    fn checked_field(&self, kind: EventKind, name: &str, literal: &Literal) -> Result<(Symbol, Value), Problem> {
        let (symbol, ty) = self.declared_field(kind, name)?;
        Ok((symbol, self.typed("field", name, ty, literal)?))
    }

    /// A field that another chart's machine has given an event, as one of this chart's.
    pub(crate) fn field_from(
        &self,
        other: &Chart,
        kind: EventKind,
        name: Symbol,
        value: Value,
    ) -> Result<(Symbol, Value), Problem> {
        let name = other.symbol_text(name).unwrap_or_default();
        let (field, ty) = self.declared_field(kind, name)?;
        match value {
            Value::Symbol(symbol) if ty == Type::Symbol => {
                let text = other.symbol_text(symbol).unwrap_or_default();
                self.check_enum(name, text)?;
                Ok((field, self.symbol(text)?.into()))
            }
            _ => Ok((field, self.typed("field", name, ty, &other.literal(value))?)),
        }
    }

    pub(crate) fn declared_field(&self, kind: EventKind, name: &str) -> Result<(Symbol, Type), Problem> {
        let declared = self.fields.get(kind.index()).map_or(&[][..], Vec::as_slice);
        let text = |field: &(Symbol, Value)| self.symbol_text(field.0).unwrap_or_default();
        let found = declared.iter().find(|field| text(field) == name).map(|(symbol, default)| (*symbol, default.ty()));
        found.ok_or_else(|| {
            let event = self.event_name(kind).unwrap_or_default();
            Problem::new(format!("the event {event} has no field named {name:?}"))
                .help("declare the field in the chart")
                .suggest(name, declared.iter().map(text))
        })
    }

    /// An event's declared fields, with their defaults where they are not `given`.
    pub(crate) fn all_fields(
        &self,
        kind: EventKind,
        given: &[(Symbol, Value)],
    ) -> impl Iterator<Item = (Symbol, Value)> {
        let declared = self.fields.get(kind.index()).into_iter().flatten();
        declared.map(|default| *given.iter().find(|field| field.0 == default.0).unwrap_or(default))
    }
}

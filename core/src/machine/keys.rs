//! The ways to name an event or a state: by text for convenience, or by id for speed.

use smallvec::SmallVec;

use crate::{Chart, EventHandle, EventKind, Literal, Problem, ProblemKind, StateId, Symbol, Value, VarId, limits};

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
pub trait EventKey {
    /// The event in this chart.
    fn kind(self, chart: &Chart) -> Result<EventKind, Problem>;
}

impl EventKey for EventHandle {
    #[inline]
    fn kind(self, chart: &Chart) -> Result<EventKind, Problem> {
        self.id_in(chart).ok_or_else(|| from_another_chart("event"))
    }
}

impl<T: AsRef<str> + ?Sized> EventKey for &T {
    fn kind(self, chart: &Chart) -> Result<EventKind, Problem> {
        chart.any_event(self.as_ref())
    }
}

/// The tail of a state's path, or the [`StateId`] that [`Chart::find`] gave for it.
pub trait StateKey {
    /// The state in this chart. Of several with one name, the nearest to `near` is meant, if given.
    fn state(self, chart: &Chart, near: Option<StateId>) -> Result<StateId, Problem>;
}

impl StateKey for StateId {
    #[inline]
    fn state(self, chart: &Chart, _: Option<StateId>) -> Result<StateId, Problem> {
        (self.index() < chart.rows.len()).then_some(self).ok_or_else(|| from_another_chart("state"))
    }
}

impl<T: AsRef<str> + ?Sized> StateKey for &T {
    fn state(self, chart: &Chart, near: Option<StateId>) -> Result<StateId, Problem> {
        near.map_or_else(|| chart.find(self.as_ref()), |near| chart.find_near(self.as_ref(), near))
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

#[cold]
fn from_another_chart(what: &str) -> Problem {
    Problem::new(format!("the {what}'s id is from another chart")).with_kind(ProblemKind::WrongChart)
}

impl Chart {
    /// Checks the fields given for an event against those that it declares.
    pub fn payload<S: AsRef<str>>(
        &self,
        kind: EventKind,
        given: &[(S, Literal)],
    ) -> Result<SmallVec<[(Symbol, Value); 8]>, Problem> {
        let declared = self.fields.get(kind.index()).map_or(&[][..], Vec::as_slice);
        let text = |field: &(Symbol, Value)| self.symbol_text(field.0).unwrap_or_default();
        let checked = given.iter().map(|(name, literal)| {
            let name = name.as_ref();
            let Some(&(symbol, default)) = declared.iter().find(|field| text(field) == name) else {
                let event = self.event_name(kind).unwrap_or_default();
                return Err(Problem::new(format!("the event {event} has no field named {name:?}"))
                    .help("declare the field in the chart")
                    .suggest(name, declared.iter().map(text)));
            };
            Ok((symbol, self.typed("field", name, default.ty(), literal)?))
        });
        checked.collect()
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

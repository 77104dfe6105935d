//! The ids that a type's names have in one chart.

use std::any::TypeId;
use std::sync::OnceLock;

use super::{Described, Description, FieldDescription, check};
use crate::{Chart, EventKind, Problem, StateId, Symbol, VarId};

/// The types that have been used with a chart. The list only grows, so machines on any thread read it without a lock.
#[derive(Debug, Default)]
pub(crate) struct Bindings(OnceLock<Box<(TypeId, Binding, Bindings)>>);

/// By the position of a variant or a field, its id or why it has none.
#[derive(Debug, Default)]
pub(super) struct Binding {
    pub states: Vec<Result<StateId, Problem>>,
    /// By state, its variant.
    pub variants: Vec<Option<usize>>,
    pub events: Vec<Result<BoundEvent, Problem>>,
    pub vars: Vec<Result<VarId, Problem>>,
    /// An enum's values, or a struct's field names, which parameters go by.
    pub symbols: Vec<Option<Symbol>>,
}

#[derive(Debug)]
pub(super) struct BoundEvent {
    pub kind: EventKind,
    pub fields: Vec<Symbol>,
    /// Whether this chart takes it. If not, it can still be sent to a machine of another chart.
    pub fits: Result<(), Problem>,
}

impl Chart {
    #[inline]
    pub(super) fn binding<T: Described>(&self) -> &Binding {
        let mut list = &self.bindings;
        loop {
            let (ty, binding, rest) = &**list
                .0
                .get_or_init(|| Box::new((TypeId::of::<T>(), Binding::new(self, T::DESCRIPTION), Bindings::default())));
            if *ty == TypeId::of::<T>() {
                return binding;
            }
            list = rest;
        }
    }
}

impl Binding {
    #[cold]
    fn new(chart: &Chart, description: Description) -> Self {
        let mut binding = Self::default();
        match description {
            Description::States(names) => {
                binding.variants = vec![None; chart.rows.len()];
                for (index, name) in names.iter().enumerate() {
                    binding.states.push(chart.find(name).and_then(|state| {
                        match *binding.variants[state.index()].get_or_insert(index) {
                            first if first == index => Ok(state),
                            first => Err(Problem::new(format!("{name:?} and {:?} are the same state", names[first]))),
                        }
                    }));
                }
            }
            Description::Symbols(names) => binding.symbols = names.iter().map(|name| chart.symbol(name).ok()).collect(),
            Description::Events(events) => {
                binding.events = events.iter().map(|(name, fields)| BoundEvent::new(chart, name, fields)).collect()
            }
            Description::Vars(fields) => {
                binding.vars = fields.iter().map(|field| check::var(chart, field)).collect();
                binding.symbols = fields.iter().map(|field| chart.known_symbol(field.name)).collect();
            }
        }
        binding
    }
}

impl BoundEvent {
    fn new(chart: &Chart, name: &str, fields: &[FieldDescription]) -> Result<Self, Problem> {
        let symbols = fields.iter().map(|field| chart.symbol(field.name)).collect::<Result<_, _>>()?;
        Ok(Self { kind: chart.any_event(name)?, fields: symbols, fits: check::event(chart, name, fields) })
    }
}

use statescope_core::{Chart, EventId, EventKind, Literal, Nanos, Record, StateId, Symbol};

/// Something that the game gave a machine, other than a variable's value.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Input {
    Event {
        id: EventId,
        kind: EventKind,
        fields: Vec<(Symbol, Literal)>,
    },
    Tick(Nanos),
    /// What a guard in code answered.
    Answer(Symbol, bool),
    Request(StateId),
}

impl Input {
    pub(crate) const EVENTS: &str = "events";
    pub(crate) const TICK: &str = "tick";
    pub(crate) const GUARDS: &str = "guards in code";
    pub(crate) const REQUESTS: &str = "requests";

    /// Adds a record, if it is an input.
    pub(super) fn collect(inputs: &mut Vec<Self>, chart: &Chart, record: Record) {
        match (record, inputs.last_mut()) {
            (Record::Field { name, value }, Some(Self::Event { fields, .. })) => {
                fields.push((name, chart.literal(value)))
            }
            (Record::Sent { id, kind, raised: false }, _) => inputs.push(Self::Event { id, kind, fields: Vec::new() }),
            (Record::Tick { dt }, _) => inputs.push(Self::Tick(dt)),
            (Record::Checked { guard, holds, .. }, _) => inputs.push(Self::Answer(guard, holds)),
            (Record::Requested { target, .. }, _) => inputs.push(Self::Request(target)),
            _ => {}
        }
    }

    pub(crate) fn what(&self) -> &'static str {
        match self {
            Self::Event { .. } => Self::EVENTS,
            Self::Tick(_) => Self::TICK,
            Self::Answer(..) => Self::GUARDS,
            Self::Request(_) => Self::REQUESTS,
        }
    }

    /// `Damage amount=5`, or `16 ms`.
    pub fn describe(&self, chart: &Chart) -> String {
        let text = |symbol| chart.symbol_text(symbol).unwrap_or_default();
        match self {
            Self::Event { kind, fields, .. } => {
                let fields: String = fields.iter().map(|(name, value)| format!(" {}={value}", text(*name))).collect();
                format!("{}{fields}", chart.event_name(*kind).unwrap_or_default())
            }
            Self::Tick(dt) => format!("{} ms", dt.as_millis()),
            Self::Answer(guard, holds) => format!("{} is {holds}", text(*guard)),
            Self::Request(target) => chart.place(*target),
        }
    }
}

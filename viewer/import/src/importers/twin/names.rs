use rustc_hash::FxHashMap;
use statescope_core::{Chart, EventKind, StateId, Symbol};

/// One of a chart's lists, by name and by position.
#[derive(Debug, Default)]
pub(super) struct NameList {
    /// As JSON. Where two share a name, as paths can if a name holds a `/`, the later one goes by its position.
    spelled: Vec<String>,
    positions: FxHashMap<Box<str>, usize>,
}

impl NameList {
    fn new<S: AsRef<str>>(names: impl Iterator<Item = S>) -> Self {
        let mut list = Self::default();
        for (position, name) in names.enumerate() {
            let is_first = *list.positions.entry(name.as_ref().into()).or_insert(position) == position;
            list.spelled.push(if is_first { quoted(name.as_ref()) } else { position.to_string() });
        }
        list
    }

    pub fn spelled(&self, position: usize) -> &str {
        self.spelled.get(position).map_or("null", String::as_str)
    }

    #[inline]
    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }
}

/// What a chart's ids are called in a twin.
#[derive(Debug)]
pub(super) struct ChartNames {
    pub states: NameList,
    pub events: NameList,
    pub symbols: NameList,
    pub vars: NameList,
    /// Only for people: a rule goes by its number.
    pub rules: NameList,
}

impl ChartNames {
    pub fn new(chart: &Chart) -> Self {
        let (events, symbols) = chart.name_counts();
        let rules = chart.rules().map(|rule| quoted(&chart.describe_rule(rule))).collect();
        Self {
            states: NameList::new((0..chart.states().len()).map(|state| chart.path(StateId::at(state)))),
            events: NameList::new((0..events).filter_map(|kind| chart.event_name(EventKind::at(kind)))),
            symbols: NameList::new((0..symbols).filter_map(|symbol| chart.symbol_text(Symbol::at(symbol)))),
            vars: NameList::new(chart.vars().map(|var| chart.var_name(var))),
            rules: NameList { spelled: rules, ..NameList::default() },
        }
    }
}

pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

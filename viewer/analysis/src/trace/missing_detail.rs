use statescope_trace::format::Decoder;
use statescope_trace::{Engine, Replica, SnapshotReason, Visitor};

use crate::Trace;

/// For a trace from another engine: what more data would show, in a sentence or two.
///
/// It looks at the charts and at one block, so it is cheap enough to ask again while a trace grows.
pub fn missing_detail(trace: &Trace) -> Option<String> {
    #[derive(Default)]
    struct First(Option<Engine>);

    impl Visitor for First {
        fn snapshot(&mut self, machine: &Replica, _: SnapshotReason) {
            self.0.get_or_insert(machine.engine);
        }
    }

    let (mut first, mut replay) = (First::default(), Decoder::default());
    let engine = trace.blocks().iter().find_map(|block| {
        trace.feed(&mut replay, block, &mut first);
        first.0
    })?;
    let charts = || trace.charts().iter().map(|(_, chart)| chart);
    let has_events = charts().any(|chart| chart.name_counts().0 > 0);
    let has_rules = charts().any(|chart| chart.rules().len() > 0);
    let has_vars = charts().any(|chart| chart.vars().len() > 0);
    let text = match engine {
        Engine::Inferred if has_rules => {
            "XState reports states, events and context. Routes, rules and guards' results are inferred where those settle \
             them, so counts are lower bounds."
        }
        Engine::Inferred => {
            "XState's definition did not arrive, or its rules were cut off, so what became of an event is unknown. \
             Start listening before the app starts, and give a deep machine a higher `serializationDepthLimit`."
        }
        Engine::Foreign if !has_events && !has_rules => {
            "This trace has only states. JSON Lines with `event` and `route` would show what caused each transition \
             (docs/json-lines.md, tier 2)."
        }
        Engine::Foreign if !has_rules => {
            "This trace has no rules or guards. JSON Lines with `candidates` would show why a transition was not taken \
             (docs/json-lines.md, tier 3)."
        }
        Engine::Foreign if !has_vars => {
            "This trace has no variables. JSON Lines with `vars` would show them frame by frame (docs/json-lines.md, tier 3)."
        }
        _ => return None,
    };
    Some(text.to_owned())
}

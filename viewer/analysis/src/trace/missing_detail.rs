use statescope_trace::format::Decoder;
use statescope_trace::{Engine, Replica, SnapshotReason, Visitor};

use crate::Trace;

/// The engines of the machines in the first block that has any.
pub(crate) fn first_engines(trace: &Trace) -> Vec<Engine> {
    #[derive(Default)]
    struct Engines(Vec<Engine>);

    impl Visitor for Engines {
        fn snapshot(&mut self, machine: &Replica, _: SnapshotReason) {
            if !self.0.contains(&machine.engine) {
                self.0.push(machine.engine);
            }
        }
    }

    let (mut engines, mut replay) = (Engines::default(), Decoder::default());
    for block in trace.blocks() {
        trace.feed(&mut replay, block, &mut engines);
        if !engines.0.is_empty() {
            break;
        }
    }
    engines.0
}

impl Trace {
    /// Whether another engine ran its machines.
    pub fn is_of_other_engine(&self) -> bool {
        first_engines(self).iter().any(|engine| !engine.is_native())
    }
}

/// For a trace from another engine: what is derived, or what more data would show, in a sentence or two.
///
/// It looks at the charts and at one block, so it is cheap enough to ask again while a trace grows.
pub fn missing_detail(trace: &Trace) -> Option<String> {
    let engine = first_engines(trace).into_iter().min_by_key(|&engine| engine != Engine::Inferred)?;
    let charts = || trace.charts().iter().map(|(_, chart)| chart);
    let has_events = charts().any(|chart| chart.name_counts().0 > 0);
    let has_rules = charts().any(|chart| chart.rules().len() > 0);
    let has_vars = charts().any(|chart| chart.vars().len() > 0);
    let text = match engine {
        Engine::Inferred if has_rules => {
            "Rules and guards' results are inferred: they are derived from the chart and from the states, events and \
             variables that the game reports, where those settle them. So counts are lower bounds."
        }
        Engine::Inferred => {
            "XState's definition did not arrive, or its rules were cut off, so what became of an event is unknown. \
             Start listening before the app starts, and give a deep machine a higher `serializationDepthLimit`."
        }
        Engine::Foreign if !has_events && !has_rules => {
            "This trace has only states. JSON Lines with `event` and `route` would show what caused each transition, \
             and so would its chart (--chart FILE, or drop it on the window)."
        }
        Engine::Foreign if !has_rules => {
            "This trace has no rules or guards. JSON Lines with `candidates` would show why a transition was not taken, \
             and so would its chart (--chart FILE, or drop it on the window)."
        }
        Engine::Foreign if !has_vars => {
            "This trace has no variables. JSON Lines with `vars` would show them frame by frame."
        }
        _ => return None,
    };
    Some(text.to_owned())
}

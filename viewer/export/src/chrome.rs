//! The Trace Event Format, which Perfetto and `chrome://tracing` open.

use std::collections::HashSet;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};
use statescope_analysis::coverage::Coverage;
use statescope_analysis::facts::{self, Fact, Listener, RuleResult, Subject, Timestamp};
use statescope_analysis::{FrameReader, Outcome, Trace};
use statescope_core::{Nanos, StateId};
use statescope_trace::{Frame, MachineId};

/// How every export begins, which tells it from a profile of another program.
pub(crate) const PREFIX: &str = r#"{"otherData":{"generator":"Statescope","#;

/// Writes a process for each machine, and a thread for each of its regions. States are nested slices,
/// events and lost candidates are instants, and variables are counters.
///
/// If the trace has no time, a frame takes a millisecond.
pub fn chrome(trace: &Trace, mut to: impl Write) -> io::Result<()> {
    let (_, end) = FrameReader::default().read(trace, MachineId::default(), *trace.frames().end());
    write!(to, r#"{PREFIX}"simulated":{}}},"displayTimeUnit":"ms","traceEvents":["#, trace.run.simulated)?;
    let writer =
        ChromeWriter { to, result: Ok(()), has_time: end > Nanos::ZERO, separator: "\n", threads: HashSet::new() };
    let mut writer = facts::replay(trace, writer);
    writer.result?;
    writer.to.write_all(b"\n]}\n")
}

struct ChromeWriter<W> {
    to: W,
    result: io::Result<()>,
    has_time: bool,
    separator: &'static str,
    /// The threads whose names have been written.
    threads: HashSet<(usize, StateId)>,
}

#[derive(Default, Serialize)]
struct Event<'a> {
    name: &'a str,
    cat: &'a str,
    /// The phase: `B` and `E` for the ends of a slice, `i` for an instant, `C` for a counter and `M` for a name.
    ph: char,
    /// In microseconds.
    ts: f64,

    /// The scope of an instant.
    #[serde(skip_serializing_if = "Option::is_none")]
    s: Option<char>,
    pid: usize,
    tid: usize,
    args: Value,
}

impl<W: Write> ChromeWriter<W> {
    fn write(&mut self, event: &Event<'_>) {
        if self.result.is_ok() {
            let separator = std::mem::replace(&mut self.separator, ",\n");
            self.result =
                self.to.write_all(separator.as_bytes()).and_then(|()| Ok(serde_json::to_writer(&mut self.to, event)?));
        }
    }

    fn micros(&self, at: Timestamp) -> f64 {
        if self.has_time { at.time.0 as f64 / 1e3 } else { at.frame.0 as f64 * 1e3 }
    }

    /// Slices on one thread must nest, so each region has its own.
    fn thread(&mut self, who: &Subject, state: StateId) -> usize {
        let region = who.chart.lineage(state).find(|&above| who.chart.is_region(above)).unwrap_or(StateId::ROOT);
        if self.threads.insert((who.index, region)) {
            let (pid, tid, args) = (who.index + 1, region.index() + 1, json!({"name": who.chart.place(region)}));
            self.write(&Event { name: "thread_name", ph: 'M', pid, tid, args, ..Event::default() });
        }
        region.index() + 1
    }

    fn global_instant(&mut self, at: Timestamp, cat: &str, name: &str) {
        let (ts, args) = (self.micros(at), json!({"frame": at.frame}));
        self.write(&Event { name, cat, ph: 'i', ts, s: Some('g'), args, ..Event::default() });
    }
}

impl<W: Write> Listener for ChromeWriter<W> {
    fn fact(&mut self, at: Timestamp, who: &Subject, fact: Fact) {
        let (chart, pid, ts) = (&who.chart, who.index + 1, self.micros(at));
        let instant = |tid| Event { ph: 'i', s: Some('t'), ts, pid, tid, ..Event::default() };
        let edge = |ph, tid| Event { cat: "state", ph, ts, pid, tid, ..Event::default() };
        let rule_words;
        let event = match fact {
            Fact::Appeared => {
                Event { name: "process_name", ph: 'M', pid, args: json!({"name": &*who.name}), ..Event::default() }
            }
            // Only a beginning and an end say which of two slices of the same length is the outer.
            Fact::Entered(state) | Fact::FoundIn(state) => Event {
                name: chart.state_name(state),
                args: json!({"path": chart.path(state), "frame": at.frame}),
                ..edge('B', self.thread(who, state))
            },
            Fact::Visit { state, .. } => Event {
                name: chart.state_name(state),
                args: json!({"last_frame": at.frame}),
                ..edge('E', self.thread(who, state))
            },
            Fact::Event { id, kind, outcome: outcome @ (Outcome::Held(_) | Outcome::Settled(_)), by } => Event {
                name: chart.event_name(kind).unwrap_or_default(),
                cat: "event",
                args: json!({"id": id, "frame": at.frame, "outcome": outcome.word(), "by": by.map(|state| chart.place(state))}),
                ..instant(self.thread(who, by.unwrap_or_default()))
            },
            Fact::Rule { rule, result: result @ (RuleResult::Lost(..) | RuleResult::Refused), .. } => {
                rule_words = format!("{}: {}", result.word(), chart.describe_rule(rule));
                let tid = self.thread(who, chart.rule(rule).source);
                Event { name: &rule_words, cat: "rule", args: json!({"frame": at.frame}), ..instant(tid) }
            }
            Fact::Set { var, value } if value.ty() != statescope_core::Type::Symbol && value.as_f64().is_finite() => {
                let (name, args) = (chart.var_name(var), json!({"value": value.as_f64()}));
                Event { name, cat: "variable", ph: 'C', ts, pid, args, ..Event::default() }
            }
            _ => return,
        };
        self.write(&event);
    }

    fn coverage(&mut self, coverage: Coverage) {
        for unseen in coverage.summary(&Frame::ALL, |_| true) {
            self.global_instant(Timestamp { frame: unseen.first, time: unseen.time }, "gap", &unseen.to_string());
        }
    }

    fn note(&mut self, at: Timestamp, text: &str) {
        self.global_instant(at, "note", text);
    }
}

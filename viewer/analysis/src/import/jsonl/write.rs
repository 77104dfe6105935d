use std::io::{self, Write};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{EventKind, Nanos, Record, Symbol};
use statescope_trace::{ChartId, Frame, Gap, MachineId, Replica, SnapshotReason, Visitor, World};

use super::fields::{Field, Out, Word};
use super::names::{Names, quoted};
use super::{VERSION, records};
use crate::{Outcome, Trace};

/// Writes a trace as JSON Lines, in bounded memory. `to` needs no buffer of its own.
pub fn write(trace: &Trace, to: impl Write) -> io::Result<()> {
    let mut out = Out(format!("{{\"statescope\":{VERSION}").into_bytes());
    out.member("game", &trace.run.game);
    out.member("run", trace.run.run);
    if !trace.is_closed() {
        out.member("closed", false);
    }
    out.raw("}\n");
    let charts = trace.charts().iter().map(|(id, chart)| (id, Names::new(chart))).collect();
    let (machines, owners, frame) = Default::default();
    let mut writer = Writer { to, result: Ok(()), out, charts, machines, owners, frame };
    for (id, chart) in trace.charts().iter() {
        writer.line("chart", |out| {
            out.member("chart", id);
            out.member("definition", chart.to_def());
            let ((first_event, first_symbol), (events, symbols)) = (chart.fixed_name_counts(), chart.name_counts());
            let events = (first_event..events).filter_map(|index| chart.event_name(EventKind::at(index)));
            let symbols = (first_symbol..symbols).filter_map(|index| chart.symbol_text(Symbol::at(index)));
            out.member("late_events", events.collect::<Vec<_>>());
            out.member("late_symbols", symbols.collect::<Vec<_>>());
        });
    }
    trace.replay(Frame::ALL, &mut writer);
    writer.result?;
    writer.to.write_all(&writer.out.0)?;
    writer.to.flush()
}

struct Writer<W> {
    to: W,
    result: io::Result<()>,
    out: Out,
    charts: FxHashMap<ChartId, Names>,
    /// For each machine whose state is known, the members that name it.
    machines: FxHashMap<MachineId, String>,
    /// The first machine of each name, which needs no `instance`.
    owners: FxHashMap<Arc<str>, MachineId>,
    /// The member that names the present frame.
    frame: String,
}

impl<W: Write> Writer<W> {
    fn begin(&mut self, word: &str) {
        ["{\"record\":\"", word, "\"", &self.frame].into_iter().for_each(|part| self.out.raw(part));
    }

    fn end(&mut self) {
        const BUFFER: usize = 64 << 10;
        self.out.raw("}\n");
        if self.out.0.len() >= BUFFER {
            if self.result.is_ok() {
                self.result = self.to.write_all(&self.out.0);
            }
            self.out.0.clear();
        }
    }

    fn line(&mut self, word: &str, members: impl FnOnce(&mut Out)) {
        self.begin(word);
        members(&mut self.out);
        self.end();
    }
}

impl<W: Write> Visitor for Writer<W> {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.frame = format!(",\"frame\":{frame}");
        self.line("frame", |out| {
            out.member("time", time.as_secs());
            out.member("time_ns", time);
        });
    }

    fn snapshot(&mut self, machine: &Replica, arrival: SnapshotReason) {
        let Replica { id, name, chart, chart_id, snapshot, engine } = machine;
        if arrival == SnapshotReason::Keyframe && self.machines.contains_key(id) {
            return;
        }
        let plain = format!(",\"machine\":{}", quoted(name));
        let whole = format!("{plain},\"instance\":{}", id.0);
        self.begin("arrive");
        let (out, names) = (&mut self.out, &self.charts[chart_id]);
        out.raw(&whole);
        out.member("chart", chart_id);
        engine.put("origin", out, names);
        arrival.put("reason", out, names);
        out.member("active", snapshot.leaves(chart).map(|leaf| chart.path(leaf)).collect::<Vec<_>>());
        let mut before = ",\"restated\":[";
        snapshot.to_records(|record| {
            out.raw(std::mem::replace(&mut before, ","));
            out.raw(&format!("{{\"record\":\"{}\"", records::word(record)));
            records::put_fields(record, out, names);
            out.raw("}");
        });
        out.raw("]");
        self.end();
        let is_owner = self.owners.entry(Arc::clone(name)).or_insert(*id) == id;
        self.machines.insert(*id, if is_owner { plain } else { whole });
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        self.begin(records::word(record));
        let names = &self.charts[&machine.chart_id];
        self.out.raw(self.machines.get(&machine.id).map_or("", String::as_str));
        records::put_fields(record, &mut self.out, names);
        // Repeated, so that a search for an event's name finds its whole life.
        let id = match record {
            Record::Offered { id } | Record::Released { id } => Some(id),
            _ => Outcome::of(record).map(|(id, _)| id),
        };
        id.and_then(|id| machine.snapshot.memory.event(id)).map(|event| event.kind).put("event", &mut self.out, names);
        self.end();
    }

    fn destroyed(&mut self, machine: &Replica) {
        let name = self.machines.remove(&machine.id).unwrap_or_default();
        self.line("depart", |out| out.raw(&name));
    }

    fn gap(&mut self, _: &World, why: Gap) {
        self.machines.clear();
        self.line("gap", |out| out.member("why", why.word()));
    }

    fn note(&mut self, text: &str) {
        self.line("note", |out| out.member("text", text));
    }
}

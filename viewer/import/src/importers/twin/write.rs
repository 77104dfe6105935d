use std::io::{self, Write};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{EventKind, Nanos, Record, Symbol};
use statescope_trace::format::{Charts, RunInfo};
use statescope_trace::{
    ChartId, Frame, Gap, MachineId, Outline, Replica, SnapshotReason, UnknownMachine, Visitor, World,
};

use super::fields::{Field, LineBuffer, Word};
use super::names::{ChartNames, quoted};
use super::{VERSION, records};

/// A machine's whole state is repeated after this many of its lines, so that a damaged line costs no more than those.
const KEYFRAME_LINES: u32 = 1_000;

/// A [`Visitor`] that writes a trace as JSON Lines, in bounded memory.
pub struct TwinWriter<W> {
    to: W,
    result: io::Result<()>,
    out: LineBuffer,
    charts: FxHashMap<ChartId, ChartNames>,
    /// The machines whose state is known.
    machines: FxHashMap<MachineId, WrittenMachine>,
    /// The first machine of each name, which needs no `instance`.
    owners: FxHashMap<Arc<str>, MachineId>,
    /// The member that names the present frame.
    frame: String,
    /// Whether the first frame is still to come, and must begin with a gap.
    starts_late: bool,
    outline: Option<Outline>,
}

struct WrittenMachine {
    /// The members that name it on each line.
    members: String,
    lines_since_snapshot: u32,
}

fn name_members(name: &str, id: MachineId) -> String {
    format!(",\"machine\":{},\"instance\":{}", quoted(name), id.0)
}

impl<W: Write> TwinWriter<W> {
    /// Begins with the header and the charts. A trace `starts_late` if it lacks the first blocks of its run.
    ///
    /// `to` needs no buffer of its own.
    pub fn new(to: W, run: &RunInfo, charts: &Charts, starts_late: bool) -> Self {
        let mut out = LineBuffer(format!("{{\"statescope\":{VERSION}").into_bytes());
        out.member("game", &run.game);
        out.member("run", run.run);
        if run.simulated {
            out.member("simulated", true);
        }
        out.raw("}\n");
        let names = charts.iter().map(|(id, chart)| (id, ChartNames::new(chart))).collect();
        let (machines, owners, frame) = Default::default();
        let mut writer =
            Self { to, result: Ok(()), out, charts: names, machines, owners, frame, starts_late, outline: None };
        for (id, chart) in charts.iter() {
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
        writer
    }

    /// Writes what is left. Only the twin of a closed trace gets an `end` line, so one that is cut anywhere shows it.
    pub fn finish(mut self, is_closed: bool) -> io::Result<()> {
        if is_closed {
            self.line("end", |_| {});
        }
        self.result?;
        self.to.write_all(&self.out.0)?;
        self.to.flush()
    }

    fn write_snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        let Replica { id, name, chart, chart_id, snapshot, engine } = machine;
        let whole = name_members(name, *id);
        self.begin("arrive");
        let (out, names) = (&mut self.out, &self.charts[chart_id]);
        out.raw(&whole);
        out.member("chart", chart_id);
        engine.put("origin", out, names);
        reason.put("reason", out, names);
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
        let members = if is_owner { format!(",\"machine\":{}", quoted(name)) } else { whole };
        self.machines.insert(*id, WrittenMachine { members, lines_since_snapshot: 0 });
    }

    fn write_unknown(&mut self, id: MachineId, name: &str, why: Gap, since: Option<Frame>) {
        self.line("unknown", |out| {
            out.raw(&name_members(name, id));
            out.member("why", why.word());
            if let Some(since) = since {
                out.member("since", since.0);
            }
        });
    }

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

    fn line(&mut self, word: &str, members: impl FnOnce(&mut LineBuffer)) {
        self.begin(word);
        members(&mut self.out);
        self.end();
    }
}

impl<W: Write> Visitor for TwinWriter<W> {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.frame = format!(",\"frame\":{frame}");
        self.line("frame", |out| {
            out.member("time", time.as_secs());
            out.member("time_ns", time);
        });
        if std::mem::take(&mut self.starts_late) {
            self.line("gap", |out| out.member("why", Gap::NotKept.word()));
        }
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        if reason != SnapshotReason::Keyframe || !self.machines.contains_key(&machine.id) {
            self.write_snapshot(machine, reason);
        }
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        let is_due = |written: &WrittenMachine| written.lines_since_snapshot >= KEYFRAME_LINES;
        if record.begins_step() && self.machines.get(&machine.id).is_some_and(is_due) {
            self.write_snapshot(machine, SnapshotReason::Keyframe);
        }
        self.begin(records::word(record));
        if let Some(written) = self.machines.get_mut(&machine.id) {
            written.lines_since_snapshot = written.lines_since_snapshot.saturating_add(1);
            self.out.raw(&written.members);
        }
        let names = &self.charts[&machine.chart_id];
        records::put_fields(record, &mut self.out, names);
        // Repeated, so that a search for an event's name finds its whole life.
        if let Record::Offered { id }
        | Record::Held { id, .. }
        | Record::Released { id }
        | Record::Kept { id, .. }
        | Record::Settled { id, .. } = record
        {
            machine.snapshot.memory.event(id).map(|event| event.kind).put("event", &mut self.out, names);
        }
        self.end();
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.machines.remove(&machine.id);
        self.line("depart", |out| out.raw(&name_members(&machine.name, machine.id)));
    }

    fn gap(&mut self, _: &World, why: Gap) {
        self.machines.clear();
        self.line("gap", |out| out.member("why", why.word()));
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        // After a gap there is none, as that line stands for every machine.
        if self.machines.remove(&machine.id).is_some() {
            self.write_unknown(machine.id, &machine.name, why, None);
        }
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        self.write_unknown(machine.id, &machine.name, machine.why, Some(machine.since));
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.line("depart", |out| out.raw(&name_members(&machine.name, machine.id)));
    }

    fn note(&mut self, text: &str) {
        self.line("note", |out| out.member("text", text));
    }

    fn outline(&mut self, outline: &Outline) {
        if self.outline.replace(outline.clone()).as_ref() != Some(outline) {
            self.line("outline", |out| {
                out.member("outline", crate::space::outline_lines(outline));
                out.member("up", outline.up_axis());
            });
        }
    }
}

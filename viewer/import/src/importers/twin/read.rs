use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use statescope_core::def::ChartDef;
use statescope_core::{Chart, Snapshot};
use statescope_trace::format::RunInfo;
use statescope_trace::{ChartId, Engine, Frame, Gap, MachineId, SnapshotReason, UnknownMachine};

use super::fields::{Member, Members, Word, number};
use super::machine_table::{FrameOrRecord, MachineTable, NamedChart, wrong};
use super::names::ChartNames;
use super::{VERSION, records};
use crate::build::TraceBuilder;
use crate::importers::Importer;
use crate::json::{describe, salvage, salvage_machine};
use crate::json_value::Json;
use crate::lines::{pipeline, split};
use crate::scalar::Scalar;
use crate::{InputErrorKind, ReadError};

const NEWER_RECORDS: &str = "records of a newer Statescope were skipped; update to see them";

/// Reads a twin's lines straight into the encoder.
#[derive(Debug, Default)]
pub(crate) struct TwinReader {
    version: u64,
    charts: FxHashMap<ChartId, Arc<NamedChart>>,
    table: MachineTable,
    /// A copy for the threads that parse ahead. It lacks `unshared`, which is added when none of them reads it.
    shared: Arc<RwLock<MachineTable>>,
    unshared: Vec<(MachineId, Box<str>, Arc<NamedChart>)>,
    /// The machines whose `arrive` line could not be read.
    unreadable: FxHashMap<String, MachineId>,
    /// The names of those whose id was lost with that line. A trace cannot name them as unknown, so it stays in a gap.
    unidentified: FxHashSet<String>,
    /// Whether a line was skipped before there was a frame to put its gap in.
    skipped_before_start: bool,
    has_skipped: bool,
    headers: u32,
    is_closed: bool,
}

/// Lines that were parsed ahead. One that failed, or that used an older generation of the table, is parsed again.
struct ParsedLines<'a> {
    lines: Vec<(&'a str, Option<FrameOrRecord>)>,
    generation: u64,
}

impl Importer for TwinReader {
    fn detect(line: &str) -> Option<Result<Self, ReadError>> {
        let mut members = Vec::new();
        let version = read_members(line, &mut members).ok()?.get("statescope")?.whole()?;
        if version > VERSION {
            let why = format!("it has text format {version}, and this build reads up to {VERSION}; update Statescope");
            return Some(Err(ReadError::new(InputErrorKind::NewerFormat, why)));
        }
        Some(Ok(Self { version, ..Self::default() }))
    }

    fn read(&mut self, text: &str, line_number: &mut u64, to: &mut TraceBuilder) {
        let shared = Arc::clone(&self.shared);
        let parse = |text| parse_ahead(text, &shared.read().unwrap_or_else(PoisonError::into_inner));
        pipeline(text, parse, |parsed| self.apply(parsed, line_number, to));
    }

    fn skip(&mut self, _: u64, line: &str, to: &mut TraceBuilder) {
        if !to.encoder.has_begun() {
            self.skipped_before_start = true;
            return;
        }
        self.mark_possible_late_start(to);
        match self.machine_of(line) {
            Some((id, name)) => {
                to.encoder.unknown(id, name.as_str().into(), Gap::Unreadable);
                self.unreadable.entry(name).or_insert(id);
            }
            None => {
                let name = salvage_machine(line).and_then(|name| Some(name.as_str()?.to_owned()));
                self.unidentified.extend(name.filter(|name| self.table.owner(name).is_none()));
                to.encoder.gap(Gap::Unreadable);
            }
        }
    }

    fn is_closed(&self) -> bool {
        self.is_closed
    }
}

fn parse_ahead<'a>(text: &'a str, table: &MachineTable) -> ParsedLines<'a> {
    let (mut members, mut lines) = (Vec::new(), Vec::with_capacity(text.len() / 48));
    for line in split(text) {
        lines.push((line, read_members(line, &mut members).ok().and_then(|from| table.frame_or_record(from).ok())));
    }
    ParsedLines { lines, generation: table.generation }
}

impl TwinReader {
    fn apply(&mut self, parsed: ParsedLines<'_>, line_number: &mut u64, to: &mut TraceBuilder) {
        for (line, ahead) in parsed.lines {
            *line_number += 1;
            let result = match ahead {
                _ if self.headers > 1 || line.is_empty() => Ok(()),
                Some(ahead) if parsed.generation == self.table.generation => ahead.apply(&mut to.encoder),
                _ => self.line(*line_number, line, to),
            };
            if let Err(why) = result
                && !self.machine_of(line).is_some_and(|(id, _)| to.encoder.world().is_unknown(id))
            {
                to.warnings.line(*line_number, why);
                self.skip(*line_number, line, to);
            }
        }
        if !self.unshared.is_empty()
            && let Ok(mut shared) = self.shared.try_write()
        {
            for (id, name, chart) in self.unshared.drain(..) {
                shared.add(id, name, &chart);
            }
        }
    }

    /// A line that is skipped before the first machine may be the one which says that the trace starts late.
    fn mark_possible_late_start(&mut self, to: &mut TraceBuilder) {
        let is_first = !std::mem::replace(&mut self.has_skipped, true);
        if is_first && self.table.is_empty() && to.encoder.world().frame > Frame(0) {
            to.encoder.gap(Gap::NotKept);
        }
    }

    /// The one machine that a damaged line is about, if that much can be read.
    fn machine_of(&self, line: &str) -> Option<(MachineId, String)> {
        let name = salvage_machine(line)?.as_str()?.to_owned();
        let id = match salvage(line, "instance")[..] {
            // The line may have been cut before its `instance`.
            [] if !line.ends_with('}') => return None,
            [] => self.table.owner(&name).or_else(|| self.unreadable.get(&name).copied())?,
            [id] => id?,
            _ => return None,
        };
        Some((id, name))
    }

    fn line(&mut self, line_number: u64, line: &str, to: &mut TraceBuilder) -> Result<(), String> {
        let mut members = Vec::new();
        let from = read_members(line, &mut members).map_err(|error| describe(&error))?;
        if from.get("statescope").is_some() {
            self.header(line_number, from, to);
            return Ok(());
        }
        let text = |key| from.get(key).and_then(Scalar::text).ok_or_else(|| wrong(key));
        let why = || Gap::of(text("why")?).ok_or_else(|| wrong("why"));
        let word = text("record")?;
        if matches!(word, "arrive" | "depart" | "unknown" | "gap" | "note" | "outline" | "end") {
            // The line that began this frame may have been unreadable.
            if let Some(frame) = from.get("frame").and_then(Scalar::whole) {
                to.encoder.frame(Frame(frame), to.encoder.world().time);
            }
            if std::mem::take(&mut self.skipped_before_start) {
                self.mark_possible_late_start(to);
                to.encoder.gap(Gap::Unreadable);
            }
            if let Ok(name) = text("machine") {
                self.unidentified.remove(name);
            }
        }
        let id = || match from.get("instance") {
            Some(id) => number(id).map(MachineId).ok_or_else(|| wrong("instance")),
            None => self.table.owner(text("machine")?).ok_or_else(|| wrong("machine")),
        };
        match word {
            "chart" => self.chart(line)?,
            "arrive" => self.snapshot(line_number, line, to)?,
            "depart" => to.encoder.destroyed(id()?),
            "unknown" => {
                let since = from.get("since").and_then(Scalar::whole).map_or(to.encoder.world().frame, Frame);
                to.encoder.unknown_since(UnknownMachine {
                    id: id()?,
                    name: text("machine")?.into(),
                    since,
                    why: why()?,
                });
            }
            "gap" => to.encoder.gap(why()?),
            "note" => to.encoder.note(text("text")?),
            "outline" => {
                let json: Json = serde_json::from_str(line).map_err(|error| describe(&error))?;
                to.encoder.outline(&crate::space::outline(&json["outline"], json.get("up"))?);
            }
            "end" => self.is_closed = true,
            word if word != "frame" && self.is_newer(word) => to.warnings.once(line_number, NEWER_RECORDS),
            _ => self.table.frame_or_record(from)?.apply(&mut to.encoder)?,
        }
        Ok(())
    }

    /// Whether a record's word is a later release's. No later release writes version 1, so there it is damage.
    fn is_newer(&self, word: &str) -> bool {
        self.version > 1 && !records::is_known(word)
    }

    fn header(&mut self, line_number: u64, from: Members<'_>, to: &mut TraceBuilder) {
        self.headers += 1;
        if self.headers > 1 {
            return to.warnings.line(line_number, "a second trace follows the first, and is not read");
        }
        let game = from.get("game").and_then(Scalar::text).unwrap_or_default().to_owned();
        to.run = RunInfo {
            game,
            run: from.get("run").and_then(Scalar::whole).unwrap_or_default(),
            simulated: from.get("simulated") == Some(&Scalar::Bool(true)),
        };
        // Version 1 has no `end` line.
        self.is_closed = self.version == 1 && from.get("closed") != Some(&Scalar::Bool(false));
    }

    fn chart(&mut self, line: &str) -> Result<(), String> {
        #[derive(Deserialize)]
        struct Line {
            chart: ChartId,
            definition: ChartDef,
            #[serde(default)]
            late_events: Vec<String>,
            #[serde(default)]
            late_symbols: Vec<String>,
        }
        let Line { chart: id, definition, late_events, late_symbols } =
            serde_json::from_str(line).map_err(|error| describe(&error))?;
        let chart = Chart::new(definition).map_err(|error| error.to_string())?;
        for name in &late_events {
            chart.any_event(name).map_err(|problem| problem.to_string())?;
        }
        for text in &late_symbols {
            chart.symbol(text).map_err(|problem| problem.to_string())?;
        }
        self.charts.insert(id, Arc::new(NamedChart { names: ChartNames::new(&chart), chart }));
        Ok(())
    }

    fn snapshot(&mut self, line_number: u64, line: &str, to: &mut TraceBuilder) -> Result<(), String> {
        #[derive(Deserialize)]
        struct Line<'a> {
            machine: Box<str>,
            instance: MachineId,
            chart: ChartId,
            origin: &'a str,
            reason: Option<&'a str>,
            #[serde(borrow)]
            restated: Vec<&'a RawValue>,
        }
        let Line { machine: name, instance: id, chart, origin, reason, restated } =
            serde_json::from_str(line).map_err(|error| describe(&error))?;
        let known = self.charts.get(&chart).ok_or_else(|| wrong("chart"))?;
        let (mut snapshot, mut members) = (Snapshot::new(&known.chart), Vec::new());
        for json in restated {
            let from = read_members(json.get(), &mut members).map_err(|error| describe(&error))?;
            let word = from.get("record").and_then(Scalar::text).unwrap_or_default();
            if self.is_newer(word) {
                to.warnings.once(line_number, NEWER_RECORDS);
                continue;
            }
            match records::get(word, from, &known.names).map_err(wrong)? {
                record if record.fits(&known.chart) => snapshot.apply(&known.chart, record),
                _ => return Err(wrong("restated")),
            }
        }
        let engine = match Engine::of(origin).ok_or_else(|| wrong("origin"))? {
            Engine::Native if self.version < 2 => Engine::NativeFormat1,
            engine => engine,
        };
        let reason = reason.and_then(Word::of).unwrap_or(SnapshotReason::Unrecorded);
        let reason = match reason {
            SnapshotReason::Keyframe if to.encoder.machine(id).is_some() => return Ok(()),
            SnapshotReason::Keyframe if self.unreadable.get(&*name) == Some(&id) => SnapshotReason::Resumed,
            reason => reason,
        };
        to.encoder.snapshot(id, (*name).into(), &known.chart, engine, snapshot, reason);
        if !self.unidentified.is_empty() {
            to.encoder.gap(Gap::Unreadable);
        }
        self.table.add(id, name.clone(), known);
        self.unshared.push((id, name, Arc::clone(known)));
        Ok(())
    }
}

/// The members of an object. `members` is a buffer to reuse.
#[inline]
fn read_members<'a, 'm>(json: &'a str, members: &'m mut Vec<Member<'a>>) -> serde_json::Result<Members<'m>> {
    struct MemberCollector<'a, 'm>(&'m mut Vec<Member<'a>>);

    impl<'a> Visitor<'a> for MemberCollector<'a, '_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("one JSON object a line")
        }

        #[inline]
        fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<(), A::Error> {
            while let Some(Scalar::Text(key)) = object.next_key()? {
                self.0.push((key, object.next_value()?));
            }
            Ok(())
        }
    }

    members.clear();
    let mut from = serde_json::Deserializer::from_str(json);
    from.deserialize_map(MemberCollector(members)).and_then(|()| from.end()).map(|()| Members(members))
}

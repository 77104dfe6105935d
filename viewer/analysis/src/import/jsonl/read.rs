use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use statescope_core::def::ChartDef;
use statescope_core::{Chart, Snapshot};
use statescope_trace::format::{Encoder, RunInfo};
use statescope_trace::{ChartId, Engine, MachineId, SnapshotReason};

use super::fields::{Member, Members, Word};
use super::names::Names;
use super::roster::{Known, Roster, Usual, wrong};
use super::{VERSION, records};
use crate::import::atom::{Atom, describe};
use crate::import::text::split;
use crate::import::warnings::Warnings;

/// Reads a twin's lines into an encoder.
#[derive(Debug, Default)]
pub(in crate::import) struct Twin {
    version: u64,
    charts: FxHashMap<ChartId, Arc<Known>>,
    roster: Roster,
    /// A copy for the threads that parse ahead. It lacks the `news`, which wait for a moment when none of them reads it.
    shared: Arc<RwLock<Roster>>,
    news: Vec<(MachineId, Box<str>, Arc<Known>)>,
    /// Whether it is of a recording that was not closed.
    pub is_open: bool,
    /// Whether another twin has followed this one.
    ended: bool,
}

/// Lines that were parsed ahead. Any that is none, or of an older edition, is read when its turn comes.
pub(in crate::import) struct Parsed<'a> {
    lines: Vec<(&'a str, Option<Usual>)>,
    edition: u64,
}

impl Twin {
    /// If the line is a twin's first: what it is a trace of and a reader for the rest, or why it cannot be read.
    pub fn header(line: &str) -> Option<Result<(RunInfo, Self), String>> {
        let mut members = Vec::new();
        let from = gather(line, &mut members).ok()?;
        let get = |key| from.get(key);
        let (version, game) = (get("statescope")?.whole()?, get("game").and_then(Atom::text).unwrap_or_default());
        let run = RunInfo { game: game.to_owned(), run: get("run").and_then(Atom::whole).unwrap_or_default() };
        Some(match version {
            ..=VERSION => Ok((
                run,
                Self { version, is_open: matches!(get("closed"), Some(Atom::Bool(false))), ..Self::default() },
            )),
            _ => Err(format!("it has text format {version}, and this build reads up to {VERSION}; update Statescope")),
        })
    }

    /// What parses lines for [`hear`](Self::hear), on any thread.
    pub fn parser(&self) -> impl for<'a> Fn(&'a str) -> Parsed<'a> + Sync + use<> {
        let roster = Arc::clone(&self.shared);
        move |text| {
            let roster = roster.read().unwrap_or_else(PoisonError::into_inner);
            let (mut members, mut lines) = (Vec::new(), Vec::with_capacity(text.len() / 48));
            for line in split(text) {
                lines.push((line, gather(line, &mut members).ok().and_then(|from| roster.usual(from).ok())));
            }
            Parsed { lines, edition: roster.edition }
        }
    }

    /// `count` counts the lines.
    pub fn hear(&mut self, parsed: Parsed<'_>, count: &mut u64, to: &mut Encoder, warnings: &mut Warnings) {
        for (line, usual) in parsed.lines {
            *count += 1;
            let heard = match usual {
                _ if self.ended || line.is_empty() => Ok(()),
                Some(usual) if parsed.edition == self.roster.edition => usual.apply(to),
                _ => self.line(line, to),
            };
            heard.unwrap_or_else(|why| warnings.line(*count, why));
        }
        if !self.news.is_empty()
            && let Ok(mut shared) = self.shared.try_write()
        {
            self.news.drain(..).for_each(|(id, name, known)| shared.add(id, name, &known));
        }
    }

    fn line(&mut self, line: &str, to: &mut Encoder) -> Result<(), String> {
        let mut members = Vec::new();
        let from = gather(line, &mut members).map_err(|error| describe(&error))?;
        let text = |key| from.get(key).and_then(Atom::text).ok_or_else(|| wrong(key));
        match text("record") {
            Err(_) if Self::header(line).is_some() => {
                self.ended = true;
                return Err("a second trace follows the first, and is not read".into());
            }
            Ok("chart") => self.chart(line)?,
            Ok("arrive") => self.snapshot(line, to)?,
            Ok("depart") => to.destroyed(self.roster.machine(from)?.0),
            Ok("gap") => to.gap(Word::of(text("why")?).ok_or_else(|| wrong("why"))?),
            Ok("note") => to.note(text("text")?),
            _ => self.roster.usual(from)?.apply(to)?,
        }
        Ok(())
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
        self.charts.insert(id, Arc::new(Known { names: Names::new(&chart), chart }));
        Ok(())
    }

    fn snapshot(&mut self, line: &str, to: &mut Encoder) -> Result<(), String> {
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
            let from = gather(json.get(), &mut members).map_err(|error| describe(&error))?;
            let word = from.get("record").and_then(Atom::text).unwrap_or_default();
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
        to.snapshot(id, (*name).into(), &known.chart, engine, snapshot, reason);
        self.roster.add(id, name.clone(), known);
        self.news.push((id, name, Arc::clone(known)));
        Ok(())
    }
}

/// The members of an object. `members` is room for them.
#[inline]
fn gather<'a, 'm>(json: &'a str, members: &'m mut Vec<Member<'a>>) -> serde_json::Result<Members<'m>> {
    struct Gather<'a, 'm>(&'m mut Vec<Member<'a>>);

    impl<'a> Visitor<'a> for Gather<'a, '_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("one JSON object a line")
        }

        #[inline]
        fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<(), A::Error> {
            while let Some(Atom::Text(key)) = object.next_key()? {
                self.0.push((key, object.next_value()?));
            }
            Ok(())
        }
    }

    members.clear();
    let mut from = serde_json::Deserializer::from_str(json);
    from.deserialize_map(Gather(members)).and_then(|()| from.end()).map(|()| Members(members))
}

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use statescope_core::def::ChartDef;
use statescope_core::{Chart, Nanos, Snapshot};
use statescope_recorder::format::{Encoder, RunInfo};
use statescope_recorder::{ChartId, Frame, MachineId, Origin};

use super::fields::{Member, Members, Word, number};
use super::names::Names;
use super::{VERSION, records};
use crate::import::atom::{Atom, describe};
use crate::import::text::split;
use crate::import::warnings::Warnings;

/// Reads a twin's lines into an encoder.
#[derive(Debug, Default)]
pub(in crate::import) struct Twin {
    charts: FxHashMap<ChartId, Arc<Known>>,
    machines: FxHashMap<MachineId, Arc<Known>>,
    /// The first machine of each name.
    owners: FxHashMap<Box<str>, (MachineId, Arc<Known>)>,
    /// Whether another twin has followed this one.
    ended: bool,
}

#[derive(Debug)]
struct Known {
    chart: Arc<Chart>,
    names: Names,
}

/// Lines that were parsed on another thread, with all their members in one list.
pub(in crate::import) struct Parsed<'a> {
    members: Vec<Member<'a>>,
    lines: Vec<(&'a str, serde_json::Result<Range<usize>>)>,
}

impl Twin {
    /// If the line is a twin's first: what it is a trace of, or why it cannot be read.
    pub fn header(line: &str) -> Option<Result<RunInfo, String>> {
        let mut members = Vec::new();
        gather(line, &mut members).ok()?;
        let get = |key| Members(&members).get(key);
        let (version, game) = (get("statescope")?.whole()?, get("game").and_then(Atom::text).unwrap_or_default());
        let run = RunInfo { game: game.to_owned(), run: get("run").and_then(Atom::whole).unwrap_or_default() };
        Some(match version {
            ..=VERSION => Ok(run),
            _ => Err(format!("it has text format {version}, and this build reads up to {VERSION}; update Statescope")),
        })
    }

    pub fn parse(text: &str) -> Parsed<'_> {
        let (mut members, mut lines) = (Vec::with_capacity(text.len() / 12), Vec::with_capacity(text.len() / 48));
        lines.extend(
            split(text).map(|line| (line, if line.is_empty() { Ok(0..0) } else { gather(line, &mut members) })),
        );
        Parsed { members, lines }
    }

    /// `count` counts the lines.
    pub fn hear(&mut self, parsed: Parsed<'_>, count: &mut u64, to: &mut Encoder, warnings: &mut Warnings) {
        for (line, range) in parsed.lines {
            *count += 1;
            let heard = match range {
                _ if self.ended || line.is_empty() => Ok(()),
                Ok(range) => self.line(line, Members(&parsed.members[range]), to),
                Err(error) => Err(describe(&error)),
            };
            heard.unwrap_or_else(|why| warnings.line(*count, why));
        }
    }

    #[inline]
    fn line(&mut self, line: &str, from: Members<'_>, to: &mut Encoder) -> Result<(), String> {
        let text = |key| from.get(key).and_then(Atom::text).ok_or_else(|| wrong(key));
        let whole = |key| from.get(key).and_then(Atom::whole).ok_or_else(|| wrong(key));
        let Some(word) = from.get("record").and_then(Atom::text) else {
            self.ended = Self::header(line).is_some();
            return Err(if self.ended {
                "a second trace follows the first, and is not read".into()
            } else {
                wrong("record")
            });
        };
        match word {
            "frame" => to.frame(Frame(whole("frame")?), Nanos(whole("time_ns")?)),
            "chart" => self.chart(line)?,
            "arrive" => self.arrive(line, to)?,
            "depart" => to.depart(self.machine(from)?.0),
            "gap" => to.gap(Word::of(text("why")?).ok_or_else(|| wrong("why"))?),
            "note" => to.note(text("text")?),
            _ => {
                let (id, known) = self.machine(from)?;
                if !to.record(id, records::get(word, from, &known.names).map_err(wrong)?) {
                    return Err("the record does not fit its machine".to_owned());
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn machine(&self, from: Members<'_>) -> Result<(MachineId, &Known), String> {
        let found = || match from.get("instance") {
            Some(id) => {
                let id = MachineId(number(id)?);
                Some((id, &**self.machines.get(&id)?))
            }
            None => self.owners.get(from.get("machine")?.text()?).map(|(id, known)| (*id, &**known)),
        };
        found().ok_or_else(|| "its machine has not arrived".to_owned())
    }

    fn chart(&mut self, line: &str) -> Result<(), String> {
        #[derive(Deserialize)]
        struct Line {
            chart: ChartId,
            definition: ChartDef,
        }
        let Line { chart: id, definition } = serde_json::from_str(line).map_err(|error| describe(&error))?;
        let chart = Chart::new(definition).map_err(|error| error.to_string())?;
        self.charts.insert(id, Arc::new(Known { names: Names::new(&chart), chart }));
        Ok(())
    }

    fn arrive(&mut self, line: &str, to: &mut Encoder) -> Result<(), String> {
        #[derive(Deserialize)]
        struct Line<'a> {
            machine: Box<str>,
            instance: MachineId,
            chart: ChartId,
            origin: &'a str,
            #[serde(borrow)]
            restated: Vec<&'a RawValue>,
        }
        let Line { machine: name, instance: id, chart, origin, restated } =
            serde_json::from_str(line).map_err(|error| describe(&error))?;
        let known = self.charts.get(&chart).ok_or_else(|| wrong("chart"))?;
        let (mut snapshot, mut members) = (Snapshot::new(&known.chart), Vec::new());
        for json in restated {
            members.clear();
            gather(json.get(), &mut members).map_err(|error| describe(&error))?;
            let word = Members(&members).get("record").and_then(Atom::text).unwrap_or_default();
            match records::get(word, Members(&members), &known.names).map_err(wrong)? {
                record if record.fits(&known.chart) => snapshot.apply(&known.chart, record),
                _ => return Err(wrong("restated")),
            }
        }
        to.arrive(id, (*name).into(), &known.chart, Origin::of(origin).ok_or_else(|| wrong("origin"))?, snapshot);
        self.machines.insert(id, Arc::clone(known));
        let (owner, its) = self.owners.entry(name).or_insert((id, Arc::clone(known)));
        if *owner == id {
            *its = Arc::clone(known);
        }
        Ok(())
    }
}

#[cold]
fn wrong(key: &str) -> String {
    format!("`{key}` is missing, or has a value that the trace does not know")
}

/// Adds the members of an object to a list, and says where they are.
fn gather<'a>(json: &'a str, members: &mut Vec<Member<'a>>) -> serde_json::Result<Range<usize>> {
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

    let (start, mut from) = (members.len(), serde_json::Deserializer::from_str(json));
    from.deserialize_map(Gather(members)).and_then(|()| from.end()).map(|()| start..members.len())
}

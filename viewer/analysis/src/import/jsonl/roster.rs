//! What the lines of a twin's machines mean.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Chart, Nanos, Record};
use statescope_trace::format::Encoder;
use statescope_trace::{Frame, MachineId};

use super::fields::{Members, number};
use super::names::Names;
use super::records;
use crate::import::atom::Atom;

/// The machines that have arrived.
#[derive(Debug, Default)]
pub(super) struct Roster {
    machines: FxHashMap<MachineId, Arc<Known>>,
    /// The first machine of each name.
    owners: FxHashMap<Box<str>, (MachineId, Arc<Known>)>,
    /// Counts the times that a machine came back with another chart, which changes what its lines mean.
    pub edition: u64,
}

#[derive(Debug)]
pub(super) struct Known {
    pub chart: Arc<Chart>,
    pub names: Names,
}

/// The usual lines. They are small, as handing anything to another core is slow.
pub(super) enum Usual {
    Frame(Frame, Nanos),
    Record(MachineId, Record),
}

impl Roster {
    #[inline]
    pub fn usual(&self, from: Members<'_>) -> Result<Usual, String> {
        let whole = |key| from.get(key).and_then(Atom::whole).ok_or_else(|| wrong(key));
        match from.get("record").and_then(Atom::text).ok_or_else(|| wrong("record"))? {
            "frame" => Ok(Usual::Frame(Frame(whole("frame")?), Nanos(whole("time_ns")?))),
            word => {
                let (id, known) = self.machine(from)?;
                Ok(Usual::Record(id, records::get(word, from, &known.names).map_err(wrong)?))
            }
        }
    }

    #[inline]
    pub fn machine(&self, from: Members<'_>) -> Result<(MachineId, &Known), String> {
        let found = || match from.get("instance") {
            Some(id) => {
                let id = MachineId(number(id)?);
                Some((id, &**self.machines.get(&id)?))
            }
            None => self.owners.get(from.get("machine")?.text()?).map(|(id, known)| (*id, &**known)),
        };
        found().ok_or_else(|| "its machine has not arrived".to_owned())
    }

    pub fn add(&mut self, id: MachineId, name: Box<str>, known: &Arc<Known>) {
        let before = self.machines.insert(id, Arc::clone(known));
        self.edition += u64::from(before.is_some_and(|before| !Arc::ptr_eq(&before, known)));
        let (owner, its) = self.owners.entry(name).or_insert((id, Arc::clone(known)));
        if *owner == id {
            *its = Arc::clone(known);
        }
    }
}

impl Usual {
    #[inline]
    pub fn apply(self, to: &mut Encoder) -> Result<(), String> {
        match self {
            Self::Frame(frame, time) => to.frame(frame, time),
            Self::Record(id, record) if to.record(id, record) => {}
            Self::Record(..) => return Err("the record does not fit its machine".to_owned()),
        }
        Ok(())
    }
}

#[cold]
pub(super) fn wrong(key: &str) -> String {
    format!("`{key}` is missing, or has a value that the trace does not know")
}

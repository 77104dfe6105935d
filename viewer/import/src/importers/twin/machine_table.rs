//! Which machine a twin's line is about, and which chart gives its names.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Chart, Nanos, Record};
use statescope_trace::format::Encoder;
use statescope_trace::{Frame, MachineId};

use super::fields::{Members, number};
use super::names::ChartNames;
use super::records;
use crate::scalar::Scalar;

/// The machines that have arrived.
#[derive(Debug, Default)]
pub(super) struct MachineTable {
    machines: FxHashMap<MachineId, Arc<NamedChart>>,
    /// The first machine of each name.
    owners: FxHashMap<Box<str>, (MachineId, Arc<NamedChart>)>,
    /// Counts the times that a machine came back with another chart, which changes what its lines mean.
    pub generation: u64,
}

#[derive(Debug)]
pub(super) struct NamedChart {
    pub chart: Arc<Chart>,
    pub names: ChartNames,
}

/// What nearly all lines are. It is kept small, as it passes from one core to another.
pub(super) enum FrameOrRecord {
    Frame(Frame, Nanos),
    Record(MachineId, Record),
}

impl MachineTable {
    #[inline]
    pub fn frame_or_record(&self, from: Members<'_>) -> Result<FrameOrRecord, String> {
        let whole = |key| from.get(key).and_then(Scalar::whole).ok_or_else(|| wrong(key));
        match from.get("record").and_then(Scalar::text).ok_or_else(|| wrong("record"))? {
            "frame" => Ok(FrameOrRecord::Frame(Frame(whole("frame")?), Nanos(whole("time_ns")?))),
            word => {
                let (id, known) = self.machine(from)?;
                Ok(FrameOrRecord::Record(id, records::get(word, from, &known.names).map_err(wrong)?))
            }
        }
    }

    #[inline]
    fn machine(&self, from: Members<'_>) -> Result<(MachineId, &NamedChart), String> {
        let found = || match from.get("instance") {
            Some(id) => {
                let id = MachineId(number(id)?);
                Some((id, &**self.machines.get(&id)?))
            }
            None => self.owners.get(from.get("machine")?.text()?).map(|(id, known)| (*id, &**known)),
        };
        found().ok_or_else(|| "its machine has not arrived".to_owned())
    }

    pub fn is_empty(&self) -> bool {
        self.machines.is_empty()
    }

    /// The machine that a line with this name and no `instance` is about.
    pub fn owner(&self, name: &str) -> Option<MachineId> {
        self.owners.get(name).map(|(id, _)| *id)
    }

    pub fn add(&mut self, id: MachineId, name: Box<str>, known: &Arc<NamedChart>) {
        let before = self.machines.insert(id, Arc::clone(known));
        self.generation += u64::from(before.is_some_and(|before| !Arc::ptr_eq(&before, known)));
        let (owner, its) = self.owners.entry(name).or_insert((id, Arc::clone(known)));
        if *owner == id {
            *its = Arc::clone(known);
        }
    }
}

impl FrameOrRecord {
    #[inline]
    pub fn apply(self, to: &mut Encoder) -> Result<(), String> {
        match self {
            Self::Frame(frame, time) => to.frame(frame, time),
            Self::Record(id, record) if to.record(id, record) || to.world().is_unknown(id) => {}
            Self::Record(..) => return Err("the record does not fit its machine".to_owned()),
        }
        Ok(())
    }
}

#[cold]
pub(super) fn wrong(key: &str) -> String {
    format!("`{key}` is missing, or has a value that the trace does not know")
}

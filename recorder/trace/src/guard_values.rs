//! What guards in code last answered and reported. A machine's own state holds neither.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use statescope_core::{Record, Symbol, Value};

use crate::{Frame, MachineId, ReadingLabels, Replica};

/// For each machine, the latest answer of each guard in code and the latest value under each label.
#[derive(Clone, Debug, Default)]
pub struct GuardValues {
    /// The labels so far.
    pub labels: ReadingLabels,
    machines: FxHashMap<MachineId, SmallVec<[Latest; 2]>>,
}

#[derive(Clone, Copy, Debug)]
struct Latest {
    name: Name,
    frame: Frame,
    value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Name {
    Guard(Symbol),
    Label(Symbol),
}

impl GuardValues {
    /// No values yet, but labels that an earlier reading of the trace has found.
    pub fn with_labels(labels: ReadingLabels) -> Self {
        Self { labels, machines: FxHashMap::default() }
    }

    /// Takes a machine's next record.
    #[inline]
    pub fn record(&mut self, frame: Frame, machine: &Replica, record: Record) {
        match record {
            Record::Checked { guard, holds, .. } => self.set(machine.id, Name::Guard(guard), frame, holds.into()),
            Record::Reading { label, value } => {
                self.labels.add(machine, label, value.ty());
                self.set(machine.id, Name::Label(label), frame, value);
            }
            _ => {}
        }
    }

    fn set(&mut self, machine: MachineId, name: Name, frame: Frame, value: Value) {
        let (all, latest) = (self.machines.entry(machine).or_default(), Latest { name, frame, value });
        match all.iter().position(|other| other.name == name) {
            Some(index) => all[index] = latest,
            None => all.extend((all.len() < 2 * ReadingLabels::MOST).then_some(latest)),
        }
    }

    /// For when a machine is destroyed, unknown or replaced.
    pub fn forget(&mut self, machine: MachineId) {
        self.machines.remove(&machine);
    }

    fn get(&self, machine: MachineId, name: Name, since: Frame) -> Option<Value> {
        let latest = self.machines.get(&machine)?.iter().find(|latest| latest.name == name)?;
        (latest.frame >= since).then_some(latest.value)
    }

    /// What a guard last answered, if it has run in or after the frame `since`.
    pub fn answer(&self, machine: MachineId, guard: Symbol, since: Frame) -> Option<bool> {
        self.get(machine, Name::Guard(guard), since).map(Value::is_true)
    }

    /// What was last reported under a label, if that was in or after the frame `since`.
    pub fn reading(&self, machine: MachineId, label: Symbol, since: Frame) -> Option<Value> {
        self.get(machine, Name::Label(label), since)
    }
}

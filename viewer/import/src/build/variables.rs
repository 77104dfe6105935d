use serde_json::Value as Json;
use statescope_core::{Record, Value, VarId};

use super::{GrowingChart, flatten};

/// How many of a machine's variables an update gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum VarUpdate {
    /// One that is left out is gone.
    All,
    /// One that is left out stays, unless it is part of a list or an object that was replaced.
    Some,
}

/// The values that one machine has reported, by variable.
#[derive(Debug, Default)]
pub(super) struct Variables(Vec<Option<Value>>);

impl Variables {
    /// Returns the records for the values that changed.
    pub fn update(&mut self, vars: &Json, update: VarUpdate, chart: &mut GrowingChart) -> Vec<Record> {
        let (mut records, mut given) = (Vec::new(), Vec::new());
        flatten(&mut String::new(), vars, &mut |name, json| {
            let value = chart.value(json);
            if let Some(var) = chart.var(name, value) {
                given.push(var);
                records.extend(self.set(var, value));
            }
        });
        given.sort_unstable();
        let mut gone: Vec<VarId> = match update {
            VarUpdate::All => (0..self.0.len()).map(VarId::at).collect(),
            VarUpdate::Some => given.iter().flat_map(|&var| chart.vars_replaced_by(var)).copied().collect(),
        };
        gone.retain(|var| given.binary_search(var).is_err() && self.0.get(var.index()).is_some_and(Option::is_some));
        for var in gone {
            records.extend(self.set(var, Value::Symbol(chart.text("undefined"))));
        }
        records
    }

    fn set(&mut self, var: VarId, value: Value) -> Option<Record> {
        self.0.resize(self.0.len().max(var.index() + 1), None);
        (self.0[var.index()].replace(value) != Some(value)).then_some(Record::Set { var, value })
    }

    /// For when lines are missing, which may have changed any of them.
    pub fn forget(&mut self, chart: &mut GrowingChart) {
        for value in self.0.iter_mut().flatten() {
            *value = Value::Symbol(chart.text("unknown"));
        }
    }

    pub fn records(&self) -> impl Iterator<Item = Record> {
        self.0
            .iter()
            .enumerate()
            .filter_map(|(index, value)| Some(Record::Set { var: VarId::at(index), value: (*value)? }))
    }
}

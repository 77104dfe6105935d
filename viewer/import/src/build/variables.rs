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
pub(super) struct Variables {
    values: Vec<Option<Value>>,
    /// How many of the chart's variables it has looked at since its last snapshot.
    pub marked: usize,
}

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
            VarUpdate::All => (0..self.values.len()).map(VarId::at).collect(),
            VarUpdate::Some => given.iter().flat_map(|&var| chart.vars_replaced_by(var)).copied().collect(),
        };
        gone.retain(|var| {
            given.binary_search(var).is_err() && self.values.get(var.index()).is_some_and(Option::is_some)
        });
        for var in gone {
            records.extend(self.set(var, Value::Symbol(chart.text("undefined"))));
        }
        records
    }

    fn set(&mut self, var: VarId, value: Value) -> Option<Record> {
        self.values.resize(self.values.len().max(var.index() + 1), None);
        (self.values[var.index()].replace(value) != Some(value)).then_some(Record::Set { var, value })
    }

    /// Marks the bools and texts of its chart that it has not reported, which would else read as false or empty.
    pub fn mark_unreported(&mut self, chart: &mut GrowingChart) -> Vec<Record> {
        let new = std::mem::replace(&mut self.marked, chart.var_count())..chart.var_count();
        let unreported = new
            .map(VarId::at)
            .filter(|&var| self.values.get(var.index()).is_none_or(Option::is_none) && !chart.is_number(var));
        unreported
            .collect::<Vec<_>>()
            .into_iter()
            .map(|var| Record::Set { var, value: Value::Symbol(chart.text("unknown")) })
            .collect()
    }

    /// For when lines are missing, which may have changed any of them.
    pub fn forget(&mut self, chart: &mut GrowingChart) {
        for value in self.values.iter_mut().flatten() {
            *value = Value::Symbol(chart.text("unknown"));
        }
    }

    pub fn records(&self) -> impl Iterator<Item = Record> {
        self.values
            .iter()
            .enumerate()
            .filter_map(|(index, value)| Some(Record::Set { var: VarId::at(index), value: (*value)? }))
    }
}

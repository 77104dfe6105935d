use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use statescope_core::{Record, Value, VarId};

use super::{GrowingChart, flatten};
use crate::json_value::Json;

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
pub(crate) struct Variables {
    values: Vec<Option<Value>>,
    /// The values that those which changed in this frame had before it.
    before_frame: FxHashMap<VarId, Option<Value>>,
    /// How many of the chart's variables it has looked at since its last snapshot.
    pub marked: usize,
}

impl Variables {
    /// Returns the records for the values that changed.
    pub fn update(&mut self, vars: &Json, update: VarUpdate, chart: &mut GrowingChart) -> SmallVec<[Record; 4]> {
        let (mut records, mut given) = (SmallVec::new(), SmallVec::<[VarId; 16]>::new());
        flatten("", vars, &mut |name, json| {
            let value = chart.value(json);
            if let Some(var) = chart.var(name, value) {
                given.push(var);
                if let Some(record) = self.set(var, value) {
                    records.push(record);
                }
            }
        });
        given.sort_unstable();
        let is_gone = |var: &VarId| {
            given.binary_search(var).is_err() && self.values.get(var.index()).is_some_and(Option::is_some)
        };
        let gone: Vec<VarId> = match update {
            VarUpdate::All => (0..self.values.len()).map(VarId::at).filter(is_gone).collect(),
            VarUpdate::Some => {
                given.iter().flat_map(|&var| chart.vars_replaced_by(var)).copied().filter(is_gone).collect()
            }
        };
        for var in gone {
            records.extend(self.set(var, Value::Symbol(chart.text("undefined"))));
        }
        records
    }

    fn set(&mut self, var: VarId, value: Value) -> Option<Record> {
        self.values.resize(self.values.len().max(var.index() + 1), None);
        let old = self.values[var.index()].replace(value);
        (old != Some(value)).then(|| {
            self.before_frame.entry(var).or_insert(old);
            Record::Set { var, value }
        })
    }

    pub fn begin_frame(&mut self) {
        self.before_frame.clear();
    }

    /// A variable's value, if that is known.
    pub fn get(&self, var: VarId, is_before_frame: bool, chart: &GrowingChart) -> Option<Value> {
        let earlier = self.before_frame.get(&var).filter(|_| is_before_frame);
        let is_stand_in = |text| ["unknown", "undefined", "…"].contains(&chart.symbol_text(text));
        (*earlier.or(self.values.get(var.index()))?)
            .filter(|value| !matches!(*value, Value::Symbol(text) if is_stand_in(text)))
    }

    /// Marks the bools and texts of its chart that it has not reported, which would else read as false or empty.
    #[inline]
    pub fn mark_unreported(&mut self, chart: &mut GrowingChart) -> Vec<Record> {
        let mut records = Vec::new();
        for var in (std::mem::replace(&mut self.marked, chart.var_count())..chart.var_count()).map(VarId::at) {
            if self.values.get(var.index()).is_none_or(Option::is_none) && !chart.is_number(var) {
                records.push(Record::Set { var, value: Value::Symbol(chart.text("unknown")) });
            }
        }
        records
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

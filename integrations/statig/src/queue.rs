//! The lines that wait to be written, and all that a reader needs to carry on after a gap.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// Lines are dropped while this many bytes wait.
const CAPACITY: usize = 4 << 20;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MachineId(u64);

#[derive(Default)]
pub(crate) struct Queue {
    pending: String,
    /// How many lines were dropped since the last restatement. After one is dropped, all are.
    dropped: usize,
    /// The last frame's line and the outline's, by their keys.
    latest: BTreeMap<&'static str, Value>,
    charts: BTreeMap<String, Value>,
    /// Each as the line that restates it.
    machines: BTreeMap<MachineId, Value>,
    /// These live on until there is another line, so that shutting down does not empty the last frame.
    destroyed: Vec<MachineId>,
    last_id: u64,
}

impl Queue {
    fn append(&mut self, line: &Value) {
        self.pending += &line.to_string();
        self.pending.push('\n');
    }

    fn append_or_drop(&mut self, line: &Value) {
        if self.dropped > 0 || self.pending.len() > CAPACITY {
            self.dropped += 1;
        } else {
            self.append(line);
        }
    }

    fn push(&mut self, line: &Value) {
        for id in std::mem::take(&mut self.destroyed) {
            self.append_or_drop(&self.about(id, json!({"destroyed": true})));
            self.machines.remove(&id);
        }
        self.append_or_drop(line);
    }

    fn about(&self, id: MachineId, mut line: Value) -> Value {
        for key in ["machine", "instance", "chart"] {
            line[key] = self.machines[&id][key].clone();
        }
        line
    }

    pub fn replace(&mut self, key: &'static str, line: Value) {
        if self.latest.get(key).is_none_or(|last| last[key] != line[key]) {
            self.push(&line);
            self.latest.insert(key, line);
        }
    }

    pub fn add_machine(&mut self, name: &str, chart: &str, declaration: impl FnOnce() -> Value) -> MachineId {
        if !self.charts.contains_key(chart) {
            let line = declaration();
            self.push(&line);
            self.charts.insert(chart.into(), line);
        }
        self.last_id += 1;
        let line = json!({"machine": name, "instance": self.last_id, "chart": chart, "vars": {}});
        self.machines.insert(MachineId(self.last_id), line);
        MachineId(self.last_id)
    }

    pub fn remove_machine(&mut self, id: MachineId) {
        self.destroyed.push(id);
    }

    fn restatement(&mut self, id: MachineId) -> &mut Value {
        self.machines.entry(id).or_default()
    }

    pub fn report(&mut self, id: MachineId, line: Value) {
        if let Some(active) = line.get("active") {
            self.restatement(id)["active"] = active.clone();
        }
        self.push(&self.about(id, line));
    }

    /// Writes a key that keeps its value, if that has changed.
    pub fn update(&mut self, id: MachineId, key: &str, value: Value) {
        if std::mem::replace(&mut self.restatement(id)[key], value.clone()) != value {
            self.report(id, json!({key: value}));
        }
    }

    pub fn set(&mut self, id: MachineId, name: &str, value: Value) {
        if std::mem::replace(&mut self.restatement(id)["vars"][name], value.clone()) != value {
            self.report(id, json!({"vars": {name: value}}));
        }
    }

    /// The lines to write next, which end in a restatement if any were dropped.
    pub fn take(&mut self) -> String {
        if self.dropped > 0 {
            let gap = json!({"dropped": std::mem::take(&mut self.dropped)});
            let known = self.latest.values().chain(self.charts.values()).chain(self.machines.values());
            for line in [gap].into_iter().chain(known.cloned()).collect::<Vec<_>>() {
                self.append(&line);
            }
        }
        std::mem::take(&mut self.pending)
    }

    /// The reader has gone. The next may be a new one, to whom the rest means nothing.
    pub fn lose(&mut self, unsent: &str) {
        self.dropped += (unsent.lines().count() + std::mem::take(&mut self.pending).lines().count()).max(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overflow_is_a_gap_after_which_all_is_restated() {
        let mut queue = Queue::default();
        let id = queue.add_machine("hero", "Hero", || json!({"chart": "Hero"}));
        queue.report(id, json!({"note": "a".repeat(CAPACITY)}));
        queue.replace("frame", json!({"frame": 7}));
        queue.update(id, "active", json!("Run"));
        queue.set(id, "hp", json!(3));
        let lines: Vec<Value> = queue.take().lines().skip(2).map(|line| line.parse().unwrap()).collect();
        let hero = json!({"machine": "hero", "instance": 1, "chart": "Hero", "active": "Run", "vars": {"hp": 3}});
        assert_eq!(lines, [json!({"dropped": 3}), json!({"frame": 7}), json!({"chart": "Hero"}), hero]);
        assert_eq!(queue.take(), "");
    }
}

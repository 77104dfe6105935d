//! The machines and charts that lines name.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::Entity;

use super::reorder::Span;
use crate::build::{ChartIndex, ForeignMachine, GrowingChart, TraceBuilder, kind_of};
use crate::{UNNAMED, fingerprint};

/// How many names of destroyed machines keep their chart, in case the game uses them again.
const MAX_RETIRED: usize = 4_096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct SlotId(u64);

/// A name and an instance, and the machine that has them now.
#[derive(Debug)]
pub(super) struct Slot {
    pub name: Arc<str>,
    pub chart: ChartIndex,
    pub span: Span,
    pub last_active: Option<u64>,
    pub machine: Option<Box<ForeignMachine>>,
    /// How many of its lines wait for their frames.
    pub pending_lines: u32,
    pub entity: Entity,
    key: Arc<str>,
    /// The name of the chart that it first had.
    first_chart: Arc<str>,
}

#[derive(Debug)]
struct SharedChart {
    index: ChartIndex,
    /// How many slots began with it.
    slots: usize,
    /// Whether a line named it or declared parts of it, so that it outlives its machines.
    is_kept: bool,
}

#[derive(Debug, Default)]
pub(super) struct Slots {
    slots: FxHashMap<SlotId, Slot>,
    by_key: FxHashMap<Arc<str>, SlotId>,
    /// How many slots have each name.
    namesakes: FxHashMap<Arc<str>, usize>,
    charts: FxHashMap<Arc<str>, SharedChart>,
    retired: VecDeque<SlotId>,
    count: u64,
    pub has_instances: bool,
}

fn machine_name(given: Option<&str>) -> &str {
    given.map(str::trim).filter(|name| !name.is_empty()).unwrap_or(UNNAMED)
}

impl Slots {
    /// The chart that a line names, which is added if it is new.
    pub fn named_chart(&mut self, name: &str, to: &mut TraceBuilder) -> ChartIndex {
        let chart = self.chart(name, to);
        chart.is_kept = true;
        chart.index
    }

    fn chart(&mut self, name: &str, to: &mut TraceBuilder) -> &mut SharedChart {
        let new = || SharedChart { index: to.add_chart(GrowingChart::new(name)), slots: 0, is_kept: false };
        self.charts.entry(name.into()).or_insert_with(new)
    }

    pub fn has_unnamed(&self) -> bool {
        self.namesakes.contains_key(UNNAMED)
    }

    /// The slot with this name and instance, which is added if it is new.
    pub fn find(
        &mut self,
        name: Option<&str>,
        instance: Option<&str>,
        chart: Option<&str>,
        to: &mut TraceBuilder,
    ) -> SlotId {
        let name = machine_name(name);
        let with_instance = instance.map(|instance| format!("{name}\0{instance}"));
        let key = with_instance.as_deref().unwrap_or(name);
        if let Some(&id) = self.by_key.get(key) {
            if let Some(chart) = chart {
                self[id].chart = self.named_chart(chart, to);
            }
            return id;
        }
        let first_chart = chart.or(self.charts.contains_key(name).then_some(name)).unwrap_or(kind_of(name));
        let shared = self.chart(first_chart, to);
        shared.slots += 1;
        let chart = shared.index;
        let (id, name, key): (_, Arc<str>, Arc<str>) = (SlotId(self.count), name.into(), key.into());
        self.count += 1;
        self.has_instances |= instance.is_some();
        let namesakes = self.namesakes.entry(Arc::clone(&name)).or_default();
        *namesakes += 1;
        let entity = entity_of(if *namesakes == 1 { &name } else { &key }, to);
        self.by_key.insert(Arc::clone(&key), id);
        let (span, last_active, machine, pending_lines) = Default::default();
        let first_chart = first_chart.into();
        self.slots
            .insert(id, Slot { name, chart, span, last_active, machine, pending_lines, entity, key, first_chart });
        id
    }

    /// The entity of the machine with this name, unless several have it.
    pub fn sender(&self, name: &str, to: &TraceBuilder) -> Option<Entity> {
        let name = machine_name(Some(name));
        self.namesakes.get(name).is_none_or(|count| *count == 1).then(|| entity_of(name, to))
    }

    /// Destroys a slot's machine, and forgets the slot once many others have followed.
    pub fn retire(&mut self, id: SlotId, to: &mut TraceBuilder) {
        let Some(machine) = self[id].machine.take() else { return };
        machine.destroyed(to);
        self.retired.push_back(id);
        if self.retired.len() > MAX_RETIRED
            && let Some(oldest) = self.retired.pop_front()
            && self.slots.get(&oldest).is_some_and(|slot| slot.machine.is_none() && slot.pending_lines == 0)
            && let Some(slot) = self.slots.remove(&oldest)
        {
            self.forget(&slot, to);
        }
    }

    fn forget(&mut self, slot: &Slot, to: &mut TraceBuilder) {
        self.by_key.remove(&slot.key);
        match self.namesakes.get_mut(&slot.name) {
            Some(count @ 2..) => *count -= 1,
            _ => _ = self.namesakes.remove(&slot.name),
        }
        let Some(chart) = self.charts.get_mut(&slot.first_chart) else { return };
        chart.slots -= 1;
        let is_declared = to[chart.index].declares_states || to[chart.index].declares_rules;
        if chart.slots == 0 && !chart.is_kept && !is_declared {
            to.remove_chart(chart.index);
            self.charts.remove(&slot.first_chart);
        }
    }

    /// Destroys every machine, as the game has started again.
    pub fn restart(&mut self, to: &mut TraceBuilder) {
        let mut slots: Vec<_> = self.slots.iter_mut().collect();
        slots.sort_unstable_by_key(|(id, _)| id.0);
        for (_, slot) in slots {
            slot.span = None;
            if let Some(machine) = slot.machine.take() {
                machine.destroyed(to);
            }
        }
    }

    pub fn get_mut(&mut self, id: SlotId) -> Option<&mut Slot> {
        self.slots.get_mut(&id)
    }
}

/// It follows from the name, so that an event can name a sender that is gone, or has not appeared yet.
fn entity_of(name: &str, to: &TraceBuilder) -> Entity {
    Entity(fingerprint((to.run.run, name)))
}

impl std::ops::Index<SlotId> for Slots {
    type Output = Slot;

    fn index(&self, id: SlotId) -> &Slot {
        &self.slots[&id]
    }
}

impl std::ops::IndexMut<SlotId> for Slots {
    fn index_mut(&mut self, id: SlotId) -> &mut Slot {
        self.get_mut(id).expect("a slot stays while a line needs it")
    }
}

use std::any::TypeId;
use std::sync::Arc;

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use statescope_core::{Chart, StateId};

use crate::machine::StateMachine;
use crate::recorder::AppRecorder;

/// The components that an entity has while its machine is in certain states, so that a query can filter by them.
///
/// A state that the chart lacks is logged as an error.
#[derive(Component, Clone, Default)]
#[component(on_insert = on_insert, on_discard = on_discard)]
#[must_use]
pub struct StateMarkers {
    markers: Vec<Marker>,
    /// The chart in which their states were looked up.
    chart: Option<Arc<Chart>>,
}

#[derive(Clone)]
struct Marker {
    path: Arc<str>,
    component: Arc<dyn MarkerComponent>,
    state: Option<StateId>,
    /// Unknown at first, as the clone of an entity comes with the markers that the original had.
    is_active: Option<bool>,
}

/// Each component, and whether to insert or remove it.
type Changes = Vec<(Arc<dyn MarkerComponent>, bool)>;

trait MarkerComponent: Send + Sync {
    fn component_type(&self) -> TypeId;
    fn set_present(&self, entity: &mut EntityWorldMut, is_present: bool);
}

impl<M: Component + Clone> MarkerComponent for M {
    fn component_type(&self) -> TypeId {
        TypeId::of::<M>()
    }

    fn set_present(&self, entity: &mut EntityWorldMut, is_present: bool) {
        if is_present {
            entity.insert(self.clone());
        } else {
            entity.remove::<M>();
        }
    }
}

impl StateMarkers {
    /// No markers yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The entity has a clone of `marker` while this state is active. Several states may share a type of marker.
    pub fn with(mut self, state: impl AsRef<str>, marker: impl Component + Clone) -> Self {
        self.markers.push(Marker {
            path: state.as_ref().into(),
            component: Arc::new(marker),
            state: None,
            is_active: None,
        });
        Self { chart: None, ..self }
    }

    fn look_up(&mut self, chart: &Arc<Chart>, recorder: Option<&AppRecorder>) {
        self.chart = Some(Arc::clone(chart));
        for marker in &mut self.markers {
            let found = chart.find(&marker.path);
            if let (Err(problem), Some(recorder)) = (&found, recorder) {
                recorder.report_mistake(format!("{}: a state marker is never set: {problem}", chart.name()));
            }
            marker.state = found.ok();
        }
    }

    /// Brings the markers up to date, and lists the components to insert or remove.
    fn changes(&mut self, machine: Option<&StateMachine>) -> Changes {
        let mut changed_types = Vec::new();
        for marker in &mut self.markers {
            let is_active = machine.zip(marker.state).is_some_and(|(machine, state)| machine.is_active(state));
            if marker.is_active.replace(is_active) != Some(is_active) {
                changed_types.push((marker.component.component_type(), Arc::clone(&marker.component)));
            }
        }
        let change = |(ty, changed)| {
            let mut active = self.markers.iter().filter(|marker| marker.is_active == Some(true));
            let active = active.rfind(|marker| marker.component.component_type() == ty);
            active.map_or((changed, false), |marker| (Arc::clone(&marker.component), true))
        };
        changed_types.into_iter().map(change).collect()
    }
}

/// The machine may be running already.
fn on_insert(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut markers) = world.get_mut::<StateMarkers>(entity) {
        for marker in &mut markers.markers {
            marker.is_active = None;
        }
    }
    world.commands().entity(entity).queue_silenced(|mut entity: EntityWorldMut| update(&mut entity));
}

fn on_discard(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let changes = world.get_mut::<StateMarkers>(entity).map(|mut markers| markers.changes(None)).unwrap_or_default();
    world.commands().entity(entity).queue_silenced(|mut entity: EntityWorldMut| apply(&mut entity, changes));
}

/// Gives an entity the markers of its machine's active states, and no others.
pub(crate) fn update(entity: &mut EntityWorldMut) {
    let Some(mut slot) = entity.get_mut::<StateMarkers>() else { return };
    let mut markers = std::mem::take(slot.bypass_change_detection());
    let machine = entity.get::<StateMachine>();
    if let Some(chart) = machine.map(|machine| machine.chart())
        && !markers.chart.as_ref().is_some_and(|known| Arc::ptr_eq(known, chart))
    {
        markers.look_up(chart, entity.get_resource::<AppRecorder>());
    }
    let changes = markers.changes(machine);
    if let Some(mut slot) = entity.get_mut::<StateMarkers>() {
        *slot.bypass_change_detection() = markers;
    }
    apply(entity, changes);
}

fn apply(entity: &mut EntityWorldMut, changes: Changes) {
    for (component, is_present) in changes {
        // An observer of a marker may despawn the entity.
        if !entity.is_despawned() {
            component.set_present(entity, is_present);
        }
    }
}

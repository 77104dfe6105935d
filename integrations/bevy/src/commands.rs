use bevy_ecs::prelude::*;
use statescope_core::{EventKey, SendError};

use crate::machine::StateMachine;
use crate::recorder::AppRecorder;

/// Sends events to an entity's machine, from a system that has no query for it.
///
/// An event for an entity that has been despawned is dropped, and the trace notes the first of each type. One that its
/// chart refuses, or for an entity with no machine, is also logged as an error.
pub trait SendEventExt {
    /// Queues an event for the machine's next tick.
    fn send_event(&mut self, event: impl EventKey + Send + 'static) -> &mut Self;

    /// The same, and records who sent it. The chart reads that as `event.sender`.
    fn send_event_from(&mut self, sender: Entity, event: impl EventKey + Send + 'static) -> &mut Self;
}

impl SendEventExt for EntityCommands<'_> {
    fn send_event(&mut self, event: impl EventKey + Send + 'static) -> &mut Self {
        queue(self, None, event);
        self
    }

    fn send_event_from(&mut self, sender: Entity, event: impl EventKey + Send + 'static) -> &mut Self {
        queue(self, Some(sender), event);
        self
    }
}

fn queue<E: EventKey + Send + 'static>(commands: &mut EntityCommands<'_>, sender: Option<Entity>, event: E) {
    let receiver = commands.id();
    commands.commands().queue(move |world: &mut World| {
        if let Ok(entity) = world.get_entity_mut(receiver) {
            send(entity, sender, event);
        } else if let Some(recorder) = world.get_resource::<AppRecorder>() {
            // Games often hit what has just died, so this is no error.
            let kind = std::any::type_name::<E>();
            recorder.note_once(format!("an event of type {kind} was dropped, as its entity had been despawned"));
        }
    });
}

fn send(mut entity: EntityWorldMut, sender: Option<Entity>, event: impl EventKey) {
    let mistake = if let Some(mut machine) = entity.get_mut::<StateMachine>() {
        let sent = match sender {
            Some(sender) => machine.send_from(sender, event),
            None => machine.send(event),
        };
        // The trace shows an event that a stopped machine or a full queue refuses.
        let Err(SendError::Invalid(problem)) = sent else { return };
        format!("{}: an event was refused: {problem}", machine.chart().name())
    } else {
        let name = entity.get::<Name>().map_or("an entity", Name::as_str);
        format!("an event was dropped, as {name} has no StateMachine; its chart may not have loaded yet")
    };
    if let Some(recorder) = entity.get_resource::<AppRecorder>() {
        recorder.report_mistake(mistake);
    }
}

use std::sync::Arc;

use statescope_core::{Chart, Delivery, Entity, EventId, EventKind, MessageNo};
use statescope_trace::{Frame, MachineId};

/// An event that one machine sent to another, or that the game sent in a machine's name.
#[derive(Clone, Debug)]
pub struct Message {
    /// The frame in which it was sent, or else the first that shows it.
    pub sent: Frame,
    /// The machine whose records have its sending, with its name. None if the game sent it.
    pub sender: Option<(MachineId, Arc<str>)>,
    /// Its number at that machine.
    pub no: MessageNo,
    /// The entity that it is from.
    pub from: Option<Entity>,
    /// The entity that it is for.
    pub to: Option<Entity>,
    /// The frame in which it came to its fate.
    pub ended: Frame,
    /// What came of it.
    pub fate: MessageFate,
    pub(super) chart: Arc<Chart>,
    pub(super) kind: EventKind,
}

/// What came of a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageFate {
    /// It is still with its sender.
    Waiting,
    /// The game took it for a later delivery.
    Collected,
    /// It is in the queue of a machine: of this one with this id, if that is recorded.
    Delivered(Option<(MachineId, EventId)>),
    /// The game tried to deliver it, and could not.
    Refused(Delivery),
    /// It was for an absent entity.
    Unaddressed,
    /// Its sender was destroyed while it waited there.
    SenderDestroyed,
    /// A gap or a load hides what came of it.
    Unknown,
}

impl MessageFate {
    /// What the game's code must do, if it is at fault for an event that is lost in this way.
    pub fn advice(self) -> Option<&'static str> {
        match self {
            Self::SenderDestroyed => {
                Some("The game's code must call `Mailbox::collect` on a machine before it drops it.")
            }
            Self::Waiting | Self::Collected => {
                Some("The game's code must give `Mailbox::deliver` the sender and the receiver.")
            }
            _ => None,
        }
    }
}

impl Message {
    /// The event's name.
    pub fn name(&self) -> &str {
        self.chart.event_name(self.kind).unwrap_or_default()
    }

    /// The chart whose records first show it, which is the sender's if it has one.
    pub fn chart(&self) -> &Chart {
        &self.chart
    }
}

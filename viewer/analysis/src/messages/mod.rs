//! Events between machines, each joined from its sender's and its receiver's records.

mod entities;
mod message;

use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Delivery, EventId, EventKind, MessageNo, Nanos, Record};
use statescope_trace::{Frame, Gap, MachineId, Replica, SnapshotReason, Visitor, World};

pub use self::entities::{Entities, NamedMachine};
pub use self::message::{Message, MessageFate};

/// One that waits for delivery longer than this many frames counts as never delivered.
const PATIENCE: i64 = 60;

/// A [`Visitor`] that lists a trace's events between machines.
#[derive(Clone, Debug, Default)]
pub struct MessageLog {
    /// Which machine each entity is.
    pub entities: Entities,
    /// In the order in which they were sent.
    list: Vec<Message>,
    positions: FxHashMap<(MachineId, MessageNo), usize>,
    /// When each machine that was an entity was destroyed.
    destroyed: FxHashMap<MachineId, Frame>,
    /// Whether it is a later part of a trace. Its list then has each record's view, to be joined when it is appended.
    is_part: bool,
    frame: Frame,
    last_gap: Option<Frame>,
}

impl MessageLog {
    pub(crate) fn of_later_part() -> Self {
        Self { is_part: true, ..Self::default() }
    }

    /// All of them, in the order in which they were sent.
    pub fn all(&self) -> &[Message] {
        &self.list
    }

    /// Those that were sent in these frames.
    pub fn sent_in(&self, frames: RangeInclusive<Frame>) -> &[Message] {
        let later = &self.list[self.list.partition_point(|message| message.sent < *frames.start())..];
        &later[..later.partition_point(|message| message.sent <= *frames.end())]
    }

    /// The one that became this event of this machine, up to a frame.
    pub fn arrival(&self, machine: MachineId, event: EventId, frame: Frame) -> Option<&Message> {
        let fate = MessageFate::Delivered(Some((machine, event)));
        self.sent_in(Frame(0)..=frame).iter().rfind(|message| message.fate == fate)
    }

    /// The machine that it is from, if the trace has that.
    pub fn sender<'a>(&'a self, message: &'a Message) -> Option<&'a NamedMachine> {
        message.sender.as_ref().or_else(|| self.entities.machine(message.from?, message.sent))
    }

    /// The name of that machine, or else the entity's number.
    pub fn sender_name(&self, message: &Message) -> String {
        let entity = || message.from.map(|entity| entity.to_string());
        self.sender(message).map(|(_, name)| name.to_string()).or_else(entity).unwrap_or_default()
    }

    /// The machine that got it, or that it is for.
    pub fn receiver(&self, message: &Message) -> Option<MachineId> {
        match message.fate {
            MessageFate::Delivered(Some((machine, _))) => Some(machine),
            _ => Some(self.entities.machine(message.to?, message.ended)?.0),
        }
    }

    /// The name of the machine that it was for, and when that was destroyed, if it found no machine for that reason.
    pub fn destroyed_receiver(&self, message: &Message) -> Option<(&str, Frame)> {
        let to = message.to.filter(|_| message.fate == MessageFate::Refused(Delivery::NoSuchMachine))?;
        let (id, name) = self.entities.machine(to, message.ended)?;
        Some((name, *self.destroyed.get(id).filter(|&&frame| frame <= message.ended)?))
    }

    /// Why it reached no machine, if it did not, in words that can follow the event's name.
    pub fn failure(&self, message: &Message) -> Option<&'static str> {
        let is_overdue = message.ended.plus(PATIENCE) < self.frame;
        Some(match message.fate {
            MessageFate::Refused(delivery) => delivery.describe(),
            MessageFate::Unaddressed => "was sent to an absent entity",
            MessageFate::SenderDestroyed => "was never delivered, as its sender was destroyed first",
            MessageFate::Waiting if is_overdue => "was never delivered, as no mailbox took it from its sender",
            // Only the receiver records the arrival of one that was collected.
            MessageFate::Collected
                if is_overdue && self.last_gap < Some(message.ended) && self.receiver(message).is_some() =>
            {
                "was collected for a later delivery, and never arrived"
            }
            _ => return None,
        })
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.list[..]) + self.positions.len() * size_of::<((MachineId, MessageNo), usize)>()
    }

    pub(crate) fn append(&mut self, later: Self) {
        self.entities.append(&later.entities);
        self.destroyed.extend(later.destroyed);
        later.list.into_iter().for_each(|view| self.add(view));
        self.frame = later.frame;
    }

    /// Forgets those that were sent before `frame`, and the machines that are not kept.
    pub(crate) fn forget_before(&mut self, frame: Frame, is_kept: impl Fn(MachineId) -> bool) {
        let forgotten = self.list.drain(..self.list.partition_point(|message| message.sent < frame)).count();
        self.positions.retain(|_, position| position.checked_sub(forgotten).map(|left| *position = left).is_some());
        self.destroyed.retain(|&machine, _| is_kept(machine));
        self.entities.retain(is_kept);
    }

    /// Takes what one record says of a message.
    fn add(&mut self, view: Message) {
        let key = self.sender(&view).map(|(id, _)| (*id, view.no)).filter(|_| view.no != MessageNo(0) && !self.is_part);
        let known = key.and_then(|key| self.positions.get(&key)).filter(|_| view.fate != MessageFate::Waiting);
        let Some(message) = known.map(|&position| &mut self.list[position]) else {
            self.positions.extend(key.map(|key| (key, self.list.len())));
            return self.list.push(view);
        };
        // Sender and receiver both record a delivery, in either order.
        match (message.fate, view.fate) {
            (MessageFate::Delivered(Some(_)), MessageFate::Delivered(None) | MessageFate::Collected) => {}
            (MessageFate::Refused(_), MessageFate::Delivered(_)) => {}
            _ => (message.fate, message.ended) = (view.fate, view.ended),
        }
    }

    fn of_sender(&self, machine: &Replica, no: MessageNo, kind: EventKind, fate: MessageFate) -> Message {
        let (sender, from) = (Some((machine.id, Arc::clone(&machine.name))), machine.snapshot.memory.entity());
        let (sent, chart) = (self.frame, Arc::clone(&machine.chart));
        Message { sent, sender, no, from, to: None, ended: sent, fate, chart, kind }
    }

    /// Gives a fate to the messages in a machine's outbox: to the one with this number, or to all.
    fn settle(&mut self, machine: &Replica, no: Option<MessageNo>, fate: MessageFate) {
        for waiting in machine.snapshot.memory.outbox().iter().filter(|waiting| no.is_none_or(|no| waiting.no == no)) {
            self.add(Message { to: Some(waiting.to), ..self.of_sender(machine, waiting.no, waiting.kind, fate) });
        }
    }

    #[inline(never)]
    fn read(&mut self, machine: &Replica, record: Record) {
        let memory = &machine.snapshot.memory;
        match record {
            Record::Identity { entity } => self.entities.add(entity, self.frame, (machine.id, &machine.name)),
            Record::Posted { kind, to } => {
                let posted = self.of_sender(
                    machine,
                    MessageNo(memory.last_message().0.checked_add(1).unwrap_or(1)),
                    kind,
                    MessageFate::Waiting,
                );
                self.add(Message { to: Some(to), ..posted });
            }
            Record::Unaddressed { kind } => {
                self.add(self.of_sender(machine, MessageNo(0), kind, MessageFate::Unaddressed));
            }
            Record::Delivered { no, delivery } => {
                let fate = match delivery {
                    Delivery::Queued => MessageFate::Delivered(None),
                    Delivery::Collected => MessageFate::Collected,
                    _ => MessageFate::Refused(delivery),
                };
                self.settle(machine, Some(no), fate);
            }
            Record::Sender { entity, message } if let Some(event) = memory.events().last() => {
                let fate = MessageFate::Delivered(Some((machine.id, event.id)));
                let own = self.of_sender(machine, message, event.kind, fate);
                self.add(Message { sender: None, from: Some(entity), to: memory.entity(), ..own });
            }
            _ => {}
        }
    }
}

impl Visitor for MessageLog {
    fn begin_frame(&mut self, frame: Frame, _: Nanos) {
        self.frame = frame;
    }

    fn snapshot(&mut self, machine: &Replica, _: SnapshotReason) {
        if let Some(entity) = machine.snapshot.memory.entity() {
            self.entities.add(entity, self.frame, (machine.id, &machine.name));
        }
    }

    #[inline(always)]
    fn record(&mut self, machine: &Replica, record: Record) {
        use Record::{Delivered, Identity, Posted, Sender, Unaddressed};
        if matches!(record, Identity { .. } | Posted { .. } | Unaddressed { .. } | Delivered { .. } | Sender { .. }) {
            self.read(machine, record);
        }
    }

    fn replaced(&mut self, machine: &Replica) {
        self.settle(machine, None, MessageFate::Unknown);
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.settle(machine, None, MessageFate::SenderDestroyed);
        self.destroyed.extend(machine.snapshot.memory.entity().map(|_| (machine.id, self.frame)));
    }

    fn gap(&mut self, _: &World, _: Gap) {
        self.last_gap = Some(self.frame);
    }

    fn lost(&mut self, machine: &Replica, _: Gap) {
        self.last_gap = Some(self.frame);
        self.replaced(machine);
    }
}

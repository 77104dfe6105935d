//! Carries events from machine to machine.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::{Chart, Delivery, Entity, Machine, Message, Observer, Problem, SendError, Sender, Symbol, Value};

/// Delivers the events that machines have sent to each other. Keep one, so that a frame allocates nothing.
///
/// ```
/// use statescope_core::{Action, Entity, Machine, Mailbox, State, ms, to};
///
/// let alive = State::new("Alive").on("Hit", to("Dead").run(Action::send_to("Died", "boss")));
/// let minion = State::new("Minion").var("boss", Entity(1)).initial("Alive").states([alive, State::new("Dead")]);
/// let boss = State::new("Boss").initial("Calm").states([State::new("Calm").on("Died", "Angry"), State::new("Angry")]);
/// let (mut minion, mut boss) = (Machine::new(&minion.build()?), Machine::new(&boss.build()?));
/// boss.set_entity(Entity(1));
/// minion.set_entity(Entity(2));
///
/// let mut mailbox = Mailbox::new();
/// minion.dispatch("Hit", &mut ())?;
/// assert_eq!(mailbox.deliver([&mut minion, &mut boss]).delivered, 1);
/// boss.tick(ms(16), &mut ());
/// assert!(boss.is_in("Angry")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct Mailbox {
    pending: Vec<PendingMessage>,
    fields: Vec<(Symbol, Value)>,
    /// Always empty. It keeps the allocation of the list of machines between calls.
    spare: Vec<usize>,
}

/// How a delivery went. The trace says what came of each event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeliveryReport {
    /// The events that are now in a machine's queue.
    pub delivered: usize,
    /// Those that no machine took.
    pub undelivered: usize,
}

#[derive(Debug)]
struct PendingMessage {
    message: Message,
    from: Option<Entity>,
    /// What its ids refer to.
    chart: Arc<Chart>,
    /// Its part of the mailbox's fields.
    fields: Range<usize>,
    /// Its position when it was collected.
    order: usize,
    /// The position of its sender among the machines of this delivery.
    sender: Option<usize>,
    delivery: Delivery,
}

impl Mailbox {
    /// An empty mailbox.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves every event that these machines have sent into the queue of each of them that is the entity it is for.
    ///
    /// A machine gets them in the order of their senders' entities, and each sender's in the order sent, so the order of
    /// `machines` does not matter. Senders that have no entity come first, in that order. Give all machines in one call:
    /// an event for any other is recorded as undelivered. Actors of different contexts go in as `actor.as_mut()`.
    pub fn deliver<'a, O, M>(&mut self, machines: impl IntoIterator<Item = &'a mut M>) -> DeliveryReport
    where
        O: Observer + 'a,
        M: AsMut<Machine<O>> + 'a,
    {
        let mut list: Vec<&mut Machine<O>> = reuse(std::mem::take(&mut self.spare));
        list.extend(machines.into_iter().map(M::as_mut));
        for (index, machine) in list.iter().enumerate() {
            self.copy_outbox(machine, Some(index));
        }
        let report = if self.pending.is_empty() { DeliveryReport::default() } else { self.deliver_pending(&mut list) };
        self.spare = reuse(list);
        report
    }

    /// Takes the events that a machine has sent, for the next delivery. Call it before you drop a machine.
    pub fn collect<O: Observer>(&mut self, machine: &mut impl AsMut<Machine<O>>) {
        let (machine, first) = (machine.as_mut(), self.pending.len());
        self.copy_outbox(machine, None);
        for pending in &self.pending[first..] {
            machine.settle_message(pending.message.no, Delivery::Collected);
        }
    }

    #[inline]
    fn copy_outbox<O>(&mut self, machine: &Machine<O>, sender: Option<usize>) {
        let memory = machine.memory();
        for &message in memory.outbox() {
            let first = self.fields.len();
            self.fields.extend(memory.message_fields(message.no));
            self.pending.push(PendingMessage {
                message,
                from: memory.entity(),
                chart: Arc::clone(machine.chart()),
                fields: first..self.fields.len(),
                order: self.pending.len(),
                sender,
                delivery: Delivery::NoSuchMachine,
            });
        }
    }

    fn deliver_pending<O: Observer>(&mut self, machines: &mut [&mut Machine<O>]) -> DeliveryReport {
        self.pending.sort_unstable_by_key(|pending| (pending.message.to, pending.from, pending.order));
        for machine in machines.iter_mut() {
            let Some(entity) = machine.memory().entity() else { continue };
            let first = self.pending.partition_point(|pending| pending.message.to < entity);
            for pending in self.pending[first..].iter_mut().take_while(|pending| pending.message.to == entity) {
                pending.delivery = pending.delivery.min(pending.give(machine, &self.fields));
            }
        }
        self.pending.sort_unstable_by_key(|pending| pending.order);
        let mut report = DeliveryReport::default();
        for PendingMessage { message, sender, delivery, .. } in self.pending.drain(..) {
            *if delivery == Delivery::Queued { &mut report.delivered } else { &mut report.undelivered } += 1;
            if let Some(sender) = sender {
                machines[sender].settle_message(message.no, delivery);
            }
        }
        self.fields.clear();
        report
    }
}

impl PendingMessage {
    fn give<O: Observer>(&self, receiver: &mut Machine<O>, all_fields: &[(Symbol, Value)]) -> Delivery {
        let (from, to) = (&*self.chart, &**receiver.chart());
        let name = from.event_name(self.message.kind).unwrap_or_default();
        let translated = to.event_to_send(name).and_then(|kind| {
            let fields =
                all_fields[self.fields.clone()].iter().map(|&(name, value)| to.field_from(from, kind, name, value));
            Ok((kind, fields.collect::<Result<SmallVec<[_; 8]>, Problem>>()?))
        });
        let sender = self.from.map(|entity| Sender { entity, message: self.message.no });
        match translated.map_err(SendError::from).and_then(|(kind, fields)| receiver.send_values(kind, &fields, sender))
        {
            Ok(_) => Delivery::Queued,
            Err(SendError::Stopped) => Delivery::Stopped,
            Err(SendError::QueueFull) => Delivery::QueueFull,
            Err(SendError::Invalid(problem)) => {
                log::warn!("{}: {name} from {} was refused: {problem}", receiver.chart().name(), from.name());
                Delivery::WrongFields
            }
        }
    }
}

/// Empties a list and gives it another type of the same size. Collecting in place keeps its allocation.
fn reuse<T, U>(mut list: Vec<T>) -> Vec<U> {
    list.clear();
    list.into_iter().map(|_| unreachable!("the list is empty")).collect()
}

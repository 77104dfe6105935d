//! All that a machine knows besides which states are active.

use smallvec::SmallVec;

use crate::{
    Chart, Entity, EventId, EventKind, MessageNo, Nanos, Record, RuleId, StateId, Status, Symbol, Value, VarId, Wait,
};

/// How many variables and behaviours a machine keeps in itself. In a crowd, each
/// allocation that a tick reads is a cache miss, and the machines of crowds are mostly small.
pub(crate) const INLINE: usize = 4;

/// A short list of leaves, in chart order.
pub type Leaves = SmallVec<[StateId; 8]>;

/// A machine's clock, variables, events, history, stack and blend.
///
/// A running machine and a replay both change it only through [`Memory::apply`], so they agree.
#[derive(Clone, Debug, Default, PartialEq)]
#[repr(C)] // What every tick reads comes first, on as few cache lines as possible.
pub struct Memory {
    pub(crate) now: Nanos,
    pub(crate) next_event: EventId,
    pub(crate) life: Life,
    pub(crate) fades: Vec<Fade>,
    pub(crate) vars: SmallVec<[Value; INLINE]>,
    pub(crate) position: Option<Value>,
    pub(crate) facing: Option<Value>,
    pub(crate) events: Vec<Waiting>,
    pub(crate) requests: Vec<Request>,
    pub(crate) fields: Vec<Field>,
    pub(crate) nodes: Vec<NodeMemory>,
    /// Sorted by parent.
    pub(crate) history: Vec<(StateId, Leaves)>,
    pub(crate) stack: Vec<(StateId, Leaves)>,
    pub(crate) weights: Vec<(StateId, f32)>,
    pub(crate) warned: Vec<Option<RuleId>>,
    pub(crate) entity: Option<Entity>,
    /// For each timer whose delay is a variable, what that was at the state's last entry. Sorted.
    pub(crate) delays: Vec<((StateId, VarId), Nanos)>,
    pub(crate) last_message: MessageNo,
    pub(crate) outbox: Vec<Message>,
    pub(crate) outbox_fields: Vec<(MessageNo, Symbol, Value)>,
    /// That of its chart, so that a snapshot from before a reload is not taken for one of the new chart.
    pub(crate) reloads: u32,
}

/// Whether a machine takes steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Life {
    /// Not started yet.
    #[default]
    New,
    /// Started.
    Running,
    /// Its root has finished; its last states stay active.
    Done,
    /// Stopped; no state is active.
    Stopped,
    /// Another engine's machine threw an error; its last states stay active.
    Crashed,
}

/// An event that has not settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Waiting {
    /// Which event.
    pub id: EventId,
    /// Its name.
    pub kind: EventKind,
    /// When it was sent.
    pub born: Nanos,
    /// What it waits for.
    pub place: EventPlace,
    /// Who sent it, if they said.
    pub sender: Option<Sender>,
}

/// An event that a machine has sent to another, and that waits for the game to deliver it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message {
    /// Its number at the sender.
    pub no: MessageNo,
    /// Its name, in the sender's chart.
    pub kind: EventKind,
    /// Who it is for.
    pub to: Entity,
}

/// Who sent an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sender {
    /// The sender.
    pub entity: Entity,
    /// The event's number among those that the sender's machine has sent, or 0 if that machine did not record it.
    pub message: MessageNo,
}

/// What an event waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum EventPlace {
    /// The next step. It is `carried` once it has waited behind an earlier event, or in its input buffer.
    Queued { carried: bool },
    /// Its turn in the chain.
    Raised,
    /// Its holder's exit. `since` is when it was first held.
    Held { holder: StateId, since: Nanos },
    /// Its turn in the chain, after being held.
    Released { since: Nanos },
    /// Its time.
    Scheduled { due: Nanos, key: Option<Symbol> },
}

/// One field of a waiting event.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Field {
    pub event: EventId,
    pub name: Symbol,
    pub value: Value,
}

/// A transition that code asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Request {
    pub source: StateId,
    pub target: StateId,
    /// Whether it ranks as a global rule.
    pub forced: bool,
}

/// A transition that is still blending in.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Fade {
    pub domain: StateId,
    pub start: Nanos,
    pub duration: Nanos,
    /// The leaves that showed in the domain at the start, with their shares of it.
    pub outgoing: SmallVec<[(StateId, f32); 8]>,
}

/// What a node of a behaviour tree keeps between updates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NodeMemory {
    /// Its answer in the last update, if it was asked.
    pub status: Option<Status>,
    /// A count, or a deadline in nanoseconds.
    pub memory: u64,
}

impl Memory {
    /// The memory of a machine that has not started.
    pub fn new(chart: &Chart) -> Self {
        Self {
            next_event: EventId(1),
            reloads: chart.def.reloads,
            vars: SmallVec::from_slice(chart.first_values()),
            nodes: vec![NodeMemory::default(); chart.nodes().len()],
            ..Self::default()
        }
    }

    /// The machine's own clock.
    #[inline]
    pub fn now(&self) -> Nanos {
        self.now
    }

    /// The id that the next event will have.
    #[inline]
    pub fn next_event(&self) -> EventId {
        self.next_event
    }

    /// Whether the machine takes steps.
    #[inline]
    pub fn life(&self) -> Life {
        self.life
    }

    /// Which entity of the game the machine is, if the game has said.
    #[inline]
    pub fn entity(&self) -> Option<Entity> {
        self.entity
    }

    /// Where the machine is, as a vector, if the game has said.
    #[inline]
    pub fn position(&self) -> Option<Value> {
        self.position
    }

    /// Which way it faces, as a vector, if the game has said.
    #[inline]
    pub fn facing(&self) -> Option<Value> {
        self.facing
    }

    /// The variables, by [`VarId`].
    #[inline]
    pub fn vars(&self) -> &[Value] {
        &self.vars
    }

    /// The fades under way, oldest first.
    #[inline]
    pub fn fades(&self) -> &[Fade] {
        &self.fades
    }

    /// The events that have not settled, oldest first.
    #[inline]
    pub fn events(&self) -> &[Waiting] {
        &self.events
    }

    /// The fields of those events.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The transitions that code has asked for, oldest first.
    #[inline]
    pub fn requests(&self) -> &[Request] {
        &self.requests
    }

    /// The nodes of the behaviour trees, by [`NodeId`](crate::NodeId).
    #[inline]
    pub fn nodes(&self) -> &[NodeMemory] {
        &self.nodes
    }

    /// Each parent that remembers, with its leaves.
    #[inline]
    pub fn history(&self) -> &[(StateId, Leaves)] {
        &self.history
    }

    /// The stack: each entry's domain and leaves, oldest first.
    #[inline]
    pub fn stack(&self) -> &[(StateId, Leaves)] {
        &self.stack
    }

    /// The weights that the game has set, sorted by layer.
    pub fn weights(&self) -> &[(StateId, f32)] {
        &self.weights
    }

    /// The rules that have been reported for falling back to a first child.
    #[inline]
    pub fn warned(&self) -> &[Option<RuleId>] {
        &self.warned
    }

    /// Adds the variables and nodes that a later revision of the machine's chart has appended.
    pub fn grow_to(&mut self, chart: &Chart) {
        self.vars.extend(chart.first_values().iter().skip(self.vars.len()).copied());
        self.nodes.resize(self.nodes.len().max(chart.nodes().len()), NodeMemory::default());
    }

    /// The events for other machines that wait for delivery, oldest first.
    #[inline]
    pub fn outbox(&self) -> &[Message] {
        &self.outbox
    }

    /// The number of the last event that the machine sent to another.
    pub fn last_message(&self) -> MessageNo {
        self.last_message
    }

    /// The fields of an event in the outbox.
    pub fn message_fields(&self, no: MessageNo) -> impl Iterator<Item = (Symbol, Value)> {
        self.outbox_fields.iter().filter(move |field| field.0 == no).map(|&(_, name, value)| (name, value))
    }

    /// What a variable that gives a delay of `state` was when that state was last entered.
    pub fn delay(&self, state: StateId, var: VarId) -> Nanos {
        self.delays
            .binary_search_by_key(&(state, var), |(key, _)| *key)
            .map_or(Nanos::ZERO, |index| self.delays[index].1)
    }

    /// The waiting event with this id.
    #[inline]
    pub fn event(&self, id: EventId) -> Option<&Waiting> {
        self.events.iter().find(|event| event.id == id)
    }

    /// The fields of a waiting event.
    pub fn fields_of(&self, id: EventId) -> impl Iterator<Item = (Symbol, Value)> {
        self.fields.iter().filter(move |field| field.event == id).map(|field| (field.name, field.value))
    }

    /// The leaves that were active when `parent` last exited, if it remembers.
    pub fn remembered(&self, parent: StateId) -> Option<&[StateId]> {
        let index = self.history.binary_search_by_key(&parent, |(parent, _)| *parent).ok()?;
        Some(&self.history[index].1)
    }

    /// The index of the stack's entry that a pop from `source` would return to.
    pub fn return_from(&self, chart: &Chart, source: StateId) -> Option<usize> {
        self.stack.iter().rposition(|(domain, _)| chart.contains(*domain, source))
    }

    /// Makes the change that `record` describes. A record that does not fit changes nothing.
    // Callers name the variant, so inlining leaves only its arm.
    #[inline(always)]
    pub fn apply(&mut self, chart: &Chart, record: Record) {
        let now = self.now;
        match record {
            Record::Start => self.life = Life::Running,
            Record::Done => self.life = Life::Done,
            Record::Crashed { .. } => self.life = Life::Crashed,
            Record::Stop => self.life = Life::Stopped,
            Record::Tick { dt } => {
                self.now = now + dt;
                if !self.fades.is_empty() {
                    self.fades.retain(|fade| fade.start + fade.duration > now + dt);
                }
            }
            Record::Clock { now, next_event } => (self.now, self.next_event) = (now, next_event),
            Record::Set { var, value } => {
                if let Some(slot) = self.vars.get_mut(var.index()) {
                    *slot = value;
                }
            }
            Record::Weight { layer, weight } => *entry(&mut self.weights, layer) = weight,
            Record::Requested { source, target, forced } => self.requests.push(Request { source, target, forced }),
            Record::Considered { .. } if !self.requests.is_empty() => _ = self.requests.remove(0),
            Record::Sent { id, kind, raised } => {
                let place = if raised { EventPlace::Raised } else { EventPlace::Queued { carried: false } };
                self.events.push(Waiting { id, kind, born: now, place, sender: None });
                self.next_event = id.next();
            }
            Record::Field { name, value } => {
                let field = |event: &Waiting| Field { event: event.id, name, value };
                self.fields.extend(self.events.last().map(field));
            }
            Record::Sender { entity, message } => {
                if let Some(event) = self.events.last_mut() {
                    event.sender = Some(Sender { entity, message });
                }
            }
            Record::Delay { state, var, delay } => *entry(&mut self.delays, (state, var)) = delay,
            Record::Posted { kind, to } => {
                self.last_message.0 = self.last_message.0.checked_add(1).unwrap_or(1);
                self.outbox.push(Message { no: self.last_message, kind, to });
            }
            Record::PostedField { name, value } => self.outbox_fields.push((self.last_message, name, value)),
            Record::PostedCount { last } => self.last_message = last,
            Record::Delivered { no, .. } => {
                self.outbox.retain(|message| message.no != no);
                self.outbox_fields.retain(|field| field.0 != no);
            }
            Record::Identity { entity } => self.entity = Some(entity),
            Record::Position { at } => self.position = Some(at),
            Record::Facing { direction } => self.facing = Some(direction),
            Record::Scheduled { delay, key } => {
                if let Some(event) = self.events.last_mut() {
                    event.place = EventPlace::Scheduled { due: now + delay, key };
                }
            }
            Record::Backdated { early } => {
                if let Some(Waiting { place: EventPlace::Scheduled { due, .. }, .. }) = self.events.last_mut() {
                    *due = *due - early;
                }
            }
            Record::Held { id, holder } => self.relocate(id, |since| EventPlace::Held { holder, since }),
            Record::Released { id } => self.relocate(id, |since| EventPlace::Released { since }),
            Record::Kept { id, why: Wait::Behind | Wait::Buffer } => {
                self.relocate(id, |_| EventPlace::Queued { carried: true })
            }
            Record::Settled { id, .. } => self.forget(id),
            Record::FellBack { rule, .. } => self.warned.push(rule),
            Record::Remembered { parent, leaf, first } => {
                let leaves = entry(&mut self.history, parent);
                if first {
                    leaves.clear();
                }
                leaves.push(leaf);
            }
            Record::Pushed { domain } => self.stack.push((domain, Leaves::new())),
            Record::Stacked { leaf } => {
                if let Some((_, leaves)) = self.stack.last_mut() {
                    leaves.push(leaf);
                }
            }
            Record::Unstacked { index, .. } if usize::from(index) < self.stack.len() => {
                self.stack.remove(index.into());
            }
            Record::Fade { domain, duration } => {
                self.fades.retain(|fade| !chart.contains(domain, fade.domain));
                if duration > Nanos::ZERO {
                    self.fades.push(Fade { domain, start: now, duration, outgoing: SmallVec::new() });
                }
            }
            Record::Fading { leaf, share } => {
                if let Some(fade) = self.fades.last_mut() {
                    fade.outgoing.push((leaf, share));
                }
            }
            Record::Node { node, status, memory } => {
                if let Some(slot) = self.nodes.get_mut(node.index()) {
                    *slot = NodeMemory { status, memory };
                }
            }
            _ => {}
        }
    }

    /// Moves an event. `place` is given the time at which it was first held, or now.
    fn relocate(&mut self, id: EventId, place: impl FnOnce(Nanos) -> EventPlace) {
        if let Some(event) = self.events.iter_mut().find(|event| event.id == id) {
            event.place = place(match event.place {
                EventPlace::Held { since, .. } | EventPlace::Released { since } => since,
                _ => self.now,
            });
        }
    }

    #[inline]
    fn forget(&mut self, id: EventId) {
        if self.events.pop_if(|event| event.id == id).is_none() {
            self.events.retain(|event| event.id != id);
        }
        if !self.fields.is_empty() {
            self.fields.retain(|field| field.event != id);
        }
    }
}

fn entry<K: Ord + Copy, T: Default>(sorted: &mut Vec<(K, T)>, key: K) -> &mut T {
    let index = sorted.partition_point(|(other, _)| *other < key);
    if sorted.get(index).is_none_or(|(other, _)| *other != key) {
        sorted.insert(index, (key, T::default()));
    }
    &mut sorted[index].1
}

use crate::expr::Env;
use crate::memory::{EventPlace, Life, Memory, NodeMemory, Request, Sender};
use crate::{Chart, EventId, Message, MessageNo, Nanos, NodeId, Record, StateId, Symbol, VarId, Wait, blend};

/// A whole machine at one moment, as plain data: for rollback, keyframes and replay.
#[derive(Clone, Debug, Default, PartialEq)]
#[repr(C)] // What most records read comes first.
pub struct Snapshot {
    /// In chart order, the root first.
    pub active: Vec<Active>,
    /// Everything else.
    pub memory: Memory,
}

/// A state that is active.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Active {
    /// Which state.
    pub state: StateId,
    /// When its timers started.
    pub since: Nanos,
    /// A bit for each spent timer, the shortest lowest.
    pub spent: u32,
}

impl Snapshot {
    /// A machine that has not started.
    pub fn new(chart: &Chart) -> Self {
        Self { active: Vec::new(), memory: Memory::new(chart) }
    }

    /// Becomes a machine that has not started.
    pub fn reset(&mut self, chart: &Chart) {
        self.active.clear();
        // Keyframes reset every machine, and most of those will get events again.
        let Memory { mut events, mut fields, .. } = std::mem::replace(&mut self.memory, Memory::new(chart));
        events.clear();
        fields.clear();
        (self.memory.events, self.memory.fields) = (events, fields);
    }

    /// Makes the change that `record` describes. Its ids must be ones that `chart` has.
    #[inline(always)]
    pub fn apply(&mut self, chart: &Chart, record: Record) {
        match record {
            Record::Enter { state, early } => {
                let entered = Active { state, since: self.memory.now - early, spent: 0 };
                match self.position(chart, state) {
                    Ok(index) => self.active[index] = entered,
                    Err(index) => self.active.insert(index, entered),
                }
            }
            Record::Exit { state } => {
                if self.active.pop_if(|last| last.state == state).is_none()
                    && let Ok(index) = self.position(chart, state)
                {
                    self.active.remove(index);
                }
            }
            Record::Spent { state, timer } => {
                if let Ok(index) = self.position(chart, state) {
                    self.active[index].spent |= 1u32.checked_shl(timer.into()).unwrap_or(0);
                }
            }
            _ => self.memory.apply(chart, record),
        }
    }

    #[inline]
    fn position(&self, chart: &Chart, state: StateId) -> Result<usize, usize> {
        // Outside regions, states are entered and exited at the end.
        match self.active.last() {
            Some(last) if last.state == state => return Ok(self.active.len() - 1),
            Some(last) if chart.order(last.state) < chart.order(state) => return Err(self.active.len()),
            _ => {}
        }
        self.active.binary_search_by_key(&chart.order(state), |active| chart.order(active.state))
    }

    /// The entry of `state`, if it is active.
    pub fn get(&self, chart: &Chart, state: StateId) -> Option<&Active> {
        self.position(chart, state).ok().map(|index| &self.active[index])
    }

    /// Whether `state` is active.
    pub fn is_active(&self, chart: &Chart, state: StateId) -> bool {
        self.position(chart, state).is_ok()
    }

    /// The active states, in chart order.
    pub fn states(&self) -> impl Iterator<Item = StateId> + Clone {
        self.active.iter().map(|active| active.state)
    }

    /// The active states that have no active child, in chart order.
    pub fn leaves(&self, chart: &Chart) -> impl Iterator<Item = StateId> + Clone {
        let following = self.states().skip(1).map(Some).chain([None]);
        let pairs = self.states().zip(following);
        pairs.filter(|(state, next)| !next.is_some_and(|next| chart.contains(*state, next))).map(|(state, _)| state)
    }

    /// Each leaf that shows, with its weight; see [`Machine::blend`](crate::Machine::blend).
    pub fn blend(&self, chart: &Chart) -> Vec<(StateId, f32)> {
        let mut pairs = Vec::new();
        blend::weighted(chart, &self.memory, self.leaves(chart), &mut pairs);
        pairs
    }

    /// What an expression of `state`'s sees here, while `event` is offered.
    /// `guards` answers for guards in code, which a snapshot cannot run.
    pub fn env<'a>(
        &'a self,
        chart: &'a Chart,
        state: StateId,
        event: Option<EventId>,
        guards: impl FnMut(Symbol) -> bool + 'a,
    ) -> impl Env + 'a {
        SnapshotEnv { snapshot: self, chart, state, event, guards }
    }

    /// Gives the records that turn a [new](Self::new) snapshot into this one.
    pub fn to_records(&self, mut emit: impl FnMut(Record)) {
        let memory = &self.memory;
        let clock = |now| Record::Clock { now, next_event: memory.next_event };
        for event in &memory.events {
            let id = event.id;
            emit(clock(event.born));
            emit(Record::Sent { id, kind: event.kind, raised: event.place == EventPlace::Raised });
            memory.fields_of(id).for_each(|(name, value)| emit(Record::Field { name, value }));
            if let Some(Sender { entity, message }) = event.sender {
                emit(Record::Sender { entity, message });
            }
            match event.place {
                EventPlace::Queued { carried: false } | EventPlace::Raised => {}
                EventPlace::Queued { carried: true } => emit(Record::Kept { id, why: Wait::Behind }),
                EventPlace::Scheduled { due, key } => {
                    emit(Record::Scheduled { delay: due - event.born, key });
                    if due < event.born {
                        emit(Record::Backdated { early: event.born - due });
                    }
                }
                EventPlace::Held { holder, since } => {
                    [clock(since), Record::Held { id, holder }].into_iter().for_each(&mut emit)
                }
                EventPlace::Released { since } => {
                    [clock(since), Record::Released { id }].into_iter().for_each(&mut emit)
                }
            }
        }
        for fade in &memory.fades {
            emit(clock(fade.start));
            emit(Record::Fade { domain: fade.domain, duration: fade.duration });
            fade.outgoing.iter().for_each(|&(leaf, share)| emit(Record::Fading { leaf, share }));
        }
        emit(clock(memory.now));
        if let Some(entity) = memory.entity {
            emit(Record::Identity { entity });
        }
        if let Some(at) = memory.position {
            emit(Record::Position { at });
        }
        if let Some(direction) = memory.facing {
            emit(Record::Facing { direction });
        }
        match memory.life {
            Life::New => {}
            Life::Running => emit(Record::Start),
            Life::Done => emit(Record::Done),
            Life::Crashed => emit(Record::Crashed { error: None }),
            Life::Stopped => emit(Record::Stop),
        }
        for &Active { state, since, spent } in &self.active {
            emit(Record::Enter { state, early: memory.now - since });
            let timers = (0..(u32::BITS - spent.leading_zeros()) as u8).filter(|timer| spent >> timer & 1 == 1);
            timers.for_each(|timer| emit(Record::Spent { state, timer }));
        }
        for (index, &value) in memory.vars.iter().enumerate() {
            emit(Record::Set { var: VarId::at(index), value });
        }
        for &((state, var), delay) in &memory.delays {
            emit(Record::Delay { state, var, delay });
        }
        for &Message { no, kind, to } in &memory.outbox {
            emit(Record::PostedCount { last: MessageNo(no.0.wrapping_sub(1)) });
            emit(Record::Posted { kind, to });
            for (name, value) in memory.message_fields(no) {
                emit(Record::PostedField { name, value });
            }
        }
        if memory.last_message != MessageNo(0) {
            emit(Record::PostedCount { last: memory.last_message });
        }
        for &Request { source, target, forced } in &memory.requests {
            emit(Record::Requested { source, target, forced });
        }
        for (parent, leaves) in &memory.history {
            for (index, &leaf) in leaves.iter().enumerate() {
                emit(Record::Remembered { parent: *parent, leaf, first: index == 0 });
            }
        }
        for (domain, leaves) in &memory.stack {
            emit(Record::Pushed { domain: *domain });
            leaves.iter().for_each(|&leaf| emit(Record::Stacked { leaf }));
        }
        memory.weights.iter().for_each(|&(layer, weight)| emit(Record::Weight { layer, weight }));
        for (index, node) in memory.nodes.iter().enumerate().filter(|(_, node)| **node != NodeMemory::default()) {
            emit(Record::Node { node: NodeId::at(index), status: node.status, memory: node.memory });
        }
        memory.warned.iter().for_each(|&rule| emit(Record::FellBack { rule, state: StateId::ROOT }));
    }
}

struct SnapshotEnv<'a, G> {
    snapshot: &'a Snapshot,
    chart: &'a Chart,
    state: StateId,
    event: Option<EventId>,
    guards: G,
}

impl<G: FnMut(Symbol) -> bool> Env for SnapshotEnv<'_, G> {
    fn memory(&self) -> &Memory {
        &self.snapshot.memory
    }

    fn event(&self) -> Option<EventId> {
        self.event
    }

    fn event_name(&self) -> Option<Symbol> {
        self.chart.known_symbol(self.chart.event_name(self.snapshot.memory.event(self.event?)?.kind)?)
    }

    fn is_active(&self, state: StateId) -> bool {
        self.snapshot.is_active(self.chart, state)
    }

    fn elapsed(&self) -> Nanos {
        let active = self.snapshot.get(self.chart, self.state);
        active.map_or(Nanos::ZERO, |active| self.snapshot.memory.now - active.since)
    }

    fn guard(&mut self, name: Symbol) -> bool {
        (self.guards)(name)
    }
}

//! From names to the ids of the chart as it is now.

use super::{
    Path, SavedActive, SavedDelay, SavedEvent, SavedFade, SavedLeaves, SavedMachine, SavedMessage, SavedPlace,
    SavedRequest, SavedTree, SavedValue, shapes,
};
use crate::memory::{self, Field, Memory, NodeMemory};
use crate::{
    Active, Chart, EventKind, Literal, Message, Nanos, Problem, RuleId, Sender, Snapshot, StateId, Status, Symbol,
    Value, Waiting,
};

/// What fits the chart, and a problem for each thing that does not.
pub(super) fn snapshot(chart: &Chart, saved: &SavedMachine) -> (Snapshot, Vec<Problem>) {
    let (ids, mut problems) = (IdResolver(chart), Problems(Vec::new()));
    let mut active = problems.keep(&saved.active, |active| ids.active(active));
    active.sort_by_key(|active| chart.order(active.state));

    let mut memory = Memory {
        life: saved.life,
        now: saved.now_ns,
        next_event: saved.next_event,
        requests: problems.keep(&saved.requests, |request| ids.request(request)),
        history: problems
            .keep(&saved.history, |entry| ids.leaves(entry).map_err(|problem| problem.within("a history"))),
        stack: problems.keep(&saved.stack, |entry| ids.leaves(entry).map_err(|problem| problem.within("the stack"))),
        weights: problems.keep(&saved.weights, |weight| ids.share(weight)),
        fades: problems.keep(&saved.fades, |fade| ids.fade(fade)),
        warned: saved.warned.iter().filter_map(|rule| ids.warned(rule.as_ref())).collect(),
        entity: saved.entity,
        last_message: saved.last_message,
        ..Memory::new(chart)
    };
    memory.history.sort_by_key(|(parent, _)| *parent);
    memory.weights.sort_by_key(|(layer, _)| *layer);
    problems.keep(&saved.vars, |(name, value)| {
        let var = chart.find_var(name)?;
        memory.vars[var.index()] = chart.value_for(var, &literal(value))?;
        Ok(())
    });
    for event in &saved.events {
        let added = ids.add_event(event, &mut memory, &mut problems);
        problems.0.extend(added.err());
    }
    for &(id, entity, message) in &saved.senders {
        if let Some(event) = memory.events.iter_mut().find(|event| event.id == id) {
            event.sender = Some(Sender { entity, message });
        }
    }
    problems.keep(&saved.outbox, |message| ids.add_message(message, &mut memory));
    problems.keep(&saved.trees, |tree| ids.add_tree(tree, &mut memory));
    let mut snapshot = Snapshot { active, memory };
    saved.delays.iter().for_each(|delay| _ = ids.add_delay(delay, &mut snapshot));
    read_missing_delays(chart, &mut snapshot);
    (snapshot, problems.0)
}

/// A timer that the save does not know takes its delay from the variable as it is now.
pub(super) fn read_missing_delays(chart: &Chart, Snapshot { active, memory }: &mut Snapshot) {
    for &Active { state, .. } in &*active {
        for var in chart.timers(state).iter().filter_map(|timer| timer.var) {
            memory.delays.push(((state, var), Nanos::from_millis(memory.vars[var.index()].as_f64())));
        }
    }
    memory.delays.sort_by_key(|(timer, _)| *timer);
    memory.delays.dedup_by_key(|(timer, _)| *timer);
}

struct Problems(Vec<Problem>);

impl Problems {
    fn keep<T, U>(&mut self, items: &[T], mut find: impl FnMut(&T) -> Result<U, Problem>) -> Vec<U> {
        items.iter().filter_map(|item| find(item).map_err(|problem| self.0.push(problem)).ok()).collect()
    }
}

fn all<T, U, List: FromIterator<U>>(items: &[T], find: impl Fn(&T) -> Result<U, Problem>) -> Result<List, Problem> {
    items.iter().map(find).collect()
}

fn literal(value: &SavedValue) -> Literal {
    match value {
        SavedValue::Bool(value) => Literal::Bool(*value),
        SavedValue::Int(value) => Literal::Int(*value),
        SavedValue::Float(value) => Literal::Float(*value),
        SavedValue::FloatBits(bits) => Literal::Float(f64::from_bits(*bits)),
        SavedValue::Symbol(text) => text.clone().into(),
        SavedValue::Vec2Bits(bits) => bits.map(f32::from_bits).into(),
        SavedValue::Vec3Bits(bits) => bits.map(f32::from_bits).into(),
        SavedValue::Vec2(vector) => (*vector).into(),
        SavedValue::Vec3(vector) => (*vector).into(),
        SavedValue::Entity(entity) => (*entity).into(),
    }
}

struct IdResolver<'a>(&'a Chart);

impl IdResolver<'_> {
    fn state(&self, path: &Path) -> Result<StateId, Problem> {
        let chart = self.0;
        path.iter().try_fold(StateId::ROOT, |parent, name| {
            chart.child(parent, name).ok_or_else(|| {
                let children = chart.children(parent).iter().map(|&child| chart.state_name(child));
                Problem::new(format!("there is no state {:?}", path.join("/"))).suggest(name, children)
            })
        })
    }

    /// A timer whose delay has changed is a new timer, and so is not spent.
    fn active(&self, saved: &SavedActive) -> Result<Active, Problem> {
        let state = self.state(&saved.state)?;
        let timers = self.0.timers(state).iter().enumerate();
        let spent = timers.filter(|(_, timer)| timer.var.is_none() && saved.spent_ns.contains(&timer.delay));
        Ok(Active { state, since: saved.since_ns, spent: spent.map(|(index, _)| 1 << index).sum() })
    }

    /// Adds nothing if the timer is gone.
    fn add_delay(&self, saved: &SavedDelay, snapshot: &mut Snapshot) -> Option<()> {
        let (state, var) = (self.state(&saved.state).ok()?, self.0.find_var(&saved.var).ok()?);
        let timer = self.0.timers(state).iter().position(|timer| timer.var == Some(var))?;
        snapshot.memory.delays.push(((state, var), saved.delay_ns));
        snapshot.active.iter_mut().find(|active| active.state == state)?.spent |= u32::from(saved.spent) << timer;
        Some(())
    }

    fn add_message(&self, saved: &SavedMessage, memory: &mut Memory) -> Result<(), Problem> {
        let kind = self.0.any_event(&saved.name)?;
        let fields: Vec<_> =
            all(&saved.fields, |(name, value)| Ok((saved.no, self.0.symbol(name)?, self.0.value(&literal(value))?)))?;
        memory.outbox.push(Message { no: saved.no, kind, to: saved.to });
        memory.outbox_fields.extend(fields);
        Ok(())
    }

    fn field(&self, kind: EventKind, (name, value): &(String, SavedValue)) -> Result<Vec<(Symbol, Value)>, Problem> {
        Ok(self.0.payload(kind, &[(name, literal(value))])?.to_vec())
    }

    fn request(&self, SavedRequest { source, target, forced }: &SavedRequest) -> Result<memory::Request, Problem> {
        Ok(memory::Request { source: self.state(source)?, target: self.state(target)?, forced: *forced })
    }

    fn leaves(&self, saved: &SavedLeaves) -> Result<(StateId, memory::Leaves), Problem> {
        let mut leaves: memory::Leaves = all(&saved.leaves, |leaf| self.state(leaf))?;
        leaves.sort_by_key(|&leaf| self.0.order(leaf));
        Ok((self.state(&saved.within)?, leaves))
    }

    fn share(&self, (path, share): &(Path, f32)) -> Result<(StateId, f32), Problem> {
        Ok((self.state(path)?, *share))
    }

    fn fade(&self, saved: &SavedFade) -> Result<memory::Fade, Problem> {
        let (domain, outgoing) = (self.state(&saved.domain)?, all(&saved.outgoing, |share| self.share(share))?);
        Ok(memory::Fade { domain, start: saved.start_ns, duration: saved.duration_ns, outgoing })
    }

    /// Nothing if the rule is gone.
    fn warned(&self, rule: Option<&(Path, u32)>) -> Option<Option<RuleId>> {
        let Some((source, position)) = rule else { return Some(None) };
        self.0.rules_of(self.state(source).ok()?).get(*position as usize).copied().map(Some)
    }

    /// An event outlives a field that it has lost, and the state that held it.
    fn add_event(&self, saved: &SavedEvent, memory: &mut Memory, problems: &mut Problems) -> Result<(), Problem> {
        let chart = self.0;
        let kind = chart.any_event(&saved.name)?;
        let place = match &saved.place {
            SavedPlace::Queued { carried } => memory::EventPlace::Queued { carried: *carried },
            SavedPlace::Raised => memory::EventPlace::Raised,
            SavedPlace::Held { holder, since_ns } => {
                match problems.keep(std::slice::from_ref(holder), |holder| self.state(holder))[..] {
                    [holder] => memory::EventPlace::Held { holder, since: *since_ns },
                    _ => memory::EventPlace::Released { since: *since_ns },
                }
            }
            SavedPlace::Released { since_ns } => memory::EventPlace::Released { since: *since_ns },
            SavedPlace::Scheduled { due_ns, key } => memory::EventPlace::Scheduled {
                due: *due_ns,
                key: key.as_ref().map(|key| chart.symbol(key)).transpose()?,
            },
        };
        memory.events.push(Waiting { id: saved.id, kind, born: saved.born_ns, place, sender: None });
        let given = problems.keep(&saved.fields, |field| self.field(kind, field)).concat();
        memory.fields.extend(chart.all_fields(kind, &given).map(|(name, value)| Field {
            event: saved.id,
            name,
            value,
        }));
        Ok(())
    }

    /// A tree that has changed starts afresh, unless that would abandon a task without halting it.
    fn add_tree(&self, saved: &SavedTree, memory: &mut Memory) -> Result<(), Problem> {
        let nodes: Vec<_> = self.state(&saved.state).iter().flat_map(|&state| shapes(self.0, state)).collect();
        if nodes.iter().map(|(_, shape)| shape).eq(saved.nodes.iter().map(|node| &node.shape)) {
            for ((id, _), node) in nodes.iter().zip(&saved.nodes) {
                memory.nodes[id.index()] = NodeMemory { status: node.status, memory: node.memory };
            }
        } else if saved.nodes.iter().any(|node| node.status == Some(Status::Running)) {
            let problem = Problem::new("its behaviour tree was running, and now has other nodes");
            return Err(problem.at(saved.state.join("/"), None));
        }
        Ok(())
    }
}

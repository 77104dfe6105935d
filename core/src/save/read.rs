//! From names to the ids of the chart as it is now.

use super::{
    Path, Saved, SavedActive, SavedEvent, SavedFade, SavedLeaves, SavedPlace, SavedRequest, SavedTree, SavedValue,
    shapes,
};
use crate::memory::{self, Field, Memory, NodeMemory};
use crate::{Chart, Literal, Problem, RuleId, Snapshot, StateId, Status, Waiting};

pub(super) fn snapshot(chart: &Chart, saved: &Saved) -> Result<Snapshot, Problem> {
    let ids = IdResolver(chart);
    let mut active: Vec<_> = all(&saved.active, |active| ids.active(active))?;
    active.sort_by_key(|active| chart.order(active.state));

    let mut memory = Memory {
        life: saved.life,
        now: saved.now_ns,
        next_event: saved.next_event,
        requests: all(&saved.requests, |request| ids.request(request))?,
        history: all(&saved.history, |entry| ids.leaves(entry))?,
        stack: all(&saved.stack, |entry| ids.leaves(entry))?,
        weights: all(&saved.weights, |weight| ids.share(weight))?,
        fades: all(&saved.fades, |fade| ids.fade(fade))?,
        warned: saved.warned.iter().filter_map(|rule| ids.warned(rule.as_ref())).collect(),
        ..Memory::new(chart)
    };
    memory.history.sort_by_key(|(parent, _)| *parent);
    memory.weights.sort_by_key(|(layer, _)| *layer);
    for (name, value) in &saved.vars {
        let var = chart.find_var(name)?;
        memory.vars[var.index()] = chart.value_for(var, &literal(value))?;
    }
    saved.events.iter().try_for_each(|event| ids.add_event(event, &mut memory))?;
    saved.trees.iter().try_for_each(|tree| ids.add_tree(tree, &mut memory))?;
    Ok(Snapshot { active, memory })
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
    fn active(&self, saved: &SavedActive) -> Result<crate::Active, Problem> {
        let state = self.state(&saved.state)?;
        let spent = self.0.delays(state).enumerate().filter(|(_, delay)| saved.spent_ns.contains(delay));
        Ok(crate::Active { state, since: saved.since_ns, spent: spent.map(|(timer, _)| 1 << timer).sum() })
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

    fn add_event(&self, saved: &SavedEvent, memory: &mut Memory) -> Result<(), Problem> {
        let chart = self.0;
        let kind = chart.any_event(&saved.name)?;
        let place = match &saved.place {
            SavedPlace::Queued { carried } => memory::EventPlace::Queued { carried: *carried },
            SavedPlace::Raised => memory::EventPlace::Raised,
            SavedPlace::Held { holder, since_ns } => {
                memory::EventPlace::Held { holder: self.state(holder)?, since: *since_ns }
            }
            SavedPlace::Released { since_ns } => memory::EventPlace::Released { since: *since_ns },
            SavedPlace::Scheduled { due_ns, key } => memory::EventPlace::Scheduled {
                due: *due_ns,
                key: key.as_ref().map(|key| chart.symbol(key)).transpose()?,
            },
        };
        memory.events.push(Waiting { id: saved.id, kind, born: saved.born_ns, place, sender: None });
        let given: Vec<_> = saved.fields.iter().map(|(name, value)| (name, literal(value))).collect();
        let given = chart.payload(kind, &given)?;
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

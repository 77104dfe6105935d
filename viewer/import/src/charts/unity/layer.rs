//! The tree of one layer: its state machines, and their states as leaves.

use rustc_hash::FxHashMap;
use statescope_core::def::StateKind;
use statescope_core::{Problem, StateId};

use super::asset::{Asset, FileId, Object, Yaml};
use crate::charts::draft::Draft;

/// A state or a state machine, and what it is in the chart.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub object: &'a Object<'a>,
    pub state: StateId,
    /// The index of the state machine that it is in.
    pub parent: Option<usize>,
}

impl Member<'_> {
    pub fn is_machine(&self) -> bool {
        self.object.class == "AnimatorStateMachine"
    }
}

pub(super) struct Layer<'a> {
    /// The layer's own state machine first.
    pub members: Vec<Member<'a>>,
    by_id: FxHashMap<FileId, usize>,
}

impl<'a> Layer<'a> {
    pub fn read(
        asset: &'a Asset<'a>,
        machine: &'a Object<'a>,
        region: StateId,
        draft: &mut Draft,
    ) -> Result<Self, Problem> {
        let mut layer = Self { members: Vec::new(), by_id: FxHashMap::default() };
        layer.add(asset, Member { object: machine, state: region, parent: None }, draft)?;
        Ok(layer)
    }

    /// The draft's limit on levels bounds the recursion.
    fn add(&mut self, asset: &'a Asset<'a>, member: Member<'a>, draft: &mut Draft) -> Result<(), Problem> {
        let (Member { object, state, .. }, index) = (member, self.members.len());
        self.members.push(member);
        self.by_id.insert(object.id, index);
        if !object.get("m_StateMachineBehaviours").list().is_empty() {
            draft.warn_once(state, object.line, "StateMachineBehaviour scripts do not run, so they set no parameters");
        }
        for (list, key) in [("m_ChildStates", "m_State"), ("m_ChildStateMachines", "m_StateMachine")] {
            for child in object.get(list).list() {
                match asset.find(child.get(key)) {
                    Some(object) if !self.by_id.contains_key(&object.id) => {
                        let state =
                            draft.add_state(state, object.get("m_Name").text(), StateKind::Plain, object.line)?;
                        self.add(asset, Member { object, state, parent: Some(index) }, draft)?;
                    }
                    Some(_) => {}
                    None => draft.warn(state, object.line, Problem::new("one of its states is not in this file")),
                }
            }
        }
        Ok(())
    }

    pub fn find(&self, reference: &Yaml<'_>) -> Option<Member<'a>> {
        Some(self.members[*self.by_id.get(&reference.reference()?)?])
    }

    pub fn index_of(&self, member: Member<'_>) -> usize {
        self.by_id[&member.object.id]
    }

    /// The state or state machine that a transition names.
    pub fn destination(&self, transition: &Object<'_>) -> Option<Member<'a>> {
        self.find(transition.get("m_DstState")).or_else(|| self.find(transition.get("m_DstStateMachine")))
    }
}

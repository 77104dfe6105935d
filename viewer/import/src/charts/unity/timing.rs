//! Exit times and blend durations, which are fractions of a clip's length.

use rustc_hash::FxHashSet;
use statescope_core::{Nanos, StateId};

use super::asset::{Asset, Object};
use super::clips::{Clip, Clips};
use super::layer::{Layer, Member};
use crate::charts::draft::{Draft, elapsed_at_least};

pub(super) struct Timing<'a> {
    asset: &'a Asset<'a>,
    clips: &'a Clips,
    /// The name of the layer that owns the state machine, so that a synced layer shares its guards.
    layer_name: &'a str,
    /// The states and state machines that some transition starts partway through their clip.
    offset: FxHashSet<StateId>,
}

impl<'a> Timing<'a> {
    pub fn new(asset: &'a Asset<'a>, layer: &Layer<'_>, clips: &'a Clips, layer_name: &'a str) -> Self {
        let lists = layer
            .members
            .iter()
            .flat_map(|member| ["m_Transitions", "m_AnyStateTransitions"].map(|key| member.object.get(key)));
        let transitions = lists.flat_map(|list| list.list()).filter_map(|reference| asset.find(reference));
        let with_offset = transitions
            .filter(|transition| transition.get("m_TransitionOffset").number().is_some_and(|offset| offset != 0.0));
        let offset = with_offset.filter_map(|transition| Some(layer.destination(transition)?.state)).collect();
        Self { asset, clips, layer_name, offset }
    }

    /// A state's clip at the state's speed, or why the files do not give it.
    fn clip(&self, source: Member<'_>) -> Result<Clip, &'static str> {
        let (state, motion) = (source.object, source.object.get("m_Motion"));
        if source.is_machine() {
            return Err("an exit time from Any State depends on the state that is playing");
        }
        if self.asset.find(motion).is_some_and(|motion| motion.class == "BlendTree") {
            return Err("a blend tree's length depends on its blend");
        }
        let speed = state.get("m_Speed").number().unwrap_or(1.0);
        if speed <= 0.0 || state.get("m_SpeedParameterActive").is_set() || state.get("m_TimeParameterActive").is_set() {
            return Err("its clip does not play forwards at a fixed speed");
        }
        let clip = self.clips.get(motion.get("guid").text()).ok_or("the length of its clip is not known")?;
        Ok(Clip { secs: clip.secs / speed, ..*clip })
    }

    /// The term of a guard that says that a transition's exit time has come.
    pub fn exit_time(
        &self,
        source: Member<'_>,
        transition: &Object<'_>,
        has_conditions: bool,
        draft: &mut Draft,
    ) -> String {
        let fraction = transition.get("m_ExitTime").number().unwrap_or_default();
        let why = match self.clip(source) {
            Err(why) => why,
            Ok(_) if draft.lineage(source.state).any(|state| self.offset.contains(&state)) => {
                "a transition with an offset can start its clip partway"
            }
            Ok(Clip { loops: true, .. }) if has_conditions => {
                "Unity tries the conditions only in the frames in which the looping clip passes its exit time"
            }
            Ok(clip) => return elapsed_at_least(fraction * clip.secs),
        };
        let path = draft.path(source.state);
        let in_layer = path.split_once('/').filter(|_| !source.is_machine()).map_or("Any State", |(_, rest)| rest);
        let is_first_layer = draft.name(StateId::at(1)) == self.layer_name;
        let layer = if is_first_layer { String::new() } else { format!("{}/", self.layer_name) };
        let name = format!("{layer}{in_layer} at {}%", (fraction * 1000.0).round() / 10.0);
        draft.guard_in_code(source.state, transition.line, &name, why)
    }

    pub fn fade(&self, source: Member<'_>, transition: &Object<'_>, draft: &mut Draft) -> Nanos {
        let duration = transition.get("m_TransitionDuration").number().unwrap_or_default();
        if duration <= 0.0 {
            return Nanos::ZERO;
        }
        let message = "while a transition blends, Unity takes only those from Any State and those that may interrupt it; \
            here the new state's transitions apply at once";
        draft.warn_once(source.state, transition.line, message);
        if transition.get("m_HasFixedDuration").is_set() {
            return Nanos::from_secs(duration);
        }
        self.clip(source).map(|clip| Nanos::from_secs(duration * clip.secs)).unwrap_or_else(|_| {
            draft.warn_once(
                source.state,
                transition.line,
                "a blend that lasts a fraction of an unknown length takes no time here",
            );
            Nanos::ZERO
        })
    }
}

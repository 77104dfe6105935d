//! The transitions of a godot-statecharts state, as rules.
//!
//! A transition with a delay first becomes its state's one pending transition, in place of any other.

use statescope_core::def::{RuleDef, StateKind, Trigger};
use statescope_core::expr::written_name;
use statescope_core::{Action, Nanos, Problem, StateId};

use super::expression::is_word_char;
use super::guards::guard_of;
use super::scene::{Section, SectionId};
use super::statechart::States;
use crate::charts::draft::Draft;

enum Delay<'a> {
    None,
    Fixed(Nanos),
    /// An expression property, in seconds.
    Property(&'a str),
    Unknown,
}

impl<'a> Delay<'a> {
    fn of(transition: &'a Section<'_>) -> Self {
        // The second is the library's earlier name for it.
        let value =
            transition.get(if transition.has("delay_in_seconds") { "delay_in_seconds" } else { "delay_seconds" });
        match (value.number(), value.text().trim()) {
            (Some(secs), _) if secs > 0.0 => Self::Fixed(Nanos::from_secs(secs)),
            (Some(_), _) | (_, "") => Self::None,
            (_, name) if name.chars().all(is_word_char) => Self::Property(name),
            _ => Self::Unknown,
        }
    }
}

pub(super) fn add(states: &States<'_>, node: SectionId, source: StateId, draft: &mut Draft) -> Result<(), Problem> {
    let scene = states.scene;
    let transitions = || scene.children(node).iter().copied().filter(|&child| states.is_transition(child));
    let delayed = transitions().filter(|&id| !matches!(Delay::of(&scene[id]), Delay::None)).count();
    let mut writer = TransitionWriter { source, draft, has_pending: false };
    let mut entry_is_decided = false;
    for id in transitions() {
        let section = &scene[id];
        let Some(target) = states.at(id, section.get("to").text()) else {
            let message =
                format!("the transition {:?} is left out, as it leads to no state of this file", section.name());
            writer.draft.warn(source, section.line, Problem::new(message));
            continue;
        };
        let event = section.get("event").text();
        let rule = RuleDef {
            source,
            trigger: if event.is_empty() { Trigger::Always } else { Trigger::On(vec![event.to_owned()]) },
            guard: guard_of(states, id, source, writer.draft)?,
            targets: vec![target],
            actions: states.handlers(id, "taken"),
            reenter: target == source,
            ..RuleDef::default()
        };
        // With no event and no guard it is tried only on entry, where the first one wins.
        if event.is_empty() && rule.guard.is_none() && std::mem::replace(&mut entry_is_decided, true) {
            let message =
                format!("the transition {:?} is left out, as an earlier one always goes first", section.name());
            writer.draft.warn(source, section.line, Problem::new(message));
            continue;
        }
        writer.name_differences(&rule, target, section.line);
        writer.add(rule, section, delayed == 1)?;
    }
    Ok(())
}

struct TransitionWriter<'d> {
    source: StateId,
    draft: &'d mut Draft,
    has_pending: bool,
}

impl TransitionWriter<'_> {
    fn name_differences(&mut self, rule: &RuleDef, target: StateId, line: u32) {
        let (source, draft) = (self.source, &mut *self.draft);
        let common = draft.lineage(source).find(|&state| draft.contains(state, target)).unwrap_or(source);
        let is_parallel = draft.state(common).kind == StateKind::Parallel;
        let message = if common == target {
            return;
        } else if common != source && is_parallel {
            "Godot moves only the region that this transition leads to; here all regions start again"
        } else if common == source && (is_parallel || draft.state(target).parent != Some(source)) {
            "Godot keeps the active states between this transition's source and its target; here they are entered again"
        } else if common == source && rule.trigger == Trigger::Always {
            "Godot tries this automatic transition on entry and on a change; here it is tried in every step"
        } else {
            return;
        };
        draft.warn(source, line, Problem::new(message));
    }

    fn add(&mut self, rule: RuleDef, section: &Section<'_>, is_only_delay: bool) -> Result<(), Problem> {
        let (source, line) = (self.source, section.line);
        let name = format!("{}/{}", self.draft.place(source), section.name());
        let on_entry = rule.trigger == Trigger::Always && rule.guard.is_none();
        let (mut start, mut delay_name) = (Vec::new(), None);
        let delay = match Delay::of(section) {
            Delay::None => return self.draft.add_rule(rule, line),
            Delay::Fixed(delay) => Some(delay),
            Delay::Property(property) => {
                let millis = format!("{property}_ms");
                start.push(Action::set(&millis, format!("{} * 1000", self.draft.variable(property, 0.0))));
                self.draft.variable(&millis, 0.0);
                delay_name = Some(millis);
                Some(Nanos::ZERO)
            }
            Delay::Unknown => None,
        };
        let mut is_over = || {
            let name = format!("{} is due", section.name());
            self.draft.guard_in_code(source, line, &name, "only Godot can evaluate the delay")
        };
        let (trigger, guard) =
            delay.map_or_else(|| (Trigger::When, Some(is_over())), |delay| (Trigger::After(delay), None));
        if on_entry && is_only_delay {
            self.draft.state(source).entry.extend(start);
            return self.draft.add_rule(RuleDef { trigger, guard, delay_name, ..rule }, line);
        }

        let (pending, symbol) = (self.pending(), format!("'{}'", section.name().replace('\'', "’")));
        start.extend([Action::Cancel(pending.clone()), Action::set(&pending, &symbol)]);
        let (trigger, guard) = if let Some(delay) = delay {
            let (event, id) = (format!("{name} is due"), Some(pending.clone()));
            start.push(Action::Send { event: event.clone(), delay, id, delay_name, data: Vec::new() });
            (Trigger::On(vec![event]), None)
        } else {
            (trigger, guard.map(|guard| format!("{} == {symbol} && {guard}", written_name(&pending))))
        };
        if on_entry {
            self.draft.state(source).entry.extend(start);
        } else {
            let branches = vec![(format!("{} != {symbol}", written_name(&pending)), start)];
            let actions = vec![Action::If { branches, otherwise: Vec::new() }];
            self.draft.add_rule(RuleDef { targets: Vec::new(), actions, reenter: false, ..rule.clone() }, line)?;
        }
        self.draft.add_rule(RuleDef { trigger, guard, ..rule }, line)
    }

    /// The variable that names the pending transition. It is also the id of the event that ends the delay.
    fn pending(&mut self) -> String {
        let name = format!("pending in {}", self.draft.place(self.source)).replace('}', ")");
        if !std::mem::replace(&mut self.has_pending, true) {
            self.draft.variable(&name, "");
            self.draft.state(self.source).exit.extend([Action::Cancel(name.clone()), Action::set(&name, "''")]);
        }
        name
    }
}

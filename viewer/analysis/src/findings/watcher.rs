//! The findings that come from what machines did.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;
use statescope_core::def::Trigger;
use statescope_core::{EventId, EventKind, Fate, Loss, RuleId, StateId};
use statescope_trace::{ChartId, Frame, Gap};

use super::clue::{self, Clue};
use super::flapping::Returns;
use super::stuck::Stays;
use super::{Finding, Kind, Sightings, design};
use crate::facts::{Fact, Listener, RuleResult, Subject, Timestamp};
use crate::stats::{Stats, Usage};
use crate::{Link, MachineFilter, Outcome};

#[derive(Clone)]
pub(super) struct Watcher {
    filter: MachineFilter,
    stats: Stats,
    stays: Stays,
    machines: Vec<Watched>,
    clues: BTreeMap<(ChartId, Clue), Sightings>,
    /// A loop whose rules are still being told.
    looping: Option<(ChartId, Vec<RuleId>, Link)>,
    requested: BTreeMap<ChartId, BTreeSet<StateId>>,
    gaps: [Sightings; 2],
}

#[derive(Clone, Default)]
struct Watched {
    picked: bool,
    returns: Returns,
    /// The latest loss of each event that has not settled.
    losses: SmallVec<[Defeat; 1]>,
}

#[derive(Clone)]
struct Defeat {
    event: EventId,
    rule: RuleId,
    to: Option<RuleId>,
    frame: Frame,
}

impl Watcher {
    pub fn new(filter: MachineFilter) -> Self {
        let (stats, stays, machines, clues, looping, requested, gaps) = Default::default();
        Self { filter, stats, stays, machines, clues, looping, requested, gaps }
    }

    fn see(&mut self, clue: Clue, frame: Frame, who: &Subject, event: Option<EventId>) {
        self.clues.entry((who.chart_id, clue)).or_default().add(|| Link::new(&*who.name, frame, who.id, event));
    }

    fn end_loop(&mut self) {
        if let Some((chart, mut rules, link)) = self.looping.take() {
            // The same loop may be cut off at any of its rules.
            let least = (0..rules.len()).min_by_key(|&position| rules[position]).unwrap_or(0);
            rules.rotate_left(least);
            self.clues.entry((chart, Clue::Loop(rules))).or_default().add(|| link);
        }
    }

    fn settle(
        &mut self,
        at: Timestamp,
        who: &Subject,
        (id, kind): (EventId, EventKind),
        fate: Fate,
        by: Option<StateId>,
    ) {
        let losses = &mut self.machines[who.index].losses;
        let loss = losses.iter().position(|loss| loss.event == id).map(|position| losses.remove(position));
        if let Some(Defeat { rule, to, frame, .. }) = loss.filter(|_| fate != Fate::Consumed) {
            self.see(Clue::LostEvent { kind, rule, to }, frame, who, Some(id));
        }
        let clue = match fate {
            Fate::Expired => Clue::Expired(kind, by.unwrap_or_default()),
            Fate::Ignored => Clue::Ignored(kind),
            Fate::QueueFull => Clue::QueueFull(kind),
            _ => return,
        };
        self.see(clue, at.frame, who, Some(id));
    }

    fn watch(&mut self, at: Timestamp, who: &Subject, fact: Fact) {
        let machine = &mut self.machines[who.index];
        match fact {
            Fact::Entered(leaf) if who.chart.is_leaf(leaf) => {
                if let Some((other, began)) = machine.returns.enter(leaf, at) {
                    self.see(Clue::Flapping(leaf, other), began, who, None);
                }
            }
            Fact::Visit { state, exited, .. } if who.chart.is_leaf(state) => {
                machine.returns.last_leaf = exited.then_some(state)
            }
            Fact::Rule { rule, result: RuleResult::Won, .. } => {
                let rule = who.chart.rule(rule);
                if matches!(rule.trigger, Trigger::After(_)) && rule.moves() {
                    machine.returns.last_timer = Some(at.frame);
                }
            }
            // To wait for a lock is not to lose.
            Fact::Rule { rule, event, result: RuleResult::Lost(why, to) } if !matches!(why, Loss::Locked(_)) => {
                machine.losses.retain(|loss| Some(loss.event) != event);
                machine.losses.extend(event.map(|event| Defeat { event, rule, to, frame: at.frame }));
                self.see(Clue::Lost(rule), at.frame, who, event);
            }
            Fact::Event { id, kind, outcome: Outcome::Settled(fate), by } => self.settle(at, who, (id, kind), fate, by),
            Fact::Requested(target) => _ = self.requested.entry(who.chart_id).or_default().insert(target),
            Fact::FellBack { rule, state } => self.see(Clue::FellBack(rule, state), at.frame, who, None),
            Fact::Looped => {
                self.end_loop();
                self.looping = Some((who.chart_id, Vec::new(), Link::new(&*who.name, at.frame, who.id, None)));
            }
            Fact::Cycle(rule) => {
                self.looping.iter_mut().filter(|open| open.0 == who.chart_id).for_each(|open| open.1.push(rule))
            }
            _ => {}
        }
    }

    pub fn finish(mut self) -> (Vec<Finding>, Stats) {
        self.end_loop();
        let usages: BTreeMap<ChartId, Usage> = self.stats.by_chart(&MachineFilter::default()).into_iter().collect();
        let picked = || self.stats.machines.iter().map(|(who, _)| who).filter(|who| self.machines[who.index].picked);
        let mut findings = self.stays.findings(&self.stats, |who| self.machines[who.index].picked);
        for ((chart, clue), seen) in self.clues {
            let finding = clue::describe(&clue, &seen, &usages[&chart]);
            findings.extend(finding.map(|finding| Finding { chart: Some(chart), ..finding.seen(seen) }));
        }
        // Another engine's chart has only what its trace happened to show.
        let native: BTreeSet<_> = picked().filter(|who| who.engine.is_native()).map(|who| who.chart_id).collect();
        for id in native {
            let requested = self.requested.get(&id).into_iter().flatten().copied();
            let found = design::findings(&usages[&id], requested);
            findings.extend(found.into_iter().map(|finding| Finding { chart: Some(id), ..finding }));
        }
        let gaps = [
            ("Records are missing: the recorder could not keep up", "Give it a larger buffer, or record losslessly."),
            ("Records are missing: blocks were lost or damaged", "The file or the connection lost them."),
        ];
        for (seen, (title, advice)) in self.gaps.into_iter().zip(gaps).filter(|(seen, _)| seen.count > 0) {
            let detail = format!("Nothing is known of a machine from a gap until it is next told whole. {advice}");
            findings.push(Finding::new(Kind::Gap, title.to_owned(), detail).seen(seen));
        }
        (super::merge(findings), self.stats)
    }
}

impl Listener for Watcher {
    #[inline]
    fn fact(&mut self, at: Timestamp, who: &Subject, fact: Fact) {
        match fact {
            Fact::Set { .. } => return,
            Fact::Appeared => {
                self.machines.push(Watched { picked: self.filter.matches(&who.name), ..Watched::default() })
            }
            Fact::Visit { state, since, exited } => self.stays.add(who, state, since.frame..at.frame, exited),
            _ => {}
        }
        self.stats.fact(at, who, fact);
        if self.machines[who.index].picked {
            self.watch(at, who, fact);
        }
    }

    fn gap(&mut self, at: Timestamp, why: Gap) {
        if self.stats.gaps.last() != Some(&at.frame) {
            let link = || Link { label: "gap".to_owned(), frame: at.frame, machine: None, event: None };
            self.gaps[usize::from(why == Gap::Missing)].add(link);
        }
        self.stats.gap(at, why);
    }
}

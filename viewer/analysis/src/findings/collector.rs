//! The findings that come from what machines did.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;
use statescope_core::def::Trigger;
use statescope_core::{EventId, EventKind, Fate, Loss, RuleId, StateId};
use statescope_trace::{ChartId, Frame, Gap};

use super::flapping::Returns;
use super::observation::{self, Observation};
use super::resets::{MissingReset, missing_resets};
use super::restarts::Restarts;
use super::stuck::Stays;
use super::{Finding, Kind, Occurrences, design, undelivered};
use crate::coverage::{Coverage, Unseen, UnseenCause};
use crate::facts::{Fact, Listener, RuleResult, Subject, Timestamp};
use crate::messages::MessageLog;
use crate::stats::{Stats, Usage};
use crate::{Link, MachineFilter, Outcome};

#[derive(Clone)]
pub(super) struct FindingCollector {
    filter: MachineFilter,
    stats: Stats,
    stays: Stays,
    machines: Vec<MachineState>,
    observations: BTreeMap<(ChartId, Observation), Occurrences>,
    /// A loop whose rules are still being read.
    looping: Option<(ChartId, Vec<RuleId>, Link)>,
    requested: BTreeMap<ChartId, BTreeSet<StateId>>,
    missing_resets: BTreeMap<ChartId, Vec<MissingReset>>,
    undelivered: Vec<Finding>,
}

#[derive(Clone, Default)]
struct MachineState {
    picked: bool,
    returns: Returns,
    restarts: Restarts,
    /// The transition that won last, and when.
    last_winner: Option<(Frame, RuleId)>,
    /// The latest loss of each event that has not settled.
    losses: SmallVec<[LostCandidate; 1]>,
}

#[derive(Clone)]
struct LostCandidate {
    event: EventId,
    rule: RuleId,
    to: Option<RuleId>,
    frame: Frame,
}

impl FindingCollector {
    pub fn new(filter: MachineFilter) -> Self {
        let (stats, stays, machines, observations, looping, requested, missing_resets, undelivered) =
            Default::default();
        Self { filter, stats, stays, machines, observations, looping, requested, missing_resets, undelivered }
    }

    fn observe(&mut self, observation: Observation, frame: Frame, who: &Subject, event: Option<EventId>) {
        self.observations
            .entry((who.chart_id, observation))
            .or_default()
            .add(|| Link::new(&*who.name, frame, who.id, event));
    }

    fn end_loop(&mut self) {
        if let Some((chart, mut rules, link)) = self.looping.take() {
            // The same loop may be cut off at any of its rules.
            let least = (0..rules.len()).min_by_key(|&position| rules[position]).unwrap_or(0);
            rules.rotate_left(least);
            self.observations.entry((chart, Observation::Loop(rules))).or_default().add(|| link);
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
        if let Some(LostCandidate { rule, to, frame, .. }) = loss.filter(|_| fate != Fate::Consumed) {
            self.observe(Observation::LostEvent { kind, rule, to }, frame, who, Some(id));
        }
        let observation = match fate {
            Fate::Expired => Observation::Expired(kind, by.unwrap_or_default()),
            Fate::Ignored => Observation::Ignored(kind),
            Fate::QueueFull => Observation::QueueFull(kind),
            _ => return,
        };
        self.observe(observation, at.frame, who, Some(id));
    }

    /// Looks for restarted timers and missing resets, which both need the rule behind an entry or an exit.
    fn follow_transitions(&mut self, at: Timestamp, who: &Subject, fact: Fact) {
        let MachineState { restarts, last_winner, .. } = &mut self.machines[who.index];
        let winner = last_winner.filter(|(frame, _)| *frame == at.frame).map(|(_, rule)| rule);
        match fact {
            Fact::Rule { rule, result: RuleResult::Won, .. } if who.chart.rule(rule).moves() => {
                *last_winner = Some((at.frame, rule))
            }
            Fact::Entered(state) if let Some(began) = restarts.enter(&who.chart, state, at) => {
                self.observe(Observation::Restarted(state, winner), began, who, None);
            }
            Fact::Visit { state, exited: true, .. } => {
                restarts.exit(state, at.frame);
                let resets = self.missing_resets.entry(who.chart_id).or_insert_with(|| missing_resets(&who.chart));
                let is_met = |reset: &MissingReset| {
                    reset.state == state && winner.is_some_and(|rule| reset.others.contains(&rule))
                };
                if let Some(index) = resets.iter().position(is_met) {
                    self.observe(Observation::NotReset(index), at.frame, who, None);
                }
            }
            _ => {}
        }
    }

    fn add_fact(&mut self, at: Timestamp, who: &Subject, fact: Fact) {
        self.follow_transitions(at, who, fact);
        let machine = &mut self.machines[who.index];
        match fact {
            Fact::Entered(leaf) if who.chart.is_leaf(leaf) => {
                if let Some((other, began)) = machine.returns.enter(leaf, at) {
                    self.observe(Observation::Flapping(leaf, other), began, who, None);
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
                machine.losses.extend(event.map(|event| LostCandidate { event, rule, to, frame: at.frame }));
                self.observe(Observation::Lost(rule), at.frame, who, event);
            }
            Fact::Event { id, kind, outcome: Outcome::Settled(fate), by } => self.settle(at, who, (id, kind), fate, by),
            Fact::Requested(target) => _ = self.requested.entry(who.chart_id).or_default().insert(target),
            Fact::FellBack { rule, state } => self.observe(Observation::FellBack(rule, state), at.frame, who, None),

            Fact::Looped => {
                self.end_loop();
                self.looping = Some((who.chart_id, Vec::new(), Link::new(&*who.name, at.frame, who.id, None)));
            }
            Fact::Cycle(rule) => {
                if let Some((chart, rules, _)) = &mut self.looping
                    && *chart == who.chart_id
                {
                    rules.push(rule);
                }
            }
            _ => {}
        }
    }

    pub fn finish(mut self) -> (Vec<Finding>, Stats) {
        self.end_loop();
        let usages: BTreeMap<ChartId, Usage> = self.stats.by_chart(&MachineFilter::default()).into_iter().collect();
        let picked = || self.stats.machines.iter().map(|(who, _)| who).filter(|who| self.machines[who.index].picked);
        let mut findings = self.stays.findings(&self.stats, |who| self.machines[who.index].picked);
        for ((chart, observation), seen) in self.observations {
            let finding = observation::describe(&observation, &seen, &usages[&chart]);
            findings.extend(finding.map(|finding| Finding { chart: Some(chart), ..finding.seen(seen) }));
        }
        // Another engine's chart has only what its trace happened to show.
        let native: BTreeSet<_> = picked().filter(|who| who.engine.is_native()).map(|who| who.chart_id).collect();
        for id in native {
            let requested = self.requested.get(&id).into_iter().flatten().copied();
            let found = design::findings(&usages[&id], requested);
            findings.extend(found.into_iter().map(|finding| Finding { chart: Some(id), ..finding }));
        }
        // What one version of a reloaded chart never did, another may have.
        let reloaded: BTreeSet<&str> = picked().filter(|who| who.is_reloaded).map(|who| who.chart.name()).collect();
        findings.retain(|finding| {
            !matches!(finding.kind, Kind::NeverTrue | Kind::TimerRestarted)
                || finding.chart.is_none_or(|chart| !reloaded.contains(usages[&chart].chart.name()))
        });
        findings.append(&mut self.undelivered);
        let unseen = self.stats.coverage.summary(&Frame::ALL, |name| self.filter.matches(name));
        // A live trace is not closed either, and its end alone is no reason to doubt what it has shown.
        if unseen.iter().any(|unseen| unseen.cause != UnseenCause::NotClosed) {
            let is_about_whole_run = |kind| {
                matches!(
                    kind,
                    Kind::Unhandled | Kind::AlwaysLoses | Kind::Unreachable | Kind::NeverTrue | Kind::TimerRestarted
                )
            };
            for finding in findings.iter_mut().filter(|finding| is_about_whole_run(finding.kind)) {
                finding.detail += " The trace lacks some frames, in which it may have been otherwise.";
            }
        }
        findings.extend(unseen.iter().filter_map(gap_finding));
        (super::merge(findings), self.stats)
    }
}

impl Listener for FindingCollector {
    #[inline]
    fn fact(&mut self, at: Timestamp, who: &Subject, fact: Fact) {
        match fact {
            Fact::Set { .. } => return,
            Fact::Appeared => {
                self.machines.push(MachineState { picked: self.filter.matches(&who.name), ..MachineState::default() })
            }
            Fact::Visit { state, since, exited } => self.stays.add(who, state, since.frame..at.frame, exited),
            _ => {}
        }
        self.stats.fact(at, who, fact);
        if self.machines[who.index].picked {
            self.add_fact(at, who, fact);
        }
    }

    fn coverage(&mut self, coverage: Coverage) {
        self.stats.coverage(coverage);
    }

    fn messages(&mut self, messages: &MessageLog) {
        self.undelivered = undelivered::findings(messages, &self.filter);
    }
}

/// None for a late start or an unclosed end, which every dump and every live run has.
fn gap_finding(unseen: &Unseen) -> Option<Finding> {
    let UnseenCause::Gap(why) = unseen.cause else { return None };
    let (cause, advice) = match why {
        Gap::Overload => (why.describe(), "Give the recorder a larger buffer, or record losslessly."),
        Gap::Unreadable => (why.describe(), "Fix what writes that line."),
        _ => ("blocks were lost or damaged", "The file or the connection lost them."),
    };
    let detail = format!("After a gap, a machine's state is unknown until its next snapshot. {advice}");
    let label = unseen.machine.as_deref().unwrap_or("gap").to_owned();
    let links = vec![Link { label, frame: unseen.first, machine: None, event: None }];
    Some(Finding { count: 1, links, ..Finding::new(Kind::Gap, format!("Records are missing: {cause}"), detail) })
}

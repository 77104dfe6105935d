//! The findings that come from what machines did.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use statescope_core::def::Trigger;
use statescope_core::{Chart, EventId, EventKind, Fate, Loss, Nanos, RuleId, StateId, closest};
use statescope_recorder::{ChartId, Frame, Gap, Origin};

use super::stuck::Stays;
use super::{Finding, Kind, Sightings, design};
use crate::facts::{Fact, Listener, RuleResult, Stamp, Subject};
use crate::stats::{Stats, Usage};
use crate::{Link, MachineFilter, Outcome};

/// A machine flaps if it comes back to a leaf from the same other one this often in a row...
const FLAPS: u32 = 5;
/// ...each time within this many frames, and this much time.
const FLAP_FRAMES: u64 = 10;
const FLAP_TIME: Nanos = Nanos(250_000_000);
/// A rule that never won is a finding once it has lost this often.
const LOSSES: u64 = 3;

/// Something that may turn out to be a finding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Clue {
    Loop(Vec<RuleId>),
    QueueFull(EventKind),
    Flapping(StateId, StateId),
    Expired(EventKind, StateId),
    LostEvent { kind: EventKind, rule: RuleId, to: Option<RuleId> },
    Ignored(EventKind),
    Lost(RuleId),
    FellBack(Option<RuleId>, StateId),
}

pub(super) struct Watcher<'a> {
    filter: &'a MachineFilter,
    stats: Stats,
    stays: Stays,
    machines: Vec<Watched>,
    clues: BTreeMap<(ChartId, Clue), Sightings>,
    /// A loop whose rules are still being told.
    looping: Option<(ChartId, Vec<RuleId>, Link)>,
    requested: BTreeMap<ChartId, std::collections::BTreeSet<StateId>>,
    gaps: [Sightings; 2],
}

#[derive(Default)]
struct Watched {
    picked: bool,
    last_leaf: Option<StateId>,
    last_timer: Option<Frame>,
    returns: FxHashMap<StateId, Return>,
    /// The latest loss of each event that has not settled.
    losses: SmallVec<[Defeat; 1]>,
}

struct Defeat {
    event: EventId,
    rule: RuleId,
    to: Option<RuleId>,
    frame: Frame,
}

/// A run of quick returns to one leaf.
#[derive(Default)]
struct Return {
    from: StateId,
    began: Frame,
    last: Stamp,
    count: u32,
}

impl Watched {
    /// Returns the other leaf and the run's first frame, when a run becomes long enough.
    fn enter(&mut self, leaf: StateId, at: Stamp) -> Option<(StateId, Frame)> {
        // Of the two ways between two leaves, one is enough to watch.
        let from = self.last_leaf.filter(|&from| leaf < from)?;
        let run = self.returns.entry(leaf).or_default();
        // A machine that only dispatches has no time, and a timer's rhythm is meant.
        let quick = at.frame.0 - run.last.frame.0 <= FLAP_FRAMES
            && (Nanos(1)..=FLAP_TIME).contains(&(at.time - run.last.time))
            && self.last_timer.is_none_or(|timer| timer < run.last.frame);
        match run.count > 0 && run.from == from && quick {
            true => (run.last, run.count) = (at, run.count.saturating_add(1)),
            false => *run = Return { from, began: at.frame, last: at, count: 1 },
        }
        (run.count == FLAPS).then_some((from, run.began))
    }
}

impl<'a> Watcher<'a> {
    pub fn new(filter: &'a MachineFilter) -> Self {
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

    fn settle(&mut self, at: Stamp, who: &Subject, (id, kind): (EventId, EventKind), fate: Fate, by: Option<StateId>) {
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

    fn watch(&mut self, at: Stamp, who: &Subject, fact: Fact) {
        let machine = &mut self.machines[who.index];
        match fact {
            Fact::Entered(leaf) if who.chart.is_leaf(leaf) => {
                if let Some((other, began)) = machine.enter(leaf, at) {
                    self.see(Clue::Flapping(leaf, other), began, who, None);
                }
            }
            Fact::Visit { state, exited, .. } if who.chart.is_leaf(state) => {
                machine.last_leaf = exited.then_some(state)
            }
            Fact::Rule { rule, result: RuleResult::Won, .. } => {
                let rule = who.chart.rule(rule);
                if matches!(rule.trigger, Trigger::After(_)) && rule.moves() {
                    machine.last_timer = Some(at.frame);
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
            let finding = describe(&clue, &seen, &usages[&chart]);
            findings.extend(finding.map(|finding| Finding { chart: Some(chart), ..finding.seen(seen) }));
        }
        // Another engine's chart has only what its trace happened to show.
        let native: BTreeMap<ChartId, &Subject> =
            picked().filter(|who| who.origin == Origin::Native).map(|who| (who.chart_id, who)).collect();
        for id in native.into_keys() {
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
        (findings, self.stats)
    }
}

impl Listener for Watcher<'_> {
    #[inline]
    fn fact(&mut self, at: Stamp, who: &Subject, fact: Fact) {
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

    fn gap(&mut self, at: Stamp, why: Gap) {
        if self.stats.gaps.last() != Some(&at.frame) {
            let link = || Link { label: "gap".to_owned(), frame: at.frame, machine: None, event: None };
            self.gaps[usize::from(why == Gap::Missing)].add(link);
        }
        self.stats.gap(at, why);
    }
}

/// The finding that a clue comes to, given all that the chart's machines did.
fn describe(clue: &Clue, seen: &Sightings, usage: &Usage) -> Option<Finding> {
    let chart = &*usage.chart;
    let event = |kind| chart.event_name(kind).unwrap_or_default();
    let finding =
        |kind, title: String, detail: String| Finding::new(kind, format!("{}: {title}", chart.name()), detail);
    Some(match *clue {
        Clue::Loop(ref rules) => Finding {
            rule: rules.first().copied(),
            ..finding(
                Kind::Loop,
                format!("a chain loops: {}", chart.describe_cycle(rules)),
                "The chain was cut off, and its raised events were dropped. One of the rules needs a guard that ends it."
                    .to_owned(),
            )
        },
        Clue::QueueFull(kind) => finding(
            Kind::QueueFull,
            format!("{} was refused by a full queue", event(kind)),
            "Events come faster than the machine steps, or a state holds them with no limit.".to_owned(),
        ),
        Clue::Flapping(a, b) => Finding {
            state: Some(a),
            ..finding(
                Kind::Flapping,
                format!("flapping between {} and {}", chart.short_path(a), chart.short_path(b)),
                format!(
                    "It went back and forth at least {FLAPS} times in a row, each within {FLAP_FRAMES} frames. \
                     Two conditions may hold together, or need a margin between their thresholds."
                ),
            )
        },
        Clue::Expired(kind, holder) => {
            let limit = chart.hold_limit(holder, kind).map(|limit| format!(" of {limit}")).unwrap_or_default();
            let name = chart.short_path(holder);
            let title = format!("{} expired while {name} held it", event(kind));
            let detail = format!("{name} stayed active past its limit{limit} for holding it, so it had no effect.");
            Finding { state: Some(holder), ..finding(Kind::Expired, title, detail) }
        }
        Clue::LostEvent { kind, rule, to } => {
            let to = to.map(|winner| format!(" to `{}`", chart.describe_rule(winner))).unwrap_or_default();
            let title = format!("{} lost arbitration{to}", event(kind));
            let detail = format!(
                "`{}` lost, and the event had no effect. A higher `priority` would let it win, except over a global rule.",
                chart.describe_rule(rule)
            );
            Finding { rule: Some(rule), ..finding(Kind::LostEvent, title, detail) }
        }
        Clue::Ignored(kind) => {
            let counts = usage.events.get(&kind)?;
            if counts.consumed + counts.lost + counts.held > 0 || event(kind).starts_with("done.state.") {
                return None;
            }
            finding(Kind::Unhandled, format!("{} is never handled", event(kind)), unhandled(chart, kind))
        }
        Clue::Lost(rule) if seen.count >= LOSSES && usage.rules.get(&rule)?.won == 0 => Finding {
            rule: Some(rule),
            ..finding(
                Kind::AlwaysLoses,
                format!("`{}` always loses", chart.describe_rule(rule)),
                "Whenever it was a candidate, another rule outranked it.".to_owned(),
            )
        },
        Clue::Lost(_) => return None,
        Clue::FellBack(rule, state) => design::parent_only(chart, rule, state),
    })
}

fn unhandled(chart: &Chart, kind: EventKind) -> String {
    let name = chart.event_name(kind).unwrap_or_default();
    let wanted = chart.rules().filter_map(|rule| match &chart.rule(rule).trigger {
        Trigger::On(names) => Some(names),
        _ => None,
    });
    match closest(name, wanted.flatten().map(String::as_str)) {
        Some(meant) if meant == name => {
            "Each came when no state with a rule for it was active, or the guard was false.".to_owned()
        }
        Some(meant) => format!("No rule names it. Did you mean {meant:?}?"),
        None => "No rule names it, and no state's code consumed it.".to_owned(),
    }
}

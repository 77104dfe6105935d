//! Searches for the least changes of a chart that would have led a machine to a state.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;
use statescope_core::{Chart, EventKind, Record, RuleId, StateId};
use statescope_trace::{Frame, MachineId, Replica, SnapshotReason, Visitor};

use super::pass::Pass;
use super::{Change, Setting, WhatIf, edited};
use crate::words::counted;
use crate::{MachineFilter, Trace, clip};

/// A change may first show this many frames before the state is wanted.
const LEAD: i64 = 60;
/// The edited chart runs from this many frames before that, so that it holds and buffers what it would have.
const WARM_UP: i64 = 240;
/// What else a fix changes is counted over this many frames to either side.
const REACH: i64 = 36_000;
const MOST_SETTINGS: usize = 48;
/// Only so many settings, of the rules that lead to the state, are tried in pairs.
const MOST_PAIRED: usize = 6;
const MOST_FIXES: usize = 4;

/// Changes of a chart with which a replay reaches a state that the recording did not.
#[derive(Clone, Debug)]
pub struct Fix {
    /// The recorded chart.
    pub chart: Arc<Chart>,
    /// One change, or two that work only together.
    pub changes: Vec<Change>,
    /// The frame at whose end the machine is then in the state.
    pub reaches: Frame,
    /// The frame from which it differs from the recording on the way.
    pub diverges: Frame,
    /// How many other moments of this machine it changes.
    pub other_moments: usize,
}

impl Fix {
    /// Whether the game could see no difference before the state is reached, so that its inputs are certain.
    pub fn is_certain(&self) -> bool {
        self.diverges >= self.reaches
    }

    /// The changes in words.
    pub fn title(&self) -> String {
        self.changes.iter().map(|change| change.describe(&self.chart)).collect::<Vec<_>>().join(", and ")
    }

    /// How sure it is, and what else it changes.
    pub fn detail(&self) -> String {
        let others = match self.other_moments {
            0 => "changes nothing else".to_owned(),
            count => format!("changes {}", counted(count, "other moment", "other moments")),
        };
        let condition = if self.is_certain() {
            String::new()
        } else {
            format!(", if the game plays on alike after frame {}", self.diverges)
        };
        format!("gets there in frame {}{condition}; {others}", self.reaches)
    }

    /// As `why --json` prints it.
    pub fn to_json(&self) -> serde_json::Value {
        let mut changes = self.changes.iter().map(|change| change.to_json(&self.chart));
        let mut json = changes.next().unwrap_or_default();
        if let Some(second) = changes.next() {
            json["and"] = serde_json::json!([second]);
        }
        (json["diverges"], json["certain"], json["other_moments"]) =
            (self.diverges.0.into(), self.is_certain().into(), self.other_moments.into());
        json
    }

    /// The sum of its changes, each as a share of the old value.
    fn size(&self) -> f64 {
        let share = |Change { setting, to }: &Change| {
            (to - setting.value(&self.chart)).abs() / setting.value(&self.chart).abs().max(to.abs())
        };
        self.changes.iter().map(share).sum()
    }
}

/// The fixes with which a machine is in `state` at the end of one of `frames`, the one that changes least else first.
///
/// There are none if it is there already, or if its trace cannot be run again.
pub fn fixes(
    trace: &Trace,
    (machine, name): (MachineId, &str),
    frames: RangeInclusive<Frame>,
    state: StateId,
) -> Vec<Fix> {
    let (first, last) = (*frames.start(), *frames.end());
    let wide = clip(trace, first.plus(-REACH)..=last.plus(REACH), &MachineFilter::new(Some(name)));
    let near = clip(&wide, first.plus(-LEAD - WARM_UP)..=last, &MachineFilter::default());
    let mut seen = Seen {
        machine,
        from: first.plus(-LEAD),
        frame: Frame(0),
        chart: None,
        states: BTreeSet::new(),
        events: BTreeSet::new(),
    };
    near.replay(Frame::ALL, &mut seen);
    let Some(chart) = seen.chart.clone().filter(|chart| state.index() < chart.states().len()) else {
        return Vec::new();
    };
    let search = Search { state: chart.stands_for(state), chart, near, wide, machine, frames };
    if search.run(&[]).is_none_or(|run| run.reaches.is_some()) {
        return Vec::new();
    }

    let (paired, settings) = seen.settings(&search.chart, search.state);
    let singles =
        settings.iter().flat_map(|setting| directions(setting).iter().map(move |&sign| vec![(setting, sign)]));
    let mut found: Vec<Fix> = singles.collect::<Vec<_>>().par_iter().filter_map(|moves| search.least(moves)).collect();
    let is_enough = |setting: &Setting| found.iter().any(|fix| fix.is_certain() && fix.changes[0].setting == *setting);
    let moves: Vec<_> = settings[..paired]
        .iter()
        .filter(|setting| !is_enough(setting))
        .flat_map(|setting| directions(setting).iter().map(move |&sign| (setting, sign)))
        .collect();
    let pairs = moves.iter().enumerate().flat_map(|(index, &one)| {
        moves[index + 1..].iter().filter(move |other| other.0 != one.0).map(move |&other| vec![one, other])
    });
    let pairs: Vec<Fix> = pairs.collect::<Vec<_>>().par_iter().filter_map(|moves| search.least(moves)).collect();
    found.extend(pairs);

    found.par_iter_mut().for_each(|fix| fix.other_moments = search.other_moments(fix));
    let rank = |fix: &Fix| (fix.other_moments + usize::from(!fix.is_certain()), !fix.is_certain(), fix.changes.len());
    found.sort_by(|a, b| rank(a).cmp(&rank(b)).then(a.size().total_cmp(&b.size())));
    found.truncate(MOST_FIXES);
    found
}

fn directions(setting: &Setting) -> &'static [f64] {
    if matches!(setting, Setting::DeepHistory(_) | Setting::Buffer(_) | Setting::Priority(_)) {
        &[1.0]
    } else {
        &[-1.0, 1.0]
    }
}

/// What the machine was in, and was sent, shortly before the state is wanted.
struct Seen {
    machine: MachineId,
    from: Frame,
    frame: Frame,
    chart: Option<Arc<Chart>>,
    states: BTreeSet<StateId>,
    events: BTreeSet<EventKind>,
}

impl Visitor for Seen {
    fn begin_frame(&mut self, frame: Frame, _: statescope_core::Nanos) {
        self.frame = frame;
    }

    fn snapshot(&mut self, machine: &Replica, _: SnapshotReason) {
        if machine.id == self.machine && self.chart.as_ref().is_none_or(|chart| !Arc::ptr_eq(chart, &machine.chart)) {
            self.chart = machine.engine.records_origins().then(|| Arc::clone(&machine.chart));
            (self.states, self.events) = Default::default();
        }
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        match record {
            _ if machine.id != self.machine || self.frame < self.from => {}
            Record::Enter { state, .. } => _ = self.states.insert(state),
            Record::Sent { kind, raised: false, .. } => _ = self.events.insert(kind),
            _ if record.begins_step() => self.states.extend(machine.snapshot.states()),
            _ => {}
        }
    }
}

impl Seen {
    /// The settings worth trying, and how many at their start are worth trying in pairs.
    fn settings(&self, chart: &Chart, state: StateId) -> (usize, Vec<Setting>) {
        let rules = || chart.rules().filter(|&rule| self.states.contains(&chart.rule(rule).source));
        let leads_there = |&rule: &RuleId| {
            let mut targets = chart.rule(rule).targets.iter().map(|&target| chart.stands_for(target));
            targets.any(|target| chart.contains(target, state) || chart.contains(state, target))
        };
        let takes = |rule, kind| {
            chart.rules_for(chart.rule(rule).source, kind).contains(&rule)
                || chart.global_rules_for(kind).contains(&rule)
        };
        let is_action = |setting: &Setting| matches!(setting, Setting::Number(super::Site::Action(..), _));

        // The rules that lead there, the latest source first.
        let mut settings = IndexSet::new();
        let mut leading: Vec<RuleId> = rules().filter(leads_there).collect();
        leading.sort_by_key(|&rule| std::cmp::Reverse(chart.depth(chart.rule(rule).source)));
        for &rule in &leading {
            settings.extend(Setting::of_rule(chart, rule).into_iter().filter(|setting| !is_action(setting)));
            settings.extend(Setting::of_state(chart, chart.rule(rule).source));
            let events =
                self.events.iter().filter(|&&kind| takes(rule, kind)).filter_map(|&kind| chart.event_name(kind));
            settings.extend(events.map(|event| Setting::of_buffer(chart, event)));
        }
        let paired = settings.len().min(MOST_PAIRED);
        // A history node that is too shallow is the likelier mistake, so it goes before a parent that has none.
        let parents = chart.lineage(state).skip(1).filter(|&parent| parent != StateId::ROOT);
        let mut parents: Vec<_> = parents
            .map(|parent| (parent, chart.children(parent).iter().copied().find(|&child| chart.is_history(child))))
            .collect();
        parents.sort_by_key(|(_, node)| node.is_none());
        for (parent, node) in parents {
            settings.extend(
                Some(Setting::DeepHistory(node.unwrap_or(parent))).filter(|setting| setting.value(chart) == 0.0),
            );
        }
        settings.extend(self.states.iter().flat_map(|&state| Setting::of_state(chart, state)));
        settings.extend(
            rules()
                .flat_map(|rule| Setting::of_rule(chart, rule))
                .filter(|setting| !matches!(setting, Setting::Priority(_))),
        );
        (paired, settings.into_iter().take(MOST_SETTINGS).collect())
    }
}

struct Search {
    chart: Arc<Chart>,
    /// The machine from shortly before until the state is wanted, and over all its reach.
    near: Trace,
    wide: Trace,
    machine: MachineId,
    frames: RangeInclusive<Frame>,
    state: StateId,
}

struct Run {
    /// When the state is reached, unless that rests on an answer that the recording lacks.
    reaches: Option<Frame>,
    /// The first difference within the lead.
    diverges: Option<Frame>,
    differs: bool,
}

impl Search {
    fn what_if(&self, changes: &[Change]) -> Option<WhatIf> {
        Some(WhatIf {
            charts: vec![(Arc::clone(&self.chart), edited(&self.chart, changes).ok()?)],
            ..WhatIf::default()
        })
    }

    fn run(&self, changes: &[Change]) -> Option<Run> {
        let (mut what_if, lead) = (self.what_if(changes)?, self.frames.start().plus(-LEAD));
        what_if.frames = *Frame::ALL.start()..=*self.frames.end();
        // A parent may have been left long ago.
        let trace = if changes.iter().any(|change| matches!(change.setting, Setting::DeepHistory(_))) {
            &self.wide
        } else {
            &self.near
        };
        let (reaches, machine) = Pass::new(&what_if, trace, lead).reach(self.machine, self.frames.clone(), self.state);
        let machine = machine?;
        let is_known = |&frame: &Frame| machine.unknown_from().is_none_or(|unknown| frame < unknown);
        let diverges = machine.moments.last().filter(|moment| moment.last >= lead).map(|moment| moment.frame);
        Some(Run { reaches: reaches.filter(is_known), diverges, differs: !machine.moments.is_empty() })
    }

    /// The least fix that moves each setting in its direction. Distances are in units of a setting's last decimal.
    fn least(&self, moves: &[(&Setting, f64)]) -> Option<Fix> {
        let scale = |setting: &Setting| setting.steps_per_unit(&self.chart);
        let changes = |distances: &[u64]| -> Vec<Change> {
            let moved = moves.iter().zip(distances).map(|(&(setting, sign), &distance)| {
                let to =
                    ((setting.value(&self.chart) * scale(setting)).round() + sign * distance as f64) / scale(setting);
                Change { setting: setting.clone(), to: to + 0.0 }
            });
            moved.collect()
        };
        let works = |distances: &[u64]| self.run(&changes(distances)).filter(|run| run.reaches.is_some());
        let farthest: Vec<u64> =
            moves.iter().map(|&(setting, sign)| self.farthest(setting, sign, scale(setting))).collect();
        if farthest.contains(&0)
            || self.near.is_cancelled()
            || self.run(&changes(&farthest)).is_some_and(|run| !run.differs)
        {
            return None;
        }
        // What works may be a narrow range, so the distance grows slowly.
        let longest = farthest.iter().copied().max()?;
        let growing =
            std::iter::successors(Some(1), |&distance| (distance < longest).then(|| distance + distance.div_ceil(2)));
        let mut distances = growing
            .map(|distance| farthest.iter().map(|&most| most.min(distance)).collect::<Vec<_>>())
            .find(|distances| works(distances).is_some())?;
        for index in 0..distances.len() {
            let mut fails = 0;
            while fails + 1 < distances[index] {
                let mut nearer = distances.clone();
                nearer[index] = u64::midpoint(fails, distances[index]);
                if works(&nearer).is_some() { distances = nearer } else { fails = nearer[index] }
            }
        }
        let Run { reaches, diverges, .. } = works(&distances)?;
        // Each change of a pair must be needed.
        let changes = changes(&distances);
        let is_enough =
            |change: &Change| self.run(std::slice::from_ref(change)).is_some_and(|run| run.reaches.is_some());
        if changes.len() > 1 && changes.iter().any(is_enough) {
            return None;
        }
        Some(Fix { chart: Arc::clone(&self.chart), changes, reaches: reaches?, diverges: diverges?, other_moments: 0 })
    }

    /// How far a setting may go: down to zero, or up to five times its value, a second, or a hundred of its steps.
    fn farthest(&self, setting: &Setting, sign: f64, scale: f64) -> u64 {
        let value = setting.value(&self.chart) * scale;
        (match setting {
            Setting::DeepHistory(_) => 1.0,
            Setting::Priority(_) => {
                self.chart.rules().map(|rule| f64::from(self.chart.rule(rule).priority)).fold(value, f64::max) + 1.0
                    - value
            }
            _ if sign < 0.0 && (value > 0.0 || setting.is_time()) => value,
            _ => (4.0 * value.abs()).max(if setting.is_time() { 1000.0 } else { 100.0 }),
        }) as u64
    }

    fn other_moments(&self, fix: &Fix) -> usize {
        let changes = self.what_if(&fix.changes).map(|what_if| what_if.changes(&self.wide)).unwrap_or_default();
        let moments = changes.iter().filter(|machine| machine.id == self.machine).flat_map(|machine| &machine.moments);
        moments.filter(|moment| !(moment.frame..=moment.last).contains(&fix.diverges)).count()
    }
}

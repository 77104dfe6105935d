//! What machines did that may be a finding, and its words.

use statescope_core::{Chart, EventKind, RuleId, StateId, closest};

use super::flapping::{FLAP_FRAMES, FLAPS};
use super::resets::missing_resets;
use super::{Finding, Kind, Occurrences, design};
use crate::names;
use crate::stats::Usage;

/// A rule that never won is a finding once it has lost this often.
const LOSSES: u64 = 3;

/// Something that may turn out to be a finding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Observation {
    Loop(Vec<RuleId>),
    QueueFull(EventKind),
    Flapping(StateId, StateId),
    Expired(EventKind, StateId),
    LostEvent {
        kind: EventKind,
        rule: RuleId,
        to: Option<RuleId>,
    },
    Ignored(EventKind),
    /// A state whose timer was restarted, and the rule that did so last.
    Restarted(StateId, Option<RuleId>),
    /// A position among the chart's missing resets.
    NotReset(usize),
    Lost(RuleId),
    FellBack(Option<RuleId>, StateId),
}

/// The finding that an observation comes to, given all that the chart's machines did.
pub(super) fn describe(observation: &Observation, seen: &Occurrences, usage: &Usage) -> Option<Finding> {
    let chart = &*usage.chart;
    let event = |kind| chart.event_name(kind).unwrap_or_default();
    let finding =
        |kind, title: String, detail: String| Finding::new(kind, format!("{}: {title}", chart.name()), detail);
    Some(match *observation {
        Observation::Loop(ref rules) => Finding {
            rule: rules.first().copied(),
            ..finding(
                Kind::Loop,
                format!("a chain loops: {}", chart.describe_cycle(rules)),
                "The chain was cut off, and its raised events were dropped. One of the rules needs a guard that ends it."
                    .to_owned(),
            )
        },
        Observation::QueueFull(kind) => finding(
            Kind::QueueFull,
            format!("{} was refused by a full queue", event(kind)),
            "Events come faster than the machine steps, or a state holds them with no limit.".to_owned(),
        ),
        Observation::Flapping(a, b) => Finding {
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
        Observation::Restarted(state, by) => restarted(usage, state, by)?,
        Observation::NotReset(index) => missing_resets(chart).get(index)?.finding(chart),
        Observation::Expired(kind, StateId::ROOT) if let Some(limit) = chart.describe_buffer(kind) => finding(
            Kind::Expired,
            format!("{} expired in its input buffer", event(kind)),
            format!("No rule took it within {limit}, so it had no effect."),
        ),
        Observation::Expired(kind, holder) => {
            let limit = chart.hold_limit(holder, kind).map(|limit| format!(" of {limit}")).unwrap_or_default();
            let name = chart.short_path(holder);
            let title = format!("{} expired while {name} held it", event(kind));
            let detail = format!("{name} stayed active past its limit{limit} for holding it, so it had no effect.");
            Finding { state: Some(holder), ..finding(Kind::Expired, title, detail) }
        }
        Observation::LostEvent { kind, rule, to } => {
            let to = to.map(|winner| format!(" to `{}`", chart.describe_rule(winner))).unwrap_or_default();
            let title = format!("{} lost arbitration{to}", event(kind));
            let detail = format!(
                "`{}` lost, and the event had no effect. A higher `priority` would let it win, except over a global rule.",
                chart.describe_rule(rule)
            );
            Finding { rule: Some(rule), ..finding(Kind::LostEvent, title, detail) }
        }
        Observation::Ignored(kind) => {
            let counts = usage.events.get(&kind)?;
            if counts.consumed + counts.lost + counts.held > 0 || event(kind).starts_with("done.state.") {
                return None;
            }
            finding(Kind::Unhandled, format!("{} is never handled", event(kind)), unhandled(chart, kind))
        }
        Observation::Lost(rule) if seen.count >= LOSSES && usage.rules.get(&rule)?.won == 0 => Finding {
            rule: Some(rule),
            ..finding(
                Kind::AlwaysLoses,
                format!("`{}` always loses", chart.describe_rule(rule)),
                "Whenever it was a candidate, another rule outranked it.".to_owned(),
            )
        },
        Observation::Lost(_) => return None,
        Observation::FellBack(rule, state) => design::parent_only(chart, rule, state),
    })
}

fn restarted(usage: &Usage, state: StateId, by: Option<RuleId>) -> Option<Finding> {
    let (chart, timer) = (&*usage.chart, usage.chart.timers(state).first()?);
    if timer.rules.iter().any(|rule| usage.rules.contains_key(rule)) {
        return None;
    }
    let (place, delay) = (chart.short_path(state), timer.delay);
    let title = format!("{}: the timer of {place} is always restarted", chart.name());
    let cause = by.map_or_else(|| "A request".to_owned(), |rule| format!("`{}`", chart.describe_rule(rule)));
    let detail =
        format!("{cause} enters {place} again and again within its {delay}, which never ran out in this trace.");
    Some(Finding { state: Some(state), rule: by, ..Finding::new(Kind::TimerRestarted, title, detail) })
}

fn unhandled(chart: &Chart, kind: EventKind) -> String {
    let name = chart.event_name(kind).unwrap_or_default();
    match closest(name, names::awaited_events(chart)) {
        Some(meant) if meant == name => {
            "Each came when no state with a rule for it was active, or the guard was false.".to_owned()
        }
        Some(meant) => format!("No rule names it. Did you mean {meant:?}?"),
        None => "No rule names it, and no state's code consumed it.".to_owned(),
    }
}

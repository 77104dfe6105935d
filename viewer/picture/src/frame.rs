//! What a frame looks like on its chart.

use statescope_analysis::Outcome;
use statescope_analysis::expect::{Match, Mismatch};
use statescope_analysis::report::{FrameReport, Trial, Verdict, Via};
use statescope_core::Answer;
use statescope_core::def::Trigger;

use crate::Marks;

/// Guards are evaluated whenever the chart is painted.
const MOST_GUARDS: usize = 64;

impl Marks {
    /// The marks of one machine's frame. The route is that of the event at position `event` in the report,
    /// or else of the one that a mismatch is about, or else of the first that was offered.
    pub fn of_frame(report: &FrameReport, event: Option<usize>, mismatches: &[&Mismatch]) -> Self {
        let (chart, snapshot) = (report.chart(), &report.machine.snapshot);
        let mismatches = || mismatches.iter().filter(|mismatch| mismatch.machine == report.machine.id);
        let mut marks = Marks {
            active: snapshot.states().collect(),
            stacked: report.stacked().collect(),
            weights: report.weights(),
            expected: mismatches()
                .flat_map(|mismatch| &mismatch.levels)
                .filter_map(|&(state, how)| (how == Match::Missing).then_some(state))
                .collect(),
            ..Marks::default()
        };

        let offered = || report.events.iter().filter(|event| event.offered);
        let shown = (event.and_then(|index| report.events.get(index)))
            .or_else(|| offered().find(|event| mismatches().any(|mismatch| mismatch.event == Some(event.id))))
            .or_else(|| offered().next());
        if let Some(event) = shown {
            marks.route = event.route.iter().map(|(state, _)| *state).collect();
            marks.consumer = event.consumers.first().copied();
            marks.holder = match event.outcome {
                Outcome::Held(holder) => Some(holder),
                _ => event.route.iter().find(|(_, answer)| *answer == Answer::Pending).map(|(state, _)| *state),
            };
        }

        for candidate in &report.candidates {
            match (candidate.via, &candidate.verdict) {
                (_, None) => {}
                (Via::Request { target, .. }, _) => marks.requests.push((candidate.source, target, candidate.won())),
                (Via::Rule(rule), Some(Verdict::Won)) => marks.won.push(rule),
                (Via::Rule(rule), Some(Verdict::Lost { .. })) => marks.lost.push(rule),
            }
        }
        // A polled guard is false in most frames, which is no news.
        let timers = report.passed_over.iter().filter(|tried| chart.rule(tried.rule).trigger != Trigger::When);
        let tried = report.events.iter().flat_map(|event| &event.tried).chain(timers);
        marks.refused = tried.filter(|tried| tried.result == Trial::Refused).map(|tried| tried.rule).collect();
        // Another engine's guards are only text, and a guard of an event has no value without one.
        let own =
            marks.active.iter().filter(|_| report.machine.engine.is_native()).flat_map(|&state| chart.rules_of(state));
        let own = own.filter(|&&rule| chart.guard(rule).is_some_and(|guard| !guard.reads_event()));
        marks.guards = own.take(MOST_GUARDS).filter_map(|&rule| Some((rule, report.guard_now(rule)?.holds?))).collect();
        marks
    }
}

//! Where two runs diverge.

mod digest;
mod explain;
mod lockstep;
mod track;

use std::ops::RangeInclusive;
use std::sync::Arc;

use statescope_trace::{Frame, MachineId};

use self::lockstep::Lockstep;
use crate::Trace;
use crate::coverage::{self, Unseen, UnseenCause};
use crate::history::MachineHistory;

/// Two traces compared, machine by machine. Pairs are in the order A, B.
#[derive(Clone, Debug, PartialEq)]
pub struct Diff {
    /// The frames that both have, which are all that is compared.
    pub frames: Option<RangeInclusive<Frame>>,
    /// Those that diverge first, the earliest first.
    pub machines: Vec<Pair>,
    /// What each trace does not show of the frames that both runs have. A difference could hide there.
    pub unseen: [Vec<Unseen>; 2],
}

/// The machines of one name. Several of a name are matched in order of appearance.
#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    /// Their name.
    pub name: Arc<str>,
    /// Their ids; none where a trace has no such machine.
    pub ids: [Option<MachineId>; 2],
    /// The first frame in which their states, or the exits and entries that led there, differ.
    pub divergence: Option<Difference>,
    /// The first event, variable, tick or answer of code that differs, up to that frame.
    pub input: Option<Difference>,
    /// How their charts differ in the frame of the divergence.
    pub chart: Arc<[String]>,
}

/// One thing that is not the same in a frame.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Difference {
    /// The frame in which the traces differ.
    pub frame: Frame,
    /// What: `states`, `chain`, `events`, `variable hp`, `tick`, and so on.
    pub what: String,
    /// How it is in A.
    pub a: String,
    /// How it is in B.
    pub b: String,
}

impl Diff {
    /// The earliest divergence.
    pub fn first(&self) -> Option<(&Pair, &Difference)> {
        self.machines.first().and_then(|pair| Some((pair, pair.divergence.as_ref()?)))
    }

    /// Whether they share frames, show those whole, and no machine diverges in them.
    pub fn is_same(&self) -> bool {
        self.frames.is_some() && self.is_whole() && self.first().is_none()
    }

    /// Whether nothing is [unseen](Self::unseen).
    pub fn is_whole(&self) -> bool {
        self.unseen.iter().all(Vec::is_empty)
    }

    /// The longest run of frames that both traces show whole.
    pub fn whole_frames(&self) -> Option<RangeInclusive<Frame>> {
        coverage::longest_whole_range(self.frames.clone()?, self.unseen.iter().flatten())
    }
}

/// Compares two traces by names, so their charts need not be the same.
pub fn diff(a: &Trace, b: &Trace) -> Diff {
    diff_frames(a, b, Frame::ALL)
}

/// Compares only some frames.
pub fn diff_frames(a: &Trace, b: &Trace, frames: RangeInclusive<Frame>) -> Diff {
    let first = *a.frames().start().max(b.frames().start()).max(frames.start());
    let last = *a.frames().end().min(b.frames().end()).min(frames.end());
    // The last frame of a recording that was not closed may lack its end.
    let cut = [a, b].iter().any(|trace| trace.unfinished_frame() == Some(last) && last > first);
    let last = last.plus(-i64::from(cut));
    let both = Lockstep::read(a, b, (first, last));

    // A run has frames beyond its trace only where that starts late or never recovers. A clip is whole for its range.
    let mut shared = frames;
    for (trace, coverage) in [a, b].into_iter().zip(both.coverage()) {
        let starts_late = coverage.of_any_machine().any(|unseen| unseen.cause == UnseenCause::LateStart);
        let breaks_off = coverage.of_any_machine().any(|unseen| unseen.last.is_none());
        let start = if starts_late { Frame(0) } else { *trace.frames().start() };
        let end = if breaks_off { *Frame::ALL.end() } else { *trace.frames().end() };
        shared = start.max(*shared.start())..=end.min(*shared.end());
    }
    let unseen = both.coverage().map(|coverage| coverage.summary(&shared, |_| true));

    let absent = Default::default();
    let found: Vec<_> = both
        .pairs()
        .into_iter()
        .filter(|_| first <= last)
        .map(|pair| {
            let [states_a, states_b] = pair.map(|digest| digest.map_or(&absent, |digest| &digest.states));
            let unseen = both.unseen_of(pair.map(|digest| digest.map(|digest| digest.id)));
            let divergence = states_a.first_difference(states_b, (first, last), unseen);
            let input = pair[0].zip(pair[1]).and_then(|(a, b)| both.inputs.get(&[a.id, b.id]).copied());
            let input = input.filter(|&frame| frame <= divergence.unwrap_or(last));
            (pair, divergence, input)
        })
        .collect();

    let histories = |side: usize, trace| {
        let wanted = found.iter().filter_map(|(pair, divergence, input)| {
            Some((pair[side]?.id, [*input, *divergence].into_iter().flatten().collect::<Vec<_>>()))
        });
        MachineHistory::around(
            trace,
            wanted.flat_map(|(id, frames)| frames.into_iter().map(move |frame| (id, frame..=frame))),
        )
    };
    let histories = <[_; 2]>::from(rayon::join(|| histories(0, a), || histories(1, b)));
    let mut charts = rustc_hash::FxHashMap::<_, Arc<[String]>>::default();
    let mut machines: Vec<Pair> = (found.iter())
        .map(|&(pair, divergence, input)| {
            let ids = pair.map(|digest| digest.map(|digest| digest.id));
            let reports = |frame| [0, 1].map(|side| histories[side].get(&ids[side]?)?.report(frame));
            let at_divergence = divergence.map(reports);
            let chart = match &at_divergence {
                // Another engine's chart has only what its trace happened to show.
                Some([Some(a), Some(b)]) if a.machine.engine.is_native() && b.machine.engine.is_native() => {
                    let differences = || crate::chart_text::differences(a.chart(), b.chart()).into();
                    Arc::clone(charts.entry([a.machine.chart_id, b.machine.chart_id]).or_insert_with(differences))
                }
                _ => Arc::default(),
            };
            Pair {
                chart,
                name: pair.into_iter().flatten().next().map(|digest| Arc::clone(&digest.name)).unwrap_or_default(),
                ids,
                divergence: divergence.zip(at_divergence).map(|(frame, reports)| explain::states(frame, &reports)),
                input: input.and_then(|frame| explain::inputs(frame, &reports(frame))),
            }
        })
        .collect();
    machines.sort_by_key(|pair| {
        [&pair.divergence, &pair.input].map(|first| first.as_ref().map_or(u64::MAX, |first| first.frame.0))
    });
    Diff { frames: (first <= last).then_some(first..=last), machines, unseen }
}

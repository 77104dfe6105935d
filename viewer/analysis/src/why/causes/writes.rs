//! A variable's writes, the latest first.

use std::rc::Rc;

use statescope_core::{Origin, VarId};
use statescope_trace::Frame;

use crate::report::{FrameReport, Write};
use crate::why::index::{HistoryIndex, Occurrence};

/// This many frames with a write are read, as code may write a variable in every frame.
const MOST_FRAMES: usize = 240;

/// Writes in a row by the game, or by one piece of code that answered no event.
pub(super) struct WriteRun {
    pub index: Rc<HistoryIndex>,
    /// Of the latest.
    pub report: Rc<FrameReport>,
    pub write: Write,
    /// The frame of the first.
    pub first: Frame,
    pub count: usize,
}

/// Up to `most` runs, of the writes before round `round` of `frame`. They go on through a reload, by the variable's name.
pub(super) fn latest(index: &Rc<HistoryIndex>, var: VarId, frame: Frame, round: usize, most: usize) -> Vec<WriteRun> {
    let mut runs = Vec::<WriteRun>::new();
    let since = index.known_since(frame).0;
    let frames = index.all(Occurrence::Set(var), frame).iter().rev().take_while(|&&other| other >= since);
    for report in frames.clone().take(MOST_FRAMES).filter_map(|&other| index.report(other)) {
        let is_before = |write: &&Write| report.frame < frame || write.rounds_before <= round;
        for write in report.writes.iter().rev().filter(|write| write.var == var).filter(is_before) {
            let has_own_cause = write.by.round.is_some() || write.by.event.is_some();
            let (first, is_full) = (report.frame, runs.len() == most);
            match runs.last_mut() {
                Some(run) if !has_own_cause && run.write.by == write.by => {
                    (run.first, run.count) = (first, run.count + 1)
                }
                _ if is_full => return runs,
                _ => runs.push(WriteRun {
                    index: Rc::clone(index),
                    report: Rc::clone(&report),
                    write: write.clone(),
                    first,
                    count: 1,
                }),
            }
        }
        // What the game wrote has no cause that a trace could show, and it has replaced all that came before.
        if most == 1 && runs.first().is_some_and(|run| run.write.by.origin == Origin::Game) {
            return runs;
        }
    }
    let same_variable = |(earlier, last): (Rc<HistoryIndex>, Frame)| {
        let var = earlier.report(last)?.chart().find_var(index.report(frame)?.chart().var_name(var)).ok()?;
        Some(latest(&earlier, var, last, usize::MAX, most - runs.len()))
    };
    let goes_on = runs.len() < most && frames.count() <= MOST_FRAMES && index.reloaded == Some(since);
    let earlier = goes_on.then(|| index.earlier()).flatten().and_then(same_variable);
    runs.extend(earlier.into_iter().flatten());
    runs
}

//! What can be said only at the end: what was unseen, and why an expectation never applied.

use statescope_trace::Frame;

use super::Checker;
use crate::coverage::{self, Unseen};
use crate::expect::{Expectation, Results, Standing};
use crate::{Trace, names};

/// Only this many expectations for machines that do not exist get a suggestion, as each costs a search.
const SUGGESTED: usize = 20;

impl Checker {
    pub(in crate::expect) fn results(mut self, trace: &Trace) -> Results {
        self.coverage.set_ends(trace);
        self.drop_lost_cases();
        let is_cut_off = self.unfinished.filter(|frame| self.frames.contains(frame));
        for index in self.open_cases().map(|case| case.expectation).collect::<Vec<_>>() {
            self.results.tallies[index].undecided += 1;
            self.interrupted.extend(is_cut_off.map(|frame| (index, frame)));
        }
        // Missing records count against the game's expectations only if it has any.
        let has_game_cases = self.interrupted.last().is_some_and(|&(index, _)| index == self.game());
        self.results.tallies.pop_if(|game| game.held + game.failed + game.undecided == 0 && !has_game_cases);
        self.add_unseen(trace);

        let (mut results, mut mistakes) = (self.results, 0);
        results.mismatches.sort_by_key(|mismatch| mismatch.frame);
        for (index, (tally, binder)) in results.tallies.iter_mut().zip(&self.catalog.binders).enumerate() {
            tally.skipped = binder.expectation.frame.is_some_and(|frame| !self.frames.contains(&frame));
            if tally.standing() == Standing::Skipped {
                tally.hint = Some("its frame is not among those checked".to_owned());
            } else if tally.standing() == Standing::NeverApplied && tally.undecided == 0 {
                let mistake = self.catalog.unmatched(index, mistakes < SUGGESTED).or_else(|| binder.misspelt_event());
                mistakes += usize::from(mistake.is_some());
                tally.hint = Some(mistake.as_ref().map_or_else(|| binder.hint(), names::one_line));
                tally.mistake = mistake.map(|problem| problem.at("", binder.expectation.position));
            }
        }
        results
    }

    /// Gives each tally the missing records that could hide a failure of its expectation.
    fn add_unseen(&mut self, trace: &Trace) {
        let by_pattern = self.catalog.unseen_by_pattern(&self.coverage);
        let of_any: Vec<_> = coverage::merge(self.coverage.of_any_machine());
        for (index, tally) in self.results.tallies.iter_mut().enumerate() {
            let Some(binder) = self.catalog.binders.get(index) else {
                tally.unseen = self.coverage.summary(&self.frames, |_| true);
                continue;
            };
            let Expectation { machine, frame, on, .. } = &binder.expectation;
            let charts = by_pattern.get(machine).into_iter().flatten();
            let named =
                charts.filter(|(chart, _)| chart.is_none_or(|chart| binder.fits(chart))).flat_map(|(_, unseen)| unseen);
            let interrupted = self.interrupted.range((index, Frame(0))..=(index, *Frame::ALL.end()));
            let matters = |unseen: &&Unseen| match *frame {
                None => unseen.overlaps(&self.frames),
                Some(frame) if !self.frames.contains(&frame) => false,
                Some(frame) => {
                    let hides_frame =
                        if on.is_some() { unseen.frames().contains(&frame) } else { unseen.hides_end_of(frame) };
                    hides_frame || interrupted.clone().any(|(_, lost)| unseen.frames().contains(lost))
                }
            };
            tally.unseen = coverage::merge(of_any.iter().chain(named).filter(matters));
        }
        let tallies = &self.results.tallies;
        if tallies.iter().any(|tally| tally.standing() == Standing::Unseen)
            && tallies.iter().all(|tally| tally.unknown() == 0)
        {
            let (known, asked) = (trace.frames(), &self.frames);
            let frames = *known.start().max(asked.start())..=*known.end().min(asked.end());
            let unseen = self.results.tallies.iter().flat_map(|tally| &tally.unseen);
            self.results.whole_frames = coverage::longest_whole_range(frames, unseen);
        }
    }
}

//! One frame of a machine's history, played into a report.

use std::ops::Range;

use rustc_hash::FxHashMap;
use statescope_core::Record;
use statescope_trace::{Frame, Replica, SnapshotReason};

use super::timestamp::Timestamp;
use super::{HistoryItem, MachineAtFrame, MachineHistory};
use crate::report::{Call, FrameReport, Reporter, TickReport};
use crate::words::counted;

/// A frame with more calls than this is shown only as a whole.
const MOST_TICKS: usize = 256;

impl MachineHistory {
    /// The machine in a frame, with each of its calls apart.
    pub fn moment(&self, frame: Frame) -> MachineAtFrame {
        match self.report(frame) {
            Some(mut report) => {
                report.ticks = self.ticks(&report);
                MachineAtFrame::Known(Box::new(report))
            }
            None => self.hiding(frame).cloned().map_or(MachineAtFrame::Absent, MachineAtFrame::Unknown),
        }
    }

    /// The machine's report of a whole frame, if it is known then.
    pub fn report(&self, frame: Frame) -> Option<FrameReport> {
        let mut report = self.play(self.before(frame), self.items_of(frame), frame)?;
        let stamp = |frame| self.times.binary_search_by_key(&frame, |stamp| stamp.frame).map(|at| self.times[at].time);
        report.frame_time = stamp(frame.plus(-1)).ok().zip(stamp(frame).ok()).map(|(before, now)| now - before);
        if let Some(unseen) = self.unseen().iter().find(|unseen| unseen.frames().contains(&frame)) {
            report.remarks.insert(0, format!("the start of this frame is unknown: {}", unseen.cause.describe()));
            report.frame_time = None;
        }
        Some(report)
    }

    fn items_of(&self, frame: Frame) -> Range<usize> {
        self.position(|other| other < frame)..self.position(|other| other <= frame)
    }

    /// Plays some items of a frame. `machine` is as it was before them, if that is known.
    fn play(&self, machine: Option<Replica>, items: Range<usize>, frame: Frame) -> Option<FrameReport> {
        let (time, mut omitted) = (self.time(frame), None);
        let mut reporter = machine.map(|machine| Reporter::new(machine, frame, time));
        for item in &self.items[items] {
            match (item, &mut reporter) {
                (HistoryItem::Snapshot(snapshot, reason), Some(reporter)) => {
                    reporter.replace((**snapshot).clone(), *reason)
                }
                (HistoryItem::Snapshot(snapshot, _), None) => {
                    reporter = Some(Reporter::new((**snapshot).clone(), frame, time))
                }
                (HistoryItem::Record(record), Some(reporter)) => reporter.record(*record),
                // A machine's last frame still shows what it did.
                (HistoryItem::Destroyed, Some(reporter)) => reporter.destroyed(),
                (HistoryItem::Lost, _) => reporter = None,
                (HistoryItem::Omitted(steps), _) => (reporter, omitted) = (None, Some(*steps)),
                _ => {}
            }
        }
        let mut report = reporter?.finish();
        report.time_is_estimated = self.times.binary_search_by_key(&frame, |stamp| stamp.frame).is_err();
        self.add_sending_times(&mut report);
        if let Some(steps) = omitted {
            let steps = counted(steps, "earlier step is", "earlier steps are");
            report.remarks.insert(0, format!("only the end of this very large frame is shown: {steps} left out"));
        }
        Some(report)
    }

    /// A report for each call of a frame that has several. Another engine's steps are made up by its importer.
    fn ticks(&self, whole: &FrameReport) -> Vec<TickReport> {
        let items = self.items_of(whole.frame);
        let is_broken = |item: &HistoryItem| matches!(item, HistoryItem::Lost | HistoryItem::Omitted(_));
        if !(2..=MOST_TICKS).contains(&whole.steps)
            || !whole.machine.engine.is_native()
            || self.items[items.clone()].iter().any(is_broken)
        {
            return Vec::new();
        }
        let record =
            |position: usize| if let HistoryItem::Record(record) = self.items[position] { Some(record) } else { None };
        let calls: Vec<_> =
            items.clone().filter_map(|position| Some((position, Call::of(record(position)?)?))).collect();
        let (mut ticks, mut start) = (Vec::<TickReport>::new(), items.start);
        for (index, &(position, call)) in calls.iter().enumerate() {
            // What the game gives the machine between two calls goes with the later one. Format 1 does not say where a call ends.
            let end = calls.get(index + 1).map_or(items.end, |&(next, _)| {
                let last = (position..next).find(|&position| record(position) == Some(Record::End));
                if whole.machine.engine.records_origins() { last.unwrap_or(position) + 1 } else { next }
            });
            let before =
                ticks.last().map_or_else(|| self.before(whole.frame), |last| Some(last.report.machine.clone()));
            let report = self.play(before, std::mem::replace(&mut start, end)..end, whole.frame);
            ticks.extend(report.map(|report| TickReport { call, report }));
        }
        ticks
    }

    /// Finds the frame in which each of a report's events was sent, as far back as the records are unbroken.
    fn add_sending_times(&self, report: &mut FrameReport) {
        let mut wanted = FxHashMap::<_, Vec<usize>>::default();
        for (index, event) in report.events.iter().enumerate() {
            wanted.entry(event.id).or_default().push(index);
        }
        let end = self.position(|other| other <= report.frame);
        for (position, item) in self.items[..end].iter().enumerate().rev() {
            match item {
                _ if wanted.is_empty() => break,
                HistoryItem::Record(Record::Sent { id, .. }) => {
                    let frame = self.frame_of(position);
                    for index in wanted.remove(id).unwrap_or_default() {
                        report.events[index].sent = Some(Timestamp { frame, time: self.time(frame) });
                    }
                }
                HistoryItem::Record(_) | HistoryItem::Snapshot(_, SnapshotReason::Keyframe) => {}
                // Ids come again after a load.
                _ if self.frame_of(position) < report.frame => break,
                _ => {}
            }
        }
    }
}

use statescope_analysis::coverage::Coverage;
use statescope_analysis::diff::{diff, diff_frames};
use statescope_analysis::expect::{Expectations, IncrementalCheck, Results, Standing, check_frames};
use statescope_analysis::findings::{Kind, findings};
use statescope_analysis::overview::Overview;
use statescope_analysis::search::{self, Query};
use statescope_analysis::stats::stats;
use statescope_analysis::{MachineAtFrame, MachineFilter, Progress, Trace, clip, frames, why};
use statescope_core::StateId;
use statescope_trace::{Frame, MachineId};

use crate::rig::{Game, HERO, play};

fn unseen(trace: &Trace) -> Vec<String> {
    Coverage::of(trace).summary(&Frame::ALL, |_| true).iter().map(ToString::to_string).collect()
}

fn checked(trace: &Trace, list: &str, frames: &str) -> Results {
    let list = Expectations::parse(&format!(r#"{{"expect": [{list}]}}"#)).unwrap().list;
    check_frames(trace, &list, frames::parse_range(frames).unwrap()).unwrap()
}

fn standing(trace: &Trace, expectation: &str, frames: &str) -> Standing {
    checked(trace, expectation, frames).tallies[0].standing()
}

fn clipped(trace: &Trace, frames: &str) -> Trace {
    clip(trace, frames::parse_range(frames).unwrap(), &MachineFilter::default())
}

/// The trace with only some of its blocks.
fn with_blocks(whole: &Trace, kept: &[usize], is_closed: bool) -> Trace {
    let mut trace = Trace::default();
    for block in whole.charts().blocks().chain(kept.iter().map(|&index| &whole.blocks()[index])) {
        trace.push(block.clone());
    }
    if is_closed {
        trace.close();
    }
    trace
}

/// Frames 0 to 3, 3 to 6 and 6 to 9, a block each. The machine attacks in frame 1.
fn three_blocks() -> Trace {
    play(HERO, "dispatch Swing; tick 400 2; cut; tick 1 3; cut; tick 1 3")
}

#[test]
fn every_kind_of_loss_is_unseen_and_survives_conversion() {
    let whole = three_blocks();
    let cases = [
        (with_blocks(&whole, &[1, 2], true), "the trace starts in frame 3: earlier frames were not kept"),
        (with_blocks(&whole, &[0, 1], false), "the trace breaks off in frame 6: the recording was not closed"),
        (with_blocks(&whole, &[0, 2], true), "records are missing in frames 3 to 6: blocks are missing"),
        (play(HERO, "tick 1; gap; tick 1 2"), "records are missing from frame 1 on: the recorder could not keep up"),
        (
            play(HERO, "tick 1; lose 0; tick 1; cut; tick 1; back"),
            "records of m are missing in frames 1 to 3: a line was lost or could not be read",
        ),
    ];
    assert_eq!(unseen(&whole), [""; 0]);
    for (trace, words) in cases {
        for trace in [clip(&trace, Frame::ALL, &MachineFilter::new(Some("m"))), trace] {
            let mut twin = Vec::new();
            trace.write_twin(&mut twin).unwrap();
            for bytes in [twin, trace.write(Vec::new()).unwrap()] {
                let read = Trace::read(&bytes[..], 0, &Progress::default()).unwrap();
                assert_eq!(unseen(&read), [words]);
                assert_eq!(standing(&read, r#"{"never": "Dead"}"#, ".."), Standing::Unseen, "{words}");
                assert!(!diff(&read, &read).is_same(), "{words}");
                let searched = search::with_unseen(&read, &Query::parse("dead").unwrap(), 9).1;
                assert_eq!(searched, stats(&read).coverage.summary(&Frame::ALL, |_| true));
                assert_eq!(searched, Overview::of(&read).coverage.summary(&Frame::ALL, |_| true));
            }
        }
    }
}

#[test]
fn a_clip_is_whole_for_its_range_and_no_more_than_its_trace() {
    let (whole, never) = (three_blocks(), r#"{"never": "Attack"}"#);
    let ring = with_blocks(&whole, &[1, 2], false);
    let part = clipped(&ring, "4..8");
    assert_eq!((unseen(&part), standing(&part, never, "..")), (Vec::new(), Standing::Passed));
    assert!(diff(&whole, &part).is_same() && diff(&ring, &part).is_same());
    assert_eq!(unseen(&clipped(&ring, "1..20")), unseen(&ring));
    let unknown = play(HERO, "tick 1; lose 0; tick 1 5; back; tick 1");
    assert_eq!(
        unseen(&clipped(&unknown, "3..7")),
        ["records of m are missing in frames 3 to 6: a line was lost or could not be read"]
    );
}

#[test]
fn a_range_is_checked_by_itself() {
    let (whole, never) = (three_blocks(), r#"{"never": "Attack"}"#);
    let standings = ["..0", "1", "2..", "3.."].map(|frames| standing(&whole, never, frames));
    assert_eq!(standings, [Standing::Passed, Standing::Failed, Standing::Failed, Standing::Passed]);
    assert_eq!(standing(&whole, r#"{"frame": 1, "path": "Idle"}"#, "2.."), Standing::Skipped);
    assert_eq!(standing(&whole, r#"{"on": "Swing", "path": "Idle"}"#, "2.."), Standing::NeverApplied);

    let ring = with_blocks(&whole, &[1, 2], false);
    assert_eq!(checked(&ring, never, "..").whole_frames, Some(Frame(4)..=Frame(8)));
    assert_eq!(standing(&ring, never, "4..8"), Standing::Passed);
    assert_eq!(diff(&whole, &ring).whole_frames(), Some(Frame(4)..=Frame(8)));
    assert!(diff_frames(&whole, &ring, Frame(4)..=Frame(8)).is_same());
}

#[test]
fn a_frame_that_an_end_or_a_trailing_gap_hides_is_unseen() {
    let in_frame = |trace, frame: u64| standing(trace, &format!(r#"{{"frame": {frame}, "path": "Idle"}}"#), "..");
    let (trailing, ring) = (play(HERO, "tick 1 2; gap; tick 1 2"), with_blocks(&three_blocks(), &[1], false));
    assert_eq!(
        [1, 3, 9].map(|frame| in_frame(&trailing, frame)),
        [Standing::Passed, Standing::Unseen, Standing::Unseen]
    );
    assert_eq!([2, 3, 6].map(|frame| in_frame(&ring, frame)), [Standing::Unseen, Standing::Passed, Standing::Unseen]);
    assert_eq!(standing(&ring, r#"{"frame": 4, "within": 9, "path": "Roll"}"#, ".."), Standing::Unseen);
}

#[test]
fn an_event_that_waits_where_a_clip_begins_is_not_taken_for_a_new_one() {
    let in_clip = |script| {
        let clip = clipped(&play(HERO, script), "3..");
        standing(&clip, r#"{"on": "Dodge", "frame": 3, "path": "Roll"}"#, "..")
    };
    // A lock keeps it. Only after a tick does its age show that it was offered.
    assert_eq!(in_clip("dispatch Swing; send Dodge; tick 10; tick 10 3"), Standing::NeverApplied);
    assert_eq!(in_clip("dispatch Swing; dispatch Dodge; tick 10 3"), Standing::Unseen);
}

#[test]
fn one_unknown_machine_casts_no_doubt_on_another() {
    let trace = Game::new(HERO, &["a", "b"]).run("tick 1; lose 1; tick 1 3").finish();
    let of = |name| standing(&trace, &format!(r#"{{"machine": "{name}", "never": "Dead"}}"#), "..");
    assert_eq!(["a", "b", "*"].map(of), [Standing::Passed, Standing::Unseen, Standing::Unseen]);
    let (found, overview) = (findings(&trace), Overview::of(&trace));
    assert_eq!((found[0].kind, &*found[0].links[0].label), (Kind::Gap, "b"));
    let is_known = |lane: usize| overview.states(*overview.lanes()[lane].changes.last().unwrap()).is_some();
    assert_eq!([0, 1].map(is_known), [true, false]);
}

#[test]
fn a_machine_that_is_never_called_after_an_overload_is_listed_once_the_ring_has_wrapped() {
    let ring = with_blocks(&play(HERO, "tick 1; gap; lose 7; tick 1; back; cut; tick 1 3"), &[1], true);
    assert_eq!(Overview::of(&ring).names().map(|name| &**name).collect::<Vec<_>>(), ["m", "stranger"]);
    let moments = ring.moments(Frame(4), &MachineFilter::new(Some("stranger")));
    assert!(matches!(moments[..], [(_, MachineAtFrame::Unknown(_))]), "{moments:?}");
    assert_eq!(
        why::why(&ring, MachineId(7), Frame(4), StateId::ROOT).headline,
        "The trace cannot tell where stranger is in frame 4: records are missing from frame 1, as a line was lost or could not be read."
    );
    assert_eq!(standing(&ring, r#"{"machine": "stranger", "never": "Dead"}"#, "3.."), Standing::Unseen);
    let whole = Game::new(HERO, &["m", "stranger"]).run("tick 1 5").finish();
    assert_eq!(diff(&whole, &ring).first(), None);
}

#[test]
fn a_machine_that_was_destroyed_in_lost_blocks_is_not_unknown_for_ever() {
    let whole = Game::new(HERO, &["a", "b"]).run("tick 1; cut; tick 1; destroy 1; tick 1; cut; tick 1 3").finish();
    let holed = with_blocks(&whole, &[0, 2], true);
    assert_eq!(unseen(&holed), ["records are missing in frames 1 to 3: blocks are missing"]);
    let why = why::why(&holed, MachineId(1), Frame(5), StateId::ROOT);
    assert_eq!(why.headline, "b does not exist in frame 5: it was destroyed by frame 3.");
}

#[test]
fn the_end_of_a_growing_trace_is_not_missing() {
    let trace = with_blocks(&three_blocks(), &[0, 1], false);
    let list = Expectations::parse(r#"{"expect": [{"never": "Dead"}]}"#).unwrap().list;
    let mut check = IncrementalCheck::new(list);
    let standings = [true, false].map(|is_growing| check.results(&trace, is_growing).0.tallies[0].standing());
    assert_eq!(standings, [Standing::Passed, Standing::Unseen]);
}

#[test]
fn a_condition_is_not_said_to_become_true_where_a_gap_ends() {
    let trace = play(HERO, "set hp 5; tick 1; tick 1; gap; tick 1; back; tick 1");
    let hits = search::search(&trace, &Query::parse("hp < 20").unwrap(), 9);
    let texts: Vec<&str> = hits.iter().map(|hit| &*hit.text).collect();
    assert_eq!(texts, ["becomes true: hp is 5", "is true, and was unknown before: hp is 5"]);
}

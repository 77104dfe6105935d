//! Where a machine's clock falls behind the game's.

use statescope_analysis::Trace;
use statescope_analysis::overview::IncrementalLags;
use statescope_core::{Machine, Nanos, Snapshot, ms};
use statescope_trace::format::Encoder;
use statescope_trace::{Engine, Frame, SnapshotReason};

use crate::rig::{FIRST, HERO, chart};

#[test]
fn a_growing_trace_shows_where_a_machine_was_slowed_or_not_ticked() {
    let (chart, mut encoder, mut trace) = (chart(HERO), Encoder::default(), Trace::default());
    let (mut machine, mut finder) = (Machine::new(&chart).observed(Vec::new()), IncrementalLags::default());
    encoder.snapshot(FIRST, "m".into(), &chart, Engine::Native, Snapshot::new(&chart), SnapshotReason::Attached);
    for frame in 1..=40 {
        encoder.frame(Frame(frame), Nanos::from(ms(16 * frame)));
        match frame {
            5..=9 => {}
            20..=29 => machine.tick(ms(4), &mut ()),
            _ => machine.tick(ms(16), &mut ()),
        }
        for record in machine.observer_mut().drain(..) {
            assert!(encoder.record(FIRST, record));
        }
        encoder.flush();
        encoder.take_blocks().for_each(|block| trace.push(block));
        assert_eq!(finder.lags(&trace, FIRST), IncrementalLags::default().lags(&trace, FIRST), "frame {frame}");
    }
    let lags = finder.lags(&trace, FIRST);
    let found: Vec<_> = lags.iter().map(|lag| (lag.frames.start().0, lag.frames.end().0, lag.describe())).collect();
    assert_eq!(found, [(5, 9, "not ticked".to_owned()), (20, 29, "clock at 25%".to_owned())]);
}

//! A game that never calls `frame()`.

use statescope_analysis::expect::{Expectations, check};
use statescope_analysis::overview::Overview;
use statescope_analysis::{FrameReader, Trace, why};
use statescope_trace::Frame;

use crate::rig::{FIRST, Game};

const TOGGLE: &str = r#"{"id": "C", "initial": "A", "states": {"A": {"on": {"go": "B"}}, "B": {"on": {"go": "A", "rare": "Z"}}, "Z": {}}}"#;

/// All in frame 1.
fn dispatches(count: usize) -> Trace {
    let mut game = Game::new(TOGGLE, &["m"]);
    for _ in 0..count {
        game.each(|machine| _ = machine.dispatch("go", &mut ()));
    }
    game.run("tick 1").finish()
}

#[test]
fn only_the_end_of_a_very_large_frame_is_kept_and_the_answers_say_so() {
    const COUNT: usize = 50_001;
    let trace = dispatches(COUNT);
    let (moment, _) = FrameReader::default().read(&trace, FIRST, Frame(1));
    let report = moment.report().unwrap();
    assert!((4000..20_000).contains(&report.steps), "{}", report.steps);
    let left_out = statescope_analysis::words::grouped((COUNT + 1 - report.steps) as u64);
    assert_eq!(
        report.remarks,
        [format!("only the end of this very large frame is shown: {left_out} earlier steps are left out")]
    );
    assert_eq!(report.paths(), ["B"]);
    assert!(Overview::of(&trace).lanes()[0].marks.len() < COUNT / 2);

    let ask = |state| why::why(&trace, FIRST, Frame(1), report.chart().find(state).unwrap());
    assert!(ask("B").headline.contains("A -> B (go #50001) entered it"), "{:#?}", ask("B"));
    assert!(ask("Z").reasons.iter().any(|reason| reason.text.contains("only its end was searched")), "{:#?}", ask("Z"));

    let list = Expectations::parse(r#"{"expect": [{"on": "go", "in": "A", "consumed_by": "A"}]}"#).unwrap().list;
    assert_eq!(check(&trace, &list).unwrap().tallies[0].held, COUNT.div_ceil(2));
}

#[test]
fn a_merely_busy_frame_is_whole() {
    let (moment, _) = FrameReader::default().read(&dispatches(2000), FIRST, Frame(1));
    let report = moment.report().unwrap();
    assert_eq!((report.events.len(), report.remarks.len()), (2000, 0));
}

//! Breakpoints in a recorded trace.

use statescope_recorder::{Options, Recorder};
use statescope_trace::{Breakpoint, BreakpointWatcher, When};

use crate::game::{Game, chart};
use crate::support::{Memory, replay, split};

/// The frames and machines at which a breakpoint is hit, in a trace with many keyframes.
fn hits(machine: &str, on: When) -> Vec<(u64, u32)> {
    let (recorder, file) = (Recorder::with(Options { ring_bytes: 1, ..Options::default() }), Memory::default());
    recorder.stream_into(file.clone()).unwrap();
    let mut game = Game::new(&recorder, 2);
    for frame in 1..=30 {
        game.play(1);
        match frame {
            2 => game.guards[0].expect_path("Walk", 3).unwrap(),
            3 => game.guards[1].expect_path("Walk", 1).unwrap(),
            8 | 12 => (0..2).for_each(|_| _ = game.guards[1].dispatch("Damage", &mut ()).unwrap()),
            22 => game.guards[1].set_named("hp", 100).unwrap(),
            24 => game.guards[1].set_named("hp", 1).unwrap(),
            30 => _ = game.guards[0].dispatch("Spin", &mut ()).unwrap(),
            _ => {}
        }
    }
    recorder.close().unwrap();
    let mut watch = BreakpointWatcher::new(vec![When::Enter("Nowhere".into()).into(), Breakpoint::new(machine, on)]);
    replay(&split([&file.bytes()[..]]).0, &mut watch);
    assert!(watch.hits().iter().all(|hit| hit.breakpoint == 1));
    watch.hits().iter().map(|hit| (hit.frame.0, hit.machine.0)).collect()
}

#[test]
fn each_kind_is_hit_once_in_its_frames() {
    assert_eq!(hits("guard-*", When::Enter("Alive/Walk".into())), [(5, 0), (5, 1), (20, 0), (20, 1)]);
    assert_eq!(hits("guard-1", When::Exit("Walk".into())), [(15, 1), (30, 1)]);
    assert_eq!(hits("*", When::Event("Damage".into())), [(8, 1), (12, 1)]);
    assert_eq!(hits("*", When::Condition("hp < 90".into())), [(8, 1), (24, 1)]);
    assert_eq!(hits("*", When::MissedExpectation), [(4, 1)]);
    assert_eq!(hits("*", When::Loop), [(30, 0)]);
    assert_eq!(hits("hero", When::Enter("Walk".into())), []);
}

#[test]
fn one_that_a_chart_can_never_meet_says_why() {
    let problem = |on: When| Breakpoint::from(on).check(&chart()).unwrap_err().to_string();
    assert!(problem(When::Enter("Wakl".into())).contains(r#"did you mean "Walk"?"#));
    assert!(problem(When::Condition("hq < 3".into())).contains("hq"));
}

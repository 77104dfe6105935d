//! A machine that skips idle steps still notices every change in the very tick.

use statescope_core::{Code, Literal, State, ms};

use crate::rig::{Rig, parent};

fn watching(guard: &str) -> State {
    let root = parent("R", [State::new("A").when(guard, "B"), State::new("B")]);
    root.var("x", 1.0).var("n", 1).var("on", false).var("weapon", "bow").var("big", 1_i64 << 60)
}

#[test]
fn the_write_that_makes_a_guard_true_is_never_slept_through() {
    let cases: [(&str, &str, Literal, Literal); _] = [
        ("x > 2", "x", 2.0.into(), 2.0_f64.next_up().into()),
        ("x >= 2", "x", 2.0_f64.next_down().into(), 2.0.into()),
        ("0 > x", "x", (-0.0).into(), (-1e-300).into()),
        ("x == 5", "x", 9.0.into(), 5.0.into()),
        ("x != 1", "x", 1.0.into(), f64::NAN.into()),
        ("x < 0", "x", f64::NAN.into(), f64::NEG_INFINITY.into()),
        ("1 / x < 0", "x", 0.0.into(), (-0.0).into()),
        ("n > x", "n", 0.into(), 2.into()),
        ("n % 2 == 0", "n", 3.into(), 4.into()),
        ("n > 5 && x > 0 || on", "n", 5.into(), 6.into()),
        ("n > 5 && x > 0 || on", "on", false.into(), true.into()),
        ("weapon == 'axe'", "weapon", "spoon".into(), "axe".into()),
        ("big > 1152921504606846976", "big", (1_i64 << 60).into(), ((1_i64 << 60) + 1).into()),
    ];
    for (guard, var, short, enough) in cases {
        let mut rig = Rig::new(watching(guard));
        let lines = [rig.tick(16), rig.set(var, short).tick(16), rig.tick(16), rig.set(var, enough).tick(16)];
        assert_eq!(lines, ["", "", "", "-A +B"], "{guard}");
    }
}

#[test]
fn a_guard_on_time_holds_in_the_very_tick() {
    for (guard, ticks) in [("elapsed >= 30", 3), ("elapsed > 30", 4), ("20 == elapsed", 2), ("elapsed * 2 > 90", 5)] {
        let mut rig = Rig::new(watching(guard));
        assert_eq!((1..10).find(|_| rig.tick(10) == "-A +B"), Some(ticks), "{guard}");
    }
}

#[test]
fn a_guard_in_code_is_asked_in_every_step_that_reaches_it() {
    let chart = watching("x < 0 && sees").code_guard("sees").build().unwrap();
    let mut actor = Code::<bool>::new().guard("sees", |sees, _| *sees).bind(&chart).unwrap().spawn();
    let mut tick = |x: f64, mut sees: bool| {
        actor.set_named("x", x).unwrap();
        actor.tick(ms(16), &mut sees);
        actor.paths().join("")
    };
    assert_eq!([tick(1.0, true), tick(-1.0, false), tick(-1.0, false), tick(-1.0, true)], ["A", "A", "A", "B"]);
}

//! The fixes that the debugger proposes for the samples, tried in the real game.

use std::sync::Arc;

use arena::samples::SAMPLES;
use arena::{Bot, World};
use statescope_analysis::Trace;
use statescope_analysis::expect::{self, Expectations};
use statescope_analysis::what_if::{edited, fixes};
use statescope_core::Chart;

/// The best fix for a sample's mismatch, which is confirmed by playing the game with it.
fn best_fix(name: &str) -> Option<String> {
    let sample = SAMPLES.iter().find(|sample| sample.name == name).unwrap();
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(sample.file_name());
    let (trace, expectations) =
        (Trace::open(&path).unwrap(), Expectations::open(Expectations::path_beside(&path)).unwrap());
    let mismatch = expect::check(&trace, &expectations.list).unwrap().mismatches.remove(0);
    let state = mismatch.wanted.filter(|_| mismatch.compared == expect::Compared::Path)?;
    let fix = fixes(&trace, (mismatch.machine, &mismatch.name), mismatch.frame..=mismatch.deadline, state)
        .into_iter()
        .next()?;
    assert!(fix.is_certain(), "{}", fix.detail());

    let edit = |chart: Arc<Chart>| {
        if chart.name() == fix.chart.name() { edited(&chart, &fix.changes).unwrap() } else { chart }
    };
    let (mut world, mut bot) = (World::edited(sample.setup, |_| (), &edit).unwrap(), Bot::new(sample.setup.seed));
    for _ in 0..fix.reaches.0 {
        let input = bot.play(&world);
        world.tick(input, |_| ()).unwrap();
    }
    let enemy = world.enemies.iter().find(|(name, _)| **name == *mismatch.name);
    let is_there =
        enemy.map_or_else(|| world.hero.machine.is_active(state), |(_, enemy)| enemy.machine.is_active(state));
    assert!(is_there, "{name}: {}", fix.title());
    Some(fix.title())
}

#[test]
fn each_proposed_fix_works_in_the_real_game() {
    let found =
        ["missed-dodge", "lost-arbitration", "forgotten-route", "short-buffer", "swallowed-event"].map(best_fix);
    assert_eq!(
        found.each_ref().map(Option::as_deref),
        [
            Some("`stamina >= 8` on Attack -> Roll (was 10)"),
            Some("priority 1 on Move -> Roll"),
            Some("deep history in Patrol"),
            Some("DODGE_BUFFER = 201 (was 150)"),
            // Its fix is to remove a rule.
            None,
        ]
    );
}

use arena::{Bot, Bug, CROWD, Setup, World};

/// Plays half a minute. Gives the world, and the enemies that kept one state through the last ten seconds.
fn play(bug: Option<Bug>) -> (World<()>, Vec<(String, Vec<String>)>) {
    let (mut world, mut bot) = (World::new(Setup { enemies: CROWD, seed: 1, bug }, |_| ()).unwrap(), Bot::new(1));
    let mut stays = vec![(None, 0); world.enemies.len()];
    for _ in 0..1800 {
        world.tick(bot.play(&world), |_| ()).unwrap();
        for ((_, enemy), (leaf, frames)) in world.enemies.iter().zip(&mut stays) {
            let now = enemy.machine.leaves().next();
            *frames = if std::mem::replace(leaf, now) == now { *frames + 1 } else { 0 };
        }
    }
    let stuck = world.enemies.iter().zip(stays).filter(|(_, (_, frames))| *frames > 600);
    let stuck = stuck.map(|((name, enemy), _)| (name.clone(), enemy.machine.paths())).collect();
    (world, stuck)
}

#[test]
fn a_crowd_keeps_moving_and_replaces_its_dead() {
    let (world, stuck) = play(None);
    assert_eq!(stuck, []);
    let numbers = world.enemies.iter().filter_map(|(name, _)| name.strip_prefix("goblin ")?.parse::<u32>().ok());
    let newcomers = numbers.filter(|number| *number >= CROWD).count();
    assert_eq!(world.enemies.len(), CROWD as usize);
    assert!(newcomers > 20, "only {newcomers} enemies are new");
}

#[test]
fn the_odd_one_alone_is_stuck() {
    assert_eq!(play(Some(Bug::OddOne)).1, [("goblin 20".into(), vec!["Patrol/RouteB/Right".into()])]);
}

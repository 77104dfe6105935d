//! The brawler example, frame by frame.

#[path = "../../examples/brawler/main.rs"]
mod example;

use statescope_recorder::Recorder;

use self::example::game::Game;
use self::example::types::{Boss, BossState, Input, Player, PlayerState};

fn game() -> Game {
    Game::new(&Recorder::new()).unwrap()
}

/// A game whose player hits nothing, so time never stops.
fn far_from_the_boss() -> Game {
    let mut game = game();
    game.player.set(Player::POSITION, [-50.0, 0.0]);
    game
}

/// Each change of the player's state, with its frame. `before` prepares a frame, and returns its press.
fn run(mut game: Game, frames: u32, mut before: impl FnMut(&mut Game, u32) -> Option<Input>) -> String {
    let (mut changes, mut last) = (Vec::new(), PlayerState::Idle);
    for frame in 1..=frames {
        let press = before(&mut game, frame);
        game.frame(press.as_slice());
        let now: PlayerState = game.player.leaf().unwrap();
        if std::mem::replace(&mut last, now) != now {
            changes.push(format!("{frame}:{now:?}"));
        }
    }
    changes.join(" ")
}

fn attacks(game: Game, frames: &[u32]) -> String {
    run(game, 100, |_, frame| frames.contains(&frame).then_some(Input::Attack))
}

const ONE_HIT: &str = "1:Windup1 8:Active1 20:Recover1 36:Idle";
const TWO_HITS: &str = "1:Windup1 8:Active1 20:Recover1 21:Windup2 30:Active2 41:Recover2 58:Idle";

#[test]
fn mashing_gives_one_more_hit() {
    assert_eq!(attacks(far_from_the_boss(), &[1, 15, 16, 17, 18, 19]), TWO_HITS);
}

#[test]
fn an_early_press_counts_only_within_the_buffer() {
    assert_eq!(attacks(far_from_the_boss(), &[1, 15]), TWO_HITS);
    assert_eq!(attacks(far_from_the_boss(), &[1, 14]), ONE_HIT);
}

#[test]
fn a_jump_on_the_frame_of_leaving_a_ledge_is_kept() {
    let jump_at = |jump| {
        run(game(), 30, |game, frame| {
            game.player.set(Player::GROUNDED, frame < 3);
            (frame == jump).then_some(Input::Jump)
        })
    };
    assert_eq!(jump_at(3), "3:Rise 19:Fall");
    assert_eq!(jump_at(9), "3:Coyote 9:Rise 25:Fall");
    assert_eq!(jump_at(11), "3:Coyote 10:Fall");
}

#[test]
fn hit_stop_freezes_the_timers_and_the_buffer() {
    // The hit in frame 8 stops time for 60 ms.
    assert_eq!(attacks(game(), &[1]), "1:Windup1 8:Active1 23:Recover1 40:Idle");
    // A press before the hit is 128 ms old, in real time, at the end of frame 14, and only 68 ms by the machine's clock.
    let waits = |mut game: Game| {
        (1..=14).for_each(|frame| game.frame(if matches!(frame, 1 | 7) { &[Input::Attack] } else { &[] }));
        game.player.memory().events().len()
    };
    assert_eq!([waits(game()), waits(far_from_the_boss())], [1, 0]);
    assert_eq!(attacks(game(), &[1, 18]), "1:Windup1 8:Active1 23:Recover1 24:Windup2 33:Active2 48:Recover2 64:Idle");
}

#[test]
fn a_stun_lasts_as_long_as_the_hit_says() {
    let hit = |stun| run(game(), 40, |_, frame| (frame == 1).then_some(Input::Damage { amount: 1, stun }));
    assert_eq!([hit(160), hit(320)], ["1:Hit 11:Idle", "1:Hit 21:Idle"]);
}

#[test]
fn the_bot_gets_past_the_minions_and_wins() {
    let mut game = game();
    example::play(&mut game);
    assert_eq!(
        (game.boss.leaf(), game.boss.get(Boss::SUMMONED), game.minions.len()),
        (Some(BossState::Slain), true, 0)
    );
    assert!((1..200).contains(&game.player.get(Player::HP)));
}

#[test]
fn a_steady_frame_allocates_nothing() {
    let mut game = game();
    game.boss.set(Boss::HP, 1_000_000);
    game.player.set(Player::HP, 1_000_000);
    let mut play =
        |frames| (0..frames).for_each(|frame| game.frame(if frame % 5 == 0 { &[Input::Attack] } else { &[] }));
    play(600);
    assert_eq!(allocation_counter::measure(|| play(600)).count_total, 0);
    assert!(game.boss.get(Boss::HP) < 999_500 && game.player.get(Player::HP) < 1_000_000);
}

//! A small brawler in three chart files, played by a bot and recorded:
//! `cargo run -p statescope-recorder --example brawler -- brawler.sstrace`.

pub mod game;
pub mod types;

use std::error::Error;

use self::game::Game;
use self::types::{Boss, BossState, Input, Player, PlayerState, Stance};
use statescope_recorder::Recorder;

/// The bot presses attack once in this many frames.
const ATTACK_PERIOD: u32 = 17;
const MAX_FRAMES: u32 = 5_000;

/// Fights until one side is dead. Returns the number of frames.
pub fn play(game: &mut Game) -> u32 {
    for frame in 1..MAX_FRAMES {
        game.player.set(Player::STANCE, if game.minions.is_empty() { Stance::Sword } else { Stance::Bow });
        game.frame(match (game.player.leaf(), game.boss.leaf()) {
            (Some(PlayerState::Dead), _) | (_, Some(BossState::Slain)) => return frame,
            (Some(PlayerState::Recover3), Some(BossState::Windup)) => &[Input::Dodge],
            _ if frame % ATTACK_PERIOD == 0 => &[Input::Attack],
            _ => &[],
        });
    }
    MAX_FRAMES
}

#[cfg_attr(test, allow(dead_code))]
fn main() -> Result<(), Box<dyn Error>> {
    let recorder = Recorder::new();
    let mut game = Game::new(&recorder)?;
    let frames = play(&mut game);
    println!(
        "After {frames} frames the player has {} hp and the boss {}.",
        game.player.get(Player::HP),
        game.boss.get(Boss::HP)
    );
    if let Some(path) = std::env::args().nth(1) {
        recorder.dump_into(std::fs::File::create_new(path)?)?;
    }
    Ok(())
}

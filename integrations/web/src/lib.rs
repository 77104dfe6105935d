//! The brawler as a WebAssembly module that imports nothing. `index.html` plays it, and offers its trace.

#![expect(unsafe_code, reason = "`no_mangle` is how a module exports a function")]

#[path = "../../../recorder/examples/brawler/game.rs"]
mod game;
#[path = "../../../recorder/examples/brawler/types.rs"]
#[allow(dead_code, reason = "the page has one button")]
mod types;

use std::cell::RefCell;
use std::sync::LazyLock;

use statescope_recorder::{Options, Recorder};

use self::game::Game;
use self::types::{Boss, Input, Player};

/// Apart from the game, so that it can still be dumped after a panic has left that borrowed.
static RECORDER: LazyLock<Recorder> =
    LazyLock::new(|| Recorder::with(Options { game: "brawler".into(), ..Options::default() }));

thread_local! {
    static GAME: RefCell<Game> = RefCell::new(Game::new(&RECORDER).expect("the charts are valid"));
    static DUMP: RefCell<Vec<u8>> = RefCell::default();
}

/// Plays one frame of 16 ms.
#[unsafe(no_mangle)]
pub extern "C" fn frame(attack: bool) {
    GAME.with_borrow_mut(|game| game.frame(if attack { &[Input::Attack] } else { &[] }));
}

#[unsafe(no_mangle)]
pub extern "C" fn player_hp() -> i32 {
    GAME.with_borrow(|game| game.player.get(Player::HP))
}

#[unsafe(no_mangle)]
pub extern "C" fn boss_hp() -> i32 {
    GAME.with_borrow(|game| game.boss.get(Boss::HP))
}

/// Dumps the ring into the module's memory, and returns the address.
#[unsafe(no_mangle)]
pub extern "C" fn dump() -> *const u8 {
    DUMP.with_borrow_mut(|bytes| {
        bytes.clear();
        RECORDER.dump_into(&mut *bytes).expect("the recorder is open");
        bytes.as_ptr()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn dump_length() -> usize {
    DUMP.with_borrow(Vec::len)
}

//! The recorder through its public API, with real threads, files, sockets and processes.

mod brawler;
mod breakpoints;
mod crashes;
mod damage;
mod disk_ring;
mod files;
mod game;
#[cfg(feature = "live")]
mod live;
mod overload;
#[path = "../../../core/tests/machine/random.rs"]
mod random;
#[cfg(feature = "watch")]
mod reload;
mod replay;
mod ring;
mod support;
mod threads;
#[path = "../../../core/tests/support/wait.rs"]
mod wait;

//! The demo game's command line.

use std::io::{ErrorKind, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use arena::headless::{self, Pace};
use arena::{Bot, Bug, CROWD, Game, Setup, samples};
use clap::Parser;
use statescope_recorder::live::DEFAULT_ADDR;
use statescope_recorder::{Error, Recorder, Serve};

/// How long a headless game lasts that nobody watches: half a minute of play.
const UNWATCHED_FRAMES: u64 = 1800;

/// Statescope's demo game.
#[derive(Parser)]
#[command(version)]
struct Args {
    /// Let a bot play without a window: as fast as it can, or at 60 frames a second when serving
    #[arg(long)]
    headless: bool,
    /// Stop after this many frames [default: 1800 if headless and not serving, else never]
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// How many enemies there are at any time
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(..=100_000))]
    enemies: u32,
    /// The seed of the world and of the bot
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Record to a new .sstrace file
    #[arg(long, value_name = "TRACE")]
    record: Option<PathBuf>,
    /// Let a debugger attach, and control the game [default: 127.0.0.1:8733]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    serve: Option<Option<SocketAddr>>,
    /// The secret that a debugger must give
    #[arg(long, requires = "serve")]
    token: Option<String>,
    /// Wait for a debugger before the first frame
    #[arg(long, requires = "serve")]
    wait: bool,
    /// Plant a bug
    #[arg(long, value_name = "NAME")]
    bug: Option<Bug>,
    /// Record the sample traces into this folder, replacing them, and exit
    #[arg(long, value_name = "FOLDER", exclusive = true)]
    write_samples: Option<PathBuf>,
}

fn main() -> ExitCode {
    match run(Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(args: Args) -> Result<()> {
    if let Some(folder) = &args.write_samples {
        return samples::write_all(folder);
    }
    ensure!(args.headless || cfg!(feature = "gui"), "this build has no window\nhelp: add --headless");
    ensure!(
        args.bug != Some(Bug::OddOne) || args.enemies >= CROWD,
        "the odd one needs a crowd to hide in\nhelp: add --enemies {CROWD}, or more"
    );

    let unwatched = args.headless && args.serve.is_none();
    let recorder = Game::recorder(unwatched);
    // The port comes before the file, so that a busy one leaves no empty trace behind.
    let addr = args.serve.map(|addr| serve(&recorder, addr.unwrap_or(DEFAULT_ADDR), args.token)).transpose()?;
    if let Some(path) = &args.record {
        recorder.stream_to(path)?;
    }
    if let Some(addr) = addr {
        writeln!(std::io::stdout(), "serving on {addr}")?;
    }
    while args.wait && !recorder.wait_for_debugger(Duration::from_secs(60)) {}

    let game = Game::new(Setup { enemies: args.enemies, seed: args.seed, bug: args.bug }, recorder)?;
    #[cfg(feature = "gui")]
    if !args.headless {
        return arena::window::play(game, args.frames);
    }
    let bot = Bot::new(args.seed);
    if unwatched {
        headless::play(game, bot, args.frames.or(Some(UNWATCHED_FRAMES)), Pace::Unlimited)
    } else {
        headless::play(game, bot, args.frames, Pace::RealTime)
    }
}

fn serve(recorder: &Recorder, addr: SocketAddr, token: Option<String>) -> Result<SocketAddr> {
    recorder.serve(Serve { addr, control: true, token, ..Serve::default() }).map_err(|error| match &error {
        Error::Serve { cause, .. } if cause.kind() == ErrorKind::AddrInUse => {
            anyhow!("{error}\nhelp: is another game running? `--serve 127.0.0.1:0` takes any free port")
        }
        _ => error.into(),
    })
}

fn address(text: &str) -> Result<SocketAddr> {
    let found = text.to_socket_addrs().ok().and_then(|mut addrs| addrs.next());
    found.ok_or_else(|| anyhow!("expected a known host and a port, such as {DEFAULT_ADDR}"))
}

use std::io::{ErrorKind, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, anyhow};
use statescope_export::RecordingFile;
use statescope_import::{Feed, FeedEvent, Listen, MultiRunWriter};

use super::{ExitStatus, args, output};

/// Wait for other engines to connect: JSON Lines over TCP or WebSocket, or XState's inspector
#[derive(Debug, clap::Args)]
#[command(
    after_help = "A game sends lines such as {\"machine\": \"hero\", \"frame\": 12, \"active\": \"Alive/Run\"}.\n\n\
    Examples:\n  statescope listen\n  statescope listen -o run.sstrace --once"
)]
pub struct Args {
    /// A port on this computer, or HOST:PORT; port 0 picks a free one
    #[arg(value_parser = address, default_value_t = Listen::DEFAULT_ADDR)]
    addr: SocketAddr,
    /// Record all games to this new file, without a window, until Ctrl+C
    #[arg(short, long, value_name = "TRACE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: args::ForceArgs,
    /// With -o, end once the last game has left
    #[arg(long, requires = "output")]
    once: bool,
    /// The secret that games must give; any address but loopback needs one
    #[arg(long, env = "STATESCOPE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Let web pages from this origin connect, besides those on localhost
    #[arg(long = "origin", value_name = "ORIGIN")]
    origins: Vec<String>,
}

fn address(text: &str) -> anyhow::Result<SocketAddr> {
    args::with_host(text).to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6).context("it names no address")
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let Args { addr, output, force, once, token, origins } = args;
    let token = token.filter(|token| !token.is_empty());
    let options = Listen { addr, token, origins, once, read: super::reading::options().clone(), ..Listen::default() };
    let stop = Arc::clone(&options.stop);
    // The port comes before the file, so that a busy one leaves no empty trace behind.
    let (addr, feed) = statescope_import::listen(options).map_err(|error| {
        let help = match error.kind() {
            ErrorKind::AddrInUse => "\nhelp: give another port, such as `statescope listen 8081`",
            ErrorKind::PermissionDenied if error.raw_os_error().is_none() => {
                "\nhelp: give --token, or set STATESCOPE_TOKEN"
            }
            _ => "",
        };
        anyhow!("cannot listen on {addr}: {error}{help}")
    })?;
    let announce = || _ = writeln!(std::io::stderr(), "listening on {addr}");
    let Some(path) = output else {
        announce();
        return super::window::open(crate::Start::Feed(addr.to_string(), feed));
    };
    let mut file = RecordingFile::create(&path, force.overwrite())?;
    ctrlc::set_handler(move || stop.store(true, Relaxed)).context("cannot catch Ctrl+C")?;
    announce();

    let runs = record(&feed, &mut file).with_context(|| format!("cannot write {}", path.display()))?;
    if runs == 0 {
        output::warn("no game sent a frame, so nothing was recorded");
    }
    file.finish(runs)?;
    Ok(ExitStatus::Success)
}

/// Returns how many runs it recorded.
fn record(feed: &Feed, file: &mut RecordingFile) -> std::io::Result<usize> {
    let mut writer = MultiRunWriter::new(file);
    for event in feed {
        match event {
            FeedEvent::Block(run, block) => writer.write(&run, &block)?,
            FeedEvent::Warning(warning) => output::warn(warning),
            FeedEvent::Status(_) => {}
        }
    }
    let runs = writer.run_count();
    writer.finish()?;
    Ok(runs)
}

//! Lines from games that connect, over TCP and WebSocket on one port.

mod connection;
mod polling_stream;
mod runs;
mod websocket;

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use statescope_recorder::live::auth::{self, Denial};

use self::runs::RunTable;
use crate::feed::FeedSender;
use crate::{Feed, FeedEvent, ReadOptions};

/// How to wait for games. By default: on this computer only, where XState's inspector looks.
#[derive(Clone)]
pub struct Listen {
    /// Where. Port 0 picks a free one.
    pub addr: SocketAddr,
    /// A secret that games must give. Any address but loopback needs one of 16 characters or more.
    pub token: Option<String>,
    /// The origins of websocket pages that may connect, such as `https://play.example`, besides those on this computer.
    pub origins: Vec<String>,
    /// How many connections there may be at once. 64 by default.
    pub max_clients: usize,
    /// How long a client may take to give its token or to set up a WebSocket. 5 seconds by default.
    pub timeout: Duration,
    /// Whether the feed ends once a game has come and all have left.
    pub once: bool,
    /// Set it to end the feed, after what games have sent so far.
    pub stop: Arc<AtomicBool>,
    /// The charts that the games' machines run, and the pattern of their logs.
    pub read: ReadOptions,
}

impl Listen {
    /// Where XState's inspector looks unless told otherwise.
    pub const DEFAULT_ADDR: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8080);
}

impl Default for Listen {
    fn default() -> Self {
        let (token, origins, once, stop, read) = Default::default();
        Self {
            addr: Self::DEFAULT_ADDR,
            token,
            origins,
            max_clients: 64,
            timeout: Duration::from_secs(5),
            once,
            stop,
            read,
        }
    }
}

/// Without the token, which must not end up in a log.
impl std::fmt::Debug for Listen {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Listen").field("addr", &self.addr).field("origins", &self.origins).finish_non_exhaustive()
    }
}

/// An address as `HOST:PORT`. A port alone is one of this computer's.
pub fn with_host(address: &str) -> String {
    let port = address.trim_start_matches(':').parse::<u16>();
    port.map_or_else(|_| address.to_owned(), |port| format!("{}:{port}", Ipv4Addr::LOCALHOST))
}

/// Waits for games, and gives each start of a game as a run of the feed. Returns the address that it got.
pub fn listen(options: Listen) -> io::Result<(SocketAddr, Feed)> {
    let mut listeners = vec![auth::bind(options.addr, options.token.as_deref())?];
    let addr = listeners[0].local_addr()?;
    let (sender, feed) = FeedSender::new();
    // To Node and to browsers, `localhost` may be either address. A computer without IPv6 is fine.
    if addr.ip() == Ipv4Addr::LOCALHOST {
        let ipv6 = SocketAddr::from((Ipv6Addr::LOCALHOST, addr.port()));
        match auth::bind(ipv6, None) {
            Ok(listener) => listeners.push(listener),
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => {
                let warning = format!(
                    "another program listens on {ipv6}, and may get the games that connect to `localhost`; \
                     connect to {addr}, or listen on another port"
                );
                _ = sender.send(FeedEvent::Warning(warning));
            }
            Err(_) => {}
        }
    }
    let (runs, clients, stopping, refusals) = Default::default();
    let server = Server { options, sender, runs, clients, stopping, refusals };
    std::thread::Builder::new().name("statescope listen".into()).spawn(move || server.run(&listeners, addr))?;
    Ok((addr, feed))
}

/// What the connections share.
struct Server {
    options: Listen,
    sender: FeedSender,
    runs: RunTable,
    clients: AtomicUsize,
    /// Since when connections only read what has arrived.
    stopping: OnceLock<Instant>,
    refusals: AtomicUsize,
}

impl Server {
    fn run(&self, listeners: &[TcpListener], addr: SocketAddr) {
        /// Time for a game that lost its connection to come back.
        const LINGER: Duration = Duration::from_secs(1);
        let (mut status, mut last_seen) = (self.sender.status(), Instant::now());
        std::thread::scope(|scope| {
            while self.stopping.get().is_none() {
                // Asked first, so that a game which came and went just before is still read.
                let asked_to_stop = self.options.stop.load(Relaxed);
                let waiting = listeners.iter().flat_map(|listener| std::iter::from_fn(|| listener.accept().ok()));
                for (stream, peer) in waiting.take(4 * self.options.max_clients) {
                    let serve = move || {
                        connection::serve(self, stream, peer).unwrap_or_else(|why| self.refuse(peer, &why));
                        self.clients.fetch_sub(1, Relaxed);
                    };
                    let thread = std::thread::Builder::new().name("statescope game".into());
                    let has_room = self.clients.fetch_add(1, Relaxed) < self.options.max_clients;
                    if !has_room || thread.spawn_scoped(scope, serve).is_err() {
                        self.clients.fetch_sub(1, Relaxed);
                        self.refuse(peer, &format!("there are {} connections already", self.clients.load(Relaxed)));
                    }
                    last_seen = Instant::now();
                }
                if self.clients.load(Relaxed) > 0 {
                    last_seen = Instant::now();
                }
                let text = match self.runs.connected() {
                    0 => format!("listening on {addr}"),
                    1 => format!("listening on {addr}, 1 game"),
                    count => format!("listening on {addr}, {count} games"),
                };
                let is_over = self.options.once && self.runs.has_any() && last_seen.elapsed() > LINGER;
                if status.set(text).is_err() || asked_to_stop || is_over {
                    _ = self.stopping.set(Instant::now());
                } else {
                    std::thread::sleep(Duration::from_millis(10));
                }
            }
        });
        _ = self.runs.close(&self.sender);
    }

    fn refuse(&self, peer: SocketAddr, why: &str) {
        // An emitter with a wrong token tries again for ever.
        let count = self.refusals.fetch_add(1, Relaxed) + 1;
        if count <= 16 || count.is_power_of_two() {
            _ = self.sender.send(FeedEvent::Warning(format!("{peer} was turned away: {why}")));
        }
    }

    fn accepts(&self, token: Option<&str>) -> Result<(), String> {
        auth::check_token(self.options.token.as_deref(), token).map_err(|denial| match denial {
            Denial::NoToken => "it gave no token".to_owned(),
            Denial::WrongToken => "its token is wrong".to_owned(),
        })
    }
}

//! A listener's runs. A run outlives its connection, as the game may come back.

use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use statescope_trace::format::RunInfo;

use super::Server;
use crate::FeedEvent;
use crate::feed::{FeedClosed, FeedSender};
use crate::importers::json_lines::Line;
use crate::importers::xstate::Message;
use crate::text_decoder::TextDecoder;
use crate::{FLUSH_INTERVAL, end_block, fingerprint, shortened};

/// How many runs wait for their game to come back.
const KEPT: usize = 32;

#[derive(Debug, Default)]
pub(super) struct RunTable {
    /// The one that connected last is last. Each connection holds a clone.
    known: Mutex<Vec<(Identity, Arc<Mutex<Run>>)>>,
    count: AtomicU64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Identity {
    /// From its `game` and `run`, or from the message with which XState's inspector begins every connection.
    Named(u64),
    /// The connection names no run. It continues one from the same address if its first frame is later than that run's last.
    Anonymous(IpAddr),
}

#[derive(Debug)]
pub(super) struct Run {
    pub decoder: TextDecoder,
    run: RunInfo,
    paused: Instant,
    has_blocks: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_connected(game: &Arc<Mutex<Run>>) -> bool {
    Arc::strong_count(game) > 1
}

impl RunTable {
    /// Finds or begins the run of a connection, by its `first` line.
    pub fn connect<'a>(&self, first: &str, line: &Line<'_>, peer: SocketAddr, server: &'a Server) -> RunHandle<'a> {
        let sender = &server.sender;
        let (name, run) =
            line.setup.as_ref().map_or((None, None), |setup| (setup.game.as_deref(), setup.run.as_deref()));
        let (identity, name) = match run {
            Some(run) => (Identity::Named(fingerprint((name, run))), name),
            None if Message::is_likely(first) => (Identity::Named(fingerprint(first)), Some("XState")),
            None => (Identity::Anonymous(peer.ip()), name),
        };
        self.wait_for_last_connection(identity);

        let goes_on = |game: &Arc<Mutex<Run>>| {
            matches!(identity, Identity::Named(_)) || !is_connected(game) && lock(game).decoder.continues_with(first)
        };
        let mut known = lock(&self.known);
        let game = match known.iter().rposition(|(other, game)| *other == identity && goes_on(game)) {
            Some(index) => known.remove(index).1,
            None => {
                let count = self.count.fetch_add(1, Relaxed) + 1;
                let game = name.map_or_else(|| format!("game {count}"), |name| shortened(name).into_owned());
                let run = RunInfo { game, run: fingerprint((SystemTime::now(), count)), simulated: false };
                let mut decoder = TextDecoder::new(server.options.read.clone());
                decoder.trace.run = run.clone();
                Arc::new(Mutex::new(Run { decoder, run, paused: Instant::now(), has_blocks: false }))
            }
        };
        known.push((identity, Arc::clone(&game)));
        let idle: Vec<usize> = (0..known.len()).filter(|&index| !is_connected(&known[index].1)).collect();
        let forgotten = (idle.len() > KEPT).then(|| known.remove(idle[0]).1);
        drop(known);
        if let Some(game) = forgotten {
            _ = lock(&game).close(sender);
        }
        lock(&game).decoder.reconnected();
        RunHandle { game, sender }
    }

    /// Gives a game's last connection a moment to be read to its end, which keeps the lines in order.
    fn wait_for_last_connection(&self, identity: Identity) {
        let (start, limit) =
            (Instant::now(), Duration::from_millis(if let Identity::Named(_) = identity { 1000 } else { 50 }));
        let is_busy = || lock(&self.known).iter().any(|(other, game)| *other == identity && is_connected(game));
        while is_busy() && start.elapsed() < limit {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn connected(&self) -> usize {
        lock(&self.known).iter().filter(|(_, game)| is_connected(game)).count()
    }

    pub fn has_any(&self) -> bool {
        self.count.load(Relaxed) > 0
    }

    pub fn close(&self, sender: &FeedSender) -> Result<(), FeedClosed> {
        std::mem::take(&mut *lock(&self.known)).iter().try_for_each(|(_, game)| lock(game).close(sender))
    }
}

impl Run {
    fn deliver(&mut self, sender: &FeedSender) -> Result<(), FeedClosed> {
        let (blocks, warnings) = self.decoder.take();
        self.has_blocks |= !blocks.is_empty();
        // A twin says so in its first line.
        self.run.simulated |= self.decoder.trace.run.simulated;
        let blocks = blocks.into_iter().map(|block| FeedEvent::Block(self.run.clone(), block));
        let warnings = warnings.into_iter().map(|warning| FeedEvent::Warning(format!("{}: {warning}", self.run.game)));
        blocks.chain(warnings).try_for_each(|event| sender.send(event))
    }

    fn close(&self, sender: &FeedSender) -> Result<(), FeedClosed> {
        end_block()
            .filter(|_| self.has_blocks)
            .map_or(Ok(()), |end| sender.send(FeedEvent::Block(self.run.clone(), end)))
    }
}

/// A connection's access to its run. Dropping it delivers all that the connection sent.
pub(super) struct RunHandle<'a> {
    game: Arc<Mutex<Run>>,
    sender: &'a FeedSender,
}

impl RunHandle<'_> {
    pub fn run(&self) -> MutexGuard<'_, Run> {
        lock(&self.game)
    }

    /// Passes on what is ready.
    pub fn deliver(&self) -> Result<(), FeedClosed> {
        let mut game = self.run();
        if game.paused.elapsed() >= FLUSH_INTERVAL {
            game.decoder.pause();
            game.paused = Instant::now();
        }
        game.deliver(self.sender)
    }
}

impl Drop for RunHandle<'_> {
    fn drop(&mut self) {
        let mut game = self.run();
        game.decoder.finish();
        if !game.decoder.is_recognised() {
            let hint = game.decoder.failure().map(|hint| format!(": {hint}")).unwrap_or_default();
            game.decoder.trace.warnings.add(format_args!("it sent nothing about a machine{hint}"));
        }
        if let Some(summary) = game.decoder.summary() {
            game.decoder.trace.warnings.add(summary);
        }
        _ = game.deliver(self.sender);
    }
}

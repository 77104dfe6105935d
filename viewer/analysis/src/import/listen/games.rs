//! The runs that a listener has heard of. A run outlives its connection, as the game may come back.

use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use statescope_trace::format::RunInfo;

use crate::FeedEvent;
use crate::import::importer::Importer;
use crate::import::outlet::{Gone, Outlet};
use crate::import::tiers::Line;
use crate::import::xstate::Message;
use crate::import::{PAUSE, brief, end_block, fingerprint};

/// How many runs wait for their game to come back.
const KEPT: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Games {
    /// The one that connected last is last. Each connection holds a clone.
    known: Mutex<Vec<(Identity, Arc<Mutex<Game>>)>>,
    count: AtomicU64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Identity {
    /// From its `game` and `run`, or from the message with which XState's inspector begins every connection.
    Told(u64),
    /// It only goes on with a run whose frames it follows.
    Untold(IpAddr),
}

#[derive(Debug)]
pub(super) struct Game {
    pub importer: Importer,
    run: RunInfo,
    paused: Instant,
    has_blocks: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_connected(game: &Arc<Mutex<Game>>) -> bool {
    Arc::strong_count(game) > 1
}

impl Games {
    /// Finds or begins the run of a connection, by its `first` line.
    pub fn visit<'a>(&self, first: &str, line: &Line<'_>, peer: SocketAddr, outlet: &'a Outlet) -> Visit<'a> {
        let (name, run) =
            line.setup.as_ref().map_or((None, None), |setup| (setup.game.as_deref(), setup.run.as_deref()));
        let (identity, name) = match run {
            Some(run) => (Identity::Told(fingerprint((name, run))), name),
            None if Message::is_likely(first) => (Identity::Told(fingerprint(first)), Some("XState")),
            None => (Identity::Untold(peer.ip()), name),
        };
        self.let_finish(identity);

        let goes_on = |game: &Arc<Mutex<Game>>| {
            matches!(identity, Identity::Told(_)) || !is_connected(game) && lock(game).importer.goes_on_with(line)
        };
        let mut known = lock(&self.known);
        let game = match known.iter().rposition(|(other, game)| *other == identity && goes_on(game)) {
            Some(index) => known.remove(index).1,
            None => {
                let count = self.count.fetch_add(1, Relaxed) + 1;
                let game = name.map_or_else(|| format!("game {count}"), |name| brief(name).into_owned());
                let run = RunInfo { game, run: fingerprint((SystemTime::now(), count)) };
                Arc::new(Mutex::new(Game {
                    importer: Importer::default(),
                    run,
                    paused: Instant::now(),
                    has_blocks: false,
                }))
            }
        };
        known.push((identity, Arc::clone(&game)));
        let idle: Vec<usize> = (0..known.len()).filter(|&index| !is_connected(&known[index].1)).collect();
        let forgotten = (idle.len() > KEPT).then(|| known.remove(idle[0]).1);
        drop(known);
        _ = forgotten.map(|game| lock(&game).close(outlet));
        lock(&game).importer.reconnected();
        Visit { game, outlet }
    }

    /// Gives a game's last connection a moment to be read to its end, which keeps the lines in order.
    fn let_finish(&self, identity: Identity) {
        let (start, limit) =
            (Instant::now(), Duration::from_millis(if let Identity::Told(_) = identity { 1000 } else { 50 }));
        let is_busy = || lock(&self.known).iter().any(|(other, game)| *other == identity && is_connected(game));
        while is_busy() && start.elapsed() < limit {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn connected(&self) -> usize {
        lock(&self.known).iter().filter(|(_, game)| is_connected(game)).count()
    }

    pub fn has_had_any(&self) -> bool {
        self.count.load(Relaxed) > 0
    }

    pub fn close(&self, outlet: &Outlet) -> Result<(), Gone> {
        std::mem::take(&mut *lock(&self.known)).iter().try_for_each(|(_, game)| lock(game).close(outlet))
    }
}

impl Game {
    fn deliver(&mut self, outlet: &Outlet) -> Result<(), Gone> {
        let (blocks, warnings) = self.importer.take();
        self.has_blocks |= !blocks.is_empty();
        let blocks = blocks.into_iter().map(|block| FeedEvent::Block(self.run.clone(), block));
        let warnings = warnings.into_iter().map(|warning| FeedEvent::Warning(format!("{}: {warning}", self.run.game)));
        blocks.chain(warnings).try_for_each(|event| outlet.send(event))
    }

    fn close(&self, outlet: &Outlet) -> Result<(), Gone> {
        end_block()
            .filter(|_| self.has_blocks)
            .map_or(Ok(()), |end| outlet.send(FeedEvent::Block(self.run.clone(), end)))
    }
}

/// One connection's hold on its run. All that it said is in the feed once this is dropped.
pub(super) struct Visit<'a> {
    game: Arc<Mutex<Game>>,
    outlet: &'a Outlet,
}

impl Visit<'_> {
    pub fn game(&self) -> MutexGuard<'_, Game> {
        lock(&self.game)
    }

    /// Passes on what is ready.
    pub fn pulse(&self) -> Result<(), Gone> {
        let mut game = self.game();
        if game.paused.elapsed() >= PAUSE {
            game.importer.pause();
            game.paused = Instant::now();
        }
        game.deliver(self.outlet)
    }
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        let mut game = self.game();
        game.importer.drain();
        if !game.importer.is_recognised() {
            let hint = game.importer.hint().map(|hint| format!(": {hint}")).unwrap_or_default();
            game.importer.backlog.warnings.add(format_args!("it sent nothing about a machine{hint}"));
        }
        _ = game.deliver(self.outlet);
    }
}

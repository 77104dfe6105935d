//! A game and its debuggers, over loopback sockets.

mod control;
mod guards;
mod in_process;
mod watching;

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use statescope_recorder::live::{Command, Link, LinkEvent, Status};
use statescope_recorder::{Flow, Recorder, Serve};
use statescope_trace::format::{Block, RunInfo};

use crate::game::Game;
use crate::support::Trace;
use crate::wait::{TIMEOUT, eventually, until};

const ANY_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

fn watching() -> Serve {
    Serve { addr: ANY_PORT, timeout: TIMEOUT * 2, ..Serve::default() }
}

fn steering() -> Serve {
    Serve { control: true, ..watching() }
}

fn served(serve: Serve) -> (Game, SocketAddr) {
    let recorder = Recorder::new();
    (Game::new(&recorder, 2), recorder.serve(serve).unwrap())
}

impl Game {
    /// Plays until a debugger holds it, and returns the frame.
    fn run_until_held(&mut self) -> u64 {
        eventually("the game is held", || (self.frame() == Flow::Paused).then(|| self.recorder.current_frame().0))
    }

    /// Plays the one frame that a debugger is about to allow.
    fn await_release(&mut self) {
        until("the game is released", || self.frame() == Flow::Run);
    }
}

/// A debugger that keeps the blocks of the latest run.
struct Debugger {
    link: Link,
    run: Option<RunInfo>,
    blocks: Vec<Block>,
}

impl Debugger {
    fn connect(addr: SocketAddr, token: Option<&str>) -> Self {
        Self { link: Link::connect(&addr.to_string(), token.map(String::from)), run: None, blocks: Vec::new() }
    }

    fn attach(addr: SocketAddr) -> Self {
        let mut debugger = Self::connect(addr, None);
        debugger.status(|_| true);
        debugger
    }

    #[track_caller]
    fn until<T>(&mut self, mut wanted: impl FnMut(LinkEvent) -> Option<T>) -> T {
        let deadline = std::time::Instant::now() + TIMEOUT;
        loop {
            let event = self.link.events().recv_deadline(deadline).expect("it never happened");
            match &event {
                LinkEvent::Connected(run) if self.run.replace(run.clone()).as_ref() != Some(run) => self.blocks.clear(),
                LinkEvent::Block(block) => self.blocks.push(block.clone()),
                _ => {}
            }
            if let Some(found) = wanted(event) {
                return found;
            }
        }
    }

    #[track_caller]
    fn status(&mut self, wanted: impl Fn(Status) -> bool) -> Status {
        self.until(|event| if let LinkEvent::Status(status) = event { wanted(status).then_some(status) } else { None })
    }

    #[track_caller]
    fn disconnection(&mut self) -> String {
        self.until(|event| if let LinkEvent::Disconnected(reason) = event { Some(reason) } else { None })
    }

    #[track_caller]
    fn refusal(&mut self, sent: Command) -> String {
        self.link.send(sent.clone());
        self.until(|event| match event {
            LinkEvent::Refused { command, reason } => Some((assert_eq!(command, sent), reason).1),
            _ => None,
        })
    }

    /// Returns once the game has dealt with these, which it shows by refusing one more.
    #[track_caller]
    fn command(&mut self, commands: impl IntoIterator<Item = Command>) {
        commands.into_iter().for_each(|command| self.link.send(command));
        self.refusal(Command::Force { machine: statescope_trace::MachineId(999), state: String::new() });
    }

    #[track_caller]
    fn trace_to(&mut self, frame: u64) -> Trace {
        self.status(|status| status.frame.0 == frame);
        Trace::of(&self.blocks)
    }
}

const BRIEF: Duration = Duration::from_millis(1500);

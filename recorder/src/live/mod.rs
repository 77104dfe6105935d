//! A running game and its debuggers, over TCP.
//!
//! The game calls [`Recorder::serve`](crate::Recorder::serve); a debugger holds a [`Link`]. The link is not encrypted.

pub mod auth;
mod control;
mod link;
mod protocol;
mod serve;
mod server;
mod session;

pub use self::link::{Link, LinkEvent};
pub use self::protocol::{Command, Status};
pub use self::serve::{DEFAULT_ADDR, Serve};
pub(crate) use self::server::Server;

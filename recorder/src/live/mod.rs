//! A running game and its debuggers, over TCP or in one process.
//!
//! The game calls [`Recorder::serve`](crate::Recorder::serve); a debugger holds a [`Link`]. The link is not encrypted.

pub mod auth;
mod control;
pub(crate) mod in_process;
mod link;
mod link_decoder;
mod protocol;
mod serve;
mod server;
mod session;

pub use self::in_process::Access;
pub use self::link::{Link, LinkEvent};
pub use self::protocol::{Command, Status};
pub use self::serve::{DEFAULT_ADDR, Serve};
pub(crate) use self::server::Server;

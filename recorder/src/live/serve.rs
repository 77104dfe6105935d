use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use super::protocol;

/// Where a game serves, and a debugger looks for it, unless told otherwise.
pub const DEFAULT_ADDR: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8733);

/// How a game serves debuggers. By default: on this computer only, and read-only.
#[derive(Clone)]
pub struct Serve {
    /// Where to listen. Port 0 picks a free one.
    pub addr: SocketAddr,
    /// Whether debuggers may pause the game, set breakpoints and change its machines.
    pub control: bool,
    /// A secret that debuggers must give. Any address but loopback needs one of 16 characters or more.
    pub token: Option<String>,
    /// How many debuggers may be attached at once. 4 by default.
    pub most_viewers: usize,
    /// How long a debugger may take to introduce itself, stay silent or stop reading. 5 seconds by default.
    pub timeout: Duration,
}

impl Default for Serve {
    fn default() -> Self {
        Self { addr: DEFAULT_ADDR, control: false, token: None, most_viewers: 4, timeout: protocol::TIMEOUT }
    }
}

/// Without the token, which must not end up in a log.
impl std::fmt::Debug for Serve {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Serve").field("addr", &self.addr).field("control", &self.control).finish_non_exhaustive()
    }
}

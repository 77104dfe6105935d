//! Who may connect, for every socket that Statescope opens.

use std::io;
use std::net::{SocketAddr, TcpListener};

/// The shortest token for an address that other computers can reach.
const MIN_TOKEN_CHARS: usize = 16;

/// Listens without blocking. Refuses any address but loopback, unless there is a token of 16 characters or more.
pub fn bind(addr: SocketAddr, token: Option<&str>) -> io::Result<TcpListener> {
    if !addr.ip().to_canonical().is_loopback() && token.is_none_or(|token| token.chars().count() < MIN_TOKEN_CHARS) {
        let why = format!("other computers can reach it, so it needs a token of at least {MIN_TOKEN_CHARS} characters");
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, why));
    }
    let listener = TcpListener::bind(addr)?;
    listener.set_nonblocking(true).map(|()| listener)
}

/// Why a client is turned away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denial {
    /// It gave no token.
    NoToken,
    /// It gave another.
    WrongToken,
}

/// Checks the token that a client gave, if one is `needed`.
pub fn check_token(needed: Option<&str>, given: Option<&str>) -> Result<(), Denial> {
    let Some(needed) = needed else { return Ok(()) };
    let is_right = constant_time_eq::constant_time_eq(needed.as_bytes(), given.ok_or(Denial::NoToken)?.as_bytes());
    is_right.then_some(()).ok_or(Denial::WrongToken)
}

//! The recorder through its public API, with real threads, files, sockets and processes.

#[path = "../../../core/tests/machine/random.rs"]
mod random;
mod replay;
mod support;

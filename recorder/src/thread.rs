use crate::error::Error;

/// Starts a thread with a name, so that a game's profiler can tell whose it is.
pub(crate) fn spawn(name: &str, run: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    std::thread::Builder::new().name(name.to_owned()).spawn(run).map(drop).map_err(Error::Thread)
}

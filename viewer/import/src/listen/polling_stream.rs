use std::io::{self, ErrorKind, Read, Write};
use std::time::Duration;

use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};

/// A connection whose reads wait a moment at most, and then fail with `WouldBlock`.
///
/// A socket's own time limit will not do: on Windows, a read that meets it may lose data.
pub(super) struct PollingStream {
    stream: TcpStream,
    poll: Poll,
    events: Events,
}

impl PollingStream {
    pub const WAIT: Duration = Duration::from_millis(25);

    pub fn new(stream: std::net::TcpStream) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        let (mut stream, poll) = (TcpStream::from_std(stream), Poll::new()?);
        poll.registry().register(&mut stream, Token(0), Interest::READABLE)?;
        Ok(Self { stream, poll, events: Events::with_capacity(1) })
    }

    pub fn peek(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when_ready(|stream| stream.peek(buffer))
    }

    fn when_ready(&mut self, mut read: impl FnMut(&mut TcpStream) -> io::Result<usize>) -> io::Result<usize> {
        match read(&mut self.stream) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            result => return result,
        }
        match self.poll.poll(&mut self.events, Some(Self::WAIT)) {
            Err(error) if error.kind() != ErrorKind::Interrupted => Err(error),
            _ => read(&mut self.stream),
        }
    }
}

impl Read for PollingStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when_ready(|stream| stream.read(buffer))
    }
}

impl Write for PollingStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

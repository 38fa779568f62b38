//! Notes when bytes last moved on a socket, so that a timeout measures silence and not the length
//! of a reply.

use std::io::{self, Read};
use std::net::Shutdown;
#[cfg(unix)]
use std::os::fd::AsFd as AsSocket;
#[cfg(windows)]
use std::os::windows::io::AsSocket;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Instant, sleep_until};

/// What a call gets past its deadline, for an answer that may be on its way.
pub(crate) const GRACE: Duration = Duration::from_millis(500);

/// How long a socket may be silent before a call gives it up.
#[derive(Clone, Copy)]
pub(crate) struct SilenceLimit {
    /// No answer is expected before this.
    pub from: Instant,
    pub silence: Duration,
    /// Past the deadline, a silence of `grace` is already too long.
    pub deadline: Option<Instant>,
    pub grace: Duration,
}

impl SilenceLimit {
    pub(crate) fn of(silence: Duration) -> Self {
        Self { from: Instant::now(), silence, deadline: None, grace: GRACE }
    }

    fn ends(&self, last_traffic: Instant) -> Instant {
        let quiet_since = self.from.max(last_traffic);
        let usual = quiet_since + self.silence;
        self.deadline.map_or(usual, |deadline| usual.min(deadline.max(quiet_since + self.grace)))
    }
}

/// When the other side last showed that it is there.
pub(super) struct Traffic {
    last: Mutex<Instant>,
    has_last_commands: AtomicBool,
}

impl Traffic {
    pub(super) fn last(&self) -> Instant {
        *self.last.lock()
    }

    /// The program is ending, and has sent commands whose replies nobody will read.
    pub(super) fn note_last_commands(&self) {
        self.has_last_commands.store(true, Ordering::Relaxed);
    }

    /// Ends when the socket has been silent for longer than `limit` allows.
    pub(super) async fn silence(&self, limit: SilenceLimit) {
        loop {
            let end = limit.ends(self.last());
            sleep_until(end).await;
            if limit.ends(self.last()) == end {
                return;
            }
        }
    }

    fn note(&self) {
        *self.last.lock() = Instant::now();
    }
}

/// A socket that reports to a [`Traffic`].
pub(super) struct TrackedSocket<S: AsSocket> {
    socket: S,
    traffic: Arc<Traffic>,
    was_full: bool,
}

impl<S: AsSocket> TrackedSocket<S> {
    pub(super) fn new(socket: S) -> (Self, Arc<Traffic>) {
        let last = Mutex::new(Instant::now());
        let traffic = Arc::new(Traffic { last, has_last_commands: AtomicBool::new(false) });
        (Self { socket, traffic: Arc::clone(&traffic), was_full: false }, traffic)
    }

    /// Blocks until the server has read all and hung up, for about [`GRACE`] at most.
    fn wait_for_hang_up(&self) -> io::Result<()> {
        let (socket, started) = (socket2::SockRef::from(&self.socket), std::time::Instant::now());
        socket.shutdown(Shutdown::Write)?;
        socket.set_nonblocking(false)?;
        socket.set_read_timeout(Some(GRACE))?;
        while started.elapsed() < GRACE {
            match (&*socket).read(&mut [0; 4096]) {
                Ok(0) => break,
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}

impl<S: AsSocket> Drop for TrackedSocket<S> {
    /// Lets Redis read the program's last commands, which it would drop once a reply met a closed
    /// socket.
    fn drop(&mut self) {
        if self.traffic.has_last_commands.load(Ordering::Relaxed) {
            let _ = self.wait_for_hang_up();
        }
    }
}

impl<S: AsSocket + AsyncRead + Unpin> AsyncRead for TrackedSocket<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let outcome = Pin::new(&mut self.socket).poll_read(cx, buffer);
        if buffer.filled().len() > before {
            self.traffic.note();
        }
        outcome
    }
}

impl<S: AsSocket + AsyncWrite + Unpin> AsyncWrite for TrackedSocket<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let outcome = Pin::new(&mut self.socket).poll_write(cx, bytes);
        // The kernel takes bytes for a dead peer too. Only new room in a full buffer shows a live one.
        if self.was_full && outcome.is_ready() {
            self.traffic.note();
        }
        self.was_full = outcome.is_pending();
        outcome
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn traffic_extends_the_limit_and_a_deadline_cuts_it_to_the_grace() {
        let from = Instant::now();
        let at = |seconds| from + Duration::from_secs(seconds);
        let limit =
            |deadline| SilenceLimit { from, deadline, ..SilenceLimit::of(Duration::from_secs(5)) };
        assert_eq!(limit(None).ends(at(60)), at(65));
        assert_eq!(limit(Some(at(30))).ends(at(1)), at(6));
        assert_eq!(limit(Some(at(30))).ends(at(28)), at(30));
        assert_eq!(limit(Some(at(30))).ends(at(60)), at(60) + GRACE);
    }
}

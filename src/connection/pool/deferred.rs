//! Commands that must not be written before the call that made them has returned to its caller.
//! Such a command deletes Redis's copy of a value that `take` is about to return.
//!
//! They go out ahead of the client's next command. If none comes in time, a thread writes them,
//! since the caller may be blocking the runtime by then.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::{Duration, Instant};

use futures::future::poll_immediate;
use parking_lot::Mutex;

use super::queued::Queued;

/// Long enough for a call to return, and short because a kill meanwhile doubles a value.
const DELAY: Duration = Duration::from_millis(1);

type Write = Box<dyn FnOnce() -> Queued + Send>;

/// Whose writes to look at, and when.
type Reminder = (Arc<Deferred>, Instant);

/// The way to the one thread that writes overdue commands. `None` if that could not start.
static TIMER: LazyLock<Option<mpsc::Sender<Reminder>>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::channel::<Reminder>();
    let run = move || {
        for (deferred, due) in receiver {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            deferred.write_overdue();
        }
    };
    std::thread::Builder::new().name("redisson-queue-timer".into()).spawn(run).ok().map(|_| sender)
});

#[derive(Default)]
pub(crate) struct Deferred {
    /// False while nothing waits, which spares most commands the lock.
    has_writes: AtomicBool,
    /// Locked until the commands have their place on the socket, so that no later command overtakes.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each with the time at which it is due, the earliest first.
    writes: Vec<(Write, Instant)>,
    has_timer: bool,
}

impl Deferred {
    /// Has `write` called within [`DELAY`]. It must not block, and may send only with
    /// [`enqueue`](crate::connection::Connection::enqueue).
    pub(crate) fn add(self: &Arc<Self>, write: impl FnOnce() -> Queued + Send + 'static) {
        let mut state = self.state.lock();
        state.writes.push((Box::new(write), Instant::now() + DELAY));
        self.has_writes.store(true, Ordering::Release);
        if !state.has_timer {
            self.set_timer(&mut state);
        }
    }

    pub(crate) fn has_writes(&self) -> bool {
        self.has_writes.load(Ordering::Acquire)
    }

    pub(crate) fn write_all(&self) {
        if self.has_writes() {
            drop(self.queue_first(&mut self.state.lock(), usize::MAX));
        }
    }

    /// Runs `attempt`, whose command on the shared socket then goes in one write with those that wait
    /// here. A write and a task for each of them would halve the rate of single takes.
    pub(crate) async fn write_with<R>(&self, mut attempt: Pin<&mut impl Future<Output = R>>) -> R {
        let mut queued = self.queue_first(&mut self.state.lock(), usize::MAX);
        let early = poll_immediate(&mut attempt).await;
        queued.iter_mut().for_each(Queued::write);
        let outcome = match early {
            Some(outcome) => outcome,
            None => attempt.await,
        };
        queued.into_iter().for_each(Queued::finish);
        outcome
    }

    fn write_overdue(self: &Arc<Self>) {
        let (mut state, now) = (self.state.lock(), Instant::now());
        let count = state.writes.partition_point(|(_, due)| *due <= now);
        drop(self.queue_first(&mut state, count));
        self.set_timer(&mut state);
    }

    fn set_timer(self: &Arc<Self>, state: &mut State) {
        let first = state.writes.first().zip(TIMER.as_ref());
        state.has_timer =
            first.is_some_and(|((_, due), timer)| timer.send((Arc::clone(self), *due)).is_ok());
        if !state.has_timer {
            drop(self.queue_first(state, usize::MAX));
        }
    }

    fn queue_first(&self, state: &mut State, count: usize) -> Vec<Queued> {
        let count = count.min(state.writes.len());
        let queued = state.writes.drain(..count).map(|(write, _)| write()).collect();
        self.has_writes.store(!state.writes.is_empty(), Ordering::Release);
        queued
    }
}

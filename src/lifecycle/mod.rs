//! The life of one client: its background tasks, what goes wrong in them, and how they end.
//!
//! `troubles` is what `Client::health` shows, and `unfinished` what `Client::close_timeout` reports.

mod troubles;
mod unfinished;

use std::fmt;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::{EnterGuard, Handle};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TrackedFuture;

pub(crate) use self::troubles::{REMEMBERED, Trouble, Troubles};
pub use self::unfinished::{PoppedValue, Unfinished};
use crate::{Error, Result};

/// How long tasks get to note what they leave undone, once `close` has run out of time.
const AFTER_ABANDONING: Duration = Duration::from_millis(250);
const WAIT_FOR_NOTE: Duration = Duration::from_millis(250);

pub(crate) struct Lifecycle {
    /// Cancelled when `close` is called. Waits end then, and writes under way go on.
    pub closing: CancellationToken,
    /// Cancelled when `close` has run out of time. Every call to Redis fails then.
    pub abandoned: CancellationToken,
    pub troubles: Troubles,
    runtime: Handle,
    tasks: TaskTracker,
    unfinished: Mutex<Unfinished>,
}

impl Lifecycle {
    /// All tasks will run on the current runtime.
    pub(crate) fn new() -> Self {
        Self {
            closing: CancellationToken::new(),
            abandoned: CancellationToken::new(),
            troubles: Troubles::default(),
            runtime: Handle::current(),
            tasks: TaskTracker::new(),
            unfinished: Mutex::default(),
        }
    }

    pub(crate) fn is_closing(&self) -> bool {
        self.closing.is_cancelled()
    }

    pub(crate) fn ensure_open(&self) -> Result<()> {
        if self.is_closing() { Err(Error::closed()) } else { Ok(()) }
    }

    /// Starts a task that `close` waits for. Works on any thread, so also in `Drop`.
    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<T> {
        self.tasks.spawn_on(task, &self.runtime)
    }

    /// Starts a task that `close` cancels.
    pub(crate) fn spawn_until_closing(&self, task: impl Future<Output = ()> + Send + 'static) {
        // Boxed, since the wrapper would otherwise take three times the task's size.
        self.spawn(self.closing.clone().run_until_cancelled_owned(Box::pin(task)));
    }

    /// Starts a write that nothing depends on, and that `close` waits for only a moment.
    pub(crate) fn spawn_note(&self, write: impl Future<Output = ()> + Send + 'static) {
        let (closing, write) = (self.closing.clone(), Box::pin(write));
        self.spawn(async move {
            tokio::select! {
                () = write => {}
                () = async { closing.cancelled().await; sleep(WAIT_FOR_NOTE).await } => {}
            }
        });
    }

    /// Makes `close` wait for a future that is not a task yet.
    pub(crate) fn track<F: Future>(&self, future: F) -> TrackedFuture<F> {
        self.tasks.track_future(future)
    }

    /// Lets a caller on another runtime poll one of our futures.
    pub(crate) fn enter(&self) -> EnterGuard<'_> {
        self.runtime.enter()
    }

    /// Puts something on the list that `Client::health` shows, until the result is dropped.
    pub(crate) fn report(&self, what: impl fmt::Display) -> Trouble {
        self.troubles.report(what)
    }

    /// Adds to the report of `close`, if the client is closing.
    pub(crate) fn note_unfinished(&self, add: impl FnOnce(&mut Unfinished)) {
        if self.is_closing() {
            add(&mut self.unfinished.lock());
        }
    }

    /// Waits for the tasks of a closing client. After `limit`, all their calls fail at once.
    pub(crate) async fn finish(&self, limit: Duration) -> Unfinished {
        self.tasks.close();
        if timeout(limit, self.tasks.wait()).await.is_err() {
            self.abandoned.cancel();
            let _ = timeout(AFTER_ABANDONING, self.tasks.wait()).await;
        }
        Unfinished { running_tasks: self.tasks.len(), ..self.unfinished.lock().clone() }
    }
}

//! Waits with `BLMOVE` on a queue that has nothing to claim.
//!
//! That command moves the next value to the queue's *inbox*, a list from which every claim takes
//! first. So a lost reply loses no value.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use crate::connection::{Fault, Link};
use crate::store::Store;
use crate::worker::state::queue_state::QueueState;
use crate::worker::state::receiver_state::ReceiverState;
use crate::{Error, ErrorKind, Result};

/// The pause after a failure, and so the polling interval on a full Redis, which refuses `BLMOVE`.
pub(super) const PAUSE: Duration = Duration::from_millis(200);
/// While no socket can be had to block on, the wait between dials doubles up to this.
const LONGEST_REDIAL: Duration = Duration::from_secs(5);
/// How long a value may wait in the inbox for a claim of ours. It then goes back to the ready list,
/// where other consumers can get it.
const LONGEST_IN_INBOX: Duration = Duration::from_millis(50);

pub(super) struct IdleWait {
    store: Arc<Store>,
    shared: Arc<ReceiverState>,
    queue_state: Arc<QueueState>,
    state: Mutex<State>,
    wanted: Notify,
}

#[derive(Default)]
struct State {
    has_task: bool,
    /// A `BLMOVE` has been asked for, and has not ended.
    is_blocking: bool,
    /// Why Redis refused the last `BLMOVE`.
    refusal: Option<Error>,
}

impl IdleWait {
    pub(super) fn new(
        store: Arc<Store>,
        shared: Arc<ReceiverState>,
        queue_state: Arc<QueueState>,
    ) -> Self {
        Self { store, shared, queue_state, state: Mutex::default(), wanted: Notify::new() }
    }

    /// Sees to it that a `BLMOVE` is waiting. Fails if Redis refused the last one.
    pub(super) fn ensure_blocking(self: &Arc<Self>) -> Result<()> {
        let mut state = self.state.lock();
        if let Some(refusal) = state.refusal.take() {
            return Err(refusal);
        }
        if !std::mem::replace(&mut state.is_blocking, true) {
            self.queue_state.set_watched(true);
            self.wanted.notify_one();
        }
        if !std::mem::replace(&mut state.has_task, true) {
            drop(state);
            self.shared.spawn(&self.store, Arc::clone(self).run());
        }
        Ok(())
    }

    async fn run(self: Arc<Self>) {
        let mut blocked_on = None;
        tokio::select! {
            () = self.block_whenever_wanted(&mut blocked_on) => {}
            () = self.shared.stop.cancelled() => {}
            () = self.store.lifecycle().closing.cancelled() => {}
        }
        // Only closing its socket ends a BLMOVE. Redis may notice that after our next command, and
        // move a value once more, so the inbox is emptied twice.
        if let Some(link) = blocked_on {
            link.hang_up();
        }
        if self.store.jobs.try_to_empty_inbox().await {
            self.store.jobs.try_to_empty_inbox().await;
        }
    }

    async fn block_whenever_wanted(&self, blocked_on: &mut Option<Link>) {
        let mut redial = Redial::default();
        loop {
            if timeout(LONGEST_IN_INBOX, self.wanted.notified()).await.is_err() {
                if self.queue_state.take_unclaimed() {
                    self.store.jobs.try_to_empty_inbox().await;
                }
                self.wanted.notified().await;
            }
            let outcome = match redial.too_soon() {
                Some(fault) => Err(fault),
                None => {
                    let outcome = self.block(blocked_on).await;
                    redial.note(&outcome, self.store.name());
                    outcome
                }
            };
            if outcome.is_err() {
                sleep(PAUSE).await;
            }
            self.conclude(outcome);
        }
    }

    /// Runs one `BLMOVE`, and says whether that moved a value.
    async fn block(&self, blocked_on: &mut Option<Link>) -> Result<bool, Fault> {
        let link = blocked_on.insert(self.store.check_out().await?);
        let outcome = self.store.jobs.block(link).await;
        if let Some(link) = blocked_on.take() {
            self.store.check_in(link);
        }
        outcome
    }

    fn conclude(&self, outcome: Result<bool, Fault>) {
        let mut state = self.state.lock();
        state.is_blocking = false;
        self.queue_state.set_watched(false);
        if !matches!(outcome, Ok(false)) {
            self.queue_state.note_move(outcome.is_ok());
        }
        match outcome {
            Ok(_) => self.shared.has_worked.store(true, Ordering::Relaxed),
            Err(Fault::Refused(error)) if error.kind() != ErrorKind::OutOfMemory => {
                state.refusal = Some(error.explained("workers need the BLMOVE of Redis 6.2"));
            }
            Err(_) => {}
        }
        self.shared.changed.notify_waiters();
    }
}

/// Spaces out `BLMOVE`s that cannot run, as at `maxclients`. The queue is polled in between.
#[derive(Default)]
struct Redial {
    last_failure: Option<(Instant, Error)>,
    wait: Duration,
}

impl Redial {
    /// The last failure again, until it is time for another try.
    fn too_soon(&self) -> Option<Fault> {
        let (when, error) = self.last_failure.as_ref()?;
        (when.elapsed() < self.wait).then(|| Fault::NotRun(error.clone()))
    }

    fn note(&mut self, outcome: &Result<bool, Fault>, queue: &str) {
        let Err(Fault::NotRun(error) | Fault::Lost(error)) = outcome else {
            *self = Self::default();
            return;
        };
        if self.last_failure.replace((Instant::now(), error.clone())).is_none() {
            tracing::warn!(queue, %error, "cannot block on the queue; polling it instead");
        }
        self.wait = (2 * self.wait).clamp(PAUSE, LONGEST_REDIAL);
    }
}

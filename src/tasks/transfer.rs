//! The transfer task: moves what is due, then sleeps until the next deadline.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::alarm::Alarm;
use super::standby::{Occasion, Standby};
use crate::lifecycle::Trouble;
use crate::store::{Store, Transferred};
use crate::telemetry::{Counter, Gauge};
use crate::{Error, ErrorKind, Result, clock};

/// Entries in one call while the order list is cheap to keep: a script of a few milliseconds.
const SMALL_BATCH: usize = 1000;
/// Entries in one call that has to pass over the order list anyway.
const LARGE_BATCH: usize = 8000;
/// The longest sleep with no subscription, and the pause after an error.
const DEAF_INTERVAL: Duration = Duration::from_secs(1);
/// A lag of more milliseconds than this is logged.
const REPORTED_LAG: i64 = 5000;

pub(crate) struct Transfer {
    store: Arc<Store>,
    /// False if the client runs no transfer tasks.
    is_enabled: bool,
    /// When any transfer of this client last worked.
    last_success: Arc<AtomicI64>,
    alarm: Arc<Alarm>,
    /// Each [`KeepRunning`] holds a clone.
    handles: Arc<()>,
}

/// While one exists, the task goes on even if nothing is pending.
pub(super) struct KeepRunning {
    _handle: Arc<()>,
}

/// One call of the transfer script.
struct Pass {
    moved: usize,
    /// The clock that the call went by.
    now: i64,
    next: Option<i64>,
    /// How overdue the first entry was.
    lag: i64,
    /// How many entries the next call should ask for.
    next_batch: usize,
    /// A consumer gets one command in between two scripts, so a long one is followed by a pause.
    rest: Duration,
}

/// A run of failed transfers.
struct Failing {
    wrong_type_since: Option<Instant>,
    _trouble: Trouble,
}

impl Transfer {
    pub(super) fn new(store: Arc<Store>, is_enabled: bool, last_success: Arc<AtomicI64>) -> Self {
        Self { store, is_enabled, last_success, alarm: Arc::default(), handles: Arc::default() }
    }

    pub(super) fn keep_running(&self) -> KeepRunning {
        KeepRunning { _handle: Arc::clone(&self.handles) }
    }

    /// Starts the task, unless it runs already.
    pub(crate) fn start(self: &Arc<Self>) {
        if self.is_enabled && self.alarm.enlist_task() {
            self.store.lifecycle().spawn_until_closing(Arc::clone(self).run());
        }
    }

    /// Tells our own task directly, so that it needs no pub/sub for what this client offers.
    pub(crate) fn expect_deadline(self: &Arc<Self>, deadline: i64) {
        self.alarm.ring(deadline);
        self.start();
    }

    /// Moves all that is due at the time of the call, and counts it.
    pub(crate) async fn move_all_due(&self) -> Result<usize> {
        let now = clock::now();
        let mut batch = SMALL_BATCH;
        let mut moved = 0;
        loop {
            let pass = self.pass(now, batch).await.map_err(|error| error.after_changing(moved))?;
            batch = pass.next_batch;
            moved += pass.moved;
            if pass.next.is_none_or(|next| next > now) {
                return Ok(moved);
            }
            pass.rest().await;
        }
    }

    async fn run(self: Arc<Self>) {
        let queue = self.store.name();
        let subscription = self.store.pending.listen(self.alarm.clone());
        let fallback = self.store.settings().fallback_interval;
        let mut standby = Standby::default();
        let mut occasion = Occasion::Other;
        let mut batch = SMALL_BATCH;
        let mut failing = None;
        let mut is_behind = false;
        loop {
            self.alarm.reset();
            let pass = match self.pass(clock::now(), batch).await {
                Ok(pass) if pass.next.is_none() && self.end_if_unwanted() => return,
                Ok(pass) => pass,
                Err(error) if self.gives_up_at(&error, &mut failing) => return,
                Err(_) => {
                    sleep(fallback.min(DEAF_INTERVAL)).await;
                    continue;
                }
            };
            if failing.take().is_some() {
                tracing::info!(queue, "transfers work again");
            }
            if pass.lag > REPORTED_LAG && !is_behind {
                tracing::warn!(queue, lag_ms = pass.lag, "values are overdue; catching up");
            }
            is_behind = pass.lag > REPORTED_LAG;
            batch = pass.next_batch;
            standby.observe(occasion, pass.moved, pass.lag);
            pass.rest().await;

            let lateness = standby.lateness();
            let longest =
                if subscription.is_confirmed() { fallback } else { fallback.min(DEAF_INTERVAL) };
            occasion = match self.alarm.sleep(pass.next, lateness, longest).await {
                _ if lateness > 0 => Occasion::Covering,
                Some(deadline) if deadline > pass.now => Occasion::OnTime,
                _ => Occasion::Other,
            };
        }
    }

    async fn pass(&self, now: i64, batch: usize) -> Result<Pass> {
        let queue = self.store.name();
        let started = Instant::now();
        let Transferred { moved, junk, first, next, wasted_reads } =
            self.store.pending.transfer(now, batch).await?;

        let lag = first.map_or(0, |first| now.saturating_sub(first));
        if junk > 0 {
            let key = self.store.junk_key();
            tracing::warn!(queue, junk, key, "set aside entries that are in neither layout");
        }
        if moved > 0 {
            tracing::debug!(queue, moved, lag_ms = lag, "transferred");
        }
        Counter::Transferred.add(queue, moved);
        Gauge::TransferLag.set(queue, lag as f64 / 1000.0);
        self.last_success.store(clock::now(), Ordering::Relaxed);

        let mut pass =
            Pass { moved, now, next, lag, next_batch: SMALL_BATCH, rest: Duration::ZERO };
        if wasted_reads > moved {
            pass.next_batch = LARGE_BATCH;
            pass.rest = (started.elapsed() / 16).min(DEAF_INTERVAL);
        }
        Ok(pass)
    }

    /// Reports a failed transfer, and says whether the task is to end.
    fn gives_up_at(&self, error: &Error, failing: &mut Option<Failing>) -> bool {
        if error.kind() == ErrorKind::Closed {
            return true;
        }
        let queue = self.store.name();
        Counter::TransferErrors.add(queue, 1);
        let failing = failing.get_or_insert_with(|| {
            tracing::error!(queue, %error, "cannot transfer; trying again");
            let report = format_args!("cannot transfer {queue:?}: {error}");
            Failing { wrong_type_since: None, _trouble: self.store.lifecycle().report(report) }
        });
        if error.kind() != ErrorKind::WrongType {
            failing.wrong_type_since = None;
            return false;
        }
        // A key of the wrong type does not mend itself, so it ends a task that no handle is left for.
        let since = failing.wrong_type_since.get_or_insert_with(Instant::now);
        let gives_up =
            since.elapsed() >= self.store.settings().retry_timeout && self.end_if_unwanted();
        if gives_up {
            tracing::error!(queue, %error, "ending the transfers of a dropped queue");
        }
        gives_up
    }

    fn end_if_unwanted(&self) -> bool {
        self.alarm.discharge_task(|| Arc::strong_count(&self.handles) > 1)
    }
}

impl Pass {
    async fn rest(&self) {
        if self.rest >= Duration::from_millis(1) {
            sleep(self.rest).await;
        }
    }
}

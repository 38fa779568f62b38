//! The transfer task: moves what is due, then sleeps until the next deadline.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use super::Core;
use crate::connection::{Listener, Trouble};
use crate::layout::scripts;
use crate::telemetry::{Counter, Gauge};
use crate::{Error, ErrorKind, Result, clock};

/// Entries in one call while the order list is cheap to keep: a script of a few milliseconds.
const SMALL_BATCH: usize = 1000;
/// Entries in one call that has to pass over the order list anyway.
const LARGE_BATCH: usize = 8000;
const BYTES_PER_ENTRY: usize = 2048;
/// The longest sleep with no subscription, and the pause after an error.
const DEAF_INTERVAL: Duration = Duration::from_secs(1);
const REPORTED_LAG: i64 = 5000;

/// Tells the task of deadlines. It can only ever shorten the task's sleep.
#[derive(Default)]
pub(super) struct Alarm {
    state: Mutex<AlarmState>,
    rung: Notify,
}

#[derive(Default)]
struct AlarmState {
    /// The earliest deadline heard of since the task's last run began.
    heard: Option<i64>,
    running: bool,
}

impl Alarm {
    fn ring(&self, deadline: i64) {
        let mut state = self.state.lock();
        if state.heard.is_none_or(|heard| deadline < heard) {
            state.heard = Some(deadline);
            self.rung.notify_one();
        }
    }
}

impl Listener for Alarm {
    fn subscribed(&self) {
        self.ring(0);
    }

    fn message(&self, payload: &[u8]) {
        match str::from_utf8(payload).ok().and_then(|text| text.parse().ok()) {
            Some(deadline) => self.ring(deadline),
            None => tracing::debug!("ignoring a wake-up message that is no deadline"),
        }
    }
}

/// What one call of the script did.
struct Run {
    moved: usize,
    /// The clock that the call went by.
    now: i64,
    next: Option<i64>,
    /// How overdue the first entry was.
    lag: i64,
    /// How many entries the next call should ask for.
    batch: usize,
    /// A consumer gets one command in between two scripts, so a long one is followed by a pause.
    rest: Duration,
}

/// Keeps many processes from all running for every deadline: one that keeps finding the work done
/// comes late for a while, and so only covers for the others.
#[derive(Default)]
struct Standby {
    misses: u32,
    until: Option<Instant>,
}

impl Standby {
    /// One miss may be no more than a cancelled entry.
    const MISSES: u32 = 2;
    /// Lag that shows that nobody else is on time.
    const UNATTENDED: i64 = 30;

    fn is_on(&self) -> bool {
        self.until.is_some_and(|until| Instant::now() < until)
    }

    fn lateness(&self) -> i64 {
        if self.is_on() { fastrand::i64(50..100) } else { 0 }
    }

    /// `expected` says that the run was for a deadline which no earlier run of ours could have met.
    fn observe(&mut self, run: &Run, expected: bool, came_late: bool) {
        if run.moved > 0 && (!came_late || run.lag > Self::UNATTENDED) {
            *self = Self::default();
        } else if run.moved == 0 && expected && !came_late {
            self.misses = self.misses.saturating_add(1);
            if self.misses >= Self::MISSES {
                self.until = Some(Instant::now() + Duration::from_millis(fastrand::u64(500..900)));
            }
        }
    }
}

impl Core {
    pub(crate) fn start_transfers(self: &Arc<Self>) {
        if self.context.options.transfer
            && !std::mem::replace(&mut self.alarm.state.lock().running, true)
        {
            let closing = self.connection().closing.clone();
            self.connection()
                .spawn(closing.run_until_cancelled_owned(Arc::clone(self).run_transfers()));
        }
    }

    /// Tells our own task directly, so that it needs no pub/sub for what this client offers.
    pub(super) fn expect_deadline(self: &Arc<Self>, deadline: i64) {
        self.alarm.ring(deadline);
        self.start_transfers();
    }

    /// Moves all that is due at the time of the call.
    pub(super) async fn transfer_due(&self) -> Result<usize> {
        let (now, mut batch, mut moved) = (clock::now(), SMALL_BATCH, 0);
        loop {
            let run =
                self.transfer(now, batch).await.map_err(|error| error.after_changing(moved))?;
            (batch, moved) = (run.batch, moved + run.moved);
            if run.next.is_none_or(|next| next > now) {
                return Ok(moved);
            }
            run.rest().await;
        }
    }

    async fn transfer(&self, now: i64, batch: usize) -> Result<Run> {
        let request = self.keys.pending_script(&scripts::TRANSFER, &[&self.keys.junk]);
        let request =
            request.arg(now).arg(batch).arg(batch * BYTES_PER_ENTRY).arg(&self.keys.channel);
        let started = Instant::now();
        let (moved, junk, first, next, wasted): (usize, usize, i64, i64, usize) =
            self.call(request.repeatable()).await?;

        let lag = if first < 0 { 0 } else { now.saturating_sub(first) };
        if junk > 0 {
            let key = &self.keys.junk;
            tracing::warn!(
                queue = self.name,
                junk,
                key,
                "set aside entries that are in neither layout"
            );
        }
        if moved > 0 {
            tracing::debug!(queue = self.name, moved, lag_ms = lag, "transferred");
        }
        Counter::Transferred.add(&self.name, moved);
        Gauge::TransferLag.set(&self.name, lag as f64 / 1000.0);
        self.context.last_transfer.store(clock::now(), Ordering::Relaxed);

        let scattered = wasted > moved;
        Ok(Run {
            moved,
            now,
            next: (next >= 0).then_some(next),
            lag,
            batch: if scattered { LARGE_BATCH } else { SMALL_BATCH },
            rest: if scattered {
                (started.elapsed() / 16).min(DEAF_INTERVAL)
            } else {
                Duration::ZERO
            },
        })
    }

    async fn run_transfers(self: Arc<Self>) {
        let subscription = self.context.subscriber.listen(&self.keys.channel, self.alarm.clone());
        let fallback = self.connection().settings().fallback_interval;
        let (mut standby, mut batch) = (Standby::default(), SMALL_BATCH);
        let mut failing: Option<Trouble> = None;
        let mut wrong_type_since = None;
        let mut behind = false;
        let (mut expected, mut came_late) = (false, false);
        loop {
            self.alarm.state.lock().heard = None;
            let run = match self.transfer(clock::now(), batch).await {
                Ok(run) if run.next.is_none() && self.stop_if_unwanted() => return,
                Ok(run) => run,
                Err(error) if error.kind() == ErrorKind::Closed => return,
                Err(error) => {
                    Counter::TransferErrors.add(&self.name, 1);
                    failing.get_or_insert_with(|| {
                        tracing::error!(queue = self.name, %error, "cannot transfer; trying again");
                        let report = format!("cannot transfer {:?}: {error}", self.name);
                        self.connection().report(report)
                    });
                    wrong_type_since = (error.kind() == ErrorKind::WrongType)
                        .then(|| wrong_type_since.unwrap_or_else(Instant::now));
                    if wrong_type_since.is_some_and(|since| self.gives_up(&error, since)) {
                        return;
                    }
                    sleep(fallback.min(DEAF_INTERVAL)).await;
                    continue;
                }
            };
            wrong_type_since = None;
            if failing.take().is_some() {
                tracing::info!(queue = self.name, "transfers work again");
            }
            if run.lag > REPORTED_LAG && !behind {
                tracing::warn!(
                    queue = self.name,
                    lag_ms = run.lag,
                    "values are overdue; catching up"
                );
            }
            (behind, batch) = (run.lag > REPORTED_LAG, run.batch);
            standby.observe(&run, expected, came_late);
            run.rest().await;

            let lateness = standby.lateness();
            let longest =
                if subscription.is_confirmed() { fallback } else { fallback.min(DEAF_INTERVAL) };
            let deadline = self.sleep_until_due(run.next, lateness, longest).await;
            (expected, came_late) =
                (deadline.is_some_and(|deadline| deadline > run.now), lateness > 0);
        }
    }

    /// A key of the wrong type does not mend itself, so it ends a task that no handle is left for.
    fn gives_up(&self, error: &Error, failing_since: Instant) -> bool {
        let gives_up = failing_since.elapsed() >= self.connection().settings().retry_timeout
            && self.stop_if_unwanted();
        if gives_up {
            tracing::error!(queue = self.name, %error, "ending the transfers of a dropped queue");
        }
        gives_up
    }

    /// Decided under the alarm's lock: an offer either is seen here or starts a new task.
    fn stop_if_unwanted(&self) -> bool {
        let mut state = self.alarm.state.lock();
        state.running = state.heard.is_some() || Arc::strong_count(&self.handles) > 1;
        !state.running
    }

    /// Returns the deadline that ended the sleep, or `None` if `longest` did.
    async fn sleep_until_due(
        &self,
        next: Option<i64>,
        lateness: i64,
        longest: Duration,
    ) -> Option<i64> {
        let started = Instant::now();
        loop {
            let deadline = next.into_iter().chain(self.alarm.state.lock().heard).min();
            let until_due = deadline
                .map_or(Duration::MAX, |at| clock::until(at.max(0).saturating_add(lateness)));
            let until_fallback = longest.saturating_sub(started.elapsed());
            if until_due.is_zero() {
                return deadline;
            }
            if until_fallback.is_zero() {
                return None;
            }
            let _ = tokio::time::timeout(until_due.min(until_fallback), self.alarm.rung.notified())
                .await;
        }
    }
}

impl Run {
    async fn rest(&self) {
        if self.rest >= Duration::from_millis(1) {
            sleep(self.rest).await;
        }
    }
}

//! Lets a task sleep until the earliest deadline that anyone tells it of, and knows whether that
//! task runs. Deadlines are in epoch milliseconds.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use crate::clock;

#[derive(Default)]
pub(super) struct Alarm {
    state: Mutex<State>,
    changed: Notify,
}

/// Under one lock, so that a new deadline either keeps a task from ending, or finds that it has ended.
#[derive(Default)]
struct State {
    /// The earliest deadline heard of since the task last went to Redis.
    earliest: Option<i64>,
    has_task: bool,
}

impl Alarm {
    /// Shortens the task's sleep to `deadline`, and never lengthens it. Zero wakes the task at once. The same
    /// deadline again has the task read the clock anew, which may have jumped.
    pub(super) fn wake_at(&self, deadline: i64) {
        let mut state = self.state.lock();
        if state.earliest.is_none_or(|earliest| deadline <= earliest) {
            state.earliest = Some(deadline);
            self.changed.notify_one();
        }
    }

    /// Forgets the deadlines so far. Call this just before asking Redis, whose reply will cover them.
    pub(super) fn reset(&self) {
        self.state.lock().earliest = None;
    }

    /// True if no task was running, so that the caller has to start one.
    pub(super) fn mark_started(&self) -> bool {
        !std::mem::replace(&mut self.state.lock().has_task, true)
    }

    /// True if the task has to end now: no deadline has come since the reset, and `is_wanted` says no.
    pub(super) fn try_to_end(&self, is_wanted: impl FnOnce() -> bool) -> bool {
        let mut state = self.state.lock();
        state.has_task = state.earliest.is_some() || is_wanted();
        !state.has_task
    }

    /// Sleeps until `lateness` milliseconds after `next`, or after any earlier deadline that it is
    /// told of. A negative `lateness` wakes early. Gives that deadline, or `None` if `longest`
    /// passes first.
    pub(super) async fn sleep(
        &self,
        next: Option<i64>,
        lateness: i64,
        longest: Duration,
    ) -> Option<i64> {
        let started = Instant::now();
        loop {
            let deadline = next.into_iter().chain(self.state.lock().earliest).min();
            let until_due = match deadline {
                Some(deadline) => clock::until(deadline.max(0).saturating_add(lateness).max(0)),
                None => Duration::MAX,
            };
            let until_fallback = longest.saturating_sub(started.elapsed());
            if until_due.is_zero() {
                return deadline;
            }
            if until_fallback.is_zero() {
                return None;
            }
            let _ = timeout(until_due.min(until_fallback), self.changed.notified()).await;
        }
    }
}

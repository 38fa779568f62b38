//! Waits for something that Redisson announces on a channel: a free lock, or room in a queue.
//!
//! The calls of one client that wait for the same thing stand in line, and only the first asks Redis.
//! So an announcement costs one call, however many wait.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout_at};

use crate::connection::{Connection, Listener, Subscription};
use crate::{Error, Result};

/// How often Redis is asked where an announcement may not reach us: while we are not subscribed, and
/// on a Cluster, where Java announces with `SPUBLISH`.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// What one try gave.
pub(crate) enum Try<R> {
    Done(R),
    /// It is worth another try after this long, even if nothing is announced.
    NotYet(Option<Duration>),
}

/// The waits of one client, by the name of their channel.
#[derive(Default)]
pub(crate) struct ChannelWaits(Mutex<HashMap<String, Weak<ChannelWait>>>);

struct ChannelWait {
    /// Tokio's mutex serves in order of arrival.
    line: tokio::sync::Mutex<()>,
    announcements: Arc<Announcements>,
    subscription: Subscription,
}

/// Wakes the call that is first in line.
#[derive(Default)]
struct Announcements(Notify);

impl Listener for Announcements {
    fn subscribed(&self) {
        self.0.notify_waiters();
    }

    fn message(&self, _: &[u8]) {
        self.0.notify_waiters();
    }
}

impl ChannelWaits {
    /// Calls `try_once` now, and again after each announcement on `channel`, until it is done.
    /// Gives `None` at the `deadline`, but waits for a try that is under way then. The future
    /// `channel` is only polled if the call has to wait.
    pub(crate) async fn wait<R, F: Future<Output = Result<Try<R>>>>(
        &self,
        connection: &Connection,
        channel: impl Future<Output = Result<String>>,
        deadline: Option<Instant>,
        try_once: impl Fn() -> F,
    ) -> Result<Option<R>> {
        if let Try::Done(result) = try_once().await? {
            return Ok(Some(result));
        }
        if has_passed(deadline) {
            return Ok(None);
        }
        let wait = self.wait_for(connection, &channel.await?);
        let Some(_first_in_line) = until(connection, deadline, wait.line.lock()).await? else {
            return Ok(None);
        };
        loop {
            let announced = wait.announcements.0.notified();
            let worth_a_try_in = match try_once().await? {
                Try::Done(result) => return Ok(Some(result)),
                Try::NotYet(span) => span.unwrap_or(Duration::MAX),
            };
            let fallback = connection.settings().fallback_interval;
            let hears_all = wait.subscription.is_confirmed() && !connection.topology.is_cluster();
            let interval = if hears_all { fallback } else { fallback.min(POLL_INTERVAL) };
            let next_try = async {
                tokio::select! {
                    () = announced => {}
                    () = sleep(worth_a_try_in.min(interval)) => {}
                }
            };
            if has_passed(deadline) || until(connection, deadline, next_try).await?.is_none() {
                return Ok(None);
            }
        }
    }

    fn wait_for(&self, connection: &Connection, channel: &str) -> Arc<ChannelWait> {
        let mut waits = self.0.lock();
        if let Some(wait) = waits.get(channel).and_then(Weak::upgrade) {
            return wait;
        }
        // Ended waits are dropped only when the map would otherwise grow, which is O(1) on average.
        if waits.len() == waits.capacity() {
            waits.retain(|_, wait| wait.strong_count() > 0);
            let alive = waits.len();
            waits.reserve(alive);
        }
        let announcements = Arc::new(Announcements::default());
        let subscription = connection.subscriber.listen(channel, announcements.clone());
        let line = tokio::sync::Mutex::default();
        let wait = Arc::new(ChannelWait { line, announcements, subscription });
        waits.insert(channel.to_owned(), Arc::downgrade(&wait));
        wait
    }
}

fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

/// Gives `None` at the `deadline`, and fails if the client is closed first.
async fn until<R>(
    connection: &Connection,
    deadline: Option<Instant>,
    event: impl Future<Output = R>,
) -> Result<Option<R>> {
    let in_time = async {
        match deadline {
            Some(deadline) => timeout_at(deadline, event).await.ok(),
            None => Some(event.await),
        }
    };
    connection.lifecycle.closing.run_until_cancelled(in_time).await.ok_or_else(Error::closed)
}

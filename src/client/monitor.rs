//! Checks a client in the background, for probes and for gauges.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::{FutureExt, StreamExt, stream};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::handle::Client;
use super::health::{self, Health};
use super::state::{ClientState, MasterCheck};
use crate::Result;
use crate::inspect::{Inspector, set_gauges};
use crate::telemetry::Gauge;

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
const COUNT_INTERVAL: Duration = Duration::from_secs(2);
/// Very many queues are counted less often, so that idle ones cost Redis little.
const REST_FOR_EACH_QUEUE: Duration = Duration::from_millis(5);
/// A check that is older than this shows nothing about the present.
const STALE_AFTER: Duration = Duration::from_secs(4);
const QUEUES_AT_ONCE: usize = 16;

/// Answers a probe at once, from checks that run in the background. Made by [`Client::monitor`].
#[derive(Clone)]
pub struct Monitor(Arc<ClientState>);

impl Client {
    /// Starts to check this client's health every second, until the client is closed. A second call
    /// starts nothing new, and returns another handle to the same checks.
    ///
    /// With the `metrics` feature, this one call also keeps fresh all the gauges that the manual's
    /// alert rules use: the client's own, and every 2 s those of each queue that the client has open,
    /// also through a pattern. With over 400 queues it takes longer: 5 s for each 1,000.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let monitor = client.monitor();
    /// // In the handler of a readiness probe:
    /// let health = monitor.health();
    /// let status = if health.connected { 200 } else { 503 };
    /// println!("{status} {}", serde_json::to_string(&health)?);
    /// # Ok(()) });
    /// ```
    pub fn monitor(&self) -> Monitor {
        let monitor = Monitor(Arc::clone(&self.0));
        if !self.0.monitor.is_started.swap(true, Ordering::Relaxed) {
            self.0.connection().lifecycle.spawn(monitor.clone().run(self.inspector()));
        }
        monitor
    }
}

impl Monitor {
    /// Returns the client's health as far as it is known now. This sends nothing, and never waits.
    ///
    /// What is not known counts as bad: [`connected`](Health::connected) is false until the first
    /// check has ended, and whenever the last check is over 4 s old.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let monitor = client.monitor();
    /// client.close().await;
    /// assert!(!monitor.health().connected);
    /// # Ok(()) });
    /// ```
    pub fn health(&self) -> Health {
        let unknown = |why: String| MasterCheck { failures: vec![why], clock_skew_millis: None };
        let check = match self.0.monitor.last_check.lock().clone() {
            None => unknown("the first check of Redis has not ended yet".into()),
            Some((at, check)) if at.elapsed() > STALE_AFTER && check.failures.is_empty() => {
                unknown(format!("no check of Redis has ended for {} s", at.elapsed().as_secs()))
            }
            Some((_, check)) => check,
        };
        Health::from_check(&self.0, check)
    }

    /// Also keeps the gauges of `queue` fresh, whether or not the client has it open. Without the
    /// `metrics` feature this has no effect.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    /// [valid name](Inspector#queue-names).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// client.monitor().include("a-queue-that-java-runs")?;
    /// # Ok(()) });
    /// ```
    #[doc(hidden)] // For `stats --watch`.
    pub fn include(&self, queue: &str) -> Result<()> {
        self.0.catalog.open(queue)?;
        self.0.monitor.queues.lock().insert(queue.to_owned());
        Ok(())
    }

    async fn run(self, inspector: Inspector) {
        // Two loops, since in an outage a count takes the whole retry timeout, and checks must go on.
        tokio::select! {
            () = self.keep_checking() => {}
            () = self.keep_counting(&inspector), if cfg!(feature = "metrics") => {}
            () = self.0.connection().lifecycle.closing.cancelled() => {}
        }
        self.health().set_gauges();
    }

    async fn keep_checking(&self) {
        loop {
            let check = health::check(&self.0).await;
            // The sooner a recovery shows, the sooner a service is ready.
            let pause = if check.failures.is_empty() { CHECK_INTERVAL } else { CHECK_INTERVAL / 4 };
            *self.0.monitor.last_check.lock() = Some((Instant::now(), check));
            self.health().set_gauges();
            sleep(pause).await;
        }
    }

    async fn keep_counting(&self, inspector: &Inspector) {
        let mut counted = BTreeSet::<String>::new();
        let noted = Mutex::default();
        loop {
            let mut queues = self.0.registry.names();
            queues.extend(self.0.monitor.queues.lock().iter().cloned());
            // The `metrics` facade cannot remove the gauges of a closed queue, so set them to NaN.
            for closed in counted.difference(&queues) {
                Gauge::Up.set(closed, f64::NAN);
                set_gauges(closed, None);
            }
            let count = |queue: String| count(inspector, queue, &noted).map(drop);
            stream::iter(queues.clone()).for_each_concurrent(QUEUES_AT_ONCE, count).await;
            let rest =
                REST_FOR_EACH_QUEUE.saturating_mul(queues.len().try_into().unwrap_or(u32::MAX));
            counted = queues;
            sleep(rest.max(COUNT_INTERVAL)).await;
        }
    }
}

/// Sets the gauges of `queue`. Where only Java makes values ready, this also notes when it sees them, so that
/// they get an age. `noted` has the queues for which it did so last time, since their emptying has to be noted too.
async fn count(
    inspector: &Inspector,
    queue: String,
    noted: &Mutex<BTreeSet<String>>,
) -> Result<()> {
    let needs_notes = if inspector.stats(&queue).await?.oldest_ready_is_exact {
        noted.lock().remove(&queue)
    } else {
        noted.lock().insert(queue.clone());
        true
    };
    if needs_notes {
        inspector.catalog.open(&queue)?.ready.update_notes().await?;
    }
    Ok(())
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").finish_non_exhaustive()
    }
}

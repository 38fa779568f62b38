//! Reads a queue's newest values now and then, as evidence of the format that a write has to fit.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::Result;
use crate::codec::fit::Evidence;
use crate::store::{Newest, Store};

/// A write has a sample of this age replaced in the background.
const REFRESH: Duration = Duration::from_secs(5);
/// Java's values count for this long after they were last seen in the queue.
const JAVA_COUNTS_FOR: Duration = Duration::from_secs(3600);

/// What the queue showed of its format at one moment.
pub(crate) struct Sample {
    pub evidence: Evidence,
    pub at: Instant,
    java_seen_at: Instant,
    /// Reading it cost Redis so much that it is not refreshed in the background.
    was_costly: bool,
}

/// Keeps the last sample of one queue, for all of its handles.
pub(crate) struct NewestValues {
    store: Arc<Store>,
    last: Mutex<Option<Arc<Sample>>>,
    is_refreshing: AtomicBool,
}

impl NewestValues {
    pub(super) fn new(store: Arc<Store>) -> Self {
        Self { store, last: Mutex::default(), is_refreshing: AtomicBool::new(false) }
    }

    pub(crate) fn last(&self) -> Option<Arc<Sample>> {
        self.last.lock().clone()
    }

    /// Reads a new sample for a write whose retry timeout counts from `since`. `None` if Redis is away.
    pub(crate) async fn read_now(&self, since: Instant) -> Option<Arc<Sample>> {
        let started = Instant::now();
        self.keep(self.store.samples.newest(since).await, started)
    }

    /// Reads a new sample in the background, if `last` is old enough.
    pub(crate) fn refresh(self: &Arc<Self>, last: &Sample, now: Instant) {
        if last.was_costly
            || now < last.at + REFRESH
            || self.is_refreshing.swap(true, Ordering::Relaxed)
        {
            return;
        }
        let this = Arc::clone(self);
        self.store.lifecycle().spawn_until_closing(async move {
            this.keep(this.store.samples.newest_if_reachable().await, now);
            this.is_refreshing.store(false, Ordering::Relaxed);
        });
    }

    fn keep(&self, newest: Result<Newest>, at: Instant) -> Option<Arc<Sample>> {
        let newest = match newest {
            Ok(newest) => newest,
            Err(error) if error.is_outage() => return None,
            // As when an ACL forbids it. With no evidence, the caller is trusted.
            Err(error) => {
                tracing::debug!(queue = self.store.name(), %error, "cannot read the queue's format");
                Newest::default()
            }
        };
        let mut evidence = Evidence::new(newest.sample);
        let mut java_seen_at = at;
        if let Some(last) = self.last().filter(|last| at < last.java_seen_at + JAVA_COUNTS_FOR) {
            if !evidence.has_javas() {
                java_seen_at = last.java_seen_at;
            }
            evidence = evidence.with_javas_of(&last.evidence);
        }
        let sample = Arc::new(Sample { evidence, at, java_seen_at, was_costly: newest.was_costly });
        *self.last.lock() = Some(Arc::clone(&sample));
        Some(sample)
    }
}

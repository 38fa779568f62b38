//! Hands out deliveries from one queue or several.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Delivery;
use super::settler::{Lease, Verdict};
use super::source::{Claimed, Hub, Source, Terms};
use crate::sharded::rotation;
use crate::{BlockingQueue, Error, ErrorKind, Result};

/// Receives values with a lease, from [`BlockingQueue::receiver`]. Clones share one blocked socket
/// for each queue.
///
/// Receiving is cancel-safe. A value that does not decode becomes a dead letter at once.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = redisson_queue::testing::RedisServer::start()?;
/// # let client = redisson_queue::Client::connect(server.url()).await?;
/// use std::time::Duration;
///
/// let queue = client.blocking_queue("calls", redisson_queue::codec::LongCodec)?;
/// queue.put(&7).await?;
/// let receiver = queue.receiver().lease(Duration::from_secs(10));
///
/// receiver.receive().await?.retry(Duration::ZERO, "the line was busy").await?;
/// let delivery = receiver.receive().await?;
/// assert_eq!((*delivery.value(), delivery.attempt()), (7, 2));
/// delivery.ack().await?;
/// # Ok(()) }
/// ```
#[must_use]
pub struct Receiver<T> {
    shared: Arc<Shared<T>>,
    pub(super) terms: Terms,
}

struct Shared<T> {
    queues: Vec<(BlockingQueue<T>, Arc<Source>)>,
    hub: Arc<Hub>,
    turn: AtomicUsize,
    failing: AtomicBool,
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        self.hub.stop.cancel();
    }
}

impl<T: 'static> Receiver<T> {
    pub(crate) fn new(queues: Vec<BlockingQueue<T>>) -> Self {
        let hub = Arc::<Hub>::default();
        let with_source = |queue: BlockingQueue<T>| {
            let source = Source::new(Arc::clone(&queue.core), Arc::clone(&hub));
            (queue, source)
        };
        let queues = queues.into_iter().map(with_source).collect();
        let shared =
            Shared { queues, hub, turn: AtomicUsize::new(0), failing: AtomicBool::new(false) };
        Self { shared: Arc::new(shared), terms: Terms::default() }
    }

    /// How long a delivery stays ours unless it is extended. Default: 30 s.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.terms.lease = lease;
        self
    }

    /// How many failed attempts and expired leases make a dead letter. Default: 10.
    pub fn max_attempts(mut self, attempts: u32) -> Self {
        self.terms.max_attempts = attempts;
        self
    }

    /// How old a dead letter must be for this receiver to delete it. Default: 30 days.
    pub fn dead_retention(mut self, retention: Duration) -> Self {
        self.terms.dead_retention = retention;
        self
    }

    /// Waits for a value, through any outage.
    pub async fn receive(&self) -> Result<Delivery<T>> {
        self.claim(1, None).await?.pop().map(Self::hand_over).ok_or_else(Error::closed)
    }

    /// Waits up to `timeout` for one value, then receives those that are there, up to `most` or
    /// 1,000. Zero does not wait.
    pub async fn receive_many(&self, most: usize, timeout: Duration) -> Result<Vec<Delivery<T>>> {
        Ok(self.claim(most, Some(timeout)).await?.into_iter().map(Self::hand_over).collect())
    }

    fn hand_over(mut delivery: Delivery<T>) -> Delivery<T> {
        delivery.lease.release_on_drop = false;
        delivery
    }

    pub(super) fn hub(&self) -> &Hub {
        &self.shared.hub
    }

    pub(super) fn first_source(&self) -> Result<Arc<Source>> {
        let first = self.shared.queues.first().map(|(_, source)| Arc::clone(source));
        first.ok_or_else(|| Error::invalid("no queue was given to receive from"))
    }

    pub(super) async fn claim(
        &self,
        most: usize,
        limit: Option<Duration>,
    ) -> Result<Vec<Delivery<T>>> {
        if self.terms.lease.is_zero() || self.terms.max_attempts == 0 {
            return Err(Error::invalid("the lease and the number of attempts must be above zero"));
        }
        if most == 0 {
            return Ok(Vec::new());
        }
        let Shared { queues, hub, turn, failing } = &*self.shared;
        let (started, first) = (Instant::now(), self.first_source()?);
        let mut outage = None;
        // A call with a timeout must not report "none" without having looked.
        let mut look_at_all = limit.is_some();
        loop {
            let (changed, mut refusal, mut buried) = (hub.changed.notified(), None, false);
            for at in rotation(queues.len(), turn.load(Ordering::Relaxed)) {
                let (queue, source) = &queues[at];
                if !look_at_all && Instant::now() < source.next_look() {
                    continue;
                }
                match source.claim(most, self.terms).await {
                    Ok(claimed) => {
                        outage = None;
                        failing.store(false, Ordering::Relaxed);
                        buried |= !claimed.is_empty();
                        let deliveries = self.decode(queue, claimed);
                        if !deliveries.is_empty() {
                            turn.store(at + 1, Ordering::Relaxed);
                            return Ok(deliveries);
                        }
                    }
                    Err(error) if error.kind() == ErrorKind::Unavailable => {
                        if !failing.swap(true, Ordering::Relaxed) {
                            tracing::warn!(queue = queue.name(), %error, "cannot claim; trying again");
                        }
                        outage = Some(error);
                    }
                    // One shard's trouble must not stop the others.
                    Err(error) => refusal = Some(error),
                }
            }
            refusal.map_or(Ok(()), Err)?;
            look_at_all = false;
            if buried {
                continue;
            }

            let mut wait =
                limit.map_or(Duration::MAX, |limit| limit.saturating_sub(started.elapsed()));
            if wait.is_zero() {
                return outage.map_or(Ok(Vec::new()), Err);
            }
            for (_, source) in queues {
                match source.next_look().saturating_duration_since(Instant::now()) {
                    Duration::ZERO => wait = Duration::ZERO,
                    quiet => {
                        source.park()?;
                        wait = wait.min(quiet);
                    }
                }
            }
            if !wait.is_zero() {
                tokio::select! {
                    () = changed => {}
                    () = sleep(wait) => {}
                    () = first.core.connection().closing.cancelled() => return Err(Error::closed()),
                }
            }
        }
    }

    fn decode(&self, queue: &BlockingQueue<T>, claimed: Claimed) -> Vec<Delivery<T>> {
        let open = |(lease, payload): (Lease, _)| match queue.decode(payload) {
            Ok(value) => Some(Delivery { value, lease, max_attempts: self.terms.max_attempts }),
            Err(error) => {
                tracing::error!(queue = queue.name(), %error, "burying a value that does not decode");
                drop(lease.settle(Verdict::Bury(error.to_string())));
                None
            }
        };
        claimed.into_iter().filter_map(open).collect()
    }
}

impl<T> Clone for Receiver<T> {
    fn clone(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), terms: self.terms }
    }
}

impl<T> fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.shared.queues.iter().map(|(queue, _)| queue.name()).collect();
        f.debug_struct("Receiver").field("queues", &names).field("terms", &self.terms).finish()
    }
}

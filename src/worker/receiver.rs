//! Hands out deliveries from one queue or several.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use super::Delivery;
use super::brake::{self, Allowance, Brake};
use super::search::{Purpose, Search};
use super::settler::Verdict;
use super::source::{Claimed, Hub, Source, Terms};
use crate::sharded::rotation;
use crate::{BlockingQueue, Error, Result, clock};

/// Receives values with a lease, from [`BlockingQueue::receiver`]. Clones share one blocked socket
/// for each queue.
///
/// Receiving is cancel-safe. A value that does not decode becomes a dead letter at once. After 10
/// such values in a row, the receiver tries only one value a second until one decodes: see
/// [`bury_at_full_speed`](Self::bury_at_full_speed).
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
    brake: Mutex<Brake>,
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
        let shared = Shared { queues, hub, turn: AtomicUsize::new(0), brake: Mutex::default() };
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

    /// Whether to go on at full speed however many values in a row do not decode. Default: false.
    ///
    /// By default, 10 in a row are taken for a sign of the wrong codec, which would turn the whole
    /// queue into dead letters. The receiver and its clones then give back the rest of their batch
    /// with no attempt used, and try one value a second, with an error in the log, until one decodes.
    pub fn bury_at_full_speed(mut self, full_speed: bool) -> Self {
        self.terms.bury_at_full_speed = full_speed;
        self
    }

    /// Waits for a value, through any outage.
    pub async fn receive(&self) -> Result<Delivery<T>> {
        let mut deliveries = self.search(Purpose::Receive)?.next(1).await?;
        deliveries.pop().map(Self::hand_over).ok_or_else(Error::closed)
    }

    /// Waits up to `timeout` for one value, then receives those that are there, up to `most` or
    /// 1,000, all from one shard. Zero does not wait for a value, but does wait for Redis to answer.
    ///
    /// # Errors
    /// [`ErrorKind::Unavailable`](crate::ErrorKind::Unavailable) if no value came, and some shard
    /// could not be asked, or had not answered 500 ms after a `timeout` above zero. Values that
    /// arrive later are released, and use no attempt. If a reply was lost,
    /// [`Error::may_have_applied`] is true, and its values come again when their lease has run out.
    pub async fn receive_many(&self, most: usize, timeout: Duration) -> Result<Vec<Delivery<T>>> {
        let mut search = self.search(Purpose::ReceiveWithin(timeout))?;
        if most == 0 {
            return Ok(Vec::new());
        }
        Ok(search.next(most).await?.into_iter().map(Self::hand_over).collect())
    }

    fn hand_over(mut delivery: Delivery<T>) -> Delivery<T> {
        delivery.lease.release_on_drop = false;
        delivery
    }

    pub(super) fn hub(&self) -> &Hub {
        &self.shared.hub
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.shared.queues.iter().map(|(_, source)| source)
    }

    pub(super) fn first_source(&self) -> Result<&Arc<Source>> {
        self.sources().next().ok_or_else(|| Error::invalid("no queue was given to receive from"))
    }

    /// The positions of the sources, from the one whose turn it is.
    pub(super) fn in_turn(&self) -> impl Iterator<Item = usize> + use<T> {
        let (count, turn) = (self.shared.queues.len(), self.shared.turn.load(Ordering::Relaxed));
        rotation(count, turn)
    }

    pub(super) fn search(&self, purpose: Purpose) -> Result<Search<'_, T>> {
        if self.terms.lease.is_zero() || self.terms.max_attempts == 0 {
            return Err(Error::invalid("the lease and the number of attempts must be above zero"));
        }
        clock::millis(self.terms.lease)?;
        Ok(Search::new(self, purpose))
    }

    pub(super) fn allowance(&self) -> Allowance {
        if self.terms.bury_at_full_speed {
            Allowance::Any
        } else {
            self.shared.brake.lock().allowance()
        }
    }

    /// Decodes what was claimed from the source at position `at`, and buries what does not decode.
    pub(super) fn deliver(&self, at: usize, claimed: Claimed) -> Vec<Delivery<T>> {
        let (queue, _) = &self.shared.queues[at];
        if !claimed.is_empty() {
            self.shared.turn.store(at + 1, Ordering::Relaxed);
        }
        let mut deliveries = Vec::with_capacity(claimed.len());
        for (lease, payload) in claimed {
            if matches!(self.allowance(), Allowance::NoneFor(_)) {
                // Dropping the rest releases them.
                break;
            }
            match queue.decode(payload) {
                Ok(value) => {
                    self.shared.brake.lock().reset();
                    deliveries.push(Delivery {
                        value,
                        lease,
                        max_attempts: self.terms.max_attempts,
                    });
                }
                Err(error) => {
                    self.note_burial(queue.name(), &error);
                    drop(lease.settle(Verdict::Bury(error.to_string())));
                }
            }
        }
        deliveries
    }

    fn note_burial(&self, queue: &str, error: &Error) {
        tracing::error!(queue, %error, "burying a value that does not decode");
        let mut brake = self.shared.brake.lock();
        brake.note_burial();
        if brake.is_engaged() && !self.terms.bury_at_full_speed {
            tracing::error!(
                queue,
                "{} or more values in a row do not decode, so the codec or schema is probably \
                 wrong; slowing to one a second until one decodes",
                brake::TOLERATED
            );
        }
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

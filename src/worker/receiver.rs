//! Hands out deliveries from one queue or several.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::delivery::Delivery;
use super::intake::Intake;
use super::search::{Purpose, Search};
use super::terms::Terms;
use crate::queue::BlockingQueue;
use crate::{Error, Result};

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
    pub(super) intake: Arc<Intake<T>>,
    pub(super) terms: Terms,
}

impl<T: 'static> BlockingQueue<T> {
    /// Receives values with a lease, to be settled by hand.
    pub fn receiver(&self) -> Receiver<T> {
        Receiver::new(vec![self.clone()])
    }
}

impl<T: 'static> Receiver<T> {
    pub(crate) fn new(queues: Vec<BlockingQueue<T>>) -> Self {
        Self { intake: Arc::new(Intake::new(queues)), terms: Terms::default() }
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

    pub(super) fn search(&self, purpose: Purpose) -> Result<Search<'_, T>> {
        self.terms.check()?;
        Ok(Search::new(&self.intake, self.terms, purpose))
    }
}

impl<T> Clone for Receiver<T> {
    fn clone(&self) -> Self {
        Self { intake: Arc::clone(&self.intake), terms: self.terms }
    }
}

impl<T> fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> =
            self.intake.claimers.iter().map(|claimer| claimer.store.name()).collect();
        f.debug_struct("Receiver").field("queues", &names).field("terms", &self.terms).finish()
    }
}

//! Several queues used as one.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use futures::future::{join_all, try_join_all};

use crate::queue::{BlockingQueue, DelayedQueue};
use crate::rotation::rotation;
use crate::store::End;
use crate::worker::{Receiver, Worker};
use crate::{Error, Result, Ticket};

pub(crate) const MAX_SHARDS: usize = 1024;

/// One queue spread over several plain Redisson queues, which Java can share. On a Cluster they fall
/// in different slots; on one server they keep each order list short.
///
/// Offers go round-robin, or [by key](Self::shard_for). Consumers serve the shards in turn, and
/// block on one socket for each. Values are in deadline order only within a shard.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = redisson_queue::testing::RedisServer::start()?;
/// # let client = redisson_queue::Client::connect(server.url()).await?;
/// use std::time::Duration;
///
/// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
/// let ticket = topic.shard_for("customer-9").offer(&1, Duration::from_secs(60)).await?;
/// topic.offer(&2, Duration::ZERO).await?;
///
/// assert!(topic.cancel(&ticket).await?);
/// assert_eq!(topic.take().await?, 2);
/// # Ok(()) }
/// ```
pub struct ShardedQueue<T>(Arc<Shards<T>>);

struct Shards<T> {
    all: Vec<DelayedQueue<T>>,
    next_offer: AtomicUsize,
    next_take: AtomicUsize,
}

impl<T: 'static> ShardedQueue<T> {
    /// Uses queues with names of your own as the shards, and starts their transfer tasks.
    ///
    /// # Errors
    /// Unless there are 1 to 1,024 queues, all different and from one client.
    pub fn new(shards: impl IntoIterator<Item = BlockingQueue<T>>) -> Result<Self> {
        let shards: Vec<_> = shards.into_iter().collect();
        if !(1..=MAX_SHARDS).contains(&shards.len()) {
            return Err(Error::invalid(format_args!(
                "a sharded queue needs 1 to {MAX_SHARDS} shards"
            )));
        }
        let names: HashSet<_> = shards.iter().map(BlockingQueue::name).collect();
        let one_client =
            shards.iter().all(|shard| shard.store().is_of_same_client(shards[0].store()));
        if names.len() < shards.len() || !one_client {
            return Err(Error::invalid("shards must be different queues of one client"));
        }
        // Short-lived handles and processes would otherwise all start with the first shard.
        let random = || AtomicUsize::new(fastrand::usize(..shards.len()));
        let all = shards.iter().map(BlockingQueue::delayed).collect();
        Ok(Self(Arc::new(Shards { all, next_offer: random(), next_take: random() })))
    }

    /// The shards, in order.
    pub fn shards(&self) -> &[DelayedQueue<T>] {
        &self.0.all
    }

    /// The shard for a key. In Java: `Math.floorMod(key.hashCode(), shards)`.
    ///
    /// Keyed offers, and every other call by key, go through this.
    pub fn shard_for(&self, key: &str) -> &DelayedQueue<T> {
        let hash = key
            .encode_utf16()
            .fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        &self.0.all[hash.rem_euclid(self.0.all.len() as i32) as usize]
    }

    /// [`DelayedQueue::offer`] on the next shard.
    pub async fn offer(&self, value: &T, delay: Duration) -> Result<Ticket> {
        self.next_shard().offer(value, delay).await
    }

    /// [`DelayedQueue::offer_at`] on the next shard.
    pub async fn offer_at(&self, value: &T, deadline: SystemTime) -> Result<Ticket> {
        self.next_shard().offer_at(value, deadline).await
    }

    /// [`DelayedQueue::offer_many`] on the next shard: one call's values stay together.
    pub async fn offer_many(
        &self,
        values: impl IntoIterator<Item = (impl Borrow<T>, Duration)>,
    ) -> Result<Vec<Ticket>> {
        self.next_shard().offer_many(values).await
    }

    /// Cancels an offer in whichever shard has it. False means that it was no longer pending.
    pub async fn cancel(&self, ticket: &Ticket) -> Result<bool> {
        let outcomes = join_all(self.shards().iter().map(|shard| shard.cancel(ticket))).await;
        if outcomes.iter().any(|outcome| matches!(outcome, Ok(true))) {
            return Ok(true);
        }
        let worst =
            outcomes.into_iter().filter_map(Result::err).max_by_key(Error::may_have_applied);
        worst.map_or(Ok(false), Err)
    }

    /// Cancels one offer of a value, in the first shard that has one. O(n), in short steps.
    pub async fn remove(&self, value: &T) -> Result<bool> {
        for shard in self.shards() {
            if shard.remove(value).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// How many values are pending in all shards.
    pub async fn pending_len(&self) -> Result<usize> {
        Ok(try_join_all(self.shards().iter().map(DelayedQueue::len)).await?.into_iter().sum())
    }

    /// How many values are ready in all shards.
    pub async fn ready_len(&self) -> Result<usize> {
        Ok(try_join_all(self.shards().iter().map(|shard| shard.ready().len()))
            .await?
            .into_iter()
            .sum())
    }

    /// [`BlockingQueue::take`] from any shard.
    pub async fn take(&self) -> Result<T> {
        self.pop(1, None).await?.pop().ok_or_else(Error::closed)
    }

    /// [`BlockingQueue::poll_many`] from any one shard.
    pub async fn poll_many(&self, most: usize, timeout: Duration) -> Result<Vec<T>> {
        self.pop(most, Some(timeout)).await
    }

    /// A worker on all shards. Its concurrency is for all together.
    pub fn worker(&self) -> Worker<T> {
        Worker::new(self.ready_queues())
    }

    /// A receiver on all shards.
    pub fn receiver(&self) -> Receiver<T> {
        Receiver::new(self.ready_queues())
    }

    fn ready_queues(&self) -> Vec<BlockingQueue<T>> {
        self.shards().iter().map(|shard| shard.ready().clone()).collect()
    }

    fn next_shard(&self) -> &DelayedQueue<T> {
        &self.0.all[self.0.next_offer.fetch_add(1, Ordering::Relaxed) % self.0.all.len()]
    }

    async fn pop(&self, most: usize, limit: Option<Duration>) -> Result<Vec<T>> {
        let Shards { all, next_take, .. } = &*self.0;
        let turn = next_take.fetch_add(1, Ordering::Relaxed);
        let queues: Vec<_> = rotation(all.len(), turn).map(|at| all[at].ready()).collect();
        let (skipped, values) =
            BlockingQueue::pop_any(&queues, End::Front, most, limit).await?.unwrap_or_default();
        // Or a busy shard would also get the turns of the empty ones before it.
        next_take.fetch_add(skipped, Ordering::Relaxed);
        Ok(values)
    }
}

impl<T> Clone for ShardedQueue<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> fmt::Debug for ShardedQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ShardedQueue").field(&self.0.all).finish()
    }
}

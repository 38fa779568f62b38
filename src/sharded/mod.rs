//! Several queues used as one. This file has the type, the choice of a shard by key, and the counts.

// The API reference lists the methods in this order. The blank line keeps rustfmt from sorting it.
mod offer;

mod cancel;
mod take;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use futures::future::try_join_all;

use crate::group::QueueGroup;
use crate::queue::{BlockingQueue, DelayedQueue};
use crate::{Error, Result};

pub(crate) const MAX_SHARDS: usize = 1024;

/// One queue spread over several ordinary Redisson queues, its *shards*, which Java can share. Get
/// one from [`Client::sharded_queue`](crate::Client::sharded_queue). Clones are cheap.
///
/// On a Cluster, shards spread the queue over several slots. On one server, they keep each
/// [order list](crate::OrderList) short, and so cheap to maintain.
///
/// Offers go to the shards in turn, or [by key](Self::shard_for). Consumers serve the shards in
/// turn: a worker as a [`QueueGroup`], and a take with one blocked socket for each. Values are in
/// deadline order only within a shard.
///
/// # Examples
/// ```
/// # test_support::example(async |client| {
/// use std::time::{Duration, SystemTime};
///
/// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
/// let ticket = topic.shard_for("customer-9").offer(&1, Duration::from_secs(60)).await?;
/// topic.offer(&2, Duration::ZERO).await?;
///
/// assert!(topic.cancel(&ticket).await?);
/// assert_eq!(topic.take().await?, 2);
///
/// topic.offer_at(&7, SystemTime::now() + Duration::from_millis(20)).await?;
/// assert_eq!(topic.take().await?, 7);
///
/// let minute = Duration::from_secs(60);
/// topic.offer_many([(1, minute), (2, minute)]).await?;
/// assert_eq!(topic.pending_len().await?, 2);
/// # Ok(()) });
/// ```
pub struct ShardedQueue<T>(Arc<Shards<T>>);

struct Shards<T> {
    all: Vec<DelayedQueue<T>>,
    group: QueueGroup<T>,
    next_offer: AtomicUsize,
    next_take: AtomicUsize,
}

impl<T: 'static> ShardedQueue<T> {
    /// Uses queues with names of your own as the shards, and starts the
    /// [transfer task](crate::DelayedQueue#the-transfer-task) of each.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) unless there are 1 to 1,024 queues, all
    /// with different names and from one client.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::{ShardedQueue, codec::LongCodec};
    ///
    /// let east = client.blocking_queue("east", LongCodec)?;
    /// let west = client.blocking_queue("west", LongCodec)?;
    /// assert_eq!(ShardedQueue::new([east, west])?.shards().len(), 2);
    /// # Ok(()) });
    /// ```
    pub fn new(shards: impl IntoIterator<Item = BlockingQueue<T>>) -> Result<Self> {
        let shards: Vec<_> = shards.into_iter().collect();
        if !(1..=MAX_SHARDS).contains(&shards.len()) {
            return Err(Error::invalid(format_args!(
                "a sharded queue needs 1 to {MAX_SHARDS} shards"
            )));
        }
        let group = QueueGroup::new(shards.iter().cloned())?;
        // Short-lived handles and processes would otherwise all start with the first shard.
        let random = || AtomicUsize::new(fastrand::usize(..shards.len()));
        let all = shards.iter().map(BlockingQueue::delayed).collect();
        Ok(Self(Arc::new(Shards { all, group, next_offer: random(), next_take: random() })))
    }

    /// Returns the shards in order, for calls that `ShardedQueue` itself does not have.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// let names: Vec<_> = topic.shards().iter().map(|shard| shard.ready().name()).collect();
    /// assert_eq!(names, ["topic-0", "topic-1", "topic-2", "topic-3"]);
    /// # Ok(()) });
    /// ```
    pub fn shards(&self) -> &[DelayedQueue<T>] {
        &self.0.all
    }

    /// Returns the shard that `key` belongs to. Java picks the same shard with
    /// `Math.floorMod(key.hashCode(), shards)`.
    ///
    /// Make [keyed offers](DelayedQueue::offer_keyed), and every other call by key, on the shard
    /// that this method returns.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// // In Java, "a".hashCode() is 97.
    /// assert_eq!(topic.shard_for("a").ready().name(), "topic-1");
    /// # Ok(()) });
    /// ```
    pub fn shard_for(&self, key: &str) -> &DelayedQueue<T> {
        let hash = key
            .encode_utf16()
            .fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        &self.0.all[hash.rem_euclid(self.0.all.len() as i32) as usize]
    }

    /// Counts the pending values of all shards: those that have not become ready yet.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give). One shard
    /// that fails makes the call fail.
    ///
    /// # Cancel safety
    /// Cancel safe: this call only reads.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.offer(&1, Duration::from_secs(60)).await?;
    /// topic.offer(&2, Duration::from_secs(60)).await?;
    /// assert_eq!(topic.pending_len().await?, 2);
    /// # Ok(()) });
    /// ```
    pub async fn pending_len(&self) -> Result<usize> {
        Ok(try_join_all(self.shards().iter().map(DelayedQueue::len)).await?.into_iter().sum())
    }

    /// Counts the values that are ready to be taken, in all shards.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`pending_len`](Self::pending_len).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.shards()[0].ready().put(&1).await?;
    /// topic.shards()[3].ready().put(&2).await?;
    /// assert_eq!(topic.ready_len().await?, 2);
    /// # Ok(()) });
    /// ```
    pub async fn ready_len(&self) -> Result<usize> {
        let counts = try_join_all(self.shards().iter().map(|shard| shard.ready().len())).await?;
        Ok(counts.into_iter().sum())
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

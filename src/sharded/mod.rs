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
use crate::{Error, ErrorKind, Removed, Result, Ticket};

pub(crate) const MAX_SHARDS: usize = 1024;

/// One queue spread over several ordinary Redisson queues, its *shards*, which Java can share. Get
/// one from [`Client::sharded_queue`](crate::Client::sharded_queue). Clones are cheap.
///
/// On a Cluster, shards spread the queue over several slots. On one server, they keep each
/// [order list](crate::OrderList) short, and so cheap to maintain.
///
/// Offers go to the shards in turn, or [by key](Self::shard_for). Consumers serve the shards in
/// turn, and block on one socket for each. Values are in deadline order only within a shard.
///
/// # Examples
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
    /// Uses queues with names of your own as the shards, and starts the
    /// [transfer task](crate::DelayedQueue#the-transfer-task) of each.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) unless there are 1 to 1,024 queues, all
    /// with different names and from one client.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use redisson_queue::{ShardedQueue, codec::LongCodec};
    ///
    /// let east = client.blocking_queue("east", LongCodec)?;
    /// let west = client.blocking_queue("west", LongCodec)?;
    /// assert_eq!(ShardedQueue::new([east, west])?.shards().len(), 2);
    /// # Ok(()) }
    /// ```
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

    /// Returns the shards in order, for calls that `ShardedQueue` itself does not have.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// let names: Vec<_> = topic.shards().iter().map(|shard| shard.ready().name()).collect();
    /// assert_eq!(names, ["topic-0", "topic-1", "topic-2", "topic-3"]);
    /// # Ok(()) }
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
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// // In Java, "a".hashCode() is 97.
    /// assert_eq!(topic.shard_for("a").ready().name(), "topic-1");
    /// # Ok(()) }
    /// ```
    pub fn shard_for(&self, key: &str) -> &DelayedQueue<T> {
        let hash = key
            .encode_utf16()
            .fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        &self.0.all[hash.rem_euclid(self.0.all.len() as i32) as usize]
    }

    /// Stores a value that becomes ready after `delay` in the shard whose turn it is, and returns
    /// its ticket. See [`DelayedQueue::offer`].
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode the value, or it
    ///   [does not fit the queue](crate::ClientBuilder::guard_writes).
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the encoded value is over 64 MiB, or
    ///   the deadline is more than 2^53 ms after 1970.
    /// - [`NotReplicated`](crate::ErrorKind::NotReplicated) if fewer than
    ///   [`min_replicas`](crate::ClientBuilder::min_replicas) replicas confirm the write.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Once the future has been polled, the value is stored even if the future is dropped, and you
    /// get no ticket. Only an offer that is still waiting for room in the
    /// [write buffer](crate::ClientBuilder::write_buffer) is abandoned.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.offer(&7, Duration::from_millis(20)).await?;
    /// assert_eq!(topic.take().await?, 7);
    /// # Ok(()) }
    /// ```
    pub async fn offer(&self, value: &T, delay: Duration) -> Result<Ticket> {
        self.next_shard().offer(value, delay).await
    }

    /// Stores a value that becomes ready at `deadline` in the shard whose turn it is, and returns
    /// its ticket. See [`DelayedQueue::offer_at`].
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode the value, or it
    ///   [does not fit the queue](crate::ClientBuilder::guard_writes).
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the encoded value is over 64 MiB, or
    ///   the deadline is more than 2^53 ms after 1970.
    /// - [`NotReplicated`](crate::ErrorKind::NotReplicated) if fewer than
    ///   [`min_replicas`](crate::ClientBuilder::min_replicas) replicas confirm the write.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Once the future has been polled, the value is stored even if the future is dropped, and you
    /// get no ticket. Only an offer that is still waiting for room in the
    /// [write buffer](crate::ClientBuilder::write_buffer) is abandoned.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::{Duration, SystemTime};
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.offer_at(&7, SystemTime::now() + Duration::from_millis(20)).await?;
    /// assert_eq!(topic.take().await?, 7);
    /// # Ok(()) }
    /// ```
    pub async fn offer_at(&self, value: &T, deadline: SystemTime) -> Result<Ticket> {
        self.next_shard().offer_at(value, deadline).await
    }

    /// Stores several values, each with its own delay, and returns their tickets in the same order.
    /// All values of one call go to one shard. See [`DelayedQueue::offer_many`].
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode one of the values. Nothing
    ///   is stored.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if an encoded value is over 64 MiB, or a
    ///   deadline is more than 2^53 ms after 1970. Nothing is stored.
    /// - [`NotReplicated`](crate::ErrorKind::NotReplicated) if fewer than
    ///   [`min_replicas`](crate::ClientBuilder::min_replicas) replicas confirm the write.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Not cancel safe. If the future is dropped, the batch under way is still written, unless it
    /// is waiting for room in the [write buffer](crate::ClientBuilder::write_buffer). Later batches
    /// are not written.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// let minute = Duration::from_secs(60);
    /// topic.offer_many([(1, minute), (2, minute)]).await?;
    /// assert_eq!(topic.pending_len().await?, 2);
    /// # Ok(()) }
    /// ```
    pub async fn offer_many(
        &self,
        values: impl IntoIterator<Item = (impl Borrow<T>, Duration)>,
    ) -> Result<Vec<Ticket>> {
        self.next_shard().offer_many(values).await
    }

    /// Cancels the pending value that `ticket` names, in whichever shard has it. Returns false if
    /// no shard has it pending. A ticket does not name its shard, so this asks all shards at once.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give). A shard's
    /// error is returned only if no other shard cancelled the value.
    ///
    /// # Cancel safety
    /// If the future is dropped, the value may or may not be cancelled. See
    /// [`DelayedQueue::cancel`].
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// let ticket = topic.offer(&7, Duration::from_secs(60)).await?;
    /// assert!(topic.cancel(&ticket).await?);
    /// assert!(!topic.cancel(&ticket).await?);
    /// # Ok(()) }
    /// ```
    pub async fn cancel(&self, ticket: &Ticket) -> Result<bool> {
        let outcomes = join_all(self.shards().iter().map(|shard| shard.cancel(ticket))).await;
        if outcomes.iter().any(|outcome| matches!(outcome, Ok(true))) {
            return Ok(true);
        }
        let worst =
            outcomes.into_iter().filter_map(Result::err).max_by_key(Error::may_have_applied);
        worst.map_or(Ok(false), Err)
    }

    /// Cancels one pending offer of `value`, in the first shard that has one, and returns false if
    /// no shard has. See [`DelayedQueue::remove`].
    ///
    /// O(n), in short steps that let Redis serve others in between.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec can neither encode nor compare the value.
    /// - [`Decode`](crate::ErrorKind::Decode) if `value` was not found, and one of the queue's values
    ///   does not decode and so may be it.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the encoded value is over 64 MiB.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). The
    ///   search stops at the first shard that fails so.
    ///
    /// # Cancel safety
    /// If the future is dropped, the offer may or may not be cancelled. A second call could cancel
    /// a second offer of the same value.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.offer(&7, Duration::from_secs(60)).await?;
    /// assert!(topic.remove(&7).await?);
    /// assert_eq!(topic.pending_len().await?, 0);
    /// # Ok(()) }
    /// ```
    pub async fn remove(&self, value: &T) -> Result<bool> {
        let mut unproved = Ok(false);
        for shard in self.shards() {
            match shard.remove(value).await {
                Ok(false) => {}
                // Another shard may still have it.
                Err(error) if error.kind() == ErrorKind::Decode => unproved = Err(error),
                outcome => return outcome,
            }
        }
        unproved
    }

    /// Cancels the pending offers, in all shards, whose value `predicate` returns true for. See
    /// [`DelayedQueue::remove_if`].
    ///
    /// # Errors
    /// - [`Decode`](crate::ErrorKind::Decode) if a pending value does not decode. Such values stay
    ///   pending, and the call has done its work on the others, in all shards.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). It stops at
    ///   the first shard that fails so, and some offers may have been cancelled by then.
    ///
    /// # Cancel safety
    /// If the future is dropped, only some of the offers may be cancelled. Call again to cancel the
    /// rest.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.offer_many((0..10).map(|id| (id, Duration::from_secs(60)))).await?;
    /// assert_eq!(topic.remove_if(|id| id % 2 == 0).await?.cancelled, 5);
    /// # Ok(()) }
    /// ```
    pub async fn remove_if(&self, mut predicate: impl FnMut(&T) -> bool) -> Result<Removed> {
        let mut total = Removed::default();
        let (mut undecoded, mut has_cancelled) = (None, false);
        for shard in self.shards() {
            match shard.remove_if(&mut predicate).await {
                Ok(removed) => total.cancelled += removed.cancelled,
                Err(error) if error.kind() == ErrorKind::Decode => {
                    has_cancelled |= error.may_have_applied();
                    undecoded = Some(error);
                }
                Err(error) => {
                    return Err(error.after_changing(total.cancelled + usize::from(has_cancelled)));
                }
            }
        }
        match undecoded {
            Some(error) if has_cancelled || total.cancelled > 0 => {
                Err(error.after("other values were removed"))
            }
            Some(error) => Err(error),
            None => Ok(total),
        }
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
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.offer(&1, Duration::from_secs(60)).await?;
    /// topic.offer(&2, Duration::from_secs(60)).await?;
    /// assert_eq!(topic.pending_len().await?, 2);
    /// # Ok(()) }
    /// ```
    pub async fn pending_len(&self) -> Result<usize> {
        Ok(try_join_all(self.shards().iter().map(DelayedQueue::len)).await?.into_iter().sum())
    }

    /// Counts the values that are ready to be taken, in all shards.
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
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.shards()[0].ready().put(&1).await?;
    /// topic.shards()[3].ready().put(&2).await?;
    /// assert_eq!(topic.ready_len().await?, 2);
    /// # Ok(()) }
    /// ```
    pub async fn ready_len(&self) -> Result<usize> {
        Ok(try_join_all(self.shards().iter().map(|shard| shard.ready().len()))
            .await?
            .into_iter()
            .sum())
    }

    /// Removes and returns a ready value from any shard, and waits for one if there is none. The
    /// wait goes on through any outage of Redis. See [`BlockingQueue::take`].
    ///
    /// # Errors
    /// - [`Decode`](crate::ErrorKind::Decode) if the value does not decode. It
    ///   [stays in Redis](BlockingQueue#values-that-do-not-decode).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give), except
    ///   [`Unavailable`](crate::ErrorKind::Unavailable).
    ///
    /// # Cancel safety
    /// Cancel safe. If the future is dropped, the values that it has already popped go to the next
    /// caller, or back to their list.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.shards()[2].ready().put(&7).await?;
    /// assert_eq!(topic.take().await?, 7);
    /// # Ok(()) }
    /// ```
    pub async fn take(&self) -> Result<T> {
        self.pop(1, None).await?.pop().ok_or_else(Error::closed)
    }

    /// Waits up to `timeout` until a shard has a ready value, then removes and returns up to `most`
    /// values from that one shard. The result is empty if no value came. See
    /// [`BlockingQueue::poll_many`].
    ///
    /// # Errors
    /// - [`Decode`](crate::ErrorKind::Decode) if the first value does not decode. It
    ///   [stays in Redis](BlockingQueue#values-that-do-not-decode).
    /// - [`Unavailable`](crate::ErrorKind::Unavailable) if no value came, and the server of one of
    ///   the shards is away when the time is up.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Cancel safe. If the future is dropped, the values that it has already popped go to the next
    /// caller, or back to their list.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.shards()[2].ready().put_many([1, 2, 3]).await?;
    /// assert_eq!(topic.poll_many(2, Duration::from_secs(5)).await?, [1, 2]);
    /// # Ok(()) }
    /// ```
    pub async fn poll_many(&self, most: usize, timeout: Duration) -> Result<Vec<T>> {
        self.pop(most, Some(timeout)).await
    }

    /// Returns a [`Worker`], which runs your handler on the values of all shards, at least once
    /// each. Its [concurrency](Worker::concurrency) is for all shards together.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.offer(&7, Duration::ZERO).await?;
    /// let (handled, mut values) = tokio::sync::mpsc::unbounded_channel();
    /// let stop = async { assert_eq!(values.recv().await, Some(7)) };
    /// let worker = topic.worker().run_until(stop, move |job| {
    ///     let handled = handled.clone();
    ///     async move { Ok(handled.send(job.value)?) }
    /// });
    /// worker.await?;
    /// # Ok(()) }
    /// ```
    pub fn worker(&self) -> Worker<T> {
        Worker::new(self.ready_queues())
    }

    /// Returns a [`Receiver`] for the values of all shards. A received value stays in Redis until
    /// you acknowledge it, so it is delivered at least once.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.offer(&7, Duration::ZERO).await?;
    /// let delivery = topic.receiver().receive().await?;
    /// assert_eq!(*delivery.value(), 7);
    /// delivery.ack().await?;
    /// # Ok(()) }
    /// ```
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

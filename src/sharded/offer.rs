//! Offers values to the shards in turn.

use std::borrow::Borrow;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use super::ShardedQueue;
use crate::{DelayedQueue, Result, Ticket};

impl<T: 'static> ShardedQueue<T> {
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

    fn next_shard(&self) -> &DelayedQueue<T> {
        &self.0.all[self.0.next_offer.fetch_add(1, Ordering::Relaxed) % self.0.all.len()]
    }
}

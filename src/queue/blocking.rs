//! The handle of the ready list, Java's `RBlockingQueue`: its codec, and putting values.

use std::borrow::Borrow;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::sought::Sought;
use crate::codec::{Codec, CodecError};
use crate::store::{End, Store, entry};
use crate::tasks::QueueTasks;
use crate::{Error, Result};

/// A queue of values that are ready to be taken: Java's `RBlockingQueue`. Clones are cheap.
///
/// The values are in the *ready list*, a Redis list that has the queue's name. A value gets there
/// by a [`put`](Self::put), or from the [`delayed`](Self::delayed) queue when its deadline comes.
///
/// Every take and poll is **cancel safe**: if its future is dropped, what it popped goes to the
/// next caller or back to the list. A value is still lost if the process dies after the pop, or if
/// Redis's reply is lost. A [`worker`](Self::worker) closes that gap. Taking also starts the
/// queue's [transfer task](crate::DelayedQueue#the-transfer-task) in this client.
///
/// A value that does not decode is taken all the same, and comes back in [`Error::bytes`], so that
/// it cannot block those behind it. Calls such as [`remove`](Self::remove) compare values by
/// [content](crate::codec::Comparable), so they also find one that Java wrote in other bytes.
///
/// # Examples
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = redisson_queue::testing::RedisServer::start()?;
/// # let client = redisson_queue::Client::connect(server.url()).await?;
/// use std::time::Duration;
/// use redisson_queue::codec::LongCodec;
///
/// let queue = client.blocking_queue("numbers", LongCodec)?;
/// queue.put_many([1, 2, 3]).await?;
/// assert_eq!(queue.take().await?, 1);
/// assert_eq!(queue.poll_many(10, Duration::from_secs(1)).await?, [2, 3]);
/// assert_eq!(queue.poll().await?, None);
/// # Ok(()) }
/// ```
pub struct BlockingQueue<T> {
    pub(crate) tasks: Arc<QueueTasks>,
    codec: Arc<dyn Codec<T>>,
}

impl<T> BlockingQueue<T> {
    pub(crate) fn new(tasks: QueueTasks, codec: Arc<dyn Codec<T>>) -> Self {
        Self { tasks: Arc::new(tasks), codec }
    }

    /// Returns the name that the queue was opened with, without the client's
    /// [prefix](crate::ClientBuilder::prefix).
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// assert_eq!(queue.name(), "numbers");
    /// # Ok(()) }
    /// ```
    pub fn name(&self) -> &str {
        self.store().name()
    }

    pub(crate) fn store(&self) -> &Store {
        &self.tasks.store
    }
}

impl<T: 'static> BlockingQueue<T> {
    /// Appends a value to the ready list, with no delay. This is Java's `put`, `add` and `offer`.
    ///
    /// The value is stored exactly once, even if a reply is lost and the write is sent again.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode the value.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the encoded value is over 64 MiB.
    /// - [`NotReplicated`](crate::ErrorKind::NotReplicated) if fewer than
    ///   [`min_replicas`](crate::ClientBuilder::min_replicas) replicas confirm the write.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// Before you repeat a failed put, check [`Error::may_have_applied`].
    ///
    /// # Cancel safety
    /// Once the future has been polled, the write goes ahead even if the future is dropped, unless
    /// it is still waiting for room in the [write buffer](crate::ClientBuilder::write_buffer).
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put(&1).await?;
    /// queue.put(&2).await?;
    /// assert_eq!(queue.to_vec().await?, [1, 2]);
    /// # Ok(()) }
    /// ```
    pub async fn put(&self, value: &T) -> Result<()> {
        self.tasks.writer.push(End::Back, vec![self.encode(value)?]).await
    }

    /// Appends values to the ready list in order, each exactly once. This is Java's `addAll`.
    ///
    /// The values are written in batches of up to 1,000 values or about 256 KiB. Each batch is
    /// atomic, but the whole call is not.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode one of the values. Nothing
    ///   is stored.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if an encoded value is over 64 MiB.
    ///   Nothing is stored.
    /// - [`NotReplicated`](crate::ErrorKind::NotReplicated) if fewer than
    ///   [`min_replicas`](crate::ClientBuilder::min_replicas) replicas confirm the write.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// When a batch fails, [`Error::stored`] and [`Error::in_doubt`] say how far the call got.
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
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2, 3]).await?;
    /// assert_eq!(queue.to_vec().await?, [1, 2, 3]);
    /// # Ok(()) }
    /// ```
    pub async fn put_many(&self, values: impl IntoIterator<Item = impl Borrow<T>>) -> Result<()> {
        self.tasks.writer.push(End::Back, self.encode_all(values)?).await
    }

    /// Adds a value at the head of the ready list, exactly once, so that it is taken next. This is
    /// Java's `RBlockingDeque.putFirst`.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode the value.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the encoded value is over 64 MiB.
    /// - [`NotReplicated`](crate::ErrorKind::NotReplicated) if fewer than
    ///   [`min_replicas`](crate::ClientBuilder::min_replicas) replicas confirm the write.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Once the future has been polled, the write goes ahead even if the future is dropped, unless
    /// it is still waiting for room in the [write buffer](crate::ClientBuilder::write_buffer).
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put(&1).await?;
    /// queue.put_first(&2).await?;
    /// assert_eq!(queue.to_vec().await?, [2, 1]);
    /// # Ok(()) }
    /// ```
    pub async fn put_first(&self, value: &T) -> Result<()> {
        self.tasks.writer.push(End::Front, vec![self.encode(value)?]).await
    }

    /// Undoes a take: returns values to the head of the ready list, in the order given.
    ///
    /// Unlike a put, this works when Redis is at `maxmemory` and after the client is closed, and
    /// does not wait for replicas.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode one of the values. Nothing
    ///   is restored.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if an encoded value is over 64 MiB.
    ///   Nothing is restored.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). Each
    ///   value that may not be back in Redis is then logged, with its first 4 KiB in hex.
    ///
    /// # Cancel safety
    /// Once the future has been polled, all the values are restored even if the future is dropped.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2, 3]).await?;
    /// let taken = queue.poll_many(2, Duration::ZERO).await?;
    /// queue.restore(&taken).await?;
    /// assert_eq!(queue.to_vec().await?, [1, 2, 3]);
    /// # Ok(()) }
    /// ```
    pub async fn restore(&self, values: impl IntoIterator<Item = impl Borrow<T>>) -> Result<()> {
        self.tasks.returner.restore(self.encode_all(values)?).await
    }

    pub(crate) fn encode(&self, value: &T) -> Result<Vec<u8>> {
        let payload = self.codec.encode(value).map_err(|cause| Error::encode(&cause))?;
        entry::check_size(&payload)?;
        Ok(payload)
    }

    pub(crate) fn encode_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<Vec<Vec<u8>>> {
        values.into_iter().map(|value| self.encode(value.borrow())).collect()
    }

    pub(super) fn codec(&self) -> &dyn Codec<T> {
        &*self.codec
    }

    pub(super) fn sought(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<Sought<'_, T>> {
        Ok(Sought::new(self.codec(), self.encode_all(values)?))
    }

    /// A codec's panic would otherwise take a whole popped batch with it.
    pub(super) fn try_decode(&self, payload: &[u8]) -> Result<T, CodecError> {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.codec.decode(payload)));
        outcome.unwrap_or_else(|_| Err(CodecError::new("the codec panicked")))
    }

    pub(crate) fn decode(&self, payload: Vec<u8>) -> Result<T> {
        self.try_decode(&payload).map_err(|cause| Error::decode(&cause, payload))
    }
}

impl<T> Clone for BlockingQueue<T> {
    fn clone(&self) -> Self {
        Self { tasks: Arc::clone(&self.tasks), codec: Arc::clone(&self.codec) }
    }
}

impl<T> fmt::Debug for BlockingQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BlockingQueue").field(&self.name()).finish()
    }
}

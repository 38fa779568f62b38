//! The handle of the ready list, Java's `RBlockingQueue`: its codec, and putting values.

// In the order in which the reference is to list their methods.
mod take;

pub(crate) mod held;

mod take_any;

mod remove;

use std::borrow::Borrow;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use crate::codec::{Codec, CodecError};
use crate::store::entry;
use crate::store::{End, Store};
use crate::tasks::{QueueTasks, WriteGuard};
use crate::{Error, Result};

/// A queue of values that are ready to be taken: Java's `RBlockingQueue`. Clones are cheap.
///
/// The values are in the *ready list*, a Redis list that has the queue's name. A value gets there
/// by a [`put`](Self::put), or from the [`delayed`](Self::delayed) queue when its deadline comes.
///
/// A popped value stays in Redis until its take or poll returns it, so a dropped future, a lost
/// reply or a process that dies meanwhile loses nothing. Once the call has returned, the value is
/// yours alone; a [`worker`](Self::worker) keeps it in Redis until it has been handled. Taking also
/// starts the queue's [transfer task](crate::DelayedQueue#the-transfer-task) in this client.
///
/// Calls such as [`remove`](Self::remove) compare values by [content](crate::codec::Comparable), so
/// they also find one that Java wrote in other bytes.
///
/// # Values that do not decode
/// Such a value never leaves Redis. If it is alone, or a later value decodes, it becomes a dead
/// letter, and the take fails once with [`Decode`](crate::ErrorKind::Decode). If three or more in a
/// row do not decode, the codec or schema is probably wrong. They then stay in the ready list for
/// other consumers, and takes fail, once a second, until one of the ready values decodes.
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
    /// Made at its first use, and shared with clones.
    guard: Arc<OnceLock<Arc<WriteGuard>>>,
}

impl<T> BlockingQueue<T> {
    pub(crate) fn new(tasks: QueueTasks, codec: Arc<dyn Codec<T>>) -> Self {
        Self { tasks: Arc::new(tasks), codec, guard: Arc::default() }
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
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode the value, or it
    ///   [does not fit the queue](crate::ClientBuilder::guard_writes).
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
        self.tasks.writer.push(End::Back, vec![self.encode(value)?], self.write_guard()).await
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
        self.tasks.writer.push(End::Back, self.encode_all(values)?, self.write_guard()).await
    }

    /// Adds a value at the head of the ready list, exactly once, so that it is taken next. This is
    /// Java's `RBlockingDeque.putFirst`.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode the value, or it
    ///   [does not fit the queue](crate::ClientBuilder::guard_writes).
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
        self.tasks.writer.push(End::Front, vec![self.encode(value)?], self.write_guard()).await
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
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). The
    ///   size of each value that may not be back in Redis is then logged.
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

    /// What checks this handle's writes, unless the client has that turned off.
    pub(super) fn write_guard(&self) -> Option<Arc<WriteGuard>> {
        self.tasks.guards_writes.then(|| Arc::clone(self.guard()))
    }

    /// Has the queue remember the format of a payload that a consumer has decoded. It is cheap.
    pub(crate) fn note_read(&self, payload: &[u8]) {
        self.tasks.format.note(payload, self.guard().codec());
    }

    fn guard(&self) -> &Arc<WriteGuard> {
        self.guard.get_or_init(|| {
            let codec = Arc::clone(&self.codec);
            let decodes = move |payload: &[u8]| {
                catch_unwind(AssertUnwindSafe(|| codec.decode(payload).is_ok())).unwrap_or(false)
            };
            Arc::new(WriteGuard::new(self.codec.to_any_codec(), Box::new(decodes)))
        })
    }

    /// A codec's panic would otherwise take a whole popped batch with it.
    pub(crate) fn try_decode(&self, payload: &[u8]) -> Result<T, CodecError> {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.codec.decode(payload)));
        outcome.unwrap_or_else(|_| Err(CodecError::new("the codec panicked")))
    }

    pub(crate) fn decode(&self, payload: Vec<u8>) -> Result<T> {
        self.try_decode(&payload).map_err(|cause| Error::decode(&cause, payload))
    }
}

impl<T> Clone for BlockingQueue<T> {
    fn clone(&self) -> Self {
        Self {
            tasks: Arc::clone(&self.tasks),
            codec: Arc::clone(&self.codec),
            guard: Arc::clone(&self.guard),
        }
    }
}

impl<T> fmt::Debug for BlockingQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BlockingQueue").field(&self.name()).finish()
    }
}

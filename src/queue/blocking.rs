//! The handle of the ready list, Java's `RBlockingQueue`: its codec, and putting values.

use std::borrow::Borrow;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::codec::{Codec, CodecError};
use crate::store::{End, Store, entry};
use crate::tasks::QueueTasks;
use crate::{Error, Result};

/// The values that are ready to be taken: Java's `RBlockingQueue`. Clones are cheap.
///
/// Every call that takes values is **cancel-safe**: if its future is dropped, what it popped goes to
/// the next caller or back to the list. A value is still lost if the process or the reply dies after
/// the pop; a [`worker`](Self::worker) closes that gap.
///
/// A value that does not decode is taken all the same, and comes back in [`Error::bytes`], so that it
/// cannot block those behind it. Values are compared by their encoded bytes, as in Java.
///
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

    /// The name that it was opened with, without the client's prefix.
    pub fn name(&self) -> &str {
        self.store().name()
    }

    pub(crate) fn store(&self) -> &Store {
        &self.tasks.store
    }
}

impl<T: 'static> BlockingQueue<T> {
    /// Appends a value, exactly once. Once polled, it goes ahead even if its future is dropped,
    /// unless it is still waiting for room in the [write buffer](crate::ClientBuilder::write_buffer).
    pub async fn put(&self, value: &T) -> Result<()> {
        self.tasks.writer.push(End::Back, vec![self.encode(value)?]).await
    }

    /// Appends values in order. If one cannot be encoded, none is stored; after any other error,
    /// [`Error::stored`] says how far it got. If the future is dropped, the batches that have not
    /// been started are not stored.
    pub async fn put_many(&self, values: impl IntoIterator<Item = impl Borrow<T>>) -> Result<()> {
        self.tasks.writer.push(End::Back, self.encode_all(values)?).await
    }

    /// Puts a value at the head, so that it is taken next.
    pub async fn put_first(&self, value: &T) -> Result<()> {
        self.tasks.writer.push(End::Front, vec![self.encode(value)?]).await
    }

    /// Undoes a take: the values return to the head, in this order. Unlike a put, it works on a full
    /// Redis and a closed client. Once polled, it goes ahead even if its future is dropped.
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

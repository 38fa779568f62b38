//! The handle of the ready list, Java's `RBlockingQueue`. This file has the type and its use of the
//! codec, and each other file adds the methods of one job.
//!
//! | File | Methods |
//! |---|---|
//! | `put` | add values with no delay |
//! | `take`, `take_any` | take from one queue, or from the first of several that has a value |
//! | `held` | what all takes share: decode the popped values, and deal with one that does not decode |
//! | `read` | count and read, without a change |
//! | `remove` | search for a value by its content, and remove it; remove all values |

// The API reference lists the methods in this order. The blank line keeps rustfmt from sorting it.
mod put;
mod take;
mod take_any;

pub(super) mod held;
mod read;
mod remove;

use std::borrow::Borrow;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use super::value_index::{IndexOfValues, ValueIndex};
use super::wanted_values::WantedValues;
use crate::codec::{Codec, CodecError};
use crate::store::{Found, Store, Write, entry};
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
/// they also find a value that Java wrote in other bytes.
///
/// # Values that do not decode
/// Such a value never leaves Redis, and the take fails with [`Decode`](crate::ErrorKind::Decode).
///
/// - One or two such values become dead letters, and later takes go on with the next value.
/// - Three or more in a row mean that the codec or schema is probably wrong. These values stay in the
///   ready list for other consumers, and takes fail once a second. When a value behind them decodes,
///   they become dead letters too.
///
/// # Examples
/// ```
/// # test_support::example(async |client| {
/// use std::time::Duration;
/// use redisson_queue::codec::LongCodec;
///
/// let queue = client.blocking_queue("numbers", LongCodec)?;
/// queue.put_many([1, 2, 3]).await?;
/// assert_eq!(queue.take().await?, 1);
/// assert_eq!(queue.poll_many(10, Duration::from_secs(1)).await?, [2, 3]);
/// assert_eq!(queue.poll().await?, None);
/// # Ok(()) });
/// ```
pub struct BlockingQueue<T> {
    pub(crate) tasks: Arc<QueueTasks>,
    codec: Arc<dyn Codec<T>>,
    /// Checks that writes fit the queue. Made at its first use, and shared with clones.
    guard: Arc<OnceLock<Arc<WriteGuard>>>,
    /// Of the pending values. It depends on the codec, so only clones share it.
    value_index: Arc<ValueIndex>,
}

impl<T> BlockingQueue<T> {
    pub(crate) fn new(tasks: QueueTasks, codec: Arc<dyn Codec<T>>) -> Self {
        Self { tasks: Arc::new(tasks), codec, guard: Arc::default(), value_index: Arc::default() }
    }

    /// Returns the name that the queue was opened with, without the client's
    /// [prefix](crate::ClientBuilder::prefix).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// assert_eq!(queue.name(), "numbers");
    /// # Ok(()) });
    /// ```
    pub fn name(&self) -> &str {
        self.store().name()
    }

    pub(crate) fn store(&self) -> &Store {
        &self.tasks.store
    }
}

impl<T: 'static> BlockingQueue<T> {
    pub(crate) fn encode(&self, value: &T) -> Result<Vec<u8>> {
        let payload = self.codec.encode(value).map_err(|cause| Error::encode(&cause))?;
        entry::check_size(&payload)?;
        Ok(payload)
    }

    fn encode_all(&self, values: impl IntoIterator<Item = impl Borrow<T>>) -> Result<Vec<Vec<u8>>> {
        values.into_iter().map(|value| self.encode(value.borrow())).collect()
    }

    pub(super) fn codec(&self) -> &dyn Codec<T> {
        &*self.codec
    }

    /// The codec, for a task that outlives the call.
    pub(super) fn shared_codec(&self) -> Arc<dyn Codec<T>> {
        Arc::clone(&self.codec)
    }

    /// The index of the pending values, with digests that find `wanted`.
    pub(super) fn index_for(&self, wanted: &WantedValues<'_, T>) -> IndexOfValues {
        self.value_index.with_depth(wanted.depth(), self)
    }

    /// Hands `write` to the queue's writer, with the guard that checks its format.
    pub(super) fn write(&self, write: Write) -> impl Future<Output = Result<Found>> {
        self.tasks.writer.write(write, self.write_guard())
    }

    /// The guard for a write, or `None` if the client has turned `guard_writes` off.
    pub(super) fn write_guard(&self) -> Option<Arc<WriteGuard>> {
        self.tasks.guards_writes.then(|| Arc::clone(self.guard()))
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

    /// Decodes `payload`, and turns a panic of the codec into an error. Otherwise one bad value
    /// would make a take or a worker drop its whole batch.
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
            value_index: Arc::clone(&self.value_index),
        }
    }
}

impl<T> fmt::Debug for BlockingQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BlockingQueue").field(&self.name()).finish()
    }
}

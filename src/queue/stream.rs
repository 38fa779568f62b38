//! Ready and pending values as streams.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::stream::{self, BoxStream, Stream, StreamExt, TryStreamExt};

use super::blocking::BlockingQueue;
use super::delayed::{DelayedQueue, Entry};
use crate::{ErrorKind, Result};

/// Without this pause, a caller's loop that only logs errors would spin.
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

/// A stream that takes a queue's values as they become ready, from [`BlockingQueue::stream`]. It
/// ends when the client closes.
///
/// # Errors
/// An item can be any error of [`BlockingQueue::take`] except [`Closed`](ErrorKind::Closed), and
/// the stream goes on after it. After an error other than [`Decode`](ErrorKind::Decode), the stream
/// pauses for a second before it tries again.
///
/// # Cancel safety
/// You can cancel `next()`, with `tokio::select!` or a timeout, and no value is lost: the stream keeps
/// its take under way for the next call. That take may pop one value even if you never call `next()`
/// again. Dropping the stream, or closing the client, puts that value back.
///
/// # Examples
/// ```
/// # test_support::example(async |client| {
/// use futures::StreamExt;
///
/// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
/// queue.put(&1).await?;
/// assert_eq!(queue.stream().next().await.transpose()?, Some(1));
/// # Ok(()) });
/// ```
#[must_use = "a stream does nothing unless it is polled"]
pub struct Values<T>(BoxStream<'static, Result<T>>);

/// A stream of pending values with their tickets, in deadline order, from
/// [`DelayedQueue::entries`].
///
/// The stream reads in short steps, so it is not a snapshot. A value that stays pending, with one
/// deadline, appears exactly once.
///
/// # Errors
/// - [`Decode`](ErrorKind::Decode) for a value that does not decode. The stream goes on.
/// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). The stream
///   ends after one of these.
///
/// # Cancel safety
/// Cancel safe: the stream only reads, and dropping the future of `next()` skips no value.
#[must_use = "a stream does nothing unless it is polled"]
pub struct Entries<T>(BoxStream<'static, Result<Entry<T>>>);

impl<T: 'static> BlockingQueue<T> {
    /// Returns a [`Stream`](futures::Stream) that [takes](Self::take) the ready values one by one,
    /// and waits when there is none. This is Java's `subscribeOnElements`; drop the stream to
    /// unsubscribe.
    ///
    /// [`Values`] describes its errors and its cancel safety.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use futures::{StreamExt, TryStreamExt};
    ///
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2, 3]).await?;
    /// let first_two: Vec<_> = queue.stream().take(2).try_collect().await?;
    /// assert_eq!(first_two, [1, 2]);
    /// assert_eq!(queue.to_vec().await?, [3]);
    /// # Ok(()) });
    /// ```
    pub fn stream(&self) -> Values<T>
    where
        T: Send,
    {
        let values = stream::unfold((self.clone(), false), async |(queue, failed)| {
            if failed {
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
            }
            let item = queue.take().await;
            match item.as_ref().err().map(crate::Error::kind) {
                Some(ErrorKind::Closed) => None,
                kind => Some((item, (queue, kind.is_some_and(|kind| kind != ErrorKind::Decode)))),
            }
        });
        Values(values.fuse().boxed())
    }
}

impl<T: 'static> DelayedQueue<T> {
    /// Lists the pending values with their tickets, in deadline order, and leaves them pending.
    /// This is the counterpart of Java's `iterator()`, which goes in the order of the offers.
    ///
    /// A value that keeps its deadline during the listing appears once, even if
    /// `redisson-queue doctor --repair` rewrites it meanwhile. [`Entries`] describes the errors.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    /// use futures::TryStreamExt;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&1, Duration::from_secs(3600)).await?;
    /// delayed.offer(&2, Duration::from_secs(60)).await?;
    /// let values: Vec<_> = delayed.entries().map_ok(|entry| entry.value).try_collect().await?;
    /// assert_eq!(values, [2, 1]);
    /// # Ok(()) });
    /// ```
    pub fn entries(&self) -> Entries<T>
    where
        T: Send,
    {
        let this = self.clone();
        let rows =
            self.store().pending.scan(None).map_ok(|rows| stream::iter(rows).map(Ok)).try_flatten();
        let entries =
            rows.try_filter_map(move |row| std::future::ready(this.decode_row(&row).transpose()));
        Entries(entries.fuse().boxed())
    }
}

impl<T> Stream for Values<T> {
    type Item = Result<T>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(cx)
    }
}

impl<T> Stream for Entries<T> {
    type Item = Result<Entry<T>>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(cx)
    }
}

impl<T> fmt::Debug for Values<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Values").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Entries<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entries").finish_non_exhaustive()
    }
}

//! Ready and pending values as streams.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::stream::{self, BoxStream, Stream, StreamExt, TryStreamExt};

use super::blocking::BlockingQueue;
use super::delayed::{DelayedQueue, Entry};
use crate::{ErrorKind, Result};

/// Keeps a loop that only logs its errors from spinning.
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

/// The values of a queue as they become ready, from [`BlockingQueue::stream`].
///
/// It goes on after any error, and ends when the client closes. Once polled, it may pop one value
/// even if nobody polls it again; dropping it, or closing the client, puts that value back.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = redisson_queue::testing::RedisServer::start()?;
/// # let client = redisson_queue::Client::connect(server.url()).await?;
/// use futures::StreamExt;
///
/// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
/// queue.put(&1).await?;
/// assert_eq!(queue.stream().next().await.transpose()?, Some(1));
/// # Ok(()) }
/// ```
#[must_use = "a stream does nothing unless it is polled"]
pub struct Values<T>(BoxStream<'static, Result<T>>);

impl<T: Send + 'static> Values<T> {
    fn new(queue: BlockingQueue<T>) -> Self {
        let values = stream::unfold((queue, false), async |(queue, failed)| {
            if failed {
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
            }
            let item = queue.take().await;
            match item.as_ref().err().map(crate::Error::kind) {
                Some(ErrorKind::Closed) => None,
                kind => Some((item, (queue, kind.is_some_and(|kind| kind != ErrorKind::Decode)))),
            }
        });
        Self(values.fuse().boxed())
    }
}

/// Pending entries in deadline order, from [`DelayedQueue::entries`].
///
/// It reads in short steps. An entry that stays pending, with one deadline, appears exactly once. It
/// goes on after a value that does not decode, and ends after any other error.
#[must_use = "a stream does nothing unless it is polled"]
pub struct Entries<T>(BoxStream<'static, Result<Entry<T>>>);

impl<T: 'static> BlockingQueue<T> {
    /// Takes values one by one, as a [`Stream`](futures::Stream).
    pub fn stream(&self) -> Values<T>
    where
        T: Send,
    {
        Values::new(self.clone())
    }
}

impl<T: 'static> DelayedQueue<T> {
    /// Lists pending values with their deadlines and tickets, in deadline order. An entry that keeps its
    /// deadline while this runs is listed once, even if a repair rewrites it.
    pub fn entries(&self) -> Entries<T>
    where
        T: Send,
    {
        let this = self.clone();
        let rows =
            self.store().pending.scan(None).map_ok(|rows| stream::iter(rows).map(Ok)).try_flatten();
        let entries =
            rows.try_filter_map(move |row| std::future::ready(this.open(&row).transpose()));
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

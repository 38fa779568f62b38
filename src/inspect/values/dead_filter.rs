//! Retries and purges dead letters by their error and their time.

use std::time::SystemTime;

use super::list::Listing;
use crate::Result;
use crate::inspect::inspector::Inspector;
use crate::job_id::JobId;
use crate::store::DeadAction;

/// Which dead letters [`Inspector::select_dead`] gives. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct DeadFilter {
    pub(crate) error: Option<String>,
    since: Option<SystemTime>,
    until: Option<SystemTime>,
}

impl DeadFilter {
    /// Only those whose last error has `text` in it as whole words, in any ASCII letter case. A `*`
    /// stands for any characters.
    pub fn error_containing(mut self, text: impl Into<String>) -> Self {
        self.error = Some(text.into()).filter(|text| !text.is_empty());
        self
    }

    /// Only those that became dead letters at `time` or later.
    pub fn since(mut self, time: SystemTime) -> Self {
        self.since = Some(time);
        self
    }

    /// Only those that became dead letters at `time` or earlier.
    pub fn until(mut self, time: SystemTime) -> Self {
        self.until = Some(time);
        self
    }

    pub(super) fn by_time(&self, listing: Listing) -> Listing {
        let listing = self.since.into_iter().fold(listing, Listing::since);
        self.until.into_iter().fold(listing, Listing::until)
    }
}

impl Inspector {
    /// The ids of the dead letters that pass `filter`, oldest first.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    ///   [valid name](Inspector#queue-names).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put_many([7, 8]).await?;
    /// orders.receiver().receive().await?.bury("timed out").await?;
    /// orders.receiver().receive().await?.bury("no such order").await?;
    ///
    /// let inspector = client.inspector();
    /// let filter = redisson_queue::inspect::DeadFilter::default().error_containing("timed out");
    /// let ids = inspector.select_dead("orders", &filter).await?;
    /// assert_eq!(ids.len(), 1);
    /// # Ok(()) }
    /// ```
    pub async fn select_dead(&self, queue: &str, filter: &DeadFilter) -> Result<Vec<JobId>> {
        let mut search = self.find(queue, "")?.dead_letters(filter);
        let mut ids = Vec::new();
        while let Some(hits) = search.next_step().await? {
            ids.extend(hits.into_iter().filter_map(|hit| hit.item.id));
        }
        Ok(ids)
    }

    /// Does what [`retry_dead`](Self::retry_dead) does for each of `ids`, and returns how many of
    /// them were dead letters.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    ///   [valid name](Inspector#queue-names).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This works in steps, each of which is atomic. If the future is dropped or the call fails, it
    /// may have acted on some of the values.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put_many([7, 8]).await?;
    /// orders.receiver().receive().await?.bury("timed out").await?;
    /// orders.receiver().receive().await?.bury("no such order").await?;
    ///
    /// let inspector = client.inspector();
    /// let filter = redisson_queue::inspect::DeadFilter::default().error_containing("timed out");
    /// let ids = inspector.select_dead("orders", &filter).await?;
    /// assert_eq!(inspector.retry_dead_many("orders", &ids).await?, 1);
    /// assert_eq!(orders.take().await?, 7);
    /// # Ok(()) }
    /// ```
    pub async fn retry_dead_many(&self, queue: &str, ids: &[JobId]) -> Result<usize> {
        self.catalog.open(queue)?.jobs.settle_dead(DeadAction::Retry, ids).await
    }

    /// Deletes the dead letters with these `ids`, and returns how many there were.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    ///   [valid name](Inspector#queue-names).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This works in steps, each of which is atomic. If the future is dropped or the call fails, it
    /// may have acted on some of the values.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put_many([7, 8]).await?;
    /// orders.receiver().receive().await?.bury("timed out").await?;
    /// orders.receiver().receive().await?.bury("no such order").await?;
    ///
    /// let inspector = client.inspector();
    /// let filter = redisson_queue::inspect::DeadFilter::default().error_containing("timed out");
    /// let ids = inspector.select_dead("orders", &filter).await?;
    /// assert_eq!(inspector.purge_dead_many("orders", &ids).await?, 1);
    /// # Ok(()) }
    /// ```
    pub async fn purge_dead_many(&self, queue: &str, ids: &[JobId]) -> Result<usize> {
        self.catalog.open(queue)?.jobs.settle_dead(DeadAction::Purge, ids).await
    }
}

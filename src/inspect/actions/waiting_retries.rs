//! Acts on one value that waits for a retry.

use std::time::Duration;

use crate::inspect::inspector::Inspector;
use crate::job_id::JobId;
use crate::{Result, clock};

impl Inspector {
    /// Deletes the value with this `id`, if it waits for a retry. Returns false, and changes
    /// nothing, if a worker holds the value, or it is done or a dead letter.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    ///   [valid name](Inspector#queue-names).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This is one atomic step. If the future is dropped, the step may or may not have been taken.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// let delivery = orders.receiver().receive().await?;
    /// let id = delivery.id();
    /// delivery.retry(Duration::from_secs(3600), "the shop is busy").await?;
    ///
    /// assert!(client.inspector().cancel_retry("orders", &id).await?);
    /// assert_eq!(client.inspector().stats("orders").await?.retrying, 0);
    /// # Ok(()) }
    /// ```
    pub async fn cancel_retry(&self, queue: &str, id: &JobId) -> Result<bool> {
        self.catalog.open(queue)?.jobs.cancel_retry(&id.0).await
    }

    /// Makes the retry of the value with this `id` due now. The value keeps its count of attempts.
    /// Returns false, and changes nothing, unless the value waits for a retry.
    ///
    /// Idle workers hear of it at once, unless their client runs no transfer task: those notice
    /// within the [fallback interval](crate::ClientBuilder::fallback_interval).
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    ///   [valid name](Inspector#queue-names).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This is one atomic step. If the future is dropped, the step may or may not have been taken.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// let delivery = orders.receiver().receive().await?;
    /// let id = delivery.id();
    /// delivery.retry(Duration::from_secs(3600), "the shop is busy").await?;
    ///
    /// assert!(client.inspector().hurry_retry("orders", &id).await?);
    /// assert_eq!(orders.receiver().receive().await?.attempt(), 2);
    /// # Ok(()) }
    /// ```
    pub async fn hurry_retry(&self, queue: &str, id: &JobId) -> Result<bool> {
        self.reschedule_retry(queue, id, Duration::ZERO).await
    }

    /// Like [`hurry_retry`](Self::hurry_retry), but makes the retry due `delay` from now, by
    /// Redis's clock.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `delay` is over 2^53 ms.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    ///   [valid name](Inspector#queue-names).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This is one atomic step. If the future is dropped, the step may or may not have been taken.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// let delivery = orders.receiver().receive().await?;
    /// let id = delivery.id();
    /// delivery.retry(Duration::from_secs(3600), "the shop is busy").await?;
    ///
    /// assert!(client.inspector().reschedule_retry("orders", &id, Duration::from_secs(60)).await?);
    /// # Ok(()) }
    /// ```
    pub async fn reschedule_retry(&self, queue: &str, id: &JobId, delay: Duration) -> Result<bool> {
        self.catalog.open(queue)?.jobs.move_retry(&id.0, clock::millis(delay)?).await
    }
}

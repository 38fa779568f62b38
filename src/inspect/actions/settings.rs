//! Settings of a queue that hold over all its workers, in every process.

use crate::inspect::inspector::Inspector;
use crate::{Rate, Result};

impl Inspector {
    /// Stops all Rust consumers of `queue` from getting values, until [`resume`](Self::resume):
    /// workers, receivers, takes and polls. To them the queue is empty once this has returned. The
    /// pause is stored in Redis, so it also holds for consumers that start later.
    ///
    /// Running handlers finish, and offers and transfers go on. **Java's consumers are not paused.**
    /// Pause a sharded queue shard by shard.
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
    /// client.inspector().pause("orders").await?;
    /// assert!(orders.receiver().receive_many(1, Duration::ZERO).await?.is_empty());
    /// # Ok(()) }
    /// ```
    pub async fn pause(&self, queue: &str) -> Result<()> {
        self.catalog.open(queue)?.controls.pause().await
    }

    /// Ends the [`pause`](Self::pause) of `queue`, if it has one. Consumers notice within a quarter
    /// of a second.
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
    /// let inspector = client.inspector();
    /// inspector.pause("orders").await?;
    /// inspector.resume("orders").await?;
    /// assert!(!inspector.stats("orders").await?.paused);
    /// # Ok(()) }
    /// ```
    pub async fn resume(&self, queue: &str) -> Result<()> {
        self.catalog.open(queue)?.controls.resume().await
    }

    /// Sets how fast all workers and receivers of `queue` together may start jobs, or with `None`
    /// lifts the limit. Retries count as jobs. The limit is stored in Redis, goes by Redis's clock,
    /// and does not bind takes, polls or Java.
    ///
    /// Starts are evenly spaced, and an idle queue saves up no more than 50 ms' worth of them.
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
    /// orders.put_many([1, 2, 3]).await?;
    /// client.inspector().set_rate_limit("orders", Some("1/h".parse()?)).await?;
    /// assert_eq!(orders.receiver().receive_many(3, Duration::ZERO).await?.len(), 1);
    /// # Ok(()) }
    /// ```
    pub async fn set_rate_limit(&self, queue: &str, limit: Option<Rate>) -> Result<()> {
        self.catalog.open(queue)?.controls.set_limit(limit).await
    }
}

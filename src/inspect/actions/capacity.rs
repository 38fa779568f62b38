//! The capacity of a bounded queue.

use crate::Result;
use crate::inspect::inspector::Inspector;

impl Inspector {
    /// Makes `queue` a [bounded queue](crate::BoundedQueue) of this `capacity`, whatever capacity it
    /// had. The room that is left becomes the capacity less the values that are ready, so this also
    /// brings back room that was lost. Producers that wait are woken.
    ///
    /// Java gives room back in a second call after each take. A Java take that is between the two
    /// leaves one place too many, which [`diagnose`](Self::diagnose) reports.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `capacity` is zero or over 2^31 - 1.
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
    /// client.inspector().set_capacity("mails", 100).await?;
    /// let mails = client.bounded_queue("mails", redisson_queue::codec::LongCodec)?;
    /// assert_eq!(mails.remaining_capacity().await?, Some(100));
    /// # Ok(()) }
    /// ```
    pub async fn set_capacity(&self, queue: &str, capacity: usize) -> Result<()> {
        self.catalog.open(queue)?.capacity.set_capacity(capacity).await
    }
}

//! Dead letters, and the way back from workers to a plain queue.

use crate::Result;
use crate::inspect::inspector::Inspector;
use crate::job_id::JobId;
use crate::store::{DeadAction, LeaseScope};

impl Inspector {
    /// Moves to the head of the ready list, where Java sees them too, the values that wait for a retry
    /// and those whose worker or taker has let its lease run out. Returns how many moved. Their counts
    /// of attempts are forgotten. Dead letters stay where they are.
    ///
    /// A value under a lease that has not run out stays, since it may be being handled.
    /// [`stats`](Self::stats) counts those as `running` and `held`.
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if `queue` is not a [valid name](Inspector#queue-names).
    /// - The [errors that any call can give][any]. [`may_have_applied`](crate::Error::may_have_applied) is true if some
    ///   values may have moved.
    ///
    /// # Cancel safety
    /// Values move in atomic steps of up to 1,000. If the future is dropped, some may have moved
    /// and none is lost. Call again to move the rest.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// let delivery = orders.receiver().receive().await?;
    /// assert_eq!(client.inspector().release("orders").await?, 0);
    ///
    /// delivery.retry(std::time::Duration::from_secs(60), "the shop is down").await?;
    /// assert_eq!(client.inspector().release("orders").await?, 1);
    /// assert_eq!(orders.to_vec().await?, [7]);
    /// # Ok(()) }
    /// ```
    ///
    /// [`ErrorKind::InvalidInput`]: crate::ErrorKind::InvalidInput
    /// [any]: crate::Error#errors-that-any-call-can-give
    pub async fn release(&self, queue: &str) -> Result<usize> {
        self.release_within(queue, LeaseScope::Expired).await
    }

    /// Like [`release`](Self::release), but also ends the leases that have not run out. Use it for
    /// consumers that you know to be dead: the values of one that lives are handled twice.
    ///
    /// # Errors
    /// As for [`release`](Self::release).
    ///
    /// # Cancel safety
    /// As for [`release`](Self::release).
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// let delivery = orders.receiver().receive().await?;
    ///
    /// assert_eq!(client.inspector().force_release("orders").await?, 1);
    /// assert_eq!(delivery.ack().await.unwrap_err().kind(), redisson_queue::ErrorKind::LeaseLost);
    /// # Ok(()) }
    /// ```
    pub async fn force_release(&self, queue: &str) -> Result<usize> {
        self.release_within(queue, LeaseScope::All).await
    }

    async fn release_within(&self, queue: &str, scope: LeaseScope) -> Result<usize> {
        let store = self.catalog.open(queue)?;
        let held = store.held.release(scope).await?;
        Ok(held + store.jobs.release(scope).await.map_err(|error| error.after_changing(held))?)
    }

    /// Moves the dead letter `id` to the tail of the ready list, with no attempts used. Returns
    /// false if `queue` has no such dead letter.
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if `queue` is not a [valid name](Inspector#queue-names).
    /// - [`ErrorKind::Unavailable`] with [`may_have_applied`](crate::Error::may_have_applied) if the reply was lost. A
    ///   second call is safe, and returns false if the first one worked.
    /// - The other [errors that any call can give][any].
    ///
    /// # Cancel safety
    /// If the future is dropped, the value is either still a dead letter or has moved, never both.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use futures::TryStreamExt;
    /// use redisson_queue::inspect::State;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.receiver().receive().await?.bury("the shop is down").await?;
    ///
    /// let inspector = client.inspector();
    /// let letter = inspector.list("orders", State::Dead)?.try_next().await?.unwrap();
    /// assert!(inspector.retry_dead("orders", &letter.id.unwrap()).await?);
    /// assert_eq!(orders.to_vec().await?, [7]);
    /// # Ok(()) }
    /// ```
    ///
    /// [`ErrorKind::InvalidInput`]: crate::ErrorKind::InvalidInput
    /// [`ErrorKind::Unavailable`]: crate::ErrorKind::Unavailable
    /// [any]: crate::Error#errors-that-any-call-can-give
    pub async fn retry_dead(&self, queue: &str, id: &JobId) -> Result<bool> {
        Ok(self.retry_dead_many(queue, std::slice::from_ref(id)).await? > 0)
    }

    /// Moves all dead letters to the tail of the ready list, oldest first and with no attempts
    /// used. Returns how many moved. Values that become dead letters during the call are left
    /// alone.
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if `queue` is not a [valid name](Inspector#queue-names).
    /// - The [errors that any call can give][any]. [`may_have_applied`](crate::Error::may_have_applied) is true if some dead
    ///   letters may have moved.
    ///
    /// # Cancel safety
    /// Dead letters move in atomic steps of up to 1,000. If the future is dropped, some may have
    /// moved and none is lost. Call again to move the rest.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.receiver().receive().await?.bury("the shop is down").await?;
    ///
    /// assert_eq!(client.inspector().retry_all_dead("orders").await?, 1);
    /// assert_eq!(orders.to_vec().await?, [7]);
    /// # Ok(()) }
    /// ```
    ///
    /// [`ErrorKind::InvalidInput`]: crate::ErrorKind::InvalidInput
    /// [any]: crate::Error#errors-that-any-call-can-give
    pub async fn retry_all_dead(&self, queue: &str) -> Result<usize> {
        self.catalog.open(queue)?.jobs.settle_all_dead(DeadAction::Retry).await
    }

    /// Deletes the dead letter `id`. Returns false if `queue` has no such dead letter.
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if `queue` is not a [valid name](Inspector#queue-names).
    /// - [`ErrorKind::Unavailable`] with [`may_have_applied`](crate::Error::may_have_applied) if the reply was lost. A
    ///   second call is safe, and returns false if the first one worked.
    /// - The other [errors that any call can give][any].
    ///
    /// # Cancel safety
    /// If the future is dropped, the dead letter may or may not be deleted. It is safe to call
    /// again.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use futures::TryStreamExt;
    /// use redisson_queue::inspect::State;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.receiver().receive().await?.bury("no such order").await?;
    ///
    /// let inspector = client.inspector();
    /// let id = inspector.list("orders", State::Dead)?.try_next().await?.unwrap().id.unwrap();
    /// assert!(inspector.purge_dead("orders", &id).await?);
    /// assert!(!inspector.purge_dead("orders", &id).await?);
    /// # Ok(()) }
    /// ```
    ///
    /// [`ErrorKind::InvalidInput`]: crate::ErrorKind::InvalidInput
    /// [`ErrorKind::Unavailable`]: crate::ErrorKind::Unavailable
    /// [any]: crate::Error#errors-that-any-call-can-give
    pub async fn purge_dead(&self, queue: &str, id: &JobId) -> Result<bool> {
        Ok(self.purge_dead_many(queue, std::slice::from_ref(id)).await? > 0)
    }

    /// Deletes all dead letters, and returns how many. Values that become dead letters during the
    /// call are left alone.
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if `queue` is not a [valid name](Inspector#queue-names).
    /// - The [errors that any call can give][any]. [`may_have_applied`](crate::Error::may_have_applied) is true if some dead
    ///   letters may have been deleted.
    ///
    /// # Cancel safety
    /// Dead letters are deleted in steps of up to 1,000, oldest first. If the future is dropped,
    /// some may be gone. Call again to delete the rest.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.receiver().receive().await?.bury("no such order").await?;
    ///
    /// assert_eq!(client.inspector().purge_all_dead("orders").await?, 1);
    /// assert_eq!(client.inspector().stats("orders").await?.dead, 0);
    /// # Ok(()) }
    /// ```
    ///
    /// [`ErrorKind::InvalidInput`]: crate::ErrorKind::InvalidInput
    /// [any]: crate::Error#errors-that-any-call-can-give
    pub async fn purge_all_dead(&self, queue: &str) -> Result<usize> {
        self.catalog.open(queue)?.jobs.settle_all_dead(DeadAction::Purge).await
    }
}

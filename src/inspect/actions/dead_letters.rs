//! Retries and purges dead letters, one by its id or all at once.

use crate::Result;
use crate::inspect::inspector::Inspector;
use crate::job_id::JobId;
use crate::store::DeadAction;

impl Inspector {
    /// Moves the dead letter `id` to the tail of the ready list, with no attempts used. Returns
    /// false if `queue` has no such dead letter.
    ///
    /// # Errors
    /// - [`Unavailable`](crate::ErrorKind::Unavailable) with
    ///   [`may_have_applied`](crate::Error::may_have_applied) if the reply was lost. A second call
    ///   is safe, and returns false if the first one worked.
    /// - The other [usual errors](Inspector#usual-errors).
    ///
    /// # Cancel safety
    /// If the future is dropped, the value is either still a dead letter or has moved, never both.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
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
    /// # Ok(()) });
    /// ```
    pub async fn retry_dead(&self, queue: &str, id: &JobId) -> Result<bool> {
        let store = self.catalog.open(queue)?;
        Ok(store.jobs.settle_dead(DeadAction::Retry, std::slice::from_ref(id)).await? > 0)
    }

    /// Moves all dead letters to the tail of the ready list, oldest first and with no attempts
    /// used. Returns how many moved. Values that become dead letters during the call are left
    /// alone. To retry only some, see [`DeadFilter`](crate::inspect::DeadFilter).
    ///
    /// # Errors
    /// The [usual errors](Inspector#usual-errors).
    /// [`may_have_applied`](crate::Error::may_have_applied) is true if some dead letters may have
    /// moved.
    ///
    /// # Cancel safety
    /// Dead letters move in atomic steps of up to 1,000. If the future is dropped, some may have
    /// moved and none is lost. Call again to move the rest.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.receiver().receive().await?.bury("the shop is down").await?;
    ///
    /// assert_eq!(client.inspector().retry_all_dead("orders").await?, 1);
    /// assert_eq!(orders.to_vec().await?, [7]);
    /// # Ok(()) });
    /// ```
    pub async fn retry_all_dead(&self, queue: &str) -> Result<usize> {
        self.catalog.open(queue)?.jobs.settle_all_dead(DeadAction::Retry).await
    }

    /// Deletes the dead letter `id`. Returns false if `queue` has no such dead letter.
    ///
    /// # Errors
    /// As for [`retry_dead`](Self::retry_dead).
    ///
    /// # Cancel safety
    /// If the future is dropped, the dead letter may or may not be deleted. It is safe to call again.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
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
    /// # Ok(()) });
    /// ```
    pub async fn purge_dead(&self, queue: &str, id: &JobId) -> Result<bool> {
        let store = self.catalog.open(queue)?;
        Ok(store.jobs.settle_dead(DeadAction::Purge, std::slice::from_ref(id)).await? > 0)
    }

    /// Deletes all dead letters, and returns how many. Values that become dead letters during the
    /// call are left alone.
    ///
    /// # Errors
    /// As for [`retry_all_dead`](Self::retry_all_dead).
    ///
    /// # Cancel safety
    /// Dead letters are deleted in steps of up to 1,000, oldest first. If the future is dropped,
    /// some may be gone. Call again to delete the rest.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.receiver().receive().await?.bury("no such order").await?;
    ///
    /// assert_eq!(client.inspector().purge_all_dead("orders").await?, 1);
    /// assert_eq!(client.inspector().stats("orders").await?.dead, 0);
    /// # Ok(()) });
    /// ```
    pub async fn purge_all_dead(&self, queue: &str) -> Result<usize> {
        self.catalog.open(queue)?.jobs.settle_all_dead(DeadAction::Purge).await
    }
}

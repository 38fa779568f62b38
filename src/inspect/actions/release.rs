//! Returns to the ready list the values that wait for a retry, and those that dead consumers hold.

use crate::Result;
use crate::inspect::inspector::Inspector;
use crate::store::LeaseScope;

impl Inspector {
    /// Moves values in flight back to the head of the ready list, where Java sees them too: those
    /// that wait for a retry, and those whose worker or take has let its lease run out. Returns how
    /// many moved. Their counts of attempts are forgotten. Dead letters stay where they are.
    ///
    /// A value whose lease has not run out stays, since a consumer may be handling it.
    /// [`stats`](Self::stats) counts such values as `running` and `held`.
    ///
    /// # Errors
    /// The [usual errors](Inspector#usual-errors).
    /// [`may_have_applied`](crate::Error::may_have_applied) is true if some values may have moved.
    ///
    /// # Cancel safety
    /// Values move in atomic steps of up to 1,000. If the future is dropped, some may have moved
    /// and none is lost. Call again to move the rest.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// let delivery = orders.receiver().receive().await?;
    /// assert_eq!(client.inspector().release("orders").await?, 0);
    ///
    /// delivery.retry(std::time::Duration::from_secs(60), "the shop is down").await?;
    /// assert_eq!(client.inspector().release("orders").await?, 1);
    /// assert_eq!(orders.to_vec().await?, [7]);
    /// # Ok(()) });
    /// ```
    pub async fn release(&self, queue: &str) -> Result<usize> {
        self.release_within(queue, LeaseScope::Expired).await
    }

    /// Like [`release`](Self::release), but also ends the leases that have not run out. Use it for
    /// consumers that you know to be dead: the values of one that lives are handled twice.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`release`](Self::release).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// let delivery = orders.receiver().receive().await?;
    ///
    /// assert_eq!(client.inspector().force_release("orders").await?, 1);
    /// assert_eq!(delivery.ack().await.unwrap_err().kind(), redisson_queue::ErrorKind::LeaseLost);
    /// # Ok(()) });
    /// ```
    pub async fn force_release(&self, queue: &str) -> Result<usize> {
        self.release_within(queue, LeaseScope::All).await
    }

    async fn release_within(&self, queue: &str, scope: LeaseScope) -> Result<usize> {
        let store = self.catalog.open(queue)?;
        let held = store.held.release(scope).await?;
        Ok(held + store.jobs.release(scope).await.map_err(|error| error.after_changing(held))?)
    }
}

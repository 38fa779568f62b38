//! Deletes pending values and waiting retries by their tickets, keys or ids.

use crate::Result;
use crate::inspect::inspector::Inspector;
use crate::inspect::values::{Selector, split_selectors};
use crate::job_id::JobId;
use crate::store::{Change, Removal, change_retries};

impl Inspector {
    /// Deletes these pending values and waiting retries, and returns how many of them still waited.
    /// To cancel ready values, or all that a search has found, use [`act`](Self::act).
    ///
    /// # Errors
    /// The [usual errors](Inspector#usual-errors).
    ///
    /// # Cancel safety
    /// This works in steps, each of which is atomic. If the future is dropped or the call fails, it
    /// may have acted on some of the values.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::inspect::Selector;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// let ticket = orders.delayed().offer(&7, std::time::Duration::from_secs(1800)).await?;
    /// let order = Selector::Ticket(ticket);
    /// assert_eq!(client.inspector().cancel("orders", &[order]).await?, 1);
    /// # Ok(()) });
    /// ```
    pub async fn cancel(&self, queue: &str, values: &[Selector]) -> Result<usize> {
        let store = self.catalog.open(queue)?;
        let (pending, retries) = split_selectors(values);
        let mut count = store.pending.remover().remove_all(Removal::Cancel, pending).await?;
        let outcome = change_retries(&store, &retries, Change::Cancel, &mut count).await;
        outcome.map(|()| count).map_err(|error| error.after_changing(count))
    }

    /// [`cancel`](Self::cancel) for one [`Selector::Job`]. Returns false, and changes nothing, if a
    /// worker holds the value, or it is done or a dead letter.
    ///
    /// # Errors
    /// As for [`cancel`](Self::cancel), in one atomic step.
    pub async fn cancel_retry(&self, queue: &str, id: &JobId) -> Result<bool> {
        self.catalog.open(queue)?.jobs.cancel_retry(&id.0).await
    }

    /// Deletes the job `id` that a worker is running, so that it is never tried again. Returns false,
    /// and changes nothing, if no worker holds that job.
    ///
    /// The worker finds its lease lost, and [tells the handler to stop](crate::worker::Cancellation). It
    /// does so at once if it hears wake-ups, and otherwise within a third of a lease. What the handler
    /// has done by then stays done. With order per key, the next value of that key can start while the
    /// handler is still stopping.
    ///
    /// # Errors
    /// As for [`cancel`](Self::cancel), in one atomic step.
    pub async fn cancel_running(&self, queue: &str, id: &JobId) -> Result<bool> {
        self.catalog.open(queue)?.jobs.cancel_running(&id.0).await
    }
}

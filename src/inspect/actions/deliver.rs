//! Makes pending values ready, and waiting retries due, before their time.

use std::sync::Arc;

use crate::Result;
use crate::inspect::inspector::Inspector;
use crate::inspect::values::{Selector, split_selectors};
use crate::job_id::JobId;
use crate::store::{Change, Removal, Store, change_retries};
use crate::tasks::prove_name_after_push;

impl Inspector {
    /// Makes these pending values ready now, and these waiting retries due now. Returns how many of
    /// them still waited.
    ///
    /// A retry keeps its count of attempts. Idle workers hear of it at once, unless their client runs no
    /// transfer task: those notice within the [fallback interval](crate::ClientBuilder::fallback_interval).
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`cancel`](Self::cancel).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::inspect::Selector;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// let ticket = orders.delayed().offer(&7, std::time::Duration::from_secs(1800)).await?;
    /// let order = Selector::Ticket(ticket);
    /// assert_eq!(client.inspector().deliver("orders", &[order]).await?, 1);
    /// assert_eq!(orders.poll().await?, Some(7));
    /// # Ok(()) });
    /// ```
    pub async fn deliver(&self, queue: &str, values: &[Selector]) -> Result<usize> {
        let store = Arc::new(self.catalog.open_as_guess(queue)?);
        let (pending, retries) = split_selectors(values);
        let mut remover = store.pending.remover();
        let mut count =
            deliver_to_list_in_use(&store, remover.remove_all(Removal::Deliver, pending)).await?;
        let outcome = change_retries(&store, &retries, Change::Deliver, &mut count).await;
        outcome.map(|()| count).map_err(|error| error.after_changing(count))
    }

    /// [`deliver`](Self::deliver) for one [`Selector::Job`]. Returns false, and changes nothing, unless
    /// the value waits for a retry.
    ///
    /// # Errors
    /// As for [`cancel`](Self::cancel), in one atomic step.
    pub async fn hurry_retry(&self, queue: &str, id: &JobId) -> Result<bool> {
        self.catalog.open(queue)?.jobs.move_retry(&id.0, 0).await
    }
}

/// Awaits `delivery`, which moves pending values to the ready list and counts them.
///
/// The queues `q` and `{q}` share their pending values, and an operator may have copied the wrong one
/// of the two names from a scan. So this first asks Redis which ready list is in use. If that is not
/// known, it afterwards finds out which list the consumers read.
pub(super) async fn deliver_to_list_in_use(
    store: &Arc<Store>,
    delivery: impl Future<Output = Result<usize>>,
) -> Result<usize> {
    store.braces.look().await?;
    let count = delivery.await?;
    if count > 0 {
        prove_name_after_push(store).await.map_err(|error| error.after("they are ready"))?;
    }
    Ok(count)
}

//! For tests: delivers values before their deadlines, so that a test need not wait.

use std::pin::pin;
use std::time::Duration;

use futures::TryStreamExt;

use crate::inspect::inspector::Inspector;
use crate::store::{BATCH_VALUES, JobRecord, JobSet, SearchLimit, TransferTerms};
use crate::tasks::offer_due_runs;
use crate::{Result, clock};

impl Inspector {
    /// For tests: delivers now what `queue` would deliver within `span` from now. Pending values go
    /// to the ready list in deadline order, and retries become due. Each schedule offers one run.
    /// Returns how many there were.
    ///
    /// No clock moves, so the other values keep their deadlines and tickets, and two calls do not
    /// add up: call with 29 minutes to see that nothing comes yet, and then with 30.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `span` ends over 2^53 ms after 1970.
    /// - The [usual errors](Inspector#usual-errors).
    ///
    /// # Cancel safety
    /// If the future is dropped, only some of the values may have been delivered.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let minutes = |count: u64| Duration::from_secs(60 * count);
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.delayed().offer(&7, minutes(30)).await?;
    ///
    /// assert_eq!(client.inspector().make_due("orders", minutes(29)).await?, 0);
    /// assert_eq!(client.inspector().make_due("orders", minutes(30)).await?, 1);
    /// assert_eq!(orders.poll().await?, Some(7));
    /// # Ok(()) });
    /// ```
    pub async fn make_due(&self, queue: &str, span: Duration) -> Result<usize> {
        let store = self.catalog.open(queue)?;
        let horizon = store.clock.deadline_after(span).await?;

        // List all the retries before making any due. A worker may fail a value again at once, and
        // the scan would then meet that value a second time.
        let mut ids = Vec::new();
        let mut steps = pin!(store.records.walk(JobSet::Due, Some(clock::now()), BATCH_VALUES));
        while let Some(jobs) = steps.try_next().await? {
            // A retry's time is rounded up by a millisecond, so allow for that.
            let near = jobs.into_iter().filter(|job| job.row.deadline() <= horizon + 1);
            let is_held = |record: &Vec<u8>| JobRecord::unpack(record).is_held;
            let waiting = near.filter(|job| !job.record.as_ref().is_some_and(is_held));
            ids.extend(waiting.map(|job| job.row.member));
        }
        let mut count = 0;
        for id in ids {
            count += usize::from(store.jobs.move_retry(&id, 0).await?);
        }

        offer_due_runs(&store, horizon, false).await?.failure.map_or(Ok(()), Err)?;
        let terms = TransferTerms {
            most: BATCH_VALUES,
            is_on_duty: false,
            search_limit: SearchLimit::Whole,
            checks_redis_clock: false,
        };
        let mut finder = store.order.position_finder();
        loop {
            let found = store.transfers.transfer(horizon, terms, &mut finder).await?;
            count += found.moved;
            if found.next.is_none_or(|next| next > horizon) {
                return Ok(count);
            }
        }
    }
}

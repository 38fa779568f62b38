//! Gives pending values and waiting retries another deadline.

use std::time::{Duration, SystemTime};

use futures::{StreamExt, stream};

use crate::inspect::inspector::Inspector;
use crate::inspect::values::Selector;
use crate::store::entry::{self, Row};
use crate::store::{Change, Locator, Store, change_retries};
use crate::{Result, Ticket, clock};

const RESCHEDULES_AT_ONCE: usize = 32;

impl Inspector {
    /// Gives a pending value or a waiting retry this `deadline`. Returns the value's new ticket, or
    /// the retry's id, or `None` if it no longer waited. The old ticket stops working.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `deadline` is over 2^53 ms after 1970.
    /// - The [usual errors](Inspector#usual-errors).
    ///
    /// # Cancel safety
    /// This is one atomic step. If the future is dropped, the step may or may not have been taken.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::inspect::Selector;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// let ticket = orders.delayed().offer(&7, std::time::Duration::from_secs(1800)).await?;
    /// let order = Selector::Ticket(ticket);
    /// let now = std::time::SystemTime::now();
    /// assert!(client.inspector().reschedule("orders", &order, now).await?.is_some());
    /// assert_eq!(orders.take().await?, 7);
    /// # Ok(()) });
    /// ```
    pub async fn reschedule(
        &self,
        queue: &str,
        value: &Selector,
        deadline: SystemTime,
    ) -> Result<Option<Selector>> {
        let store = self.catalog.open(queue)?;
        let millis = clock::deadline_at(deadline)?;
        let (locator, moved) = match value {
            Selector::Ticket(ticket) => (ticket.into(), Ticket::new(millis, ticket.id())),
            Selector::Key(key) => {
                (Locator::key(key), Ticket::new(millis, &entry::keyed_id(&entry::digest(key))))
            }
            Selector::Job(id) => {
                let (ids, mut count) = (std::slice::from_ref(id), 0);
                change_retries(&store, ids, Change::Reschedule(millis), &mut count).await?;
                return Ok((count > 0).then(|| value.clone()));
            }
        };
        match store.pending.reschedule(locator, millis).await {
            Ok(was_pending) => Ok(was_pending.then_some(Selector::Ticket(moved))),
            Err(error) => Err(error.if_applied(moved)),
        }
    }

    /// The deadline that an offer to `queue` with this `delay` would get now: counted from this
    /// host's clock, or from Redis's if that is over a second ahead. Give it to
    /// [`reschedule`](Self::reschedule), so that a host whose clock is behind makes nothing early.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the deadline is over 2^53 ms after
    ///   1970.
    /// - The [usual errors](Inspector#usual-errors).
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::{Duration, SystemTime};
    ///
    /// let (before, hour) = (SystemTime::now(), Duration::from_secs(3600));
    /// assert!(client.inspector().deadline_after("orders", hour).await? >= before + hour);
    /// # Ok(()) });
    /// ```
    pub async fn deadline_after(&self, queue: &str, delay: Duration) -> Result<SystemTime> {
        self.catalog.open(queue)?.clock.deadline_after(delay).await.map(clock::time)
    }
}

/// Gives the pending entries `rows` the `deadline`, keeps their order, and counts those that were still
/// pending.
///
/// Redis orders entries of equal deadlines by their bytes. So where an entry would sort before
/// `previous`, which is the entry that was rescheduled last, `deadline` grows by 1 ms. Both carry over
/// to the next batch.
pub(super) async fn reschedule_in_order(
    store: &Store,
    rows: Vec<Row>,
    deadline: &mut i64,
    previous: &mut Vec<u8>,
) -> Result<usize> {
    let mut moves = Vec::new();
    for row in rows {
        *deadline = (*deadline + i64::from(row.member < *previous)).min(clock::MAX_DEADLINE);
        previous.clone_from(&row.member);
        moves.push(store.pending.reschedule(Locator::exactly(row), *deadline));
    }
    let outcomes: Vec<_> = stream::iter(moves).buffered(RESCHEDULES_AT_ONCE).collect().await;
    let count = outcomes.iter().filter(|outcome| matches!(outcome, Ok(true))).count();
    let failure = outcomes.into_iter().find_map(Result::err);
    failure.map_or(Ok(count), |error| Err(error.after_changing(count)))
}

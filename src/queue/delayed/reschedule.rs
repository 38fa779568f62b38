//! Changes when a pending value becomes ready, by its ticket or by its key.

use std::time::{Duration, SystemTime};

use super::DelayedQueue;
use crate::store::{Locator, Removal, entry};
use crate::{Result, Ticket, clock};

impl<T: 'static> DelayedQueue<T> {
    /// Makes the pending value that `ticket` names due `delay` from now, and returns its new
    /// ticket, or `None` if nothing is pending under `ticket`.
    ///
    /// A ticket includes the deadline, so **the new ticket replaces the old one**.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the new deadline is more than 2^53 ms
    ///   after 1970.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). If the
    ///   deadline may have changed, [`Error::tickets`](crate::Error::tickets) has the new ticket.
    ///   Keep both tickets then.
    ///
    /// # Cancel safety
    /// Not cancel safe. If the future is dropped, the deadline may change all the same, and you get
    /// no new ticket. [`entries`](Self::entries) lists the current tickets.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let old = delayed.offer(&7, Duration::from_secs(60)).await?;
    /// let new = delayed.reschedule(&old, Duration::from_secs(3600)).await?.unwrap();
    /// assert!(!delayed.cancel(&old).await?);
    /// assert!(delayed.cancel(&new).await?);
    /// # Ok(()) });
    /// ```
    pub async fn reschedule(&self, ticket: &Ticket, delay: Duration) -> Result<Option<Ticket>> {
        let moved = Ticket::new(self.store().clock.deadline_after(delay).await?, ticket.id());
        self.move_deadline(ticket.into(), moved).await
    }

    /// Makes the pending value that `ticket` names due at `deadline`, and returns the ticket that
    /// replaces `ticket`, or `None` if nothing is pending under `ticket`.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`reschedule`](Self::reschedule).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let ticket = delayed.offer(&7, Duration::from_secs(60)).await?;
    /// let later = ticket.deadline() + Duration::from_secs(30);
    /// let ticket = delayed.reschedule_at(&ticket, later).await?.unwrap();
    /// assert_eq!(ticket.deadline(), later);
    /// # Ok(()) });
    /// ```
    pub async fn reschedule_at(
        &self,
        ticket: &Ticket,
        deadline: SystemTime,
    ) -> Result<Option<Ticket>> {
        let moved = Ticket::new(clock::deadline_at(deadline)?, ticket.id());
        self.move_deadline(ticket.into(), moved).await
    }

    /// Makes the value that is pending under `key` due `delay` from now. Returns the value's new
    /// ticket, or `None` if no value is pending under that key.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the new deadline is more than 2^53 ms
    ///   after 1970.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped, the deadline may or may not change. The key names the value either
    /// way, so you can call again.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    /// use redisson_queue::IfPending;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer_keyed("order-7", &7, Duration::from_secs(3600), IfPending::Keep).await?;
    /// assert!(delayed.reschedule_key("order-7", Duration::from_millis(20)).await?.is_some());
    /// assert_eq!(delayed.ready().take().await?, 7);
    /// # Ok(()) });
    /// ```
    pub async fn reschedule_key(&self, key: &str, delay: Duration) -> Result<Option<Ticket>> {
        let moved = ticket(key, self.store().clock.deadline_after(delay).await?);
        self.move_deadline(Locator::key(key), moved).await
    }

    /// Makes the value that is pending under `key` due at `deadline`. Returns the value's new
    /// ticket, or `None` if no value is pending under that key.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`reschedule_key`](Self::reschedule_key).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    /// use redisson_queue::IfPending;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let minute = Duration::from_secs(60);
    /// let offer = delayed.offer_keyed("order-7", &7, minute, IfPending::Keep).await?;
    /// let later = offer.ticket.deadline() + minute;
    /// let ticket = delayed.reschedule_key_at("order-7", later).await?.unwrap();
    /// assert_eq!(ticket.deadline(), later);
    /// # Ok(()) });
    /// ```
    pub async fn reschedule_key_at(
        &self,
        key: &str,
        deadline: SystemTime,
    ) -> Result<Option<Ticket>> {
        let moved = ticket(key, clock::deadline_at(deadline)?);
        self.move_deadline(Locator::key(key), moved).await
    }

    /// Moves the pending value that `ticket` names to the tail of the ready queue, without waiting
    /// for its deadline. Returns false if nothing is pending under this ticket.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped, the value is either ready or still pending. A second call cannot
    /// deliver it twice.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let ticket = delayed.offer(&7, Duration::from_secs(60)).await?;
    /// assert!(delayed.deliver_now(&ticket).await?);
    /// assert_eq!(delayed.ready().poll().await?, Some(7));
    /// # Ok(()) });
    /// ```
    pub async fn deliver_now(&self, ticket: &Ticket) -> Result<bool> {
        self.tasks().canceller.remove(Removal::Deliver, ticket.into()).await
    }

    /// Moves the value that is pending under `key` to the tail of the ready queue, without waiting
    /// for its deadline. Returns false if no value is pending under that key.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`deliver_now`](Self::deliver_now).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    /// use redisson_queue::IfPending;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer_keyed("order-7", &7, Duration::from_secs(60), IfPending::Keep).await?;
    /// assert!(delayed.deliver_key_now("order-7").await?);
    /// assert_eq!(delayed.ready().poll().await?, Some(7));
    /// # Ok(()) });
    /// ```
    pub async fn deliver_key_now(&self, key: &str) -> Result<bool> {
        self.tasks().canceller.remove(Removal::Deliver, Locator::key(key)).await
    }

    /// Gives the entry at `locator` the deadline of the ticket `moved`, which then names that entry.
    async fn move_deadline(&self, locator: Locator, moved: Ticket) -> Result<Option<Ticket>> {
        match self.set_deadline(locator, moved.score()).await {
            Ok(was_pending) => Ok(was_pending.then_some(moved)),
            Err(error) => Err(error.if_applied(moved)),
        }
    }

    /// Says whether the entry was still pending.
    pub(in crate::queue) async fn set_deadline(
        &self,
        locator: Locator,
        deadline: i64,
    ) -> Result<bool> {
        let outcome = self.store().pending.reschedule(locator, deadline).await;
        self.tasks().transfer.expect_deadline(deadline);
        outcome
    }
}

fn ticket(key: &str, deadline: i64) -> Ticket {
    Ticket::new(deadline, &entry::keyed_id(&entry::digest(key)))
}

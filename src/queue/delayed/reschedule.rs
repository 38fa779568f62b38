//! Cancels, moves and looks up a pending value by its ticket.

use std::time::{Duration, SystemTime};

use super::DelayedQueue;
use crate::store::Locator;
use crate::{Result, Ticket, clock};

impl<T: 'static> DelayedQueue<T> {
    /// Cancels the pending value that `ticket` names. Unlike Java's `remove(value)`, this needs no
    /// search by value.
    ///
    /// True means that the value will never be delivered. False means that nothing is pending under
    /// this ticket: the value has become ready, or was cancelled or rescheduled before.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give). If
    /// [`Error::may_have_applied`](crate::Error::may_have_applied) is true, the value may have been
    /// cancelled.
    ///
    /// # Cancel safety
    /// If the future is dropped, the value may or may not be cancelled. A second call is harmless,
    /// but if it returns false, you cannot tell whether the value was cancelled or delivered.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let ticket = delayed.offer(&7, Duration::from_secs(60)).await?;
    /// assert!(delayed.cancel(&ticket).await?);
    /// assert!(!delayed.cancel(&ticket).await?);
    /// # Ok(()) }
    /// ```
    pub async fn cancel(&self, ticket: &Ticket) -> Result<bool> {
        self.store().pending.cancel(ticket.into()).await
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
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let ticket = delayed.offer(&7, Duration::from_secs(60)).await?;
    /// assert!(delayed.deliver_now(&ticket).await?);
    /// assert_eq!(delayed.ready().poll().await?, Some(7));
    /// # Ok(()) }
    /// ```
    pub async fn deliver_now(&self, ticket: &Ticket) -> Result<bool> {
        self.store().pending.deliver_now(ticket.into()).await
    }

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
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let old = delayed.offer(&7, Duration::from_secs(60)).await?;
    /// let new = delayed.reschedule(&old, Duration::from_secs(3600)).await?.unwrap();
    /// assert!(!delayed.cancel(&old).await?);
    /// assert!(delayed.cancel(&new).await?);
    /// # Ok(()) }
    /// ```
    pub async fn reschedule(&self, ticket: &Ticket, delay: Duration) -> Result<Option<Ticket>> {
        let moved = Ticket::new(self.store().clock.deadline_after(delay).await?, ticket.id());
        self.move_deadline(ticket.into(), moved).await
    }

    /// Makes the pending value that `ticket` names due at `deadline`, and returns the ticket that
    /// replaces `ticket`, or `None` if nothing is pending under `ticket`.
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
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let ticket = delayed.offer(&7, Duration::from_secs(60)).await?;
    /// let later = ticket.deadline() + Duration::from_secs(30);
    /// let ticket = delayed.reschedule_at(&ticket, later).await?.unwrap();
    /// assert_eq!(ticket.deadline(), later);
    /// # Ok(()) }
    /// ```
    pub async fn reschedule_at(
        &self,
        ticket: &Ticket,
        deadline: SystemTime,
    ) -> Result<Option<Ticket>> {
        let moved = Ticket::new(clock::deadline_at(deadline)?, ticket.id());
        self.move_deadline(ticket.into(), moved).await
    }

    /// Returns how long the value that `ticket` names still has to wait, by this host's clock, or
    /// `None` if nothing is pending under this ticket. A value that is due but still pending gives
    /// zero.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Cancel safe: this call only reads.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let ticket = delayed.offer(&7, Duration::from_secs(3600)).await?;
    /// assert!(delayed.time_left(&ticket).await? > Some(Duration::from_secs(3000)));
    /// delayed.cancel(&ticket).await?;
    /// assert_eq!(delayed.time_left(&ticket).await?, None);
    /// # Ok(()) }
    /// ```
    pub async fn time_left(&self, ticket: &Ticket) -> Result<Option<Duration>> {
        Ok(self
            .store()
            .pending
            .look_up(ticket.into())
            .await?
            .map(|row| clock::until(row.deadline())))
    }

    /// `moved` is the ticket that the entry has afterwards.
    pub(super) async fn move_deadline(
        &self,
        locator: Locator,
        moved: Ticket,
    ) -> Result<Option<Ticket>> {
        let outcome = self.store().pending.reschedule(locator, moved.score()).await;
        self.tasks().transfer.expect_deadline(moved.score());
        match outcome {
            Ok(was_pending) => Ok(was_pending.then_some(moved)),
            Err(error) => Err(error.if_applied(moved)),
        }
    }
}

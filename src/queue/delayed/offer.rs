//! Offers delayed values.

use std::borrow::Borrow;
use std::time::{Duration, SystemTime};

use super::DelayedQueue;
use crate::store::{Deadline, NewEntry, Write, batches, entry};
use crate::{Result, Ticket};

/// A value that is encoded, and has no id yet.
struct Encoded {
    deadline: Deadline,
    payload: Vec<u8>,
}

impl<T: 'static> DelayedQueue<T> {
    /// Stores a value that becomes ready after `delay`, and returns the ticket with which to
    /// [`cancel`](Self::cancel) or [`reschedule`](Self::reschedule) it. This is Java's
    /// `offer(value, delay, unit)`.
    ///
    /// The delay counts from this host's clock, or from Redis's if that is over a second ahead, and
    /// is rounded up to a whole millisecond. The value is stored exactly once, even if a reply is lost
    /// and the write is sent again.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode the value, or it
    ///   [does not fit the queue](crate::ClientBuilder::guard_writes).
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the encoded value is over 64 MiB, or
    ///   the deadline is more than 2^53 ms after 1970.
    /// - [`NotReplicated`](crate::ErrorKind::NotReplicated) if fewer than
    ///   [`min_replicas`](crate::ClientBuilder::min_replicas) replicas confirm the write.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// If the value may have been stored in spite of the error,
    /// [`Error::tickets`](crate::Error::tickets) has its ticket. Cancel that ticket before you
    /// offer the value again.
    ///
    /// # Cancel safety
    /// Once the future has been polled, the value is stored even if the future is dropped, and you
    /// get no ticket. Only an offer that is still waiting for room in the
    /// [write buffer](crate::ClientBuilder::write_buffer) is abandoned. To cancel without a ticket,
    /// use [`offer_keyed`](Self::offer_keyed).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&1, Duration::from_secs(60)).await?;
    /// delayed.offer(&2, Duration::from_millis(20)).await?;
    /// assert_eq!(delayed.ready().take().await?, 2);
    /// assert_eq!(delayed.to_vec().await?, [1]);
    /// # Ok(()) });
    /// ```
    pub async fn offer(&self, value: &T, delay: Duration) -> Result<Ticket> {
        self.offer_one(self.ready.encode(value)?, self.store().clock.after(delay)?).await
    }

    /// Stores a value that becomes ready at `deadline`, and returns its ticket. A deadline in the
    /// past is due at once. In all else this works as [`offer`](Self::offer) does.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`offer`](Self::offer).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::{Duration, UNIX_EPOCH};
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let new_year_2100 = UNIX_EPOCH + Duration::from_secs(4_102_444_800);
    /// let ticket = delayed.offer_at(&7, new_year_2100).await?;
    /// assert_eq!(ticket.deadline(), new_year_2100);
    /// # Ok(()) });
    /// ```
    pub async fn offer_at(&self, value: &T, deadline: SystemTime) -> Result<Ticket> {
        self.offer_one(self.ready.encode(value)?, Deadline::at(deadline)?).await
    }

    /// Stores several values, each with its own delay, and returns their tickets in the same order.
    /// Values with equal deadlines are delivered in that order too.
    ///
    /// The values are written in batches of up to 1,000 values or about 256 KiB. Each batch is atomic
    /// and is stored exactly once, but the whole call is not atomic.
    ///
    /// # Errors
    /// As for [`offer`](Self::offer). If one of the values cannot be encoded, is too large or has too
    /// late a deadline, nothing is stored.
    ///
    /// When a batch fails, [`Error::stored`](crate::Error::stored) and
    /// [`Error::in_doubt`](crate::Error::in_doubt) say how far the call got, and
    /// [`Error::tickets`](crate::Error::tickets) has the tickets of those values.
    ///
    /// # Cancel safety
    /// Not cancel safe. If the future is dropped, the batch under way is still written, unless it
    /// is waiting for room in the [write buffer](crate::ClientBuilder::write_buffer). Later batches
    /// are not written.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let minute = Duration::from_secs(60);
    /// let tickets = delayed.offer_many([(1, minute), (2, 2 * minute)]).await?;
    /// delayed.cancel(&tickets[0]).await?;
    /// assert_eq!(delayed.to_vec().await?, [2]);
    /// # Ok(()) });
    /// ```
    pub async fn offer_many(
        &self,
        values: impl IntoIterator<Item = (impl Borrow<T>, Duration)>,
    ) -> Result<Vec<Ticket>> {
        self.offer_all(self.encode_timed(values, |delay| self.store().clock.after(delay))?).await
    }

    /// Stores several values, each with its own deadline, and returns their tickets in the same
    /// order. In all else this works as [`offer_many`](Self::offer_many) does.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`offer_many`](Self::offer_many).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::SystemTime;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let now = SystemTime::now();
    /// delayed.offer_many_at([(1, now), (2, now)]).await?;
    /// assert_eq!(delayed.ready().take().await?, 1);
    /// assert_eq!(delayed.ready().take().await?, 2);
    /// # Ok(()) });
    /// ```
    pub async fn offer_many_at(
        &self,
        values: impl IntoIterator<Item = (impl Borrow<T>, SystemTime)>,
    ) -> Result<Vec<Ticket>> {
        self.offer_all(self.encode_timed(values, Deadline::at)?).await
    }

    fn encode_timed<W>(
        &self,
        values: impl IntoIterator<Item = (impl Borrow<T>, W)>,
        deadline: impl Fn(W) -> Result<Deadline>,
    ) -> Result<Vec<Encoded>> {
        let encode = |(value, when): (_, W)| {
            let deadline = deadline(when)?;
            Ok(Encoded { deadline, payload: self.ready.encode(Borrow::borrow(&value))? })
        };
        values.into_iter().map(encode).collect()
    }

    fn new_entry(&self, Encoded { deadline, payload }: Encoded) -> (entry::Id, NewEntry) {
        let id = self.tasks().entry_ids.next();
        (id, NewEntry { deadline, member: entry::pack(&id, &payload) })
    }

    /// Call this only after the write. A client's first write reads Redis's clock, which can shift
    /// the deadline.
    fn ticket(&self, deadline: Deadline, id: &entry::Id) -> Ticket {
        Ticket::new(self.store().clock.score(deadline), id)
    }

    async fn offer_one(&self, payload: Vec<u8>, deadline: Deadline) -> Result<Ticket> {
        let (id, entry) = self.new_entry(Encoded { deadline, payload });
        match self.ready.write(Write::Offer(vec![entry])).await {
            Ok(_) => Ok(self.ticket(deadline, &id)),
            Err(error) => Err(error.if_applied(self.ticket(deadline, &id))),
        }
    }

    async fn offer_all(&self, values: Vec<Encoded>) -> Result<Vec<Ticket>> {
        let mut tickets = Vec::with_capacity(values.len());
        for batch in batches(values, |value| value.payload.len()) {
            let stored = tickets.len();
            let count = batch.len();
            let named = |(id, entry): (_, NewEntry)| ((entry.deadline, id), entry);
            let (names, entries): (Vec<_>, _) =
                batch.into_iter().map(|value| named(self.new_entry(value))).unzip();
            let outcome = self.ready.write(Write::Offer(entries)).await;
            tickets.extend(names.iter().map(|(deadline, id)| self.ticket(*deadline, id)));
            if let Err(error) = outcome {
                if !error.may_have_applied() {
                    tickets.truncate(stored);
                }
                return Err(error.after_storing(stored, count).with_tickets(tickets));
            }
        }
        Ok(tickets)
    }
}

//! Offers delayed values.

use std::borrow::Borrow;
use std::time::{Duration, SystemTime};

use super::delayed::DelayedQueue;
use crate::store::{NewEntry, Write, batches, entry};
use crate::{Result, Ticket, clock};

/// A value that is encoded, and has no id yet.
struct Encoded {
    deadline: i64,
    payload: Vec<u8>,
}

impl<T: 'static> DelayedQueue<T> {
    /// Stores a value that becomes ready after `delay`.
    pub async fn offer(&self, value: &T, delay: Duration) -> Result<Ticket> {
        self.offer_one(self.ready.encode(value)?, clock::deadline_after(delay)?).await
    }

    /// Stores a value that becomes ready at `deadline`. One in the past is due now.
    pub async fn offer_at(&self, value: &T, deadline: SystemTime) -> Result<Ticket> {
        self.offer_one(self.ready.encode(value)?, clock::deadline_at(deadline)?).await
    }

    /// Stores values, each with its delay, in batches. Equal deadlines are delivered in this order.
    ///
    /// If a value or delay is bad, none is stored. After any other error,
    /// [`Error::stored`](crate::Error::stored) says how far it got. If the future is dropped,
    /// the batches that have not been started are not stored.
    pub async fn offer_many(
        &self,
        values: impl IntoIterator<Item = (impl Borrow<T>, Duration)>,
    ) -> Result<Vec<Ticket>> {
        self.offer_all(self.encode_timed(values, clock::deadline_after)?).await
    }

    /// Like [`offer_many`](Self::offer_many), with deadlines.
    pub async fn offer_many_at(
        &self,
        values: impl IntoIterator<Item = (impl Borrow<T>, SystemTime)>,
    ) -> Result<Vec<Ticket>> {
        self.offer_all(self.encode_timed(values, clock::deadline_at)?).await
    }

    fn encode_timed<W>(
        &self,
        values: impl IntoIterator<Item = (impl Borrow<T>, W)>,
        deadline: fn(W) -> Result<i64>,
    ) -> Result<Vec<Encoded>> {
        let encode = |(value, when): (_, W)| {
            let deadline = deadline(when)?;
            Ok(Encoded { deadline, payload: self.ready.encode(Borrow::borrow(&value))? })
        };
        values.into_iter().map(encode).collect()
    }

    fn new_entry(&self, Encoded { deadline, payload }: Encoded) -> (Ticket, NewEntry) {
        let id = self.tasks().entry_ids.next();
        (Ticket::new(deadline, &id), NewEntry { deadline, member: entry::pack(&id, &payload) })
    }

    async fn offer_one(&self, payload: Vec<u8>, deadline: i64) -> Result<Ticket> {
        let (ticket, entry) = self.new_entry(Encoded { deadline, payload });
        match self.tasks().writer.write(Write::Offer(vec![entry])).await {
            Ok(_) => Ok(ticket),
            Err(error) => Err(error.if_applied(ticket)),
        }
    }

    async fn offer_all(&self, values: Vec<Encoded>) -> Result<Vec<Ticket>> {
        let mut tickets = Vec::with_capacity(values.len());
        for batch in batches(values, |value| value.payload.len()) {
            let stored = tickets.len();
            let count = batch.len();
            let mut entries = Vec::with_capacity(count);
            for value in batch {
                let (ticket, entry) = self.new_entry(value);
                tickets.push(ticket);
                entries.push(entry);
            }
            if let Err(error) = self.tasks().writer.write(Write::Offer(entries)).await {
                if !error.may_have_applied() {
                    tickets.truncate(stored);
                }
                return Err(error.after_storing(stored, count).with_tickets(tickets));
            }
        }
        Ok(tickets)
    }
}

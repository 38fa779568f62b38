//! Pending values: Java's `RDelayedQueue`.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::fmt;
use std::pin::pin;
use std::time::{Duration, SystemTime};

use futures::{StreamExt, TryStreamExt, stream};

use super::pending::Locator;
use super::writer::Write;
use super::{BlockingQueue, Core, Entries, OrderList};
use crate::layout::entry::{self, Row};
use crate::{Result, Ticket, clock, layout};

/// The values that wait for their deadline: Java's `RDelayedQueue`. Clones are cheap.
///
/// An offer is stored **exactly once**, even if its reply is lost and it has to be sent again. Once
/// polled, it goes ahead even if its future is dropped. If Redis stays away for the whole retry
/// timeout, the error says [whether it may have been stored](crate::Error::may_have_applied), and
/// has its [ticket](crate::Error::tickets).
///
/// Every change is atomic against the transfer: a value is cancelled or delivered, never both, and
/// the result says which. Values are compared by their encoded bytes, as in Java.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = redisson_queue::testing::RedisServer::start()?;
/// # let client = redisson_queue::Client::connect(server.url()).await?;
/// use std::time::Duration;
///
/// let ready = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
/// let delayed = ready.delayed();
/// let paid = delayed.offer(&1, Duration::from_secs(1800)).await?;
/// delayed.offer(&2, Duration::from_millis(20)).await?;
///
/// assert!(delayed.cancel(&paid).await?);
/// assert_eq!(ready.take().await?, 2);
/// # Ok(()) }
/// ```
pub struct DelayedQueue<T> {
    pub(super) ready: BlockingQueue<T>,
}

/// A pending value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry<T> {
    /// The decoded value.
    pub value: T,
    /// Holds the deadline, and names the entry even if Java offered it.
    pub ticket: Ticket,
}

impl<T: 'static> DelayedQueue<T> {
    pub(super) fn new(ready: BlockingQueue<T>) -> Self {
        Self { ready }
    }

    /// The queue that values go to when they are due.
    pub fn ready(&self) -> &BlockingQueue<T> {
        &self.ready
    }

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

    /// Cancels an offer. False means that it was no longer pending.
    pub async fn cancel(&self, ticket: &Ticket) -> Result<bool> {
        self.core().cancel_one(ticket.into()).await
    }

    /// Makes a pending value ready at once. False means that it was no longer pending.
    pub async fn deliver_now(&self, ticket: &Ticket) -> Result<bool> {
        self.core().deliver_now(ticket.into()).await
    }

    /// Makes a pending value due `delay` from now, and gives the ticket that replaces the old one.
    /// `None` means that it was no longer pending.
    pub async fn reschedule(&self, ticket: &Ticket, delay: Duration) -> Result<Option<Ticket>> {
        let moved = Ticket::new(clock::deadline_after(delay)?, ticket.id());
        self.core().reschedule(ticket.into(), moved).await
    }

    /// Like [`reschedule`](Self::reschedule), with a deadline.
    pub async fn reschedule_at(
        &self,
        ticket: &Ticket,
        deadline: SystemTime,
    ) -> Result<Option<Ticket>> {
        let moved = Ticket::new(clock::deadline_at(deadline)?, ticket.id());
        self.core().reschedule(ticket.into(), moved).await
    }

    /// How long a value still has to wait, or `None` if it is no longer pending.
    pub async fn time_left(&self, ticket: &Ticket) -> Result<Option<Duration>> {
        Ok(self.core().look_up(ticket.into()).await?.map(|row| clock::until(row.deadline())))
    }

    /// Cancels the first offer of a value, by Java or by Rust, and says whether one was pending.
    /// O(n), in short steps.
    pub async fn remove(&self, value: &T) -> Result<bool> {
        let payload = self.ready.encode(value)?;
        while let Some(row) = self.core().search(&payload).await? {
            if self.core().cancel_one(row.into()).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Cancels every offer of these values, and counts them. O(n), in short steps.
    pub async fn remove_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        self.filter(self.ready.encode_all(values)?, false).await
    }

    /// Cancels all but the offers of these values, and counts what went. O(n), in short steps.
    pub async fn retain_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        self.filter(self.ready.encode_all(values)?, true).await
    }

    /// Whether a value is pending. O(n), in short steps.
    pub async fn contains(&self, value: &T) -> Result<bool> {
        Ok(self.core().search(&self.ready.encode(value)?).await?.is_some())
    }

    /// Reads the entry that was offered first; under [`OrderList::Drop`], the one that is due first.
    pub async fn peek(&self) -> Result<Option<Entry<T>>> {
        self.core().oldest().await?.and_then(|row| self.open(&row)).transpose()
    }

    /// Cancels the entry that [`peek`](Self::peek) reads, **whether or not it is due**, and returns
    /// it. This is Java's `poll()`. If it does not decode, it stays.
    pub async fn cancel_oldest(&self) -> Result<Option<Entry<T>>> {
        while let Some(row) = self.core().oldest().await? {
            let entry = self.open(&row).transpose()?;
            if self.core().cancel_one(row.into()).await? {
                return Ok(entry);
            }
        }
        Ok(None)
    }

    /// How many values are pending, overdue ones included.
    pub async fn len(&self) -> Result<usize> {
        let keys = &self.core().keys;
        self.core().call(keys.command("ZCARD", &keys.pending).repeatable()).await
    }

    /// Whether no value is pending.
    pub async fn is_empty(&self) -> Result<bool> {
        Ok(self.len().await? == 0)
    }

    /// Lists pending values with their deadlines and tickets, in deadline order. An entry that keeps its
    /// deadline while this runs is listed once, even if a repair rewrites it.
    pub fn entries(&self) -> Entries<T>
    where
        T: Send,
    {
        let this = self.clone();
        let rows = self.core().scan_all().map_ok(|rows| stream::iter(rows).map(Ok)).try_flatten();
        let entries =
            rows.try_filter_map(move |row| std::future::ready(this.open(&row).transpose()));
        Entries(entries.fuse().boxed())
    }

    /// Reads all pending values at one instant, in offer order as Java does; under
    /// [`OrderList::Drop`], in deadline order. O(n), in one command.
    pub async fn to_vec(&self) -> Result<Vec<T>> {
        let (core, keys) = (self.core(), &self.core().keys);
        let request = match core.order_list().await? {
            OrderList::Keep => keys.command("LRANGE", &keys.order),
            OrderList::Drop => keys.command("ZRANGE", &keys.pending),
        };
        let members: Vec<Vec<u8>> = core.call(request.arg(0).arg(-1).repeatable()).await?;
        let payloads = members.iter().filter_map(|member| entry::unpack(member));
        payloads.map(|(_, payload)| self.ready.decode(payload.to_vec())).collect()
    }

    /// Cancels everything that is pending. Ready values stay.
    pub async fn clear(&self) -> Result<()> {
        let keys = &self.core().keys;
        let request = keys.command("UNLINK", &keys.pending).arg(&keys.order).arg(&keys.index);
        self.core().call::<usize>(request).await.map(drop)
    }

    /// Moves all that is due now, and counts it. The transfer task does this by itself, so this is
    /// for a client that has [none](crate::ClientBuilder::transfer).
    pub async fn transfer_due(&self) -> Result<usize> {
        self.core().transfer_due().await
    }

    /// The queue's mode.
    pub async fn order_list(&self) -> Result<OrderList> {
        self.core().order_list().await
    }

    /// Sets the queue's mode, for all clients. Read what [`OrderList::Drop`] does to Java first.
    ///
    /// Going back to Keep rebuilds the list in deadline order, in short steps, on the live queue. If
    /// that is interrupted, call it again.
    pub async fn set_order_list(&self, mode: OrderList) -> Result<()> {
        self.core().set_order_list(mode).await
    }

    pub(super) fn core(&self) -> &std::sync::Arc<Core> {
        &self.ready.core
    }

    /// `None` for junk.
    pub(super) fn open(&self, row: &Row) -> Option<Result<Entry<T>>> {
        let (ticket, payload) = row.open()?;
        Some(self.ready.decode(payload.to_vec()).map(|value| Entry { value, ticket }))
    }

    fn encode_timed<W>(
        &self,
        values: impl IntoIterator<Item = (impl Borrow<T>, W)>,
        deadline: fn(W) -> Result<i64>,
    ) -> Result<Vec<(i64, Vec<u8>)>> {
        let encode = |(value, when): (_, W)| {
            Ok((deadline(when)?, self.ready.encode(Borrow::borrow(&value))?))
        };
        values.into_iter().map(encode).collect()
    }

    async fn offer_one(&self, payload: Vec<u8>, deadline: i64) -> Result<Ticket> {
        let id = self.core().context.entry_ids.next();
        let ticket = Ticket::new(deadline, &id);
        match self.core().write(Write::Offer(vec![(deadline, entry::pack(&id, &payload))])).await {
            Ok(_) => Ok(ticket),
            Err(error) => Err(error.if_applied(ticket)),
        }
    }

    async fn offer_all(&self, payloads: Vec<(i64, Vec<u8>)>) -> Result<Vec<Ticket>> {
        let mut tickets = Vec::with_capacity(payloads.len());
        for mut batch in layout::batches(payloads, |(_, payload)| payload.len()) {
            let (stored, count) = (tickets.len(), batch.len());
            for (deadline, payload) in &mut batch {
                let id = self.core().context.entry_ids.next();
                tickets.push(Ticket::new(*deadline, &id));
                *payload = entry::pack(&id, payload);
            }
            if let Err(error) = self.core().write(Write::Offer(batch)).await {
                if !error.may_have_applied() {
                    tickets.truncate(stored);
                }
                return Err(error.after_storing(stored, count).with_tickets(tickets));
            }
        }
        Ok(tickets)
    }

    async fn filter(&self, payloads: Vec<Vec<u8>>, keep: bool) -> Result<usize> {
        let named: HashSet<Vec<u8>> = payloads.into_iter().collect();
        let goes = |row: &Row| row.payload().is_some_and(|payload| named.contains(payload) != keep);
        let mut steps = pin!(self.core().scan_all());
        let (mut doomed, mut count) = (Vec::new(), 0);
        let walk = async {
            while let Some(rows) = steps.try_next().await? {
                doomed.extend(rows.into_iter().filter(goes).map(Locator::from));
                // Each removal may cost a pass over the order list, so they are saved up.
                if doomed.len() >= layout::BATCH_VALUES {
                    count += self.core().cancel(std::mem::take(&mut doomed)).await?;
                }
            }
            self.core().cancel(doomed).await
        };
        let last = walk.await;
        Ok(count + last.map_err(|error| error.after_changing(count))?)
    }
}

impl<T> Clone for DelayedQueue<T> {
    fn clone(&self) -> Self {
        Self { ready: self.ready.clone() }
    }
}

impl<T> fmt::Debug for DelayedQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DelayedQueue").field(&self.ready.name()).finish()
    }
}

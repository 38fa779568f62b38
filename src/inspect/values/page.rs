//! Reads one value by its name, or a few by their place.

use futures::TryStreamExt;

use super::cursor::Cursor;
use super::list::{self, Item, State};
use super::selector::Selector;
use crate::inspect::inspector::Inspector;
use crate::store::{BATCH_VALUES, Collection, Place, StoredValue};
use crate::{Error, ErrorKind, Result, Ticket};

/// Neighbouring values in one state, from [`Inspector::browse`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page {
    /// In the order of [`Inspector::list`].
    pub items: Vec<Item>,
    /// How many values stood before the first of them.
    pub skipped: usize,
    /// How many values were in this state a moment later.
    pub total: usize,
    /// With this, reading the same page again is quickest.
    pub current: Cursor,
    /// `None` on the first page.
    pub previous: Option<Cursor>,
    /// `None` on the last page.
    pub next: Option<Cursor>,
}

impl Inspector {
    /// The value that `value` names, and its state. `None` if there is none any more.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    ///   [valid name](Inspector#queue-names).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use redisson_queue::inspect::Selector;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// let ticket = orders.delayed().offer(&7, std::time::Duration::from_secs(1800)).await?;
    /// let order = Selector::Ticket(ticket);
    /// let (state, item) = client.inspector().look_up("orders", &order).await?.unwrap();
    /// assert_eq!((state, &item.payload[..]), (redisson_queue::inspect::State::Pending, &b"7"[..]));
    /// # Ok(()) }
    /// ```
    pub async fn look_up(&self, queue: &str, value: &Selector) -> Result<Option<(State, Item)>> {
        let store = self.catalog.open(queue)?;
        if let Some(locator) = value.locator() {
            let item = match (store.pending.look_up(locator).await, value) {
                (Err(error), Selector::Ticket(ticket)) if error.kind() == ErrorKind::Denied => {
                    self.look_up_by_listing(queue, ticket).await?
                }
                (row, _) => row?.map(list::pending),
            };
            return Ok(item.map(|item| (State::Pending, item)));
        }
        let Selector::Job(id) = value else { return Ok(None) };
        let Some((collection, job)) = store.pages.job(&id.0).await? else { return Ok(None) };
        let state =
            if matches!(collection, Collection::Dead) { State::Dead } else { State::InFlight };
        Ok(list::job(job).map(|item| (state, item)))
    }

    /// For a user who may only read, and so can run no script.
    async fn look_up_by_listing(&self, queue: &str, ticket: &Ticket) -> Result<Option<Item>> {
        let deadline = ticket.deadline();
        let mut equally_due = self.list(queue, State::Pending)?.since(deadline).until(deadline);
        while let Some(item) = equally_due.try_next().await? {
            if item.ticket.as_ref() == Some(ticket) {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }

    /// Up to `count` values in `state`, in the order of [`list`](Self::list), without the first
    /// `skip`. The cost hardly depends on `skip`. The page ends early once it holds about 1 MiB.
    ///
    /// Positions shift while a queue is in use. To go from page to page, use [`browse`](Self::browse).
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `count` is over 1,000.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    ///   [valid name](Inspector#queue-names).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put_many(0..100).await?;
    /// let page = client.inspector().page("orders", redisson_queue::inspect::State::Ready, 98, 10).await?;
    /// assert_eq!([&page[0].payload, &page[1].payload], [b"98", b"99"]);
    /// # Ok(()) }
    /// ```
    pub async fn page(
        &self,
        queue: &str,
        state: State,
        skip: usize,
        count: usize,
    ) -> Result<Vec<Item>> {
        Ok(self.browse(queue, state, &Cursor::at(skip), count).await?.items)
    }

    /// Up to `count` values in `state` at `cursor`, with the cursors of the pages on both sides. Going
    /// from page to page skips and repeats no value that stays where it is, while others come and go.
    ///
    /// Ready values have no identity, so their cursor goes by a few neighbours. A long run of equal
    /// values can mislead it, and once those neighbours have left the list it gives the first page.
    ///
    /// # Errors
    /// - As for [`page`](Self::page).
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `cursor` is of the ready list and `state`
    ///   is not, or the other way round.
    ///
    /// # Cancel safety
    /// This method only reads, so dropping its future changes nothing.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use redisson_queue::inspect::{Cursor, State};
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put_many(0..100).await?;
    /// let first = client.inspector().browse("orders", State::Ready, &Cursor::at(0), 10).await?;
    /// orders.take().await?;
    /// let second = client.inspector().browse("orders", State::Ready, &first.next.unwrap(), 10).await?;
    /// assert_eq!((&second.items[0].payload[..], second.skipped), (&b"10"[..], 9));
    /// # Ok(()) }
    /// ```
    pub async fn browse(
        &self,
        queue: &str,
        state: State,
        cursor: &Cursor,
        count: usize,
    ) -> Result<Page> {
        if count > BATCH_VALUES {
            return Err(Error::invalid(format_args!("a page has {BATCH_VALUES} values at most")));
        }
        let store = self.catalog.open(queue)?;
        let windows = &store.pages;
        let collection = match state {
            State::Pending => Collection::Pending,
            State::Ready => Collection::Ready,
            State::InFlight => Collection::Due,
            State::Dead => Collection::Dead,
        };
        // The inbox has a few values for a moment, which stand before the others in flight.
        let unleased =
            if state == State::InFlight { windows.len(Collection::Inbox).await? } else { 0 };
        let (mut place, mut in_inbox) = (cursor.0.clone(), Vec::new());
        if let Place::Position(skip) = cursor.0 {
            if skip < unleased {
                in_inbox = windows.read(Collection::Inbox, place, count).await?.values;
            }
            place = Place::Position(skip.saturating_sub(unleased));
        }
        let window = windows.read(collection, place, count - in_inbox.len()).await?;

        let end = unleased + window.first + window.values.len();
        let skipped = (unleased + window.first).saturating_sub(in_inbox.len());
        let total = unleased + windows.len(collection).await?;
        let before = Place::before(&window.values, window.first);
        let after = Place::after(&window.values, window.first);
        let item = |value| match value {
            StoredValue::Entry(row) => Some(list::pending(row)),
            StoredValue::Payload(payload) => Some(Item { payload, ..Item::default() }),
            StoredValue::Job(job) => list::job(job),
        };
        Ok(Page {
            items: in_inbox.into_iter().chain(window.values).filter_map(item).collect(),
            skipped,
            total,
            current: if unleased > 0 { cursor.clone() } else { Cursor(window.place) },
            previous: (skipped > 0).then(|| Cursor(before.unwrap_or(Place::End))),
            next: (end < total).then(|| Cursor(after.unwrap_or(Place::Position(end)))),
        })
    }
}

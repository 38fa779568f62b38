//! Reads one value by its name, or a few by their place.

use super::inspector::Inspector;
use super::list::{self, Item, State};
use super::selector::Selector;
use crate::store::{BATCH_VALUES, Shelf, Shelved};
use crate::{Error, Result};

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
            let row = store.pending.look_up(locator).await?;
            return Ok(row.map(|row| (State::Pending, list::pending(row))));
        }
        let Selector::Job(id) = value else { return Ok(None) };
        let Some((shelf, job)) = store.windows.job(&id.0).await? else { return Ok(None) };
        let state = if matches!(shelf, Shelf::Dead) { State::Dead } else { State::InFlight };
        Ok(list::job(job).map(|item| (state, item)))
    }

    /// Up to `count` values in `state`, in the order of [`list`](Self::list), without the first
    /// `skip`. The cost hardly depends on `skip`. The page ends early once it holds about 4 MiB.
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
        if count > BATCH_VALUES {
            return Err(Error::invalid(format_args!("a page has {BATCH_VALUES} values at most")));
        }
        let store = self.catalog.open(queue)?;
        let windows = &store.windows;
        let values = match state {
            State::Pending => windows.read(Shelf::Pending, skip, count).await?,
            State::Ready => windows.read(Shelf::Ready, skip, count).await?,
            State::Dead => windows.read(Shelf::Dead, skip, count).await?,
            State::InFlight => {
                let unleased = windows.inbox_len().await?;
                let wanted = unleased.saturating_sub(skip).min(count);
                let mut values = windows.read(Shelf::Inbox, skip, wanted).await?;
                let rest = windows.read(Shelf::Due, skip.saturating_sub(unleased), count - wanted);
                values.extend(rest.await?);
                values
            }
        };
        let item = |value| match value {
            Shelved::Entry(row) => Some(list::pending(row)),
            Shelved::Payload(payload) => Some(Item { payload, ..Item::default() }),
            Shelved::Job(job) => list::job(job),
        };
        Ok(values.into_iter().filter_map(item).collect())
    }
}

//! Cancels, delivers and reschedules values that wait, without a codec.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::inspect::inspector::Inspector;
use crate::inspect::values::selector::Selector;
use crate::store::entry;
use crate::store::{Locator, Store};
use crate::tasks::prove_name_after_push;
use crate::{Result, Ticket, clock};

impl Inspector {
    /// Deletes these pending values and waiting retries, and returns how many of them still waited.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    ///   [valid name](Inspector#queue-names).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This works in steps, each of which is atomic. If the future is dropped or the call fails, it
    /// may have acted on some of the values.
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
    /// assert_eq!(client.inspector().cancel("orders", &[order]).await?, 1);
    /// # Ok(()) }
    /// ```
    pub async fn cancel(&self, queue: &str, values: &[Selector]) -> Result<usize> {
        let store = self.catalog.open(queue)?;
        let count = store.pending.cancel_all(locators(values)).await?;
        steer_retries(&store, values, None, count).await
    }

    /// Makes these pending values ready now, and these waiting retries due now. Returns how many of
    /// them still waited.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    ///   [valid name](Inspector#queue-names).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This works in steps, each of which is atomic. If the future is dropped or the call fails, it
    /// may have acted on some of the values.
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
    /// assert_eq!(client.inspector().deliver("orders", &[order]).await?, 1);
    /// assert_eq!(orders.poll().await?, Some(7));
    /// # Ok(()) }
    /// ```
    pub async fn deliver(&self, queue: &str, values: &[Selector]) -> Result<usize> {
        let store = Arc::new(self.catalog.open_as_guess(queue)?);
        store.spelling.look().await?;
        let count = store.pending.deliver_all(locators(values)).await?;
        if count > 0 {
            prove_name_after_push(&store).await.map_err(|error| error.after("they are ready"))?;
        }
        steer_retries(&store, values, Some(0), count).await
    }

    /// Gives a pending value or a waiting retry this `deadline`. Returns the value's new ticket, or
    /// the retry's id, or `None` if it no longer waited. The old ticket stops working.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `deadline` is over 2^53 ms after 1970.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    ///   [valid name](Inspector#queue-names).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This is one atomic step. If the future is dropped, the step may or may not have been taken.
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
    /// let now = std::time::SystemTime::now();
    /// assert!(client.inspector().reschedule("orders", &order, now).await?.is_some());
    /// assert_eq!(orders.take().await?, 7);
    /// # Ok(()) }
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
                let now = store.clock.now().await?.min(clock::now());
                let was_waiting = store.jobs.move_retry(&id.0, (millis - now).max(0)).await?;
                return Ok(was_waiting.then(|| value.clone()));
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
    ///   1970, or `queue` is not a [valid name](Inspector#queue-names).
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
    /// use std::time::{Duration, SystemTime};
    ///
    /// let (before, hour) = (SystemTime::now(), Duration::from_secs(3600));
    /// assert!(client.inspector().deadline_after("orders", hour).await? >= before + hour);
    /// # Ok(()) }
    /// ```
    pub async fn deadline_after(&self, queue: &str, delay: Duration) -> Result<SystemTime> {
        self.catalog.open(queue)?.clock.deadline_after(delay).await.map(clock::time)
    }
}

fn locators(values: &[Selector]) -> Vec<Locator> {
    values.iter().filter_map(Selector::locator).collect()
}

/// Makes the retries among `values` due `in_millis`, or with `None` cancels them. Adds them to `count`.
async fn steer_retries(
    store: &Store,
    values: &[Selector],
    in_millis: Option<i64>,
    mut count: usize,
) -> Result<usize> {
    for value in values {
        let Selector::Job(id) = value else { continue };
        let outcome = match in_millis {
            Some(millis) => store.jobs.move_retry(&id.0, millis).await,
            None => store.jobs.cancel_retry(&id.0).await,
        };
        count += usize::from(outcome.map_err(|error| error.after_changing(count))?);
    }
    Ok(count)
}

//! Offers that are named by a key of the user's.

use std::time::{Duration, SystemTime};

use super::delayed::{DelayedQueue, Entry};
use crate::store::{IfPending, Locator, NewEntry, Write, entry};
use crate::{Error, Result, Ticket, clock};

/// The result of a keyed offer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyedOffer {
    /// Names the entry that is now pending under the key.
    pub ticket: Ticket,
    /// Whether one was pending before, and so was kept or replaced.
    pub was_pending: bool,
}

/// At most one value is pending under a key. The key is free again as soon as that value is
/// transferred or removed, whether by Rust or by Java, which sees an ordinary entry.
impl<T: 'static> DelayedQueue<T> {
    /// Stores a value under a key, to become ready after `delay`.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    /// use redisson_queue::IfPending;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let minute = Duration::from_secs(60);
    /// delayed.offer_keyed("order-7", &7, minute, IfPending::Keep).await?;
    /// assert!(delayed.offer_keyed("order-7", &7, minute, IfPending::Keep).await?.was_pending);
    /// assert!(delayed.cancel_key("order-7").await?);
    /// # Ok(()) }
    /// ```
    pub async fn offer_keyed(
        &self,
        key: &str,
        value: &T,
        delay: Duration,
        if_pending: IfPending,
    ) -> Result<KeyedOffer> {
        self.store_keyed(key, self.ready.encode(value)?, clock::deadline_after(delay)?, if_pending)
            .await
    }

    /// Like [`offer_keyed`](Self::offer_keyed), with a deadline.
    pub async fn offer_keyed_at(
        &self,
        key: &str,
        value: &T,
        deadline: SystemTime,
        if_pending: IfPending,
    ) -> Result<KeyedOffer> {
        self.store_keyed(key, self.ready.encode(value)?, clock::deadline_at(deadline)?, if_pending)
            .await
    }

    /// Reads the entry that is pending under a key.
    pub async fn get_key(&self, key: &str) -> Result<Option<Entry<T>>> {
        self.store()
            .pending
            .look_up(Locator::key(key))
            .await?
            .and_then(|row| self.open(&row))
            .transpose()
    }

    /// Cancels what is pending under a key, and says whether anything was.
    pub async fn cancel_key(&self, key: &str) -> Result<bool> {
        self.store().pending.cancel(Locator::key(key)).await
    }

    /// Makes what is pending under a key ready at once, and says whether anything was.
    pub async fn deliver_key_now(&self, key: &str) -> Result<bool> {
        self.store().pending.deliver_now(Locator::key(key)).await
    }

    /// Makes what is pending under a key due `delay` from now, and gives its new ticket.
    pub async fn reschedule_key(&self, key: &str, delay: Duration) -> Result<Option<Ticket>> {
        let moved = ticket(key, clock::deadline_after(delay)?);
        self.move_deadline(Locator::key(key), moved).await
    }

    /// Like [`reschedule_key`](Self::reschedule_key), with a deadline.
    pub async fn reschedule_key_at(
        &self,
        key: &str,
        deadline: SystemTime,
    ) -> Result<Option<Ticket>> {
        let moved = ticket(key, clock::deadline_at(deadline)?);
        self.move_deadline(Locator::key(key), moved).await
    }

    async fn store_keyed(
        &self,
        key: &str,
        payload: Vec<u8>,
        deadline: i64,
        if_pending: IfPending,
    ) -> Result<KeyedOffer> {
        if key.is_empty() {
            return Err(Error::invalid("the key is empty"));
        }
        let digest = entry::digest(key);
        let id = entry::keyed_id(&digest);
        let entry = NewEntry { deadline, member: entry::pack(&id, &payload) };
        let outcome = self.tasks().writer.write(Write::Keyed { digest, entry, if_pending }).await;
        let earlier = outcome.map_err(|error| error.if_applied(Ticket::new(deadline, &id)))?;
        let kept = earlier.filter(|_| if_pending == IfPending::Keep);
        Ok(KeyedOffer {
            ticket: Ticket::new(kept.unwrap_or(deadline), &id),
            was_pending: earlier.is_some(),
        })
    }
}

fn ticket(key: &str, deadline: i64) -> Ticket {
    Ticket::new(deadline, &entry::keyed_id(&entry::digest(key)))
}

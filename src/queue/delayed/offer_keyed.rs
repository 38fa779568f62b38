//! Offers values under a key of the user's choice.

use std::time::{Duration, SystemTime};

use super::DelayedQueue;
use crate::store::{Deadline, IfPending, NewEntry, Write, entry};
use crate::{Error, Result, Ticket};

/// The result of [`DelayedQueue::offer_keyed`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyedOffer {
    /// The ticket of the value that is now pending under the key: the earlier value if that was
    /// kept, and otherwise the new one.
    pub ticket: Ticket,
    /// Whether a value was already pending under the key, and so was kept or replaced.
    pub was_pending: bool,
}

/// These calls name a pending value by a *key* of your choice, such as an order id. This is not a
/// Redis key, and Java sees an ordinary offer. At most one value is pending under a key. The key is free
/// again as soon as Rust or Java makes that value ready or removes it.
///
/// [`get_key`](Self::get_key), [`cancel_key`](Self::cancel_key) and
/// [`reschedule_key`](Self::reschedule_key) find a value by its key.
impl<T: 'static> DelayedQueue<T> {
    /// Stores a value under `key`, to become ready after `delay`. If a value is already pending
    /// under that key, `if_pending` says which of the two stays.
    ///
    /// A key prevents two pending copies. It does not prevent a second delivery, if you offer again
    /// after the first value has become ready.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `key` is empty. The other errors and cancel
    /// safety are as for [`offer`](Self::offer).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    /// use redisson_queue::IfPending;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let minute = Duration::from_secs(60);
    /// delayed.offer_keyed("order-7", &7, minute, IfPending::Keep).await?;
    /// assert!(delayed.offer_keyed("order-7", &7, minute, IfPending::Keep).await?.was_pending);
    /// assert!(delayed.cancel_key("order-7").await?);
    /// # Ok(()) });
    /// ```
    pub async fn offer_keyed(
        &self,
        key: &str,
        value: &T,
        delay: Duration,
        if_pending: IfPending,
    ) -> Result<KeyedOffer> {
        let payload = self.ready.encode(value)?;
        self.store_keyed(key, payload, self.store().clock.after(delay)?, if_pending).await
    }

    /// Stores a value under `key`, to become ready at `deadline`. In all else this works as
    /// [`offer_keyed`](Self::offer_keyed) does.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`offer_keyed`](Self::offer_keyed).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::{Duration, SystemTime};
    /// use redisson_queue::IfPending;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let deadline = SystemTime::now() + Duration::from_secs(60);
    /// delayed.offer_keyed_at("order-7", &1, deadline, IfPending::Replace).await?;
    /// delayed.offer_keyed_at("order-7", &2, deadline, IfPending::Replace).await?;
    /// assert_eq!(delayed.to_vec().await?, [2]);
    /// # Ok(()) });
    /// ```
    pub async fn offer_keyed_at(
        &self,
        key: &str,
        value: &T,
        deadline: SystemTime,
        if_pending: IfPending,
    ) -> Result<KeyedOffer> {
        self.store_keyed(key, self.ready.encode(value)?, Deadline::at(deadline)?, if_pending).await
    }

    async fn store_keyed(
        &self,
        key: &str,
        payload: Vec<u8>,
        deadline: Deadline,
        if_pending: IfPending,
    ) -> Result<KeyedOffer> {
        if key.is_empty() {
            return Err(Error::invalid("the key is empty"));
        }
        let digest = entry::digest(key);
        let id = entry::keyed_id(&digest);
        let entry = NewEntry { deadline, member: entry::pack(&id, &payload) };
        let outcome = self.ready.write(Write::Keyed { digest, entry, if_pending }).await;
        let deadline = self.store().clock.score(deadline);
        let earlier = outcome.map_err(|error| error.if_applied(Ticket::new(deadline, &id)))?;
        let kept = earlier.filter(|_| if_pending == IfPending::Keep);
        Ok(KeyedOffer {
            ticket: Ticket::new(kept.unwrap_or(deadline), &id),
            was_pending: earlier.is_some(),
        })
    }
}

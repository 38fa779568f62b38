//! Cancels pending values without a search: by ticket, by key, the oldest one, or all of them.

use super::{DelayedQueue, Entry};
use crate::store::{Locator, Removal};
use crate::{Result, Ticket};

impl<T: 'static> DelayedQueue<T> {
    /// Cancels the pending value that `ticket` names. Unlike Java's `remove(value)`, this needs no
    /// search by value.
    ///
    /// True means that the value will never be delivered. False means that nothing is pending under
    /// this ticket: the value has become ready, or was cancelled or rescheduled before.
    ///
    /// Cancels that run at the same time share one script. If the reply is lost, the call asks again, and
    /// still gives the true answer.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give). If Redis stays away
    /// for the whole [retry timeout](crate::ClientBuilder::retry_timeout),
    /// [`Error::may_have_applied`](crate::Error::may_have_applied) says whether the value may have been cancelled.
    ///
    /// # Cancel safety
    /// If the future is dropped, the value may or may not be cancelled. A second call is harmless,
    /// but if it returns false, you cannot tell whether the value was cancelled or delivered.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let ticket = delayed.offer(&7, Duration::from_secs(60)).await?;
    /// assert!(delayed.cancel(&ticket).await?);
    /// assert!(!delayed.cancel(&ticket).await?);
    /// # Ok(()) });
    /// ```
    pub async fn cancel(&self, ticket: &Ticket) -> Result<bool> {
        self.tasks().canceller.remove(Removal::Cancel, ticket.into()).await
    }

    /// Cancels the value that is pending under `key`, so that it is never delivered. Returns false
    /// if no value is pending under that key.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`cancel`](Self::cancel).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    /// use redisson_queue::IfPending;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer_keyed("order-7", &7, Duration::from_secs(60), IfPending::Keep).await?;
    /// assert!(delayed.cancel_key("order-7").await?);
    /// assert!(!delayed.cancel_key("order-7").await?);
    /// # Ok(()) });
    /// ```
    pub async fn cancel_key(&self, key: &str) -> Result<bool> {
        self.tasks().canceller.remove(Removal::Cancel, Locator::key(key)).await
    }

    /// Cancels and returns the value that [`peek`](Self::peek) reads, **whether or not it is due**.
    /// Returns `None` if nothing is pending. This is Java's `poll()` on the delayed queue.
    ///
    /// # Errors
    /// - [`Decode`](crate::ErrorKind::Decode) if the value does not decode. The value stays
    ///   pending.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). If
    ///   [`Error::may_have_applied`](crate::Error::may_have_applied) is true, a value may have been
    ///   cancelled without being returned.
    ///
    /// # Cancel safety
    /// Not cancel safe. If the future is dropped, a value may be cancelled without being returned,
    /// and is then lost. To avoid that, call [`peek`](Self::peek) and then
    /// [`cancel`](Self::cancel).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&1, Duration::from_secs(3600)).await?;
    /// delayed.offer(&2, Duration::from_secs(60)).await?;
    /// assert_eq!(delayed.cancel_oldest().await?.map(|entry| entry.value), Some(1));
    /// assert_eq!(delayed.to_vec().await?, [2]);
    /// # Ok(()) });
    /// ```
    pub async fn cancel_oldest(&self) -> Result<Option<Entry<T>>> {
        while let Some(row) = self.store().pending.oldest().await? {
            let entry = self.decode_row(&row).transpose()?;
            if self.tasks().canceller.remove(Removal::Cancel, row.into()).await? {
                return Ok(entry);
            }
        }
        Ok(None)
    }

    /// Cancels all pending values. Values that are already ready stay. This is Java's `clear`.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped, either all pending values are cancelled or none is.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&7, Duration::from_secs(60)).await?;
    /// delayed.clear().await?;
    /// assert!(delayed.is_empty().await?);
    /// # Ok(()) });
    /// ```
    pub async fn clear(&self) -> Result<()> {
        self.store().pending.clear().await
    }
}

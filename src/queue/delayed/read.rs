//! Reads and counts pending values, and leaves them pending.

use std::time::Duration;

use super::{DelayedQueue, Entry};
use crate::store::{Locator, OrderList, entry};
use crate::{Result, Ticket, clock};

impl<T: 'static> DelayedQueue<T> {
    /// Returns the pending value that was offered first, with its ticket, or `None` if nothing is
    /// pending. The value stays pending. This is Java's `peek`.
    ///
    /// Under [`OrderList::Sort`] and [`OrderList::Drop`] the order of the offers is unknown, so this
    /// returns the value that is due first.
    ///
    /// # Errors
    /// - [`Decode`](crate::ErrorKind::Decode) if the value does not decode.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Cancel safe: this call only reads.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&1, Duration::from_secs(3600)).await?;
    /// delayed.offer(&2, Duration::from_secs(60)).await?;
    /// assert_eq!(delayed.peek().await?.map(|entry| entry.value), Some(1));
    /// # Ok(()) });
    /// ```
    pub async fn peek(&self) -> Result<Option<Entry<T>>> {
        self.store().pending.oldest().await?.and_then(|row| self.decode_row(&row)).transpose()
    }

    /// Counts the pending values, including those that are due but not yet moved to the ready
    /// queue. This is Java's `size`.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Cancel safe: this call only reads.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&7, Duration::from_secs(60)).await?;
    /// assert_eq!(delayed.len().await?, 1);
    /// # Ok(()) });
    /// ```
    pub async fn len(&self) -> Result<usize> {
        self.store().pending.len().await
    }

    /// Returns true if no value is pending. Ready values do not count. This is Java's `isEmpty`.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`len`](Self::len).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// assert!(delayed.is_empty().await?);
    /// delayed.offer(&7, Duration::from_secs(60)).await?;
    /// assert!(!delayed.is_empty().await?);
    /// # Ok(()) });
    /// ```
    pub async fn is_empty(&self) -> Result<bool> {
        Ok(self.len().await? == 0)
    }

    /// Returns all the values that are pending at one instant, in the order of their offers; under
    /// [`OrderList::Sort`] and [`OrderList::Drop`], in deadline order. This is Java's `readAll`.
    ///
    /// O(n), in one Redis command. For a large queue, [`entries`](Self::entries) reads in short
    /// steps.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`peek`](Self::peek). One value that does not decode
    /// fails the call.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&1, Duration::from_secs(3600)).await?;
    /// delayed.offer(&2, Duration::from_secs(60)).await?;
    /// assert_eq!(delayed.to_vec().await?, [1, 2]);
    /// # Ok(()) });
    /// ```
    pub async fn to_vec(&self) -> Result<Vec<T>> {
        let store = self.store();
        let members = match store.order.mode().await? {
            OrderList::Keep => store.order.to_vec().await?,
            OrderList::Drop | OrderList::Sort => store.pending.to_vec().await?,
        };
        let payloads = members.iter().filter_map(|member| entry::unpack(member));
        payloads.map(|(_, payload)| self.ready.decode(payload.to_vec())).collect()
    }

    /// Returns the value that is pending under `key` with its ticket, or `None` if there is none.
    /// The value stays pending.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`peek`](Self::peek).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    /// use redisson_queue::IfPending;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer_keyed("order-7", &7, Duration::from_secs(60), IfPending::Keep).await?;
    /// assert_eq!(delayed.get_key("order-7").await?.map(|entry| entry.value), Some(7));
    /// assert_eq!(delayed.get_key("order-8").await?, None);
    /// # Ok(()) });
    /// ```
    pub async fn get_key(&self, key: &str) -> Result<Option<Entry<T>>> {
        let row = self.store().pending.look_up(Locator::key(key)).await?;
        row.and_then(|row| self.decode_row(&row)).transpose()
    }

    /// Returns how long the value that `ticket` names still has to wait, by this host's clock, or
    /// `None` if nothing is pending under this ticket. A value that is due but still pending gives
    /// zero.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`len`](Self::len).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let ticket = delayed.offer(&7, Duration::from_secs(3600)).await?;
    /// assert!(delayed.time_left(&ticket).await? > Some(Duration::from_secs(3000)));
    /// delayed.cancel(&ticket).await?;
    /// assert_eq!(delayed.time_left(&ticket).await?, None);
    /// # Ok(()) });
    /// ```
    pub async fn time_left(&self, ticket: &Ticket) -> Result<Option<Duration>> {
        let row = self.store().pending.look_up(ticket.into()).await?;
        Ok(row.map(|row| clock::until(row.deadline())))
    }
}

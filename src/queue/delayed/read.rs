//! Reads and cancels pending values by their order or all at once, as Java does.

use super::{DelayedQueue, Entry};
use crate::Result;
use crate::store::OrderList;
use crate::store::entry;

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
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&1, Duration::from_secs(3600)).await?;
    /// delayed.offer(&2, Duration::from_secs(60)).await?;
    /// assert_eq!(delayed.peek().await?.map(|entry| entry.value), Some(1));
    /// # Ok(()) }
    /// ```
    pub async fn peek(&self) -> Result<Option<Entry<T>>> {
        self.store().pending.oldest().await?.and_then(|row| self.open(&row)).transpose()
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
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&1, Duration::from_secs(3600)).await?;
    /// delayed.offer(&2, Duration::from_secs(60)).await?;
    /// assert_eq!(delayed.cancel_oldest().await?.map(|entry| entry.value), Some(1));
    /// assert_eq!(delayed.to_vec().await?, [2]);
    /// # Ok(()) }
    /// ```
    pub async fn cancel_oldest(&self) -> Result<Option<Entry<T>>> {
        while let Some(row) = self.store().pending.oldest().await? {
            let entry = self.open(&row).transpose()?;
            if self.store().pending.cancel(row.into()).await? {
                return Ok(entry);
            }
        }
        Ok(None)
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
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&7, Duration::from_secs(60)).await?;
    /// assert_eq!(delayed.len().await?, 1);
    /// # Ok(()) }
    /// ```
    pub async fn len(&self) -> Result<usize> {
        self.store().pending.len().await
    }

    /// Returns true if no value is pending. Ready values do not count. This is Java's `isEmpty`.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Cancel safe: this call only reads.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// assert!(delayed.is_empty().await?);
    /// delayed.offer(&7, Duration::from_secs(60)).await?;
    /// assert!(!delayed.is_empty().await?);
    /// # Ok(()) }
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
    /// - [`Decode`](crate::ErrorKind::Decode) if one of the values does not decode.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Cancel safe: this call only reads.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&1, Duration::from_secs(3600)).await?;
    /// delayed.offer(&2, Duration::from_secs(60)).await?;
    /// assert_eq!(delayed.to_vec().await?, [1, 2]);
    /// # Ok(()) }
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
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// delayed.offer(&7, Duration::from_secs(60)).await?;
    /// delayed.clear().await?;
    /// assert!(delayed.is_empty().await?);
    /// # Ok(()) }
    /// ```
    pub async fn clear(&self) -> Result<()> {
        self.store().pending.clear().await
    }
}

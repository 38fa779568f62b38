//! Finds, reads and cancels pending values by their content or their order, as Java does.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::pin::pin;

use futures::TryStreamExt;

use super::delayed::{DelayedQueue, Entry};
use crate::Result;
use crate::store::{BATCH_VALUES, Locator, OrderList, entry};

impl<T: 'static> DelayedQueue<T> {
    /// Cancels the first pending offer of `value`, whether Java or Rust made it, and returns false
    /// if there was none. This is Java's `remove(value)`.
    ///
    /// O(n), in short steps that let Redis serve others in between. [`cancel`](Self::cancel) needs
    /// no such search.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode the value.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the encoded value is over 64 MiB.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped, the offer may or may not be cancelled. A second call could cancel
    /// a second offer of the same value.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let minute = Duration::from_secs(60);
    /// delayed.offer_many([(7, minute), (8, minute), (7, minute)]).await?;
    /// assert!(delayed.remove(&7).await?);
    /// assert_eq!(delayed.to_vec().await?, [8, 7]);
    /// # Ok(()) }
    /// ```
    pub async fn remove(&self, value: &T) -> Result<bool> {
        let payload = self.ready.encode(value)?;
        while let Some(row) = self.store().pending.search(&payload).await? {
            if self.store().pending.cancel(row.into()).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Cancels every pending offer of `values`, and returns how many offers it cancelled. This is
    /// Java's `removeAll`.
    ///
    /// O(n), in short steps that let Redis serve others in between. The call as a whole is not
    /// atomic.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode one of the values.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if an encoded value is over 64 MiB.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). Some
    ///   offers may have been cancelled before the error.
    ///
    /// # Cancel safety
    /// If the future is dropped, only some of the offers may be cancelled. Call again to cancel the
    /// rest.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let minute = Duration::from_secs(60);
    /// delayed.offer_many([(7, minute), (8, minute), (7, minute)]).await?;
    /// assert_eq!(delayed.remove_all([7]).await?, 2);
    /// assert_eq!(delayed.to_vec().await?, [8]);
    /// # Ok(()) }
    /// ```
    pub async fn remove_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        let named: HashSet<_> = self.ready.encode_all(values)?.into_iter().collect();
        self.cancel_where(|payload| named.contains(payload)).await
    }

    /// Cancels every pending offer whose value is not among `values`, and returns how many offers
    /// it cancelled. This is Java's `retainAll`, except that Java still delivers what it removes.
    ///
    /// O(n), in short steps that let Redis serve others in between. The call as a whole is not
    /// atomic.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode one of the values.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if an encoded value is over 64 MiB.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). Some
    ///   offers may have been cancelled before the error.
    ///
    /// # Cancel safety
    /// If the future is dropped, only some of the offers may be cancelled. Call again to cancel the
    /// rest.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use std::time::Duration;
    ///
    /// let delayed = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?.delayed();
    /// let minute = Duration::from_secs(60);
    /// delayed.offer_many([(7, minute), (8, minute), (7, minute)]).await?;
    /// assert_eq!(delayed.retain_all([7]).await?, 1);
    /// assert_eq!(delayed.to_vec().await?, [7, 7]);
    /// # Ok(()) }
    /// ```
    pub async fn retain_all(
        &self,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<usize> {
        let named: HashSet<_> = self.ready.encode_all(values)?.into_iter().collect();
        self.cancel_where(|payload| !named.contains(payload)).await
    }

    /// Returns true if an offer of `value` is pending. This is Java's `contains`.
    ///
    /// O(n), in short steps that let Redis serve others in between.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode the value.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the encoded value is over 64 MiB.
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
    /// delayed.offer(&7, Duration::from_secs(60)).await?;
    /// assert!(delayed.contains(&7).await?);
    /// assert!(!delayed.contains(&8).await?);
    /// # Ok(()) }
    /// ```
    pub async fn contains(&self, value: &T) -> Result<bool> {
        Ok(self.store().pending.search(&self.ready.encode(value)?).await?.is_some())
    }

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

    async fn cancel_where(&self, is_doomed: impl Fn(&[u8]) -> bool) -> Result<usize> {
        let pending = &self.store().pending;
        let mut steps = pin!(pending.scan(None));
        let mut doomed = Vec::new();
        let mut count = 0;
        let walk = async {
            while let Some(rows) = steps.try_next().await? {
                let rows = rows.into_iter().filter(|row| row.payload().is_some_and(&is_doomed));
                doomed.extend(rows.map(Locator::from));
                // Each removal may cost a pass over the order list, so they are saved up.
                if doomed.len() >= BATCH_VALUES {
                    count += pending.cancel_all(std::mem::take(&mut doomed)).await?;
                }
            }
            pending.cancel_all(doomed).await
        };
        let last = walk.await;
        Ok(count + last.map_err(|error| error.after_changing(count))?)
    }
}

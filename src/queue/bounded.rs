//! The handle of a ready list with a capacity, Java's `RBoundedBlockingQueue`.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::blocking::BlockingQueue;
use super::forward;
use crate::Result;
use crate::store::Write;
use crate::tasks::{ChannelWaits, Try};

/// A queue that holds a limited number of values: Java's `RBoundedBlockingQueue`. Made by
/// [`Client::bounded_queue`](crate::Client::bounded_queue).
///
/// Redis keeps a count of the *room* that is left. Adding a value takes room. Taking a value, or a
/// worker's claim, gives room back in the same atomic step, and wakes Java's and Rust's producers.
/// A value that returns to the queue, as when a take is dropped, takes its room again even if that
/// overfills the queue.
///
/// Use this handle in producers. A consumer can also use a plain [`BlockingQueue`] of the same name,
/// which keeps the count too, but whose `put` does not wait for room.
///
/// Two things make the count wrong: Java's plain `RBlockingQueue` does not update it, and a delayed value
/// takes no room when it becomes ready. [`diagnose`](crate::inspect::Inspector::diagnose) finds a wrong
/// count.
///
/// # Examples
/// ```
/// # test_support::example(async |client| {
/// let mails = client.bounded_queue("mails", redisson_queue::codec::LongCodec)?;
/// mails.try_set_capacity(1).await?;
///
/// assert!(mails.offer(&7).await?);
/// assert!(!mails.offer(&8).await?);
/// assert_eq!(mails.take().await?, 7);
/// assert!(mails.offer(&8).await?);
/// # Ok(()) });
/// ```
///
/// Values are read and removed as in a [`BlockingQueue`]:
/// ```
/// # test_support::example(async |client| {
/// use std::time::Duration;
///
/// let mails = client.bounded_queue("mails", redisson_queue::codec::LongCodec)?;
/// mails.try_set_capacity(2).await?;
/// mails.put(&7).await?;
/// assert_eq!(mails.peek().await?, Some(7));
/// assert_eq!(mails.len().await?, 1);
/// assert!(!mails.is_empty().await?);
/// assert!(mails.contains(&7).await?);
///
/// mails.restore([mails.take().await?]).await?;
/// assert_eq!(mails.remaining_capacity().await?, Some(1));
/// assert_eq!(mails.poll().await?, Some(7));
/// mails.put(&7).await?;
/// assert_eq!(mails.poll_timeout(Duration::from_secs(1)).await?, Some(7));
/// mails.put(&7).await?;
/// assert_eq!(mails.poll_many(10, Duration::ZERO).await?, [7]);
///
/// mails.put(&7).await?;
/// assert!(mails.remove(&7).await?);
/// mails.put(&7).await?;
/// mails.clear().await?;
/// assert_eq!(mails.remaining_capacity().await?, Some(2));
/// # Ok(()) });
/// ```
pub struct BoundedQueue<T> {
    pub(crate) list: BlockingQueue<T>,
    channel_waits: Arc<ChannelWaits>,
}

impl<T> BoundedQueue<T> {
    pub(crate) fn new(list: BlockingQueue<T>, channel_waits: Arc<ChannelWaits>) -> Self {
        Self { list, channel_waits }
    }

    /// Returns the queue's name, without the client's prefix.
    pub fn name(&self) -> &str {
        self.list.name()
    }
}

impl<T: 'static> BoundedQueue<T> {
    /// Gives the queue this capacity and returns true, unless it has a capacity already. This is
    /// Java's `trySetCapacity`, except that values which are in the queue already count against the
    /// capacity. [`Inspector::set_capacity`](crate::inspect::Inspector::set_capacity) changes a capacity.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `capacity` is zero or over 2^31 - 1.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped, the capacity may or may not have been set.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let mails = client.bounded_queue("mails", redisson_queue::codec::LongCodec)?;
    /// assert!(mails.try_set_capacity(100).await?);
    /// assert!(!mails.try_set_capacity(5).await?);
    /// # Ok(()) });
    /// ```
    pub async fn try_set_capacity(&self, capacity: usize) -> Result<bool> {
        self.list.store().capacity.set_capacity_if_unset(capacity).await
    }

    /// Returns how many more values fit, or `None` if no capacity has been set. This is Java's
    /// `remainingCapacity`.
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
    /// let mails = client.bounded_queue("mails", redisson_queue::codec::LongCodec)?;
    /// mails.try_set_capacity(2).await?;
    /// mails.put(&7).await?;
    /// assert_eq!(mails.remaining_capacity().await?, Some(1));
    /// # Ok(()) });
    /// ```
    pub async fn remaining_capacity(&self) -> Result<Option<usize>> {
        let occupancy = self.list.store().capacity.occupancy().await?;
        Ok(occupancy.map(|seen| seen.room.try_into().unwrap_or(0)))
    }

    /// Adds `value` at the tail, exactly once, and waits for room for as long as that takes.
    ///
    /// # Errors
    /// - [`Server`](crate::ErrorKind::Server) if the queue's capacity has not been set.
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec fails, and
    ///   [`InvalidInput`](crate::ErrorKind::InvalidInput) if the encoded value is over 64 MiB.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped while it waits for room, nothing is stored. If it is dropped while
    /// it asks Redis, the value may be stored, once.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let mails = client.bounded_queue("mails", redisson_queue::codec::LongCodec)?;
    /// mails.try_set_capacity(2).await?;
    /// mails.put(&7).await?;
    /// assert_eq!(mails.take().await?, 7);
    /// # Ok(()) });
    /// ```
    pub async fn put(&self, value: &T) -> Result<()> {
        self.offer_timeout(value, Duration::MAX).await.map(drop)
    }

    /// Adds `value` at the tail and returns true, or returns false at once if the queue is full.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`put`](Self::put).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let mails = client.bounded_queue("mails", redisson_queue::codec::LongCodec)?;
    /// mails.try_set_capacity(2).await?;
    /// assert!(mails.offer(&7).await?);
    /// # Ok(()) });
    /// ```
    pub async fn offer(&self, value: &T) -> Result<bool> {
        self.offer_timeout(value, Duration::ZERO).await
    }

    /// Adds `value` at the tail and returns true, or returns false if there is no room within `timeout`.
    ///
    /// `timeout` limits only the wait for room. While Redis is away, the call keeps trying for the
    /// [retry timeout](crate::ClientBuilder::retry_timeout), as any offer does.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`put`](Self::put).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let mails = client.bounded_queue("mails", redisson_queue::codec::LongCodec)?;
    /// mails.try_set_capacity(2).await?;
    /// mails.put(&7).await?;
    /// mails.put(&8).await?;
    /// assert!(!mails.offer_timeout(&9, std::time::Duration::from_millis(10)).await?);
    /// # Ok(()) });
    /// ```
    pub async fn offer_timeout(&self, value: &T, timeout: Duration) -> Result<bool> {
        let payload = self.list.encode(value)?;
        let push = || async {
            let room_left = self.list.write(Write::PushIfRoom(payload.clone())).await?;
            Ok(room_left.map_or(Try::NotYet(None), Try::Done))
        };
        let store = self.list.store();
        let deadline = Instant::now().checked_add(timeout);
        let channel = store.capacity.channel();
        let pushed = self.channel_waits.wait(store.connection(), channel, deadline, push);
        Ok(pushed.await?.is_some())
    }

    forward! {
        to BlockingQueue by list;

        /// Removes and returns the first value, and gives its room back. Waits if the queue is empty.
        fn take() -> T;
        /// Like [`take`](Self::take), but returns `None` if the queue is empty.
        fn poll() -> Option<T>;
        /// Like [`take`](Self::take), but returns `None` if no value comes within `timeout`.
        fn poll_timeout(timeout: Duration) -> Option<T>;
        /// Waits up to `timeout` for one value, then takes the values that are there, up to `most`.
        fn poll_many(most: usize, timeout: Duration) -> Vec<T>;
        /// Undoes a take: returns values to the head, in the order given, even if the queue is full.
        fn restore(values: impl IntoIterator<Item = impl Borrow<T>>) -> ();
        /// Returns the first value without removing it, or `None` if the queue is empty.
        fn peek() -> Option<T>;
        /// Counts the values in the queue.
        fn len() -> usize;
        /// Returns true if the queue holds no value.
        fn is_empty() -> bool;
        /// Returns true if the queue holds `value`.
        fn contains(value: &T) -> bool;
        /// Removes the first copy of `value`, and gives its room back. Returns false if there was none.
        fn remove(value: &T) -> bool;
        /// Removes all values, and gives their room back.
        fn clear() -> ();
    }

    fn list(&self) -> &BlockingQueue<T> {
        &self.list
    }
}

impl<T> Clone for BoundedQueue<T> {
    fn clone(&self) -> Self {
        Self::new(self.list.clone(), Arc::clone(&self.channel_waits))
    }
}

impl<T> fmt::Debug for BoundedQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BoundedQueue").field(&self.name()).finish()
    }
}

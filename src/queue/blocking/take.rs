//! Takes values from one ready list.

use std::time::Duration;

use super::BlockingQueue;
use crate::store::End;
use crate::{Error, Result};

impl<T: 'static> BlockingQueue<T> {
    /// Removes and returns the first ready value, and waits for one if there is none. This is
    /// Java's `take`.
    ///
    /// The wait goes on through any outage of Redis. The value stays in Redis until this call
    /// returns it. To keep it there until it has been handled, use a [`worker`](Self::worker).
    ///
    /// # Errors
    /// - [`Decode`](crate::ErrorKind::Decode) if the value does not decode. It
    ///   [stays in Redis](Self#values-that-do-not-decode).
    /// - [`Closed`](crate::ErrorKind::Closed) if the client is closed before or during the wait.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give), except
    ///   [`Unavailable`](crate::ErrorKind::Unavailable).
    ///
    /// # Cancel safety
    /// Cancel safe. If the future is dropped, a value that it has already popped goes to the next
    /// caller, or back to the list.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.delayed().offer(&7, Duration::from_millis(20)).await?;
    /// assert_eq!(queue.take().await?, 7);
    /// # Ok(()) });
    /// ```
    pub async fn take(&self) -> Result<T> {
        self.pop(End::Front, 1, None).await?.pop().ok_or_else(Error::closed)
    }

    /// Removes and returns the first ready value, or returns `None` if the list is empty now. This
    /// is Java's `poll()`.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`take`](Self::take). But if Redis stays away for the
    /// [response timeout](crate::ClientBuilder::response_timeout), this call fails with
    /// [`Unavailable`](crate::ErrorKind::Unavailable).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put(&7).await?;
    /// assert_eq!(queue.poll().await?, Some(7));
    /// assert_eq!(queue.poll().await?, None);
    /// # Ok(()) });
    /// ```
    pub async fn poll(&self) -> Result<Option<T>> {
        self.poll_timeout(Duration::ZERO).await
    }

    /// Removes and returns the first ready value, or returns `None` if none comes within `timeout`.
    /// This is Java's `poll(timeout, unit)`.
    ///
    /// The call returns at most half a second after `timeout`. A value that is still on its way from
    /// Redis by then goes to the next caller, or back to the list.
    ///
    /// With a timeout of zero, this is [`poll`](Self::poll). In Java, zero means "wait for ever".
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`take`](Self::take). But if Redis is away when the time
    /// is up, or has not answered during the call, this call fails with
    /// [`Unavailable`](crate::ErrorKind::Unavailable). Java's `poll` returns null in that case.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// assert_eq!(queue.poll_timeout(Duration::from_millis(20)).await?, None);
    /// queue.put(&7).await?;
    /// assert_eq!(queue.poll_timeout(Duration::from_secs(5)).await?, Some(7));
    /// # Ok(()) });
    /// ```
    pub async fn poll_timeout(&self, timeout: Duration) -> Result<Option<T>> {
        Ok(self.poll_many(1, timeout).await?.pop())
    }

    /// Waits up to `timeout` for one value, then removes and returns the values that are ready, up
    /// to `most`. With a timeout of zero, this is Java's `poll(limit)` and `drainTo`.
    ///
    /// The result is empty if no value came, or if `most` is 0. The timeout works as in
    /// [`poll_timeout`](Self::poll_timeout).
    ///
    /// If a value does not decode, this call returns the values before it, and the next call fails
    /// with that value's error. Each of the two calls waits until the rest of its batch is back in the
    /// ready list, and so can overrun `timeout`.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`poll_timeout`](Self::poll_timeout).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2, 3]).await?;
    /// assert_eq!(queue.poll_many(2, Duration::from_secs(5)).await?, [1, 2]);
    /// assert_eq!(queue.poll_many(2, Duration::from_secs(5)).await?, [3]);
    /// # Ok(()) });
    /// ```
    pub async fn poll_many(&self, most: usize, timeout: Duration) -> Result<Vec<T>> {
        self.pop(End::Front, most, Some(timeout)).await
    }

    /// Removes and returns the last ready value, or returns `None` if the list is empty now. This
    /// is Java's `RBlockingDeque.pollLast()`.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`poll`](Self::poll).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2, 3]).await?;
    /// assert_eq!(queue.poll_last().await?, Some(3));
    /// # Ok(()) });
    /// ```
    pub async fn poll_last(&self) -> Result<Option<T>> {
        Ok(self.poll_last_many(1, Duration::ZERO).await?.pop())
    }

    /// Works as [`poll_many`](Self::poll_many) does, but takes from the tail of the list: the last
    /// value comes first. This is Java's `pollLast(limit)` and `pollLast(timeout, unit)`.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`poll_timeout`](Self::poll_timeout).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2, 3]).await?;
    /// assert_eq!(queue.poll_last_many(2, Duration::ZERO).await?, [3, 2]);
    /// # Ok(()) });
    /// ```
    pub async fn poll_last_many(&self, most: usize, timeout: Duration) -> Result<Vec<T>> {
        self.pop(End::Back, most, Some(timeout)).await
    }

    /// Atomically moves the last ready value to the head of `target`, and returns that value. This
    /// is Java's `pollLastAndOfferFirstTo`.
    ///
    /// Returns `None` if no value comes within `timeout`. Zero does not wait, and any other timeout
    /// is rounded up to whole seconds. On a Cluster, both queue names need the same `{tag}`.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `target` belongs to another client.
    /// - [`Decode`](crate::ErrorKind::Decode) if the value does not decode. The value has been
    ///   moved all the same.
    /// - [`Server`](crate::ErrorKind::Server) on a Cluster, if the two queues are in different
    ///   slots.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped, a value may be moved without being returned. That value is not
    /// lost: it is in one queue or the other.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    /// use redisson_queue::codec::LongCodec;
    ///
    /// let waiting = client.blocking_queue("{jobs}:waiting", LongCodec)?;
    /// let started = client.blocking_queue("{jobs}:started", LongCodec)?;
    /// waiting.put_many([1, 2]).await?;
    /// assert_eq!(waiting.move_last_to(&started, Duration::ZERO).await?, Some(2));
    /// assert_eq!(started.to_vec().await?, [2]);
    /// # Ok(()) });
    /// ```
    pub async fn move_last_to(&self, target: &Self, timeout: Duration) -> Result<Option<T>> {
        if !self.store().is_of_same_client(target.store()) {
            return Err(Error::invalid("the two queues belong to different clients"));
        }
        self.tasks.transfer.start();
        let moved = self.store().ready.move_last_to(&target.store().ready, timeout).await?;
        let decode =
            |payload| self.decode(payload).map_err(|error| error.after("it has been moved"));
        moved.map(decode).transpose()
    }

    async fn pop(&self, end: End, most: usize, limit: Option<Duration>) -> Result<Vec<T>> {
        Ok(self.pop_held(end, most, limit).await?.hand_over())
    }
}

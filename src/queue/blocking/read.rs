//! Reads and counts ready values, and leaves them in the ready list.

use super::BlockingQueue;
use crate::Result;
use crate::store::End;

impl<T: 'static> BlockingQueue<T> {
    /// Returns the first ready value without removing it, or `None` if the list is empty. This is
    /// Java's `peek`.
    ///
    /// # Errors
    /// - [`Decode`](crate::ErrorKind::Decode) if the value does not decode. The value stays in
    ///   Redis.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// Cancel safe: this call only reads.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2]).await?;
    /// assert_eq!(queue.peek().await?, Some(1));
    /// assert_eq!(queue.len().await?, 2);
    /// # Ok(()) });
    /// ```
    pub async fn peek(&self) -> Result<Option<T>> {
        self.peek_at(End::Front).await
    }

    /// Returns the last ready value without removing it, or `None` if the list is empty. This is
    /// Java's `RBlockingDeque.peekLast`.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`peek`](Self::peek).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2]).await?;
    /// assert_eq!(queue.peek_last().await?, Some(2));
    /// # Ok(()) });
    /// ```
    pub async fn peek_last(&self) -> Result<Option<T>> {
        self.peek_at(End::Back).await
    }

    /// Counts the ready values. Values that still wait for their deadline, and those that workers
    /// hold, do not count. This is Java's `size`.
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
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2]).await?;
    /// queue.delayed().offer(&3, Duration::from_secs(60)).await?;
    /// assert_eq!(queue.len().await?, 2);
    /// # Ok(()) });
    /// ```
    pub async fn len(&self) -> Result<usize> {
        self.store().ready.len().await
    }

    /// Returns true if no value is ready. This is Java's `isEmpty`.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`len`](Self::len).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// assert!(queue.is_empty().await?);
    /// queue.put(&1).await?;
    /// assert!(!queue.is_empty().await?);
    /// # Ok(()) });
    /// ```
    pub async fn is_empty(&self) -> Result<bool> {
        Ok(self.len().await? == 0)
    }

    /// Returns all the values that are ready at one instant, head first, without removing them.
    /// This is Java's `readAll`. O(n), in one Redis command.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`peek`](Self::peek). One value that does not decode
    /// fails the call.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2, 3]).await?;
    /// assert_eq!(queue.to_vec().await?, [1, 2, 3]);
    /// # Ok(()) });
    /// ```
    pub async fn to_vec(&self) -> Result<Vec<T>> {
        let all = self.store().ready.to_vec().await?;
        all.into_iter().map(|payload| self.decode(payload)).collect()
    }

    async fn peek_at(&self, end: End) -> Result<Option<T>> {
        self.store().ready.peek(end).await?.map(|payload| self.decode(payload)).transpose()
    }
}

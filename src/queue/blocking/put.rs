//! Adds values to the ready list, with no delay.

use std::borrow::Borrow;

use super::BlockingQueue;
use crate::Result;
use crate::store::End;

impl<T: 'static> BlockingQueue<T> {
    /// Appends a value to the ready list, with no delay. This is Java's `put`, `add` and `offer`.
    ///
    /// The value is stored exactly once, even if a reply is lost and the write is sent again.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode the value, or it
    ///   [does not fit the queue](crate::ClientBuilder::guard_writes).
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the encoded value is over 64 MiB.
    /// - [`NotReplicated`](crate::ErrorKind::NotReplicated) if fewer than
    ///   [`min_replicas`](crate::ClientBuilder::min_replicas) replicas confirm the write.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// Before you repeat a failed put, check
    /// [`Error::may_have_applied`](crate::Error::may_have_applied).
    ///
    /// # Cancel safety
    /// Once the future has been polled, the write goes ahead even if the future is dropped, unless
    /// it is still waiting for room in the [write buffer](crate::ClientBuilder::write_buffer).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put(&1).await?;
    /// queue.put(&2).await?;
    /// assert_eq!(queue.to_vec().await?, [1, 2]);
    /// # Ok(()) });
    /// ```
    pub async fn put(&self, value: &T) -> Result<()> {
        self.tasks.writer.push(End::Back, vec![self.encode(value)?], self.write_guard()).await
    }

    /// Appends values to the ready list in order, each exactly once. This is Java's `addAll`.
    ///
    /// The values are written in batches of up to 1,000 values or about 256 KiB. Each batch is
    /// atomic, but the whole call is not.
    ///
    /// # Errors
    /// As for [`put`](Self::put). If one of the values cannot be encoded or is too large, nothing is
    /// stored. When a batch fails, [`Error::stored`](crate::Error::stored) and
    /// [`Error::in_doubt`](crate::Error::in_doubt) say how far the call got.
    ///
    /// # Cancel safety
    /// Not cancel safe. If the future is dropped, the batch under way is still written, unless it
    /// is waiting for room in the [write buffer](crate::ClientBuilder::write_buffer). Later batches
    /// are not written.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2, 3]).await?;
    /// assert_eq!(queue.to_vec().await?, [1, 2, 3]);
    /// # Ok(()) });
    /// ```
    pub async fn put_many(&self, values: impl IntoIterator<Item = impl Borrow<T>>) -> Result<()> {
        self.tasks.writer.push(End::Back, self.encode_all(values)?, self.write_guard()).await
    }

    /// Adds a value at the head of the ready list, exactly once, so that it is taken next. This is
    /// Java's `RBlockingDeque.putFirst`.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`put`](Self::put).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put(&1).await?;
    /// queue.put_first(&2).await?;
    /// assert_eq!(queue.to_vec().await?, [2, 1]);
    /// # Ok(()) });
    /// ```
    pub async fn put_first(&self, value: &T) -> Result<()> {
        self.tasks.writer.push(End::Front, vec![self.encode(value)?], self.write_guard()).await
    }

    /// Undoes a take: returns values to the head of the ready list, in the order given.
    ///
    /// Unlike a put, this works when Redis is at `maxmemory` and after the client is closed, and
    /// does not wait for replicas.
    ///
    /// # Errors
    /// - [`Encode`](crate::ErrorKind::Encode) if the codec cannot encode one of the values. Nothing
    ///   is restored.
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if an encoded value is over 64 MiB.
    ///   Nothing is restored.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give). The
    ///   size of each value that may not be back in Redis is then logged.
    ///
    /// # Cancel safety
    /// Once the future has been polled, all the values are restored even if the future is dropped.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2, 3]).await?;
    /// let taken = queue.poll_many(2, Duration::ZERO).await?;
    /// queue.restore(&taken).await?;
    /// assert_eq!(queue.to_vec().await?, [1, 2, 3]);
    /// # Ok(()) });
    /// ```
    pub async fn restore(&self, values: impl IntoIterator<Item = impl Borrow<T>>) -> Result<()> {
        self.tasks.put_backs.restore(self.encode_all(values)?).await
    }
}

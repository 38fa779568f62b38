//! Consumes the ready values of all shards: by takes, or with a worker or a receiver.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::{ShardedQueue, Shards};
use crate::store::End;
use crate::worker::{Receiver, Worker};
use crate::{BlockingQueue, Error, Result};

impl<T: 'static> ShardedQueue<T> {
    /// Removes and returns a ready value from any shard, and waits for one if there is none. The
    /// wait goes on through any outage of Redis.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`BlockingQueue::take`].
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.shards()[2].ready().put(&7).await?;
    /// assert_eq!(topic.take().await?, 7);
    /// # Ok(()) });
    /// ```
    pub async fn take(&self) -> Result<T> {
        self.pop(1, None).await?.pop().ok_or_else(Error::closed)
    }

    /// Waits up to `timeout` until a shard has a ready value, then removes and returns up to `most`
    /// values from that one shard. The result is empty if no value came. The timeout works as in
    /// [`BlockingQueue::poll_many`].
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`BlockingQueue::poll_any`].
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.shards()[2].ready().put_many([1, 2, 3]).await?;
    /// assert_eq!(topic.poll_many(2, Duration::from_secs(5)).await?, [1, 2]);
    /// # Ok(()) });
    /// ```
    pub async fn poll_many(&self, most: usize, timeout: Duration) -> Result<Vec<T>> {
        self.pop(most, Some(timeout)).await
    }

    /// Returns a [`Worker`], which runs your handler on the values of all shards, at least once
    /// each. Its [concurrency](Worker::concurrency) is for all shards together.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.offer(&7, Duration::ZERO).await?;
    /// let (handled, mut values) = tokio::sync::mpsc::unbounded_channel();
    /// let stop = async { assert_eq!(values.recv().await, Some(7)) };
    /// let worker = topic.worker().run_until(stop, move |job| {
    ///     let handled = handled.clone();
    ///     async move { Ok(handled.send(job.value)?) }
    /// });
    /// worker.await?;
    /// # Ok(()) });
    /// ```
    pub fn worker(&self) -> Worker<T> {
        self.0.group.worker()
    }

    /// Returns a [`Receiver`] for the values of all shards. A received value stays in Redis until
    /// you acknowledge it, so it is delivered at least once.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// topic.offer(&7, Duration::ZERO).await?;
    /// let delivery = topic.receiver().receive().await?;
    /// assert_eq!(*delivery.value(), 7);
    /// delivery.ack().await?;
    /// # Ok(()) });
    /// ```
    pub fn receiver(&self) -> Receiver<T> {
        self.0.group.receiver()
    }

    async fn pop(&self, most: usize, limit: Option<Duration>) -> Result<Vec<T>> {
        let Shards { all, next_take, .. } = &*self.0;
        let turn = next_take.fetch_add(1, Ordering::Relaxed);
        let mut queues: Vec<_> = all.iter().map(|shard| shard.ready()).collect();
        queues.rotate_left(turn % all.len());
        let (skipped, values) =
            BlockingQueue::pop_any(&queues, End::Front, most, limit).await?.unwrap_or_default();
        // Count the turns of the empty shards as used. Otherwise the next busy shard would get them all.
        next_take.fetch_add(skipped, Ordering::Relaxed);
        Ok(values)
    }
}

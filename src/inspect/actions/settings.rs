//! A queue's settings, which Redis stores for all clients: pause, rate limit, capacity, and the
//! mode of the order list.

use crate::inspect::inspector::Inspector;
use crate::{OrderList, Rate, Result};

impl Inspector {
    /// Stops all Rust consumers of `queue` from getting values, until [`resume`](Self::resume):
    /// workers, receivers, takes and polls. To them the queue is empty once this has returned. The
    /// pause is stored in Redis, so it also holds for consumers that start later.
    ///
    /// Running handlers finish, and offers and transfers go on. **Java's consumers are not paused.**
    /// Pause a sharded queue shard by shard.
    ///
    /// # Errors
    /// The [usual errors](Inspector#usual-errors).
    ///
    /// # Cancel safety
    /// This is one atomic step. If the future is dropped, the step may or may not have been taken.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// client.inspector().pause("orders").await?;
    /// assert!(orders.receiver().receive_many(1, Duration::ZERO).await?.is_empty());
    /// # Ok(()) });
    /// ```
    pub async fn pause(&self, queue: &str) -> Result<()> {
        self.catalog.open(queue)?.controls.pause().await
    }

    /// Ends the [`pause`](Self::pause) of `queue`, if it has one. Consumers notice within a quarter
    /// of a second.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`pause`](Self::pause).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let inspector = client.inspector();
    /// inspector.pause("orders").await?;
    /// inspector.resume("orders").await?;
    /// assert!(!inspector.stats("orders").await?.paused);
    /// # Ok(()) });
    /// ```
    pub async fn resume(&self, queue: &str) -> Result<()> {
        self.catalog.open(queue)?.controls.resume().await
    }

    /// Sets how fast all workers and receivers of `queue` together may start jobs, or with `None`
    /// lifts the limit. Retries count as jobs. The limit is stored in Redis, goes by Redis's clock,
    /// and does not bind takes, polls or Java.
    ///
    /// Starts are evenly spaced, and an idle queue saves up no more than 50 ms' worth of them.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`pause`](Self::pause).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put_many([1, 2, 3]).await?;
    /// client.inspector().set_rate_limit("orders", Some("1/h".parse()?)).await?;
    /// assert_eq!(orders.receiver().receive_many(3, Duration::ZERO).await?.len(), 1);
    /// # Ok(()) });
    /// ```
    pub async fn set_rate_limit(&self, queue: &str, limit: Option<Rate>) -> Result<()> {
        self.catalog.open(queue)?.controls.set_limit(limit).await
    }

    /// Makes `queue` a [bounded queue](crate::BoundedQueue) of this `capacity`, whatever capacity it
    /// had. The room that is left becomes the capacity less the values that are ready, so this also
    /// brings back room that was lost. Producers that wait are woken.
    ///
    /// After each take, Java gives the room back in a second call. If this method runs between
    /// those two calls, the queue ends up with one place too many, which
    /// [`diagnose`](Self::diagnose) reports.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `capacity` is zero or over 2^31 - 1. The
    /// other errors and cancel safety are as for [`pause`](Self::pause).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// client.inspector().set_capacity("mails", 100).await?;
    /// let mails = client.bounded_queue("mails", redisson_queue::codec::LongCodec)?;
    /// assert_eq!(mails.remaining_capacity().await?, Some(100));
    /// # Ok(()) });
    /// ```
    pub async fn set_capacity(&self, queue: &str, capacity: usize) -> Result<()> {
        self.catalog.open(queue)?.capacity.set_capacity(capacity).await
    }

    /// Sets what `queue` does with the list that Java's `remove` and `size` read, for all clients.
    /// Read first what [`OrderList::Sort`] and [`OrderList::Drop`] do to Java.
    ///
    /// This is [`DelayedQueue::set_order_list`](crate::DelayedQueue::set_order_list), without a
    /// codec or a transfer task. Leaving Drop rebuilds the list in deadline order.
    ///
    /// # Errors
    /// - [`Server`](crate::ErrorKind::Server) if the list falls out of step with the pending set as
    ///   fast as it is rebuilt. [`diagnose`](Self::diagnose) names the cause.
    /// - The [usual errors](Inspector#usual-errors).
    ///
    /// # Cancel safety
    /// If the future is dropped, the mode may be set and the list only partly rebuilt. No value is
    /// lost. Call again to finish, which may wait up to 30 s for the dropped call's lock to expire.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::OrderList;
    ///
    /// let inspector = client.inspector();
    /// inspector.set_order_list("orders", OrderList::Drop).await?;
    /// assert_eq!(inspector.stats("orders").await?.order_list, OrderList::Drop);
    /// # Ok(()) });
    /// ```
    pub async fn set_order_list(&self, queue: &str, mode: OrderList) -> Result<()> {
        self.catalog.open(queue)?.order.set_mode(mode).await
    }
}

//! A connected client.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::health::{self, Health};
use super::state::{ClientState, MonitorState};
use crate::codec::Codec;
use crate::group::QueueGroup;
use crate::inspect::Inspector;
use crate::lifecycle::Unfinished;
use crate::queue::{BlockingQueue, BoundedQueue};
use crate::sharded::{MAX_SHARDS, ShardedQueue};
use crate::store::{Bound, Catalog};
use crate::tasks::{Registry, TaskOptions};
use crate::{Error, Result};

/// A connection to one Redis deployment, and the way to its queues: Java's `RedissonClient`. The
/// client reconnects by itself, and its clones share its sockets.
///
/// Call [`close`](Self::close) before the process exits.
///
/// # Examples
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = redisson_queue::testing::RedisServer::start()?; let url = server.url();
/// use redisson_queue::{Client, codec::Kryo5};
///
/// let client = Client::connect(&url).await?;
/// let orders = client.blocking_queue::<i64>("orders", Kryo5::default())?;
/// orders.put(&7).await?;
/// assert_eq!(orders.take().await?, 7);
/// client.close().await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Client(pub(super) Arc<ClientState>);

impl Client {
    pub(super) fn new(catalog: Catalog, options: TaskOptions) -> Self {
        let catalog = Arc::new(catalog);
        let registry = Registry::new(options, &catalog);
        Self(Arc::new(ClientState { catalog, registry, monitor: MonitorState::default() }))
    }

    /// Opens the queue with this name, whose values `codec` encodes and decodes. This is Java's
    /// `getBlockingQueue(name, codec)`; to share the queue with Java, use the same name and codec.
    ///
    /// This sends nothing to Redis. [`BlockingQueue::delayed`] gives the queue's delayed side.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the name is empty, or is over 4,096
    /// bytes with the client's prefix. On a Cluster, also if the name's braces would spread the
    /// queue's keys over several slots.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::codec::Kryo5;
    ///
    /// let orders = client.blocking_queue::<String>("orders", Kryo5::default())?;
    /// orders.put(&"order-1".into()).await?;
    /// assert_eq!(orders.take().await?, "order-1");
    /// # Ok(()) });
    /// ```
    pub fn blocking_queue<T>(&self, name: &str, codec: impl Codec<T>) -> Result<BlockingQueue<T>> {
        let tasks = self.0.registry.open(&self.0.catalog, name, Bound::Unknown)?;
        Ok(BlockingQueue::new(tasks, Arc::new(codec)))
    }

    /// Opens the [`BoundedQueue`] with this name, whose values `codec` encodes and decodes. This is
    /// Java's `getBoundedBlockingQueue(name, codec)`. It sends nothing to Redis.
    ///
    /// # Errors
    /// As for [`blocking_queue`](Self::blocking_queue):
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a bad name.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let mails = client.bounded_queue("mails", redisson_queue::codec::LongCodec)?;
    /// mails.try_set_capacity(100).await?;
    /// assert!(mails.offer(&7).await?);
    /// # Ok(()) });
    /// ```
    pub fn bounded_queue<T>(&self, name: &str, codec: impl Codec<T>) -> Result<BoundedQueue<T>> {
        let tasks = self.0.registry.open(&self.0.catalog, name, Bound::Bounded)?;
        let list = BlockingQueue::new(tasks, Arc::new(codec));
        Ok(BoundedQueue::new(list, Arc::clone(&self.0.registry.channel_waits)))
    }

    /// Opens the [`Lock`](crate::lock::Lock) with this name, which gets the client's prefix as a
    /// queue's does. This is Java's `getLock(name)`. It sends nothing to Redis.
    ///
    /// # Errors
    /// As for [`blocking_queue`](Self::blocking_queue):
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a bad name.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let guard = client.lock("order:7")?.lock().await?;
    /// guard.unlock().await?;
    /// # Ok(()) });
    /// ```
    #[cfg(feature = "lock")]
    pub fn lock(&self, name: &str) -> Result<crate::lock::Lock> {
        let Registry { channel_waits, watchdog, options, .. } = &self.0.registry;
        let store = self.0.catalog.open_lock(name, options.min_replicas)?;
        Ok(crate::lock::Lock::new(store, Arc::clone(channel_waits), Arc::clone(watchdog)))
    }

    /// Opens the queues `name-0` to `name-(shards - 1)` as one [`ShardedQueue`], and starts the
    /// [transfer task](crate::DelayedQueue#the-transfer-task) of each.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `name` is empty, if `shards` is not 1 to
    /// 1,024, or if [`blocking_queue`](Self::blocking_queue) refuses a shard's name.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let topic = client.sharded_queue("topic", 4, redisson_queue::codec::LongCodec)?;
    /// assert_eq!(topic.shards()[3].ready().name(), "topic-3");
    /// # Ok(()) });
    /// ```
    pub fn sharded_queue<T: 'static>(
        &self,
        name: &str,
        shards: usize,
        codec: impl Codec<T>,
    ) -> Result<ShardedQueue<T>> {
        if name.is_empty() {
            return Err(Error::invalid("the queue name is empty"));
        }
        let codec: Arc<dyn Codec<T>> = Arc::new(codec);
        let open = |shard| self.blocking_queue(&format!("{name}-{shard}"), Arc::clone(&codec));
        // One shard too many is enough for `ShardedQueue::new` to refuse a huge number.
        let numbers = 0..shards.min(MAX_SHARDS + 1);
        ShardedQueue::new(numbers.map(open).collect::<Result<Vec<_>>>()?)
    }

    /// Opens all queues whose names match a [pattern](QueueGroup#patterns) as one [`QueueGroup`], now
    /// and as they appear, and starts the [transfer task](crate::DelayedQueue#the-transfer-task) of
    /// each. See [`QueueGroup`] for an example.
    ///
    /// A background task searches with `SCAN` for as long as the group or one of its workers lives. It
    /// does so every 2 to 3 s, or less often with hundreds of queues, or where a scan takes over 40 ms. A queue that some
    /// process has open with a transfer task is found each second.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the pattern is not valid.
    pub fn queues_matching<T: 'static>(
        &self,
        pattern: &str,
        codec: impl Codec<T>,
    ) -> Result<QueueGroup<T>> {
        let (client, codec) = (self.clone(), Arc::new(codec) as Arc<dyn Codec<T>>);
        self.queues_opened_by(pattern, move |name| {
            std::future::ready(client.blocking_queue(&name, Arc::clone(&codec)))
        })
    }

    #[doc(hidden)] // For `work --match`, which finds a codec for each queue.
    pub fn queues_opened_by<T: 'static, F>(
        &self,
        pattern: &str,
        open: impl Fn(String) -> F + Send + Sync + 'static,
    ) -> Result<QueueGroup<T>>
    where
        F: Future<Output = Result<BlockingQueue<T>>> + Send + 'static,
    {
        QueueGroup::matching(&self.0.catalog, pattern, Box::new(move |name| Box::pin(open(name))))
    }

    /// Returns an [`Inspector`], which counts, searches, changes and repairs queues by name. An
    /// inspector starts no [transfer task](crate::DelayedQueue#the-transfer-task).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// queue.put_many([1, 2]).await?;
    /// assert_eq!(client.inspector().stats("numbers").await?.ready, 2);
    /// # Ok(()) });
    /// ```
    pub fn inspector(&self) -> Inspector {
        Inspector { catalog: Arc::clone(&self.0.catalog) }
    }

    /// Checks the client: sends a read to every master, and reports the outcome together with the
    /// state of the background tasks. Failures are part of the report. While Redis is silent this
    /// takes seconds, so answer a probe from a [`monitor`](Self::monitor).
    ///
    /// With the `metrics` feature, this also sets the gauges `connected` and `healthy`.
    ///
    /// # Cancel safety
    /// Cancel safe: this call changes nothing in Redis.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let health = client.health().await;
    /// assert!(health.connected);
    /// assert!(health.problems.is_empty());
    /// # Ok(()) });
    /// ```
    pub async fn health(&self) -> Health {
        let health = Health::from_check(&self.0, health::check(&self.0).await);
        health.set_gauges();
        health
    }

    /// Closes the client and all its clones. Call this before the process exits. This is Java's
    /// `shutdown`.
    ///
    /// Closing ends every wait for a value with [`Closed`](crate::ErrorKind::Closed), and stops
    /// transfer tasks and workers. It then finishes the writes under way, and puts back the values
    /// that were popped but reached no caller. Pending values stay in Redis.
    ///
    /// While Redis is away, each write has its [retry timeout](crate::ClientBuilder::retry_timeout)
    /// to finish. [`close_timeout`](Self::close_timeout) sets a limit, and reports what was left
    /// undone.
    ///
    /// # Cancel safety
    /// The client is closed once the future has been polled. If the future is then dropped, the
    /// remaining work goes on in the background, and a second call waits for it.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::ErrorKind;
    ///
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// client.close().await;
    /// assert_eq!(queue.take().await.unwrap_err().kind(), ErrorKind::Closed);
    /// # Ok(()) });
    /// ```
    pub async fn close(&self) {
        self.0.close(Duration::MAX).await;
    }

    /// Closes the client as [`close`](Self::close) does, but gives up the work that is not done
    /// within `timeout`. Returns at most a quarter of a second after that.
    ///
    /// # Errors
    /// [`Unfinished`] lists the work that was not finished, whether time ran out or Redis refused
    /// it. With [`at_most_once`](crate::ClientBuilder::at_most_once), it also has the bytes of each popped
    /// value that could not be put back.
    ///
    /// # Cancel safety
    /// The client is closed once the future has been polled. If the future is dropped before
    /// `timeout`, the remaining work goes on in the background without that limit.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    ///
    /// if let Err(unfinished) = client.close_timeout(Duration::from_secs(5)).await {
    ///     for value in &unfinished.not_put_back {
    ///         eprintln!("keep this value of {}: {:?}", value.queue, value.bytes);
    ///     }
    /// }
    /// assert!(!client.health().await.connected);
    /// # Ok(()) });
    /// ```
    pub async fn close_timeout(&self, timeout: Duration) -> Result<(), Unfinished> {
        let unfinished = self.0.close(timeout).await;
        if unfinished == Unfinished::default() { Ok(()) } else { Err(unfinished) }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("settings", self.0.connection().settings())
            .field("prefix", &self.0.catalog.prefix)
            .field("options", &self.0.registry.options)
            .finish()
    }
}

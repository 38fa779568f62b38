//! A connected client.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::health::Health;
use super::state::ClientState;
use crate::codec::Codec;
use crate::inspect::Inspector;
use crate::lifecycle::Unfinished;
use crate::queue::BlockingQueue;
use crate::sharded::{MAX_SHARDS, ShardedQueue};
use crate::{Error, Result};

/// A connection to one Redis deployment. It reconnects by itself, and clones share it.
///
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
    /// Opens the queue that Java calls `getBlockingQueue(name, codec)`. This sends nothing to Redis.
    ///
    /// # Errors
    /// If the name is empty or over 4,096 bytes or, on a Cluster, its braces would spread the
    /// queue's keys over several slots.
    pub fn blocking_queue<T>(&self, name: &str, codec: impl Codec<T>) -> Result<BlockingQueue<T>> {
        Ok(BlockingQueue::new(self.0.registry.open(&self.0.catalog, name)?, Arc::new(codec)))
    }

    /// Opens the queues `name-0` to `name-(shards - 1)` as one.
    ///
    /// # Errors
    /// As [`blocking_queue`](Self::blocking_queue) and [`ShardedQueue::new`].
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
        let numbers = 0..shards.min(MAX_SHARDS + 1);
        ShardedQueue::new(numbers.map(open).collect::<Result<Vec<_>>>()?)
    }

    /// Looks at queues and mends them, without starting their transfer tasks.
    pub fn inspector(&self) -> Inspector {
        Inspector::new(Arc::clone(&self.0.catalog))
    }

    /// Has every master serve a read, and reports on that and on the background tasks. With the
    /// `metrics` feature, this also sets the gauges `connected` and `healthy`.
    pub async fn health(&self) -> Health {
        Health::measure(&self.0).await
    }

    /// Ends every wait with [`ErrorKind::Closed`](crate::ErrorKind::Closed), stops transfers and
    /// workers, finishes the writes under way, and puts back the values that were popped but not
    /// handed over. Pending values stay in Redis.
    ///
    /// Call it before the process exits. It closes all clones. While Redis is away, each write has
    /// its retry timeout to finish; [`close_timeout`](Self::close_timeout) sets a bound.
    pub async fn close(&self) {
        self.0.close(Duration::MAX).await;
    }

    /// Like [`close`](Self::close), but gives up what is not done within `timeout`, and returns a
    /// quarter of a second later at most.
    ///
    /// # Errors
    /// What was not finished, whether time ran out or Redis refused it.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// if let Err(unfinished) = client.close_timeout(std::time::Duration::from_secs(5)).await {
    ///     for value in &unfinished.not_put_back {
    ///         eprintln!("keep this value of {}: {:?}", value.queue, value.bytes);
    ///     }
    /// }
    /// # Ok(()) }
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

//! The entry point: a connection to one Redis deployment, and the queues on it.

mod builder;
mod health;

use std::fmt;
use std::sync::Arc;

pub use self::builder::ClientBuilder;
pub use self::health::Health;
pub(crate) use self::health::{MAX_SKEW_MILLIS, clock_skew};
use crate::codec::Codec;
use crate::inspect::Inspector;
use crate::queue::Context;
use crate::{BlockingQueue, Error, Result, ShardedQueue};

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
pub struct Client(Arc<Context>);

impl Client {
    /// Connects with default settings. [`ClientBuilder::url`] lists the forms of URL, and
    /// [`ClientBuilder::connect`] the errors.
    pub async fn connect(url: impl AsRef<str>) -> Result<Self> {
        Self::builder().url(url).connect().await
    }

    /// Starts from `127.0.0.1:6379` and default settings.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }

    /// Opens the queue that Java calls `getBlockingQueue(name, codec)`. This sends nothing to Redis.
    ///
    /// # Errors
    /// If the name is empty or over 4,096 bytes or, on a Cluster, its braces would spread the
    /// queue's keys over several slots.
    pub fn blocking_queue<T>(&self, name: &str, codec: impl Codec<T>) -> Result<BlockingQueue<T>> {
        Ok(BlockingQueue::new(self.0.queue(name)?, Arc::new(codec)))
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
        let numbers = 0..shards.min(crate::sharded::MAX_SHARDS + 1);
        ShardedQueue::new(numbers.map(open).collect::<Result<Vec<_>>>()?)
    }

    /// Looks at queues and mends them, without starting their transfer tasks.
    pub fn inspector(&self) -> Inspector {
        Inspector::new(Arc::clone(&self.0))
    }

    /// Asks every master for its time, and reports on that and on the background tasks.
    pub async fn health(&self) -> Health {
        Health::measure(&self.0).await
    }

    /// Ends every wait with [`ErrorKind::Closed`](crate::ErrorKind::Closed), stops transfers and
    /// workers, finishes the writes under way, and puts back the values that were popped but not
    /// handed over. Pending values stay in Redis.
    ///
    /// Call it before the process exits. It closes all clones.
    pub async fn close(&self) {
        self.0.close().await;
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("settings", self.0.connection.settings())
            .field("options", &self.0.options)
            .finish()
    }
}

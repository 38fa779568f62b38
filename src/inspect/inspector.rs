//! The handle that all of this module's calls start from.

use std::fmt;
use std::sync::Arc;

use crate::Result;
use crate::store::{Catalog, OrderList};

/// Counts, searches, steers and repairs the queues of one Redis deployment, without a codec. Made
/// by [`Client::inspector`](crate::Client::inspector). The [module's page](crate::inspect) defines
/// the words used here.
///
/// # Queue names
/// Name a queue without the client's prefix. A name is invalid if it is empty, if it is over 4,096
/// bytes with the prefix or, on a Cluster, if its braces would spread the queue's keys over several
/// slots. A queue that does not exist counts as empty.
///
/// # Examples
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = redisson_queue::testing::RedisServer::start()?;
/// # let client = redisson_queue::Client::connect(server.url()).await?;
/// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
/// orders.delayed().offer(&1, std::time::Duration::from_secs(60)).await?;
///
/// let inspector = client.inspector();
/// assert_eq!(inspector.queues().await?, ["orders"]);
/// assert_eq!(inspector.stats("orders").await?.pending, 1);
/// for finding in inspector.diagnose(&["orders"]).await? {
///     println!("{}: {}", finding.summary, finding.cure);
/// }
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Inspector {
    pub(super) catalog: Arc<Catalog>,
}

impl Inspector {
    pub(crate) fn new(catalog: Arc<Catalog>) -> Self {
        Self { catalog }
    }

    /// The name that Redis knows `queue` by: with the client's prefix.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is empty.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let shop = redisson_queue::Client::builder().url(server.url()).prefix("shop:").connect().await?;
    /// assert_eq!(shop.inspector().full_name("orders")?, "shop:orders");
    /// # Ok(()) }
    /// ```
    pub fn full_name(&self, queue: &str) -> Result<String> {
        self.catalog.full_name(queue)
    }

    /// Sets what `queue` does with the list that Java's `remove` and `size` read, for all clients.
    /// Read first what [`OrderList::Sort`] and [`OrderList::Drop`] do to Java.
    ///
    /// This is [`DelayedQueue::set_order_list`](crate::DelayedQueue::set_order_list), without a
    /// codec or a transfer task. Leaving Drop rebuilds the list in deadline order.
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if `queue` is not a [valid name](Inspector#queue-names).
    /// - [`ErrorKind::Server`] if the list falls out of step with the pending set as fast as it is
    ///   rebuilt. [`diagnose`](Self::diagnose) names the cause.
    /// - The [errors that any call can give][any].
    ///
    /// # Cancel safety
    /// If the future is dropped, the mode may be set and the list only partly rebuilt. No value is
    /// lost. Call again to finish, which may wait up to 30 s for the dropped call's lock to expire.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use redisson_queue::OrderList;
    ///
    /// let inspector = client.inspector();
    /// inspector.set_order_list("orders", OrderList::Drop).await?;
    /// assert_eq!(inspector.stats("orders").await?.order_list, OrderList::Drop);
    /// # Ok(()) }
    /// ```
    ///
    /// [`ErrorKind::InvalidInput`]: crate::ErrorKind::InvalidInput
    /// [`ErrorKind::Server`]: crate::ErrorKind::Server
    /// [any]: crate::Error#errors-that-any-call-can-give
    pub async fn set_order_list(&self, queue: &str, mode: OrderList) -> Result<()> {
        self.catalog.open(queue)?.order.set_mode(mode).await
    }
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").finish_non_exhaustive()
    }
}

//! The handle that all of this module's calls start from.

use std::fmt;
use std::sync::Arc;

use crate::Result;
use crate::store::{Catalog, OrderList};

/// The operator's view of a deployment, from [`Client::inspector`](crate::Client::inspector).
///
/// Queues are named without the client's prefix.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = redisson_queue::testing::RedisServer::start()?;
/// # let client = redisson_queue::Client::connect(server.url()).await?;
/// # let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
/// # orders.delayed().offer(&1, std::time::Duration::from_secs(60)).await?;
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

    /// [`DelayedQueue::set_order_list`](crate::DelayedQueue::set_order_list), without a codec or a
    /// transfer task.
    pub async fn set_order_list(&self, queue: &str, mode: OrderList) -> Result<()> {
        self.catalog.open(queue)?.order.set_mode(mode).await
    }
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").finish_non_exhaustive()
    }
}

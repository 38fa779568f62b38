//! Looks at queues, diagnoses them and mends them. Everything here works in short steps, on a live
//! queue, and starts no transfer task.

mod adopt;
mod check;
mod discover;
mod doctor;
mod finding;
mod jobs;
mod list;
mod records;
mod repair;
mod server;
mod stats;

use std::fmt;
use std::sync::Arc;

pub use self::adopt::{Adoption, AdoptionPlan, ScoreUnit};
pub use self::check::{Check, Layouts, Mismatch};
pub use self::finding::{Finding, Problem, Severity};
pub use self::jobs::JobId;
pub use self::list::{Item, Listing, State};
pub use self::repair::Repairs;
pub use self::stats::Stats;
use crate::queue::Context;
use crate::{OrderList, Result};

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
    context: Arc<Context>,
}

impl Inspector {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        Self { context }
    }

    /// [`DelayedQueue::set_order_list`](crate::DelayedQueue::set_order_list), without a codec or a
    /// transfer task.
    pub async fn set_order_list(&self, queue: &str, mode: OrderList) -> Result<()> {
        self.context.queue(queue)?.set_order_list(mode).await
    }
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").finish_non_exhaustive()
    }
}

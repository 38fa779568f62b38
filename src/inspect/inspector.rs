//! The handle that all of this module's calls start from.

use std::fmt;
use std::sync::Arc;

use crate::store::Catalog;

/// Counts, searches, changes and repairs the queues of one Redis deployment, without a codec. Made
/// by [`Client::inspector`](crate::Client::inspector). The [module's page](crate::inspect) defines
/// the words used here.
///
/// # Queue names
/// Name a queue without the client's prefix. A name is invalid if it is empty, if it is over 4,096
/// bytes with the prefix or, on a Cluster, if its braces would spread the queue's keys over several
/// slots. A queue that does not exist counts as empty.
///
/// # Usual errors
/// Besides the errors that it lists, a method that reads or changes a queue can fail with:
///
/// - [`InvalidInput`](crate::ErrorKind::InvalidInput), if the queue's name is not valid;
/// - the [errors that any call can give](crate::Error#errors-that-any-call-can-give).
///
/// # Examples
/// ```
/// # test_support::example(async |client| {
/// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
/// orders.delayed().offer(&1, std::time::Duration::from_secs(60)).await?;
///
/// let inspector = client.inspector();
/// assert_eq!(inspector.queues().await?, ["orders"]);
/// assert_eq!(inspector.stats("orders").await?.pending, 1);
/// for finding in inspector.diagnose(&["orders"]).await? {
///     println!("{}: {}", finding.summary, finding.cure);
/// }
/// # Ok(()) });
/// ```
#[derive(Clone)]
pub struct Inspector {
    pub(crate) catalog: Arc<Catalog>,
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").finish_non_exhaustive()
    }
}

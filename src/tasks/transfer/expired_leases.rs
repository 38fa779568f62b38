//! Returns to the ready list the values that a dead consumer had popped and not handed over.

use std::convert::Infallible;
use std::time::Duration;

use tokio::time::sleep;

use crate::Result;
use crate::store::{LeaseScope, Store};

/// A lease also runs out while Redis is away. Its owner then gets this long to reconnect and renew
/// it, or values that it is about to hand over would be delivered twice.
const TIME_TO_RENEW: Duration = Duration::from_secs(1);

/// Runs beside the transfer task.
pub(super) async fn keep_reclaiming(store: &Store) -> Infallible {
    loop {
        if let Err(error) = Box::pin(reclaim(store)).await {
            // The transfers report a Redis that fails.
            tracing::debug!(queue = store.name(), %error, "cannot look for abandoned values");
        }
        sleep(store.settings().fallback_interval.min(store.held.lease())).await;
    }
}

/// Closes the held lists whose leases have run out, unless they are renewed within
/// [`TIME_TO_RENEW`].
pub(super) async fn reclaim(store: &Store) -> Result<()> {
    let expired = store.held.lists_within(LeaseScope::Expired).await?;
    if expired.is_empty() {
        return Ok(());
    }
    sleep(TIME_TO_RENEW).await;
    let count = store.held.close_all(&expired, LeaseScope::Expired).await?;
    if count > 0 {
        let queue = store.name();
        tracing::warn!(queue, count, "returned the values of a consumer that is gone");
    }
    Ok(())
}

//! The handler, and the state that its jobs share.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use redisson_queue::Client;
use redisson_queue::worker::Failure;

pub struct Shop {
    client: Client,
    /// Stands for the shop's database.
    cancelled: Mutex<HashSet<String>>,
}

impl Shop {
    pub fn new(client: Client) -> Self {
        Self { client, cancelled: Mutex::default() }
    }

    /// An error has the order tried again, on the next step of the ladder.
    pub async fn cancel_unpaid(&self, queue: &str, order: &str) -> Result<()> {
        if !order.starts_with("order-") {
            bail!(Failure::permanent("this is no order id").into_error());
        }
        let tenant = queue.trim_start_matches("unpaid-orders:");
        let order = format!("{tenant}:{order}");
        // Java's payment endpoint takes the same lock, with `redisson.getLock("lock:" + tenant + ":" + order)`.
        let lock = self.client.lock(&format!("lock:{order}"))?;
        let guard =
            lock.try_lock_for(Duration::from_secs(1)).await?.context("the order is locked")?;
        tokio::select! {
            () = self.cancel(&order) => Ok(guard.unlock().await?),
            () = guard.lost() => bail!("the order's lock was lost"),
        }
    }

    /// A value can arrive twice, so a second call has to do no harm.
    async fn cancel(&self, order: &str) {
        let mut cancelled = self.cancelled.lock().unwrap_or_else(PoisonError::into_inner);
        if cancelled.insert(order.to_owned()) {
            println!("cancelled {order}");
        }
    }
}

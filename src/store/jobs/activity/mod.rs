//! What operators see of a queue's workers: which are running, and in `totals.lua` how many jobs they have ended.

use std::time::Duration;

use super::Jobs;
use crate::{Result, clock};

script! {
    AnnounceWorker<'a> runs announce_worker.lua
    shared [clock]
    keys [workers, clock]
    args { sent_at: i64, worker: &'a str, lifetime: u128 }
}

impl Jobs {
    /// Has `worker` count as running for `lifetime`, in one attempt.
    pub(crate) async fn announce_worker(&self, worker: &str, lifetime: Duration) -> Result<()> {
        let script =
            AnnounceWorker { sent_at: clock::now(), worker, lifetime: lifetime.as_millis() };
        Ok(self.0.connection.attempt(&script.request(&self.0.keys)).await.map(drop)?)
    }

    /// Ends that at once, in one attempt.
    pub(crate) async fn withdraw_worker(&self, worker: &str) -> Result<()> {
        let request = self.0.command("ZREM", &self.0.keys.workers).arg(worker);
        Ok(self.0.connection.attempt(&request).await.map(drop)?)
    }
}

//! Cancels a job that waits for a retry, or gives it another time.

use super::Jobs;
use crate::{Result, clock};

/// What is published on the queue's channel when idle workers should look for jobs again.
pub(crate) const RETRY_MOVED: &[u8] = b"0";

script! {
    EditWaiting<'a> runs edit_waiting.lua
    shared [preflight, clock, retries]
    local ["job", "lines/line"]
    keys [ready, inbox, jobs, due, dead, clock, retries, lines]
    args { sent_at: i64, change: &'a str, channel: &'a str }
    last_args ids
}

impl Jobs {
    /// Says whether the job was waiting for a retry. Never repeated: a second reply would say no.
    pub(crate) async fn cancel_retry(&self, id: &[u8]) -> Result<bool> {
        self.change_retry("cancel", id).await
    }

    /// Says whether the job was waiting for a retry. Never repeated: it may wait for a later one by then.
    pub(crate) async fn move_retry(&self, id: &[u8], in_millis: i64) -> Result<bool> {
        self.change_retry(&in_millis.to_string(), id).await
    }

    async fn change_retry(&self, change: &str, id: &[u8]) -> Result<bool> {
        let script = EditWaiting { sent_at: clock::now(), change, channel: &self.0.keys.channel };
        self.0.call(script.request(&self.0.keys).arg(id)).await
    }
}

//! Cancels a job, or gives one that waits for a retry another time.

use super::Jobs;
use crate::{Result, clock, host};

/// What is published on the queue's channel when idle workers should look for jobs again.
pub(crate) const RETRY_MOVED: &[u8] = b"0";
/// What is published there when workers should ask whether they still have their leases.
pub(crate) const JOB_CANCELLED: &[u8] = b"1";

script! {
    EditJob<'a> runs edit_job.lua
    shared [history, preflight, clock, retries]
    local ["records/job_record", "job", "lines/line"]
    keys [ready, inbox, jobs, due, dead, clock, retries, lines, controls, history]
    args { sent_at: i64, host: &'a str, id: &'a [u8], change: &'a str, channel: &'a str }
}

impl Jobs {
    /// Says whether the job was waiting for a retry. Never repeated: a second reply would say no.
    pub(crate) async fn cancel_retry(&self, id: &[u8]) -> Result<bool> {
        self.edit(id, "cancel").await
    }

    /// Says whether a worker held the job. Never repeated: a second reply would say no.
    pub(crate) async fn cancel_running(&self, id: &[u8]) -> Result<bool> {
        self.edit(id, "cancel running").await
    }

    /// Says whether the job was waiting for a retry. Never repeated: it may wait for a later one by then.
    pub(crate) async fn move_retry(&self, id: &[u8], in_millis: i64) -> Result<bool> {
        self.edit(id, &in_millis.to_string()).await
    }

    async fn edit(&self, id: &[u8], change: &str) -> Result<bool> {
        let (sent_at, channel) = (clock::now(), &self.0.keys.channel);
        let script = EditJob { sent_at, host: host::name(), id, change, channel };
        self.0.call(script.request(&self.0.keys)).await
    }
}

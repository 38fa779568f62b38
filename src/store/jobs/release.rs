//! Returns what workers hold to the ready list.

use super::Jobs;
use crate::connection::Request;
use crate::host;
use crate::{Result, clock};

script! {
    Release<'a> runs release.lua
    shared [history, preflight, read_batch, clock, room, retries]
    local ["records/job_record", "job"]
    keys [ready, inbox, jobs, due, dead, clock, retries, lines, controls, history]
    last_keys counters
    args { host: &'a str, sent_at: i64, scope: &'a str, passed: usize }
    returns struct ReleaseStep {
        count: usize,
        /// How many are left to look at.
        left: usize,
        /// How many leases have been passed over so far.
        passed: usize,
    }
}

/// Which leases a release ends.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LeaseScope {
    /// Those that have run out, so that their holders are gone.
    Expired,
    All,
}

impl Jobs {
    /// Returns the inbox to the ready list, and says whether that worked. One attempt is enough: any
    /// worker's next claim empties the inbox too.
    pub(crate) async fn try_to_empty_inbox(&self) -> bool {
        self.0.connection.attempt(&self.request_to_release("inbox", 0)).await.is_ok()
    }

    /// Returns the inbox, the retries and the leases within `scope` to the ready list, and counts them.
    pub(crate) async fn release(&self, scope: LeaseScope) -> Result<usize> {
        self.0.find_counters(tokio::time::Instant::now()).await?;
        let scope = if scope == LeaseScope::All { "all" } else { "unheld" };
        let mut released = 0;
        let mut passed = 0;
        let mut held_at_first = None;
        loop {
            let step = self.0.call(self.request_to_release(scope, passed).repeatable()).await;
            let step: ReleaseStep = step.map_err(|error| error.after_changing(released))?;
            released += step.count;
            passed = step.passed;
            // Running workers claim again, so there may never be none left.
            let handled = released + passed;
            if step.left == 0 || handled >= *held_at_first.get_or_insert(handled + step.left) {
                return Ok(released);
            }
        }
    }

    fn request_to_release(&self, scope: &str, passed: usize) -> Request {
        let (counters, sent_at) = (self.0.counters(), clock::now());
        Release { host: host::name(), counters, sent_at, scope, passed }.request(&self.0.keys)
    }
}

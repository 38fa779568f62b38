//! Retries or purges dead letters.

use tokio::time::Instant;

use super::Jobs;
use crate::host;
use crate::job_id::JobId;
use crate::store::BATCH_VALUES;
use crate::{Result, clock};

script! {
    SettleDead<'a> runs dead_letters.lua
    shared [history, preflight, read_batch, clock, room]
    local ["records/job_record", "../ready/notes/ready_notes", "job"]
    keys [ready, inbox, jobs, due, dead, clock, controls, history, ready_notes]
    last_keys counters
    args { host: &'a str, sent_at: i64, verb: &'a str, last_death: &'a str }
    last_args ids
    returns struct DeadStep {
        count: usize,
        /// Of the ids or, without any, of the letters that died by `last_death`.
        left: usize,
        last_death: String,
    }
}

/// What to do with dead letters.
#[derive(Clone, Copy)]
pub(crate) enum DeadAction {
    Retry,
    Purge,
}

impl Jobs {
    /// Acts on all dead letters, and counts them. Never repeated: a second reply would count none.
    pub(crate) async fn settle_all_dead(&self, action: DeadAction) -> Result<usize> {
        self.0.find_counters(Instant::now()).await?;
        let mut settled = 0;
        // Letters that die after the first step are left alone, or a retry could go on for ever.
        let mut last_death = String::new();
        loop {
            let step = self.dead_step(action, &last_death, &[]).await;
            let step = step.map_err(|error| error.after_changing(settled))?;
            settled += step.count;
            last_death = step.last_death;
            if step.left == 0 {
                return Ok(settled);
            }
        }
    }

    /// Like [`settle_all_dead`](Self::settle_all_dead), for the letters with these ids.
    pub(crate) async fn settle_dead(&self, action: DeadAction, mut ids: &[JobId]) -> Result<usize> {
        self.0.find_counters(Instant::now()).await?;
        let mut settled = 0;
        while !ids.is_empty() {
            let batch = &ids[..ids.len().min(BATCH_VALUES)];
            let step = self.dead_step(action, "", batch).await;
            let step = step.map_err(|error| error.after_changing(settled))?;
            settled += step.count;
            ids = &ids[batch.len().saturating_sub(step.left).max(1)..];
        }
        Ok(settled)
    }

    async fn dead_step(
        &self,
        action: DeadAction,
        last_death: &str,
        ids: &[JobId],
    ) -> Result<DeadStep> {
        let verb = match action {
            DeadAction::Retry => "retry",
            DeadAction::Purge => "purge",
        };
        let (counters, sent_at) = (self.0.counters(), clock::now());
        let request = SettleDead { host: host::name(), counters, sent_at, verb, last_death }
            .request(&self.0.keys);
        self.0.call(ids.iter().fold(request, |request, id| request.arg(&id.0))).await
    }
}

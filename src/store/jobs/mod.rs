//! Claims values for workers, settles them, and returns them to the ready list.

pub(crate) mod controls;
pub(crate) mod records;
pub(crate) mod settle;

use std::sync::Arc;

use futures::Stream;
use redis::Value;
use tokio::time::Instant;

use self::records::record::error_text;
use self::settle::{Fence, Settled, Settlement};
use super::batch_size::BATCH_VALUES;
use super::read::list_scan;
use super::requests::Requests;
use super::script;
use super::write::receipt::Receipt;
use crate::Result;
use crate::connection::{Fault, Link, parse};
use crate::job_id::JobId;

/// What is published on the queue's channel when a retry has been given another time.
pub(crate) const RETRY_MOVED: &[u8] = b"0";

pub(crate) struct Jobs(pub(super) Arc<Requests>);

/// The settings of the worker that claims.
#[derive(Clone, Copy)]
pub(crate) struct ClaimTerms {
    pub lease_millis: i64,
    pub max_attempts: u32,
    /// `None` keeps dead letters until they are purged.
    pub dead_retention_millis: Option<i64>,
}

/// What one claim brought.
pub(crate) struct Claim {
    pub jobs: Vec<ClaimedJob>,
    /// How many jobs became dead letters, because the lease of their last attempt had run out.
    pub buried: usize,
    /// How many dead letters were deleted, because they were older than the retention.
    pub forgotten: usize,
    /// Milliseconds until there is something to claim again. `None` if nothing is in sight.
    pub next_in: Option<u64>,
    /// The queue's pause or rate limit lets no job start until then.
    pub is_held_back: bool,
}

pub(crate) struct ClaimedJob {
    pub id: Vec<u8>,
    pub fence: Fence,
    pub attempt: u32,
    pub payload: Vec<u8>,
    pub last_error: Option<String>,
}

/// Which leases a release ends.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LeaseScope {
    /// Those that have run out, so that their holders are gone.
    Expired,
    All,
}

/// What to do with dead letters.
#[derive(Clone, Copy)]
pub(crate) enum DeadAction {
    Retry,
    Purge,
}

impl Jobs {
    /// Leases up to `most` jobs. It is sent once, since a repeat would lease others. If it gives up
    /// on the reply and that still comes, `on_late` gets it.
    pub(crate) async fn claim(
        &self,
        most: usize,
        terms: ClaimTerms,
        on_late: impl Fn(Claim) + Send + Sync + 'static,
    ) -> Result<Claim> {
        self.0.try_to_find_rooms().await?;
        let fence = uuid::Uuid::now_v7().into_bytes();
        let request = self.0.job_script(&script::CLAIM, &[&self.0.keys.controls]);
        let request = request.arg(&fence[..]).arg(most);
        let request = request.arg(terms.lease_millis).arg(terms.max_attempts);
        let request =
            request.arg(terms.dead_retention_millis.unwrap_or(-1)).salvage(move |reply| {
                if let Some(Ok(claim)) = reply.map(|reply| read_claim(reply, fence)) {
                    on_late(claim);
                }
            });
        match self.0.connection.attempt(&request).await {
            Ok(reply) => read_claim(reply, fence),
            Err(Fault::Lost(error)) if most > 0 => Err(error.uncertain()),
            Err(fault) => Err(self.0.explain(fault.into()).await),
        }
    }

    /// Applies each settlement whose lease is still held, exactly once. The retry timeout counts from
    /// `since`. It works on a closing client too.
    pub(crate) async fn settle(
        &self,
        batch: &[&Settlement],
        receipt: &Receipt,
        since: Instant,
    ) -> Result<Settled> {
        self.0.find_rooms(since).await?;
        let request = receipt.stamp(self.0.job_script(&script::SETTLE, &[receipt.key()]));
        let request =
            batch.iter().fold(request, |request, one| request.arg(&one.id).arg(one.order()));
        let answer = match self.0.connection.persist(&request.since(since)).await {
            Ok(answer) => answer,
            Err(error) => return Err(self.0.explain(error).await),
        };
        let reply: String = parse(answer.reply)?;
        // The batch's number comes first.
        let mut words = reply.split(' ').skip(1);
        let digits = words.next().unwrap_or_default();
        Ok(Settled {
            was_held: digits.chars().map(|digit| digit == '1').collect(),
            in_doubt: answer.repeated && words.next() != Some("again"),
        })
    }

    /// Blocks on `link` until it has moved a ready value to the inbox, for the fallback interval at
    /// most. Says whether it has. The value is safe in the inbox, even if the reply is lost.
    pub(crate) async fn block(&self, link: &Link) -> Result<bool, Fault> {
        let Requests { keys, connection, .. } = &*self.0;
        let wait = link.longest_block(connection.settings().fallback_interval);
        let request = self.0.command("BLMOVE", &keys.ready).arg(&keys.inbox);
        let request = request.arg("LEFT").arg("RIGHT").arg(wait.as_secs()).blocking(wait);
        Ok(connection.attempt_on(link, &request, None).await? != Value::Nil)
    }

    /// Returns the inbox to the ready list, and says whether that worked. One attempt is enough: any
    /// worker's next claim empties the inbox too.
    pub(crate) async fn try_to_empty_inbox(&self) -> bool {
        let request = self.0.job_script(&script::RELEASE, &[]).arg("inbox").arg(0);
        self.0.connection.attempt(&request).await.is_ok()
    }

    /// The inbox from its head, in steps of at most `most` values.
    pub(crate) fn inbox_pages(
        &self,
        most: usize,
    ) -> impl Stream<Item = Result<Vec<Vec<u8>>>> + Send + use<> {
        list_scan::pages(&self.0, &self.0.keys.inbox, most)
    }

    /// Returns the inbox, the retries and the leases within `scope` to the ready list, and counts them.
    pub(crate) async fn release(&self, scope: LeaseScope) -> Result<usize> {
        self.0.find_rooms(Instant::now()).await?;
        let word = if scope == LeaseScope::All { "all" } else { "unheld" };
        let mut released = 0;
        let mut passed = 0;
        let mut held_at_first = None;
        loop {
            let request = self.0.job_script(&script::RELEASE, &[]).arg(word).arg(passed);
            let step = self.0.call::<(usize, usize, usize)>(request.repeatable()).await;
            let (count, left, passed_by_now) = step.map_err(|it| it.after_changing(released))?;
            released += count;
            passed = passed_by_now;
            // Running workers claim again, so there may never be none left.
            let handled = released + passed;
            if left == 0 || handled >= *held_at_first.get_or_insert(handled + left) {
                return Ok(released);
            }
        }
    }

    /// Says whether the job was waiting for a retry. Never repeated: a second reply would say no.
    pub(crate) async fn cancel_retry(&self, id: &[u8]) -> Result<bool> {
        self.steer_retry("cancel", id).await
    }

    /// Says whether the job was waiting for a retry. Never repeated: it may wait for a later one by then.
    pub(crate) async fn move_retry(&self, id: &[u8], in_millis: i64) -> Result<bool> {
        self.steer_retry(&in_millis.to_string(), id).await
    }

    async fn steer_retry(&self, order: &str, id: &[u8]) -> Result<bool> {
        self.0.find_rooms(Instant::now()).await?;
        let request = self.0.job_script(&script::STEER_RETRY, &[]).arg(order);
        self.0.call(request.arg(&self.0.keys.channel).arg(id)).await
    }

    /// Acts on all dead letters, and counts them. Never repeated: a second reply would count none.
    pub(crate) async fn settle_all_dead(&self, action: DeadAction) -> Result<usize> {
        self.0.find_rooms(Instant::now()).await?;
        let mut settled = 0;
        // Letters that die after the first step are left alone, or a retry could go on for ever.
        let mut cut_off = String::new();
        loop {
            let request = self.0.job_script(&script::SETTLE_DEAD, &[]).arg(action.word());
            let step = self.0.call::<(usize, usize, String)>(request.arg(cut_off)).await;
            let (count, left, last_death) = step.map_err(|error| error.after_changing(settled))?;
            settled += count;
            cut_off = last_death;
            if left == 0 {
                return Ok(settled);
            }
        }
    }

    /// Like [`settle_all_dead`](Self::settle_all_dead), for the letters with these ids.
    pub(crate) async fn settle_dead(&self, action: DeadAction, mut ids: &[JobId]) -> Result<usize> {
        self.0.find_rooms(Instant::now()).await?;
        let mut settled = 0;
        while !ids.is_empty() {
            let batch = &ids[..ids.len().min(BATCH_VALUES)];
            let request = self.0.job_script(&script::SETTLE_DEAD, &[]).arg(action.word()).arg("");
            let request = batch.iter().fold(request, |request, id| request.arg(&id.0));
            let step = self.0.call::<(usize, usize, String)>(request).await;
            let (count, left, _) = step.map_err(|error| error.after_changing(settled))?;
            settled += count;
            ids = &ids[batch.len().saturating_sub(left).max(1)..];
        }
        Ok(settled)
    }
}

impl DeadAction {
    fn word(self) -> &'static str {
        match self {
            Self::Retry => "retry",
            Self::Purge => "purge",
        }
    }
}

fn read_claim(reply: Value, fence: Fence) -> Result<Claim> {
    type Reply = (i64, bool, usize, usize, Vec<(Vec<u8>, u32, Vec<u8>)>, Vec<Vec<u8>>);
    let (wait, is_held_back, buried, forgotten, jobs, last_errors): Reply = parse(reply)?;
    let mut last_errors = last_errors.iter();
    let job = |(id, attempt, payload)| {
        let last_error = last_errors.next().and_then(|error| error_text(error));
        ClaimedJob { id, fence, attempt, payload, last_error }
    };
    let jobs = jobs.into_iter().map(job).collect();
    Ok(Claim { jobs, buried, forgotten, next_in: wait.try_into().ok(), is_held_back })
}

//! Leases jobs to a worker, and waits for a ready value while there is none.

use redis::Value;

use super::Jobs;
use super::lines::KnownKeys;
use super::records::record::JobDetails;
use super::settle::Fence;
use crate::connection::{Fault, Link, parse};
use crate::host;
use crate::store::context::Context;
use crate::{Result, clock};

script! {
    ClaimJobs<'a> runs claim.lua
    shared [history, preflight, read_batch, clock, room]
    local ["records/job_record", "../ready/notes/ready_notes", "job", "controls", "lines/line", "lines/admit", "activity/totals", "../ready/notes/deadlines"]
    keys [ready, inbox, jobs, due, dead, clock, controls, lines, history, ready_notes, totals]
    last_keys counters
    args {
        host: &'a str,
        sent_at: i64, fence: &'a [u8], most: usize, lease: i64, max_attempts: u32, retention: i64,
        is_ordered: bool, look_ahead: usize
    }
    last_args known_keys
    returns struct ClaimReply {
        /// The id, attempt and payload of each.
        jobs: Vec<(Vec<u8>, u32, Vec<u8>)>,
        /// Of the first jobs. The others have no error and no note.
        details: Vec<Vec<u8>>,
        buried: usize,
        forgotten: usize,
        next_in: Option<u64>,
        is_held_back: bool,
        lined_up: usize,
        upcoming: Vec<Vec<u8>>,
    }
}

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
    /// How many values now wait for their key.
    pub lined_up: usize,
    /// With order per key: the payloads that come next.
    pub upcoming: Vec<Vec<u8>>,
}

pub(crate) struct ClaimedJob {
    pub id: Vec<u8>,
    pub fence: Fence,
    pub attempt: u32,
    pub payload: Vec<u8>,
    pub last_error: Option<String>,
    pub deadline: Option<i64>,
}

impl Jobs {
    /// Leases up to `most` jobs. It is sent once, since a repeat would lease others. If it gives up
    /// on the reply and that still comes, `on_late` gets it. With `known_keys`, it keeps order per key.
    pub(crate) async fn claim(
        &self,
        most: usize,
        terms: ClaimTerms,
        known_keys: Option<&KnownKeys>,
        on_late: impl Fn(Claim) + Send + Sync + 'static,
    ) -> Result<Claim> {
        self.0.try_to_find_counters().await?;
        let fence = uuid::Uuid::now_v7().into_bytes();
        let script = ClaimJobs {
            host: host::name(),
            counters: self.0.counters(),
            sent_at: clock::now(),
            fence: &fence,
            most,
            lease: terms.lease_millis,
            max_attempts: terms.max_attempts,
            retention: terms.dead_retention_millis.unwrap_or(-1),
            is_ordered: known_keys.is_some(),
            look_ahead: known_keys.map_or(0, |known| known.look_ahead(most)),
        };
        let request = (known_keys.into_iter().flat_map(KnownKeys::pairs))
            .fold(script.request(&self.0.keys), |request, (digest, key)| {
                request.arg(digest).arg(key)
            });
        let request = request.on_late_reply(move |reply| {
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

    /// Blocks on `link` until it has moved a ready value to the inbox, for the fallback interval at
    /// most. Says whether it has. The value is safe in the inbox, even if the reply is lost.
    pub(crate) async fn block(&self, link: &Link) -> Result<bool, Fault> {
        let Context { keys, connection, .. } = &*self.0;
        let wait = link.longest_block(connection.settings().fallback_interval);
        let request = self.0.command("BLMOVE", &keys.ready).arg(&keys.inbox);
        let request = request.arg("LEFT").arg("RIGHT").arg(wait.as_secs()).blocking(wait);
        Ok(connection.attempt_on(link, &request, None).await? != Value::Nil)
    }
}

fn read_claim(reply: Value, fence: Fence) -> Result<Claim> {
    let ClaimReply { jobs, details, buried, forgotten, next_in, is_held_back, lined_up, upcoming } =
        parse(reply)?;
    let mut all_details = details.iter();
    let job = |(id, attempt, payload): (_, _, Vec<u8>)| {
        let details = all_details.next().map(|it| JobDetails::unpack(it)).unwrap_or_default();
        let deadline = details.deadline(&payload);
        ClaimedJob { id, fence, attempt, payload, last_error: details.last_error, deadline }
    };
    let jobs = jobs.into_iter().map(job).collect();
    Ok(Claim { jobs, buried, forgotten, next_in, is_held_back, lined_up, upcoming })
}

//! Ends or extends a worker's leases: acks jobs, schedules their retries, releases them or buries them.

use tokio::time::Instant;

use super::Jobs;
use crate::connection::parse;
use crate::host;
use crate::store::Receipt;
use crate::{Result, clock};

script! {
    Settle<'a> runs settle.lua
    shared [history, preflight, clock, receipt, room, retries]
    local ["records/job_record", "job", "lines/line", "activity/totals"]
    keys [ready, inbox, jobs, due, dead, clock, retries, lines, controls, history, totals]
    given_keys [receipt]
    last_keys counters
    args { host: &'a str, sent_at: i64, batch: u64, lifetime: u64, channel: &'a str }
    last_args settlements
}

pub(in crate::store) const MAX_ERROR_CHARS: usize = 2000;

/// Proves who holds a job. Each claim has a new one.
pub(crate) type Fence = [u8; 16];

pub(crate) enum Verdict {
    Ack,
    Extend { millis: i64 },
    Retry { millis: i64, error: String },
    Release,
    Bury { error: String },
}

/// A verdict on one job.
pub(crate) struct Settlement {
    pub id: Vec<u8>,
    pub fence: Fence,
    pub verdict: Verdict,
}

/// What Redis says of a batch of settlements.
pub(crate) struct Settled {
    /// For each settlement, whether its lease was still held. If not, it changed nothing.
    pub was_held: Vec<bool>,
    /// The batch was sent again and found no receipt. Most likely the first try never arrived, but
    /// Redis may also have evicted the receipt.
    pub in_doubt: bool,
    /// A job that waited for its key may now run.
    pub has_advanced: bool,
}

impl Jobs {
    /// Applies each settlement whose lease is still held, exactly once. The retry timeout counts from
    /// `since`. It works on a closing client too. With `wakes_others`, idle workers are told if a job
    /// that waited for its key may now run.
    pub(crate) async fn settle(
        &self,
        settlements: &[&Settlement],
        receipt: &Receipt,
        since: Instant,
        wakes_others: bool,
    ) -> Result<Settled> {
        self.0.find_counters(since).await?;
        let (receipt, batch, lifetime) = receipt.next_batch();
        let (counters, sent_at) = (self.0.counters(), clock::now());
        let channel = if wakes_others { &self.0.keys.channel } else { "" };
        let script =
            Settle { host: host::name(), receipt, counters, sent_at, batch, lifetime, channel };
        let request = script.request(&self.0.keys).repeatable();
        let request =
            settlements.iter().fold(request, |request, one| request.arg(&one.id).arg(one.packed()));
        let answer = match self.0.connection.call_unparsed(&request.since(since)).await {
            Ok(answer) => answer,
            Err(error) => return Err(self.0.explain(error).await),
        };
        let reply: String = parse(answer.reply)?;
        // The batch's number comes first.
        let mut words = reply.split(' ').skip(1);
        let digits = words.next().unwrap_or_default();
        Ok(Settled {
            was_held: digits.trim_end_matches('+').chars().map(|digit| digit == '1').collect(),
            has_advanced: digits.ends_with('+'),
            in_doubt: answer.repeated && words.next() != Some("again"),
        })
    }
}

impl Settlement {
    /// The fence and the verdict, as `settle.lua` reads them.
    fn packed(&self) -> Vec<u8> {
        let (letter, details) = match &self.verdict {
            Verdict::Ack => (b'a', None),
            Verdict::Release => (b'r', None),
            Verdict::Extend { millis } => (b'x', Some((*millis, ""))),
            Verdict::Retry { millis, error } => (b't', Some((*millis, error.as_str()))),
            Verdict::Bury { error } => (b'b', Some((0, error.as_str()))),
        };
        let mut packed = [&self.fence[..], &[letter]].concat();
        if let Some((millis, error)) = details {
            packed.extend(millis.to_le_bytes());
            packed.extend(error.chars().take(MAX_ERROR_CHARS).collect::<String>().bytes());
        }
        packed
    }
}

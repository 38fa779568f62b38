//! Holds leases, and sends acks and the like in batches.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::source::Source;
use crate::connection::parse;
use crate::layout::{BATCH_BYTES, BATCH_VALUES, scripts};
use crate::queue::{Batch, Duty};
use crate::telemetry::Counter;
use crate::{Error, ErrorKind, Result};

const MAX_ERROR_CHARS: usize = 2000;

/// Proves who holds a job. Each claim has a new one.
pub(super) type Fence = [u8; 16];

/// Times are in milliseconds.
pub(super) enum Verdict {
    Ack,
    Extend(i64),
    Retry(i64, String),
    Release,
    Bury(String),
}

impl Verdict {
    fn counter(&self) -> Option<Counter> {
        match self {
            Self::Ack => Some(Counter::Acked),
            Self::Retry(..) => Some(Counter::Retried),
            Self::Bury(_) => Some(Counter::Buried),
            Self::Extend(_) | Self::Release => None,
        }
    }

    /// As `settle.lua` reads it.
    fn order(&self, fence: &Fence) -> Vec<u8> {
        let (letter, rest) = match self {
            Self::Ack => (b'a', None),
            Self::Release => (b'r', None),
            Self::Extend(lease) => (b'x', Some((*lease, ""))),
            Self::Retry(delay, error) => (b't', Some((*delay, error.as_str()))),
            Self::Bury(error) => (b'b', Some((0, error.as_str()))),
        };
        let mut order = [fence, &[letter][..]].concat();
        if let Some((millis, error)) = rest {
            order.extend(millis.to_le_bytes());
            order.extend(error.chars().take(MAX_ERROR_CHARS).collect::<String>().bytes());
        }
        order
    }
}

/// One job, held.
pub(super) struct Lease {
    pub source: Arc<Source>,
    pub id: Vec<u8>,
    pub fence: Fence,
    pub attempt: u32,
    pub size: usize,
    /// True until the user has it or it is settled: a cancelled receive must cost no attempt.
    pub release_on_drop: bool,
}

pub(super) struct Settlement {
    id: Vec<u8>,
    order: Vec<u8>,
    size: usize,
    verdict: Verdict,
}

/// What Redis says of a batch of settlements.
struct Report {
    /// For each settlement: false if its lease was not held.
    done: Vec<bool>,
    /// The batch was sent again and found no receipt. Most likely the first try never arrived, but
    /// Redis may also have evicted the receipt.
    in_doubt: bool,
}

impl Lease {
    /// Goes ahead even if the returned future is dropped.
    pub(super) fn submit(&self, verdict: Verdict) -> impl Future<Output = Result<()>> + use<> {
        let (id, order, source) = (self.id.clone(), verdict.order(&self.fence), &self.source);
        let settlement = Settlement { id, order, size: self.size, verdict };
        let start = |duty| source.spawn(Arc::clone(source).run_settler(duty));
        source.settlements.join(settlement, Instant::now(), &start)
    }

    pub(super) fn settle(mut self, verdict: Verdict) -> impl Future<Output = Result<()>> + use<> {
        self.release_on_drop = false;
        self.submit(verdict)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.release_on_drop {
            drop(self.submit(Verdict::Release));
        }
    }
}

fn next_batch(duty: &mut Duty<Settlement, ()>) -> Option<Batch<Settlement, ()>> {
    let (mut count, mut bytes) = (0, 0);
    duty.next_batch(|_, next| {
        (count, bytes) = (count + 1, bytes + next.size);
        count <= BATCH_VALUES && bytes <= BATCH_BYTES
    })
}

impl Source {
    async fn send_settlements(
        &self,
        batch: &Batch<Settlement, ()>,
        since: Instant,
    ) -> Result<Report> {
        let (keys, connection) = (&self.core.keys, self.core.connection());
        let lifetime = connection.settings().receipt_lifetime();
        let request = keys.job_script_with(&scripts::SETTLE, &[&keys.receipt(self.receipt.id())]);
        let request = request.arg(self.receipt.next_batch()).arg(lifetime);
        let request =
            batch.iter().fold(request, |request, (one, _)| request.arg(&one.id).arg(&one.order));
        let answer = connection.persist(&request.repeatable().since(since)).await?;
        let reply: String = parse(answer.reply)?;
        let mut words = reply.split(' ').skip(1);
        let done = words.next().unwrap_or_default().chars().map(|digit| digit == '1').collect();
        Ok(Report { done, in_doubt: answer.repeated && words.next() != Some("again") })
    }

    async fn run_settler(self: Arc<Self>, mut duty: Duty<Settlement, ()>) {
        let core = &self.core;
        while let Some(batch) = next_batch(&mut duty) {
            let gives_back = |(one, _): &(Settlement, _)| {
                matches!(one.verdict, Verdict::Retry(..) | Verdict::Release)
            };
            let rescheduled = batch.iter().any(gives_back);
            match core.explain(self.send_settlements(&batch, duty.start_of(&batch)).await).await {
                Ok(report) => self.confirm(batch, &report),
                Err(error) => self.refuse(&mut duty, batch, &error),
            }
            if rescheduled {
                self.look_in(Duration::ZERO);
            }
        }
    }

    fn confirm(&self, batch: Batch<Settlement, ()>, report: &Report) {
        for (at, (one, caller)) in batch.into_iter().enumerate() {
            if report.done.get(at) == Some(&true) {
                one.verdict.counter().inspect(|counter| counter.add(&self.core.name, 1));
                caller.answer(Ok(()));
            } else {
                Counter::LeasesLost.add(&self.core.name, 1);
                let lost = Error::new(ErrorKind::LeaseLost, "the lease is no longer held");
                caller.answer(Err(if report.in_doubt { lost.uncertain() } else { lost }));
            }
        }
    }

    fn refuse(&self, duty: &mut Duty<Settlement, ()>, batch: Batch<Settlement, ()>, error: &Error) {
        let (core, mut unheard) = (&self.core, 0);
        let retry_timeout = core.connection().settings().retry_timeout;
        for (one, caller, error) in duty.fail(batch, error, retry_timeout) {
            let is_heard = caller.answer(Err(error));
            if !matches!(one.verdict, Verdict::Extend(_)) {
                core.context.note_unfinished(|unfinished| unfinished.unsettled += 1);
                unheard += usize::from(!is_heard);
            }
        }
        if unheard > 0 {
            tracing::warn!(queue = core.name, %error, count = unheard, "values stay unsettled until their leases end");
        }
    }
}

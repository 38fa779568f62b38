//! Holds leases, and sends acks and the like in batches.

use std::sync::Arc;
use std::time::Duration;

use super::source::Source;
use crate::connection::parse;
use crate::layout::{BATCH_BYTES, BATCH_VALUES, scripts};
use crate::queue::Caller;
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
        source.settlements.join(settlement, &|| source.start_settler())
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

/// Fails the waiting settlements if their task is dropped unfinished, as when its runtime has ended.
struct Abandonment(Option<Arc<Source>>);

impl Drop for Abandonment {
    fn drop(&mut self) {
        while let Some(batch) = self.0.as_deref().and_then(Source::next_settlements) {
            for (_, caller) in batch {
                caller.answer(Err(Error::closed()));
            }
        }
    }
}

impl Source {
    fn start_settler(self: &Arc<Self>) {
        let settler = Arc::clone(self).run_settler();
        let mut abandonment = Abandonment(Some(Arc::clone(self)));
        self.spawn(async move {
            settler.await;
            abandonment.0.take();
        });
    }

    fn next_settlements(&self) -> Option<Vec<(Settlement, Caller<()>)>> {
        let (mut count, mut bytes) = (0, 0);
        self.settlements.next_batch(|_, next| {
            (count, bytes) = (count + 1, bytes + next.size);
            count <= BATCH_VALUES && bytes <= BATCH_BYTES
        })
    }

    async fn send_settlements(&self, batch: &[(Settlement, Caller<()>)]) -> Result<Report> {
        let (keys, connection) = (&self.core.keys, self.core.connection());
        let settings = connection.settings();
        // The receipt must outlast the last attempt by a wide margin.
        let lifetime =
            (3 * (settings.retry_timeout + settings.response_timeout)).max(Duration::from_secs(60));
        let request = keys.job_script_with(&scripts::SETTLE, &[&keys.receipt(self.receipt.id())]);
        let request = request.arg(self.receipt.next_batch()).arg(lifetime.as_secs() * 1000);
        let request =
            batch.iter().fold(request, |request, (one, _)| request.arg(&one.id).arg(&one.order));
        let answer = connection.persist(&request.repeatable()).await?;
        let reply: String = parse(answer.reply)?;
        let mut words = reply.split(' ').skip(1);
        let done = words.next().unwrap_or_default().chars().map(|digit| digit == '1').collect();
        Ok(Report { done, in_doubt: answer.repeated && words.next() != Some("again") })
    }

    async fn run_settler(self: Arc<Self>) {
        let core = &self.core;
        while let Some(batch) = self.next_settlements() {
            let answer = core.explain(self.send_settlements(&batch).await).await;
            let mut rescheduled = false;
            for (at, (one, caller)) in batch.into_iter().enumerate() {
                rescheduled |= matches!(one.verdict, Verdict::Retry(..) | Verdict::Release);
                let outcome = match &answer {
                    Ok(report) if report.done.get(at) == Some(&true) => {
                        one.verdict.counter().inspect(|counter| counter.add(&core.name, 1));
                        Ok(())
                    }
                    Ok(report) => {
                        Counter::LeasesLost.add(&core.name, 1);
                        let lost = Error::new(ErrorKind::LeaseLost, "the lease is no longer held");
                        Err(if report.in_doubt { lost.uncertain() } else { lost })
                    }
                    Err(error) => Err(error.clone()),
                };
                caller.answer(outcome);
            }
            if let Err(error) = &answer {
                self.settlements.turn_away(error, core.connection().settings().retry_timeout);
            }
            if rescheduled {
                self.look_in(Duration::ZERO);
            }
        }
    }
}

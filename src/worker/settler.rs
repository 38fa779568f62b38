//! Holds leases, and sends acks and the like in batches.

use std::sync::Arc;

use super::source::Source;
use crate::connection::parse;
use crate::layout::{BATCH_BYTES, BATCH_VALUES, scripts};
use crate::queue::Duty;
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

impl Lease {
    /// Goes ahead even if the returned future is dropped.
    pub(super) fn submit(&self, verdict: Verdict) -> impl Future<Output = Result<()>> + use<> {
        let (id, order, source) = (self.id.clone(), verdict.order(&self.fence), &self.source);
        let settlement = Settlement { id, order, size: self.size, verdict };
        source.settlements.join(settlement, tokio::time::Instant::now(), &|duty| {
            source.spawn(Arc::clone(source).run_settler(duty))
        })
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

impl Source {
    async fn run_settler(self: Arc<Self>, mut duty: Duty<Settlement, ()>) {
        let core = &self.core;
        let next_batch = |duty: &mut Duty<Settlement, ()>| {
            let (mut count, mut bytes) = (0, 0);
            duty.next_batch(|_, next| {
                (count, bytes) = (count + 1, bytes + next.size);
                count <= BATCH_VALUES && bytes <= BATCH_BYTES
            })
        };
        while let Some(batch) = next_batch(&mut duty) {
            let request =
                core.keys.job_script(&scripts::SETTLE).repeatable().since(duty.start_of(&batch));
            let request = batch
                .iter()
                .fold(request, |request, (one, _)| request.arg(&one.id).arg(&one.order));
            let answer = core.explain(core.connection().persist(&request).await).await;
            let answer =
                answer.and_then(|answer| Ok((parse::<Vec<u8>>(answer.reply)?, answer.repeated)));
            if let Err(error) = &answer {
                for (_, caller, error) in
                    duty.fail(batch, error, core.connection().settings().retry_timeout)
                {
                    core.context.note_unfinished(|unfinished| unfinished.unsettled += 1);
                    caller.answer(Err(error));
                }
                continue;
            }
            let mut rescheduled = false;
            for (at, (one, caller)) in batch.into_iter().enumerate() {
                rescheduled |= matches!(one.verdict, Verdict::Retry(..) | Verdict::Release);
                let outcome = match &answer {
                    Ok((done, _)) if done.get(at) == Some(&b'1') => {
                        one.verdict.counter().inspect(|counter| counter.add(&core.name, 1));
                        Ok(())
                    }
                    Ok((_, repeated)) => {
                        Counter::LeasesLost.add(&core.name, 1);
                        let lost = Error::new(ErrorKind::LeaseLost, "the lease is no longer held");
                        // After a lost reply, it may be our own first attempt that ended it.
                        Err(if *repeated { lost.uncertain() } else { lost })
                    }
                    Err(error) => Err(error.clone()),
                };
                caller.answer(outcome);
            }
            if rescheduled {
                self.look_in(std::time::Duration::ZERO);
            }
        }
    }
}

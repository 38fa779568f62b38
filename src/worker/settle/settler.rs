//! Sends one receiver's acks, retries, renewals and the like to one queue, in batches.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::TryFutureExt;
use futures::future::poll_immediate;
use tokio::time::Instant;

use crate::store::{BATCH_BYTES, BATCH_VALUES, Receipt, Settled, Settlement, Store, Verdict};
use crate::tasks::{Batch, Batcher, Dispatcher, Failed, QueueTasks, Watchdog};
use crate::telemetry::Counter;
use crate::worker::state::ack_pipeline::SentAck;
use crate::worker::state::queue_state::QueueState;
use crate::worker::state::receiver_state::ReceiverState;
use crate::{Error, ErrorKind, Result};

struct Waiting {
    settlement: Settlement,
    /// The size of the job's payload, which the script may have to read.
    size: usize,
}

pub(crate) struct Settler {
    pub store: Arc<Store>,
    pub watchdog: Arc<Watchdog>,
    shared: Arc<ReceiverState>,
    queue_state: Arc<QueueState>,
    receipt: Receipt,
    batcher: Batcher<Waiting, Option<SentAck>>,
    /// The last batch worked, so the socket is up and Redis knows the script.
    last_batch_worked: AtomicBool,
}

impl Settler {
    pub(crate) fn new(
        queue: &QueueTasks,
        shared: Arc<ReceiverState>,
        queue_state: Arc<QueueState>,
    ) -> Self {
        Self {
            store: Arc::clone(&queue.store),
            watchdog: Arc::clone(&queue.watchdog),
            shared,
            queue_state,
            receipt: queue.store.writes.new_receipt(),
            batcher: Batcher::default(),
            last_batch_worked: AtomicBool::new(false),
        }
    }

    pub(crate) fn queue(&self) -> &str {
        self.store.name()
    }

    /// Adds `settlement` to the next batch, which is sent even if the returned future is dropped.
    pub(super) fn submit(
        self: &Arc<Self>,
        settlement: Settlement,
        size: usize,
    ) -> impl Future<Output = Result<()>> + use<> {
        let start = |dispatcher| self.shared.spawn(&self.store, Arc::clone(self).run(dispatcher));
        self.batcher.join(Waiting { settlement, size }, Instant::now(), &start).map_ok(drop)
    }

    async fn run(self: Arc<Self>, mut dispatcher: Dispatcher<Waiting, Option<SentAck>>) {
        while let Some(batch) = next_batch(&mut dispatcher) {
            let settlements: Vec<_> =
                batch.iter().map(|(waiting, _)| &waiting.settlement).collect();
            let gives_back = settlements
                .iter()
                .any(|it| matches!(it.verdict, Verdict::Retry { .. } | Verdict::Release));
            let is_pipelined =
                self.shared.ack_pipeline.is_on() && self.last_batch_worked.load(Ordering::Relaxed);
            let is_early = |it: &&&Settlement| is_pipelined && matches!(it.verdict, Verdict::Ack);
            let early_acks = settlements.iter().filter(is_early).count();
            let next_launch = self.shared.ack_pipeline.next_launch();
            let since = dispatcher.start_of(&batch);
            match self.send(&settlements, early_acks, since).await {
                Ok((settled, sent_acks)) => self.confirm(batch, &settled, sent_acks),
                Err(error) => {
                    let retry_timeout = self.store.settings().retry_timeout;
                    self.refuse(dispatcher.fail(batch, &error, retry_timeout), &error);
                }
            }
            if gives_back {
                self.queue_state.call_in(Duration::ZERO);
            }
            // A claim has followed these acks, and the next batch should include that claim's acks.
            let has_backlog = self.queue_state.snapshot().claimed_in_a_row > 0;
            if early_acks > 0 && has_backlog {
                next_launch.await;
            }
        }
    }

    /// Sends one batch. The slots of `early_acks` of its jobs count as free as soon as it is sent.
    async fn send(
        &self,
        settlements: &[&Settlement],
        early_acks: usize,
        since: Instant,
    ) -> Result<(Settled, Vec<SentAck>)> {
        let wakes_others = !self.shared.will_claim_again();
        let mut reply =
            pin!(self.store.jobs.settle(settlements, &self.receipt, since, wakes_others));
        // The first poll hands the request to the socket.
        let (outcome, sent_acks) = match poll_immediate(&mut reply).await {
            Some(outcome) => (outcome, Vec::new()),
            None => {
                let sent_acks = self.shared.ack_pipeline.note_sent(early_acks);
                (reply.await, sent_acks)
            }
        };
        self.last_batch_worked.store(outcome.is_ok(), Ordering::Relaxed);
        Ok((outcome?, sent_acks))
    }

    fn confirm(
        &self,
        batch: Batch<Waiting, Option<SentAck>>,
        settled: &Settled,
        mut sent_acks: Vec<SentAck>,
    ) {
        if settled.has_advanced {
            self.queue_state.note_next(Duration::ZERO);
        }
        for (at, (waiting, caller)) in batch.into_iter().enumerate() {
            let is_ack = matches!(waiting.settlement.verdict, Verdict::Ack);
            let sent_ack = if is_ack { sent_acks.pop() } else { None };
            if settled.was_held.get(at) == Some(&true) {
                if let Some(counter) = counter_of(&waiting.settlement.verdict) {
                    counter.add(self.queue(), 1);
                }
                caller.answer(Ok(sent_ack));
            } else {
                Counter::LeasesLost.add(self.queue(), 1);
                let lost = Error::new(ErrorKind::LeaseLost, "the lease is no longer held");
                caller.answer(Err(if settled.in_doubt { lost.uncertain() } else { lost }));
            }
        }
    }

    fn refuse(&self, failed: Vec<Failed<Waiting, Option<SentAck>>>, cause: &Error) {
        let mut unheard = 0;
        for Failed { call, caller, error } in failed {
            let is_heard = caller.answer(Err(error));
            if !matches!(call.settlement.verdict, Verdict::Extend { .. }) {
                self.store.lifecycle().note_unfinished(|unfinished| unfinished.unsettled += 1);
                unheard += usize::from(!is_heard);
            }
        }
        if unheard > 0 {
            tracing::warn!(queue = self.queue(), error = %cause, count = unheard, "values stay unsettled until their leases end");
        }
    }
}

fn next_batch(
    dispatcher: &mut Dispatcher<Waiting, Option<SentAck>>,
) -> Option<Batch<Waiting, Option<SentAck>>> {
    let mut count = 0;
    let mut bytes = 0;
    dispatcher.next_batch(|_, next| {
        count += 1;
        bytes += next.size;
        count <= BATCH_VALUES && bytes <= BATCH_BYTES
    })
}

fn counter_of(verdict: &Verdict) -> Option<Counter> {
    match verdict {
        Verdict::Ack => Some(Counter::Acked),
        Verdict::Retry { .. } => Some(Counter::Retried),
        Verdict::Bury { .. } => Some(Counter::Buried),
        Verdict::Extend { .. } | Verdict::Release => None,
    }
}

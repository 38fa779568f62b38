//! The queues of one receiver and its clones: whose turn it is, and the decoding of what they give.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::join_all;
use tokio::time::{Instant, sleep};

use super::claimer::{Claimed, Claimer};
use crate::lifecycle::Lifecycle;
use crate::queue::BlockingQueue;
use crate::shard_order::shard_order;
use crate::store::{End, Verdict};
use crate::tasks::{SCAN_INTERVAL, UndecodableOutcome};
use crate::worker::delivery::Delivery;
use crate::worker::lease_terms::LeaseTerms;
use crate::worker::settle::lease::Lease;
use crate::worker::state::queue_state::Decoding;
use crate::worker::state::receiver_state::ReceiverState;
use crate::{Error, Result};

pub(crate) struct ReceiverQueues<T> {
    pub shared: Arc<ReceiverState>,
    /// One for each of `handles`.
    pub claimers: Vec<Arc<Claimer>>,
    handles: Vec<BlockingQueue<T>>,
    turn: AtomicUsize,
}

impl<T: 'static> ReceiverQueues<T> {
    pub(crate) fn new(handles: Vec<BlockingQueue<T>>) -> Self {
        let shared = Arc::default();
        let claimers =
            handles.iter().map(|queue| Arc::new(Claimer::new(&queue.tasks, &shared))).collect();
        Self { shared, claimers, handles, turn: AtomicUsize::new(0) }
    }

    /// The lifecycle of the client that all queues belong to.
    pub(crate) fn lifecycle(&self) -> Result<&Lifecycle> {
        let first = self.handles.first().map(|queue| queue.store().lifecycle());
        first.ok_or_else(|| Error::invalid("no queue was given to receive from"))
    }

    /// The positions of the queues, from the one whose turn it is.
    pub(super) fn in_turn(&self) -> impl Iterator<Item = usize> + use<T> {
        shard_order(self.handles.len(), self.turn.load(Ordering::Relaxed))
    }

    /// Decodes what was claimed from the queue at position `at`. Values that do not decode are
    /// buried or released in the background.
    pub(super) fn deliver(
        &self,
        at: usize,
        claimed: Vec<Claimed>,
        terms: &LeaseTerms,
    ) -> Vec<Delivery<T>> {
        let queue = &self.handles[at];
        if !claimed.is_empty() {
            self.turn.store(at + 1, Ordering::Relaxed);
        }
        let mut deliveries = Vec::with_capacity(claimed.len());
        let mut failed = Vec::new();
        for Claimed { lease, payload, last_error } in claimed {
            match queue.try_decode(&payload) {
                Ok(value) => {
                    queue.note_decoded(&payload);
                    // The codec works, so the values before this one that did not decode are bad.
                    failed.drain(..).for_each(|it| drop(bury(it)));
                    let max_attempts = terms.max_attempts;
                    deliveries.push(Delivery { value, lease, max_attempts, last_error });
                }
                Err(cause) => failed.push((lease, Error::decode(&cause, payload))),
            }
        }
        if !failed.is_empty() {
            let claimer = Arc::clone(&self.claimers[at]);
            claimer.queue_state.set_decoding(Decoding::Deciding);
            let task = set_aside(queue.clone(), claimer, Arc::clone(&self.shared), failed);
            self.shared.spawn(queue.store(), task);
        }
        deliveries
    }

    /// Why no value of the first queue can be delivered, if several in a row do not decode.
    pub(super) fn first_stop(&self) -> Option<Error> {
        self.handles[0].tasks.undecodable.stop().map(|(error, _)| error)
    }
}

fn bury((lease, error): (Lease, Error)) -> impl Future<Output = Result<()>> {
    let queue = lease.queue();
    tracing::error!(queue, id = %lease.id, %error, "burying a value that does not decode");
    lease.settle(Verdict::Bury { error: error.to_string() })
}

/// Buries or releases `failed`. Nothing is claimed from the queue meanwhile, nor afterwards for as long
/// as it starts with a run of values that do not decode.
async fn set_aside<T: 'static>(
    queue: BlockingQueue<T>,
    claimer: Arc<Claimer>,
    shared: Arc<ReceiverState>,
    failed: Vec<(Lease, Error)>,
) {
    let closing = &queue.store().lifecycle().closing;
    let Some((_, first)) = failed.first() else { return };
    let deciding = queue.decide(failed.len(), first, End::Front);
    if matches!(closing.run_until_cancelled(deciding).await, Some(Ok(UndecodableOutcome::Bury))) {
        join_all(failed.into_iter().map(bury)).await;
    } else {
        join_all(failed.into_iter().map(|(lease, _)| lease.settle(Verdict::Release))).await;
        let waiting = async {
            loop {
                claimer.queue_state.set_decoding(Decoding::Stopped(Instant::now()));
                sleep(SCAN_INTERVAL).await;
                // If the scan fails, the queue stays stopped until the next.
                let _ = queue.scan_again(End::Front).await;
                if queue.tasks.undecodable.stop().is_none() {
                    return;
                }
            }
        };
        closing.run_until_cancelled(shared.stop.run_until_cancelled(waiting)).await;
    }
    claimer.queue_state.set_decoding(Decoding::Fine);
}

impl<T> Drop for ReceiverQueues<T> {
    fn drop(&mut self) {
        self.shared.stop.cancel();
    }
}

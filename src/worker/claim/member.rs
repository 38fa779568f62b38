//! One queue of a receiver, and the decoding of what it gives.

use std::sync::Arc;

use futures::future::join_all;
use tokio::time::{Instant, sleep};

use super::claimer::{Claimed, Claimer, KeyOfPayload};
use crate::codec::CodecError;
use crate::group::Standing;
use crate::queue::BlockingQueue;
use crate::store::{End, Verdict};
use crate::tasks::{SCAN_INTERVAL, UndecodableOutcome};
use crate::worker::delivery::Delivery;
use crate::worker::order_key::OrderKey;
use crate::worker::settle::lease::Lease;
use crate::worker::state::queue_state::Decoding;
use crate::{Error, Result, clock};

pub(super) struct Member<T> {
    pub queue: BlockingQueue<T>,
    pub claimer: Arc<Claimer>,
    pub standing: Standing,
}

impl<T: 'static> Member<T> {
    pub(super) fn key_of_payload(&self, order_key: &OrderKey<T>) -> KeyOfPayload {
        let (queue, order_key) = (self.queue.clone(), order_key.clone());
        Box::new(move |payload| order_key.of(&queue, payload).ok())
    }

    /// Decodes what was claimed. Values that do not decode, or whose key cannot be worked out, are
    /// buried or released in the background.
    pub(super) fn deliver(
        self: &Arc<Self>,
        claimed: Vec<Claimed>,
        max_attempts: u32,
        order_key: Option<&OrderKey<T>>,
    ) -> Vec<Delivery<T>> {
        let mut deliveries = Vec::with_capacity(claimed.len());
        let mut failed = Vec::new();
        for Claimed { lease, payload, last_error, deadline } in claimed {
            let decoded = match order_key.filter(|_| lease.started_without_key()) {
                None => self.queue.try_decode(&payload),
                // It is in no line, so it must not run even if the function works this time.
                Some(key) => key
                    .of(&self.queue, &payload)
                    .and(Err(CodecError::new("the key function failed once, and then worked"))),
            };
            match decoded {
                Ok(value) => {
                    self.queue.note_decoded(&payload);
                    // The codec works, so the values before this one that did not decode are bad.
                    failed.drain(..).for_each(|it| drop(bury(it)));
                    let deadline = deadline.map(clock::time);
                    deliveries.push(Delivery { value, lease, max_attempts, last_error, deadline });
                }
                Err(cause) => failed.push((lease, Error::decode(&cause, payload))),
            }
        }
        if !failed.is_empty() {
            self.claimer.queue_state.set_decoding(Decoding::Deciding);
            let task = Arc::clone(self).set_aside(failed, order_key.cloned());
            self.claimer.shared.spawn(self.queue.store(), task);
        }
        deliveries
    }

    /// Why no value of the queue can be delivered, if several in a row do not decode.
    pub(super) fn stop(&self) -> Option<Error> {
        self.queue.tasks.undecodable.stop().map(|(error, _)| error)
    }

    /// Buries or releases `failed`. Nothing is claimed from the queue meanwhile, nor afterwards for as long
    /// as it starts with a run of values that do not decode.
    async fn set_aside(
        self: Arc<Self>,
        failed: Vec<(Lease, Error)>,
        order_key: Option<OrderKey<T>>,
    ) {
        let Self { queue, claimer, .. } = &*self;
        let (closing, undecodable) = (&queue.store().lifecycle().closing, &queue.tasks.undecodable);
        let decodes = |payload: &[u8]| match &order_key {
            Some(key) => key.of(queue, payload).is_ok(),
            None => queue.try_decode(payload).is_ok(),
        };
        let Some((_, first)) = failed.first() else { return };
        let deciding = undecodable.decide(failed.len(), first, End::Front, &decodes);
        if matches!(closing.run_until_cancelled(deciding).await, Some(Ok(UndecodableOutcome::Bury)))
        {
            join_all(failed.into_iter().map(bury)).await;
        } else {
            join_all(failed.into_iter().map(|(lease, _)| lease.settle(Verdict::Release))).await;
            let waiting = async {
                loop {
                    claimer.queue_state.set_decoding(Decoding::Stopped(Instant::now()));
                    sleep(SCAN_INTERVAL).await;
                    // If the scan fails, the queue stays stopped until the next.
                    let _ = undecodable.scan_again(End::Front, &decodes).await;
                    if self.stop().is_none() {
                        return;
                    }
                }
            };
            closing.run_until_cancelled(claimer.shared.stop.run_until_cancelled(waiting)).await;
        }
        claimer.queue_state.set_decoding(Decoding::Fine);
    }
}

fn bury((lease, error): (Lease, Error)) -> impl Future<Output = Result<()>> {
    let queue = lease.queue();
    tracing::error!(queue, id = %lease.id, %error, "burying a value that does not decode");
    lease.settle(Verdict::Bury { error: error.to_string() })
}

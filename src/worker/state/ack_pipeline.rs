//! Keeps a worker's acks and claims in step, so that a backlog costs one round trip for each batch.
//!
//! Redis runs the calls on one socket in order. So a claim may follow a batch of acks at once, and Redis
//! still never sees more values held than the worker has slots.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::timeout;

/// How long acks wait for those of the next claim, if that is slow or brings nothing.
const LONGEST_WAIT: Duration = Duration::from_millis(1);

/// While this exists, the slot of one job counts as free although its ack has not been confirmed.
pub(crate) struct SentAck {
    _counted: Arc<()>,
}

#[derive(Default)]
pub(crate) struct AckPipeline {
    /// On only for a worker whose queues have one master. Else a claim could overtake an ack on
    /// another socket.
    is_on: AtomicBool,
    /// Each [`SentAck`] holds a clone.
    acks_under_way: Arc<()>,
    acks_sent: Notify,
    launched: Notify,
}

impl AckPipeline {
    pub(crate) fn set(&self, is_on: bool) {
        self.is_on.store(is_on, Ordering::Relaxed);
    }

    pub(crate) fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    /// How many acks have been sent whose reply the worker has not read. Their slots count as free.
    pub(crate) fn acks_under_way(&self) -> usize {
        Arc::strong_count(&self.acks_under_way) - 1
    }

    /// Ends when more acks have been sent.
    pub(crate) async fn acks_sent(&self) {
        self.acks_sent.notified().await;
    }

    pub(crate) fn note_sent(&self, acks: usize) -> Vec<SentAck> {
        let sent =
            (0..acks).map(|_| SentAck { _counted: Arc::clone(&self.acks_under_way) }).collect();
        self.acks_sent.notify_one();
        sent
    }

    /// The handlers of a claim have been started, and the quick ones have submitted their acks.
    pub(crate) fn note_launch(&self) {
        self.launched.notify_waiters();
    }

    /// Ends at the first launch after this call. Acks that wait for it go out together with that
    /// claim's, so batches that have split grow together again.
    pub(crate) fn next_launch(&self) -> impl Future<Output = ()> {
        let launched = self.launched.notified();
        async move {
            let _ = timeout(LONGEST_WAIT, launched).await;
        }
    }
}

//! Keeps a worker's acks and claims in step, so that a backlog costs one round trip for each batch.
//!
//! Redis runs the calls on one socket in order. So a claim may follow a batch of acks at once, and Redis
//! still never sees more values held than the worker has slots.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::timeout;

/// How long acks wait for those of the next claim, if that is slow or brings nothing.
const LONGEST_WAIT: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Cadence {
    /// Off for a receiver, and for shards, where a claim could overtake an ack on another socket.
    is_on: AtomicBool,
    acks_under_way: AtomicUsize,
    acks_sent: Notify,
    launched: Notify,
}

impl Cadence {
    pub(super) fn turn_on(&self) {
        self.is_on.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    /// How many acks have been sent and are not answered yet. Their slots count as free.
    pub(super) fn acks_under_way(&self) -> usize {
        self.acks_under_way.load(Ordering::Relaxed)
    }

    /// Ends when more acks have been sent.
    pub(super) async fn acks_sent(&self) {
        self.acks_sent.notified().await;
    }

    /// Counts `acks` as under way until `reply` has come.
    pub(super) async fn await_reply<T>(&self, acks: usize, reply: impl Future<Output = T>) -> T {
        self.acks_under_way.fetch_add(acks, Ordering::Relaxed);
        self.acks_sent.notify_one();
        let reply = reply.await;
        self.acks_under_way.fetch_sub(acks, Ordering::Relaxed);
        reply
    }

    /// The handlers of a claim have been started, and the quick ones have submitted their acks.
    pub(super) fn note_launch(&self) {
        self.launched.notify_waiters();
    }

    /// Ends at the first launch after this call. Acks that wait for it go out together with that
    /// claim's, so batches that have split grow together again.
    pub(super) fn next_launch(&self) -> impl Future<Output = ()> {
        let launched = self.launched.notified();
        async move {
            let _ = timeout(LONGEST_WAIT, launched).await;
        }
    }
}

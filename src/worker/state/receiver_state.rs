//! What all queues of one receiver share.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::ack_pipeline::AckPipeline;
use crate::store::Store;

#[derive(Default)]
pub(crate) struct ReceiverState {
    /// Notified when a queue has answered, or is worth asking sooner than was planned.
    pub changed: Notify,
    /// Counts how often a queue has stopped being [asleep](super::queue_state::Snapshot::is_asleep).
    pub wake_ups: AtomicU64,
    pub is_worker: AtomicBool,
    /// Cancelled when the worker shuts down, or the last clone of the receiver is dropped.
    pub stop: CancellationToken,
    pub tasks: TaskTracker,
    /// A claim has brought jobs or been held back, or a wait or a search for queues has worked. From
    /// then on a refusal no longer ends the worker.
    pub has_worked: AtomicBool,
    /// A claim has brought jobs since the poller last looked at this.
    pub has_claimed: AtomicBool,
    pub ack_pipeline: AckPipeline,
    /// Has all running jobs renew their leases at once, since an operator may have cancelled one.
    pub lease_doubts: watch::Sender<()>,
}

impl ReceiverState {
    /// Whether a slot that an ack frees is sure to be filled again, as only a running worker's is.
    pub(crate) fn will_claim_again(&self) -> bool {
        self.is_worker.load(Ordering::Relaxed) && !self.stop.is_cancelled()
    }

    /// Starts a task that both the worker's shutdown and the client's `close` wait for.
    pub(crate) fn spawn(&self, store: &Store, task: impl Future<Output = ()> + Send + 'static) {
        store.lifecycle().spawn(self.tasks.track_future(task));
    }
}

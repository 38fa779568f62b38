//! What all queues of one receiver share.

use std::sync::atomic::AtomicBool;

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::ack_pipeline::AckPipeline;
use crate::store::Store;

#[derive(Default)]
pub(crate) struct ReceiverState {
    /// Notified when a queue has answered, or is worth asking sooner than was planned.
    pub changed: Notify,
    /// Cancelled when the worker shuts down, or the last clone of the receiver is dropped.
    pub stop: CancellationToken,
    pub tasks: TaskTracker,
    /// A claim has brought jobs or been held back, or a `BLMOVE` has worked. From then on a refusal
    /// no longer ends the worker.
    pub has_worked: AtomicBool,
    pub ack_pipeline: AckPipeline,
}

impl ReceiverState {
    /// Starts a task that both the worker's shutdown and the client's `close` wait for.
    pub(crate) fn spawn(&self, store: &Store, task: impl Future<Output = ()> + Send + 'static) {
        store.lifecycle().spawn(self.tasks.track_future(task));
    }
}

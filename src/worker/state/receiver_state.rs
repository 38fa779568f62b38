//! What all queues of one receiver share.

use std::sync::atomic::AtomicBool;

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::ack_pipeline::AckPipeline;
use crate::store::Store;

#[derive(Default)]
pub(crate) struct ReceiverState {
    /// Some queue has answered, or is worth a look sooner than was thought.
    pub changed: Notify,
    pub stop: CancellationToken,
    pub tasks: TaskTracker,
    /// Redis has shown that it can serve this receiver.
    pub has_worked: AtomicBool,
    pub ack_pipeline: AckPipeline,
}

impl ReceiverState {
    /// Starts a task that both the worker's shutdown and the client's `close` wait for.
    pub(crate) fn spawn(&self, store: &Store, task: impl Future<Output = ()> + Send + 'static) {
        store.lifecycle().spawn(self.tasks.track_future(task));
    }
}

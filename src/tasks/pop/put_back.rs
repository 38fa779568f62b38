//! Puts back popped values of which Redis has no copy, and leaves a record of those that it cannot.

use std::sync::Arc;

use crate::lifecycle::PoppedValue;
use crate::store::{End, Payloads, Store, Write};
use crate::tasks::write::writer::Writer;
use crate::telemetry::Counter;
use crate::{Error, Result};

pub(crate) struct PutBackWriter {
    store: Arc<Store>,
    /// Not the queue's usual writer: put-backs must not wait behind offers, or for replicas.
    writer: Arc<Writer>,
}

impl PutBackWriter {
    pub(in crate::tasks) fn new(store: Arc<Store>, writer: Writer) -> Self {
        Self { store, writer: Arc::new(writer) }
    }

    /// Pushes `values` to `end` of the ready list in turn, so that the last ends up nearest that end.
    pub(super) async fn put_back(&self, end: End, values: Payloads) -> Result<()> {
        self.writer.write_batches(values, None, |batch| Write::PutBack(end, batch)).await
    }

    /// Puts values at the head, in this order. Once polled, it goes ahead even if it is dropped.
    pub(crate) async fn restore(self: &Arc<Self>, mut values: Payloads) -> Result<()> {
        let count = values.len();
        values.reverse();
        let this = Arc::clone(self);
        let task = self.store.lifecycle().spawn(async move {
            let outcome = this.put_back(End::Front, values.clone()).await;
            // The caller may have left, and then nobody else would know.
            outcome.inspect_err(|error| this.record_loss(values.split_off(error.stored()), error))
        });
        let outcome = task.await.unwrap_or_else(|_| Err(Error::closed()));
        // The values go back last first, so the caller must not take the first ones for stored.
        outcome.map_err(|error| error.after_storing(0, count))
    }

    /// Logs and counts popped values that will not be put back.
    pub(super) fn record_loss(&self, values: Payloads, error: &Error) {
        let queue = self.store.name();
        let may_be_back = error.may_have_applied();
        let fate = if may_be_back { "may be lost" } else { "is lost" };
        Counter::PutBackFailures.add(queue, values.len());
        for bytes in values {
            tracing::error!(queue, %error, size = bytes.len(), "a popped value {fate}");
            let value = PoppedValue { queue: queue.to_owned(), bytes, may_be_back };
            self.store
                .lifecycle()
                .note_unfinished(|unfinished| unfinished.not_put_back.push(value));
        }
    }
}

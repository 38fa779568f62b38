//! Sends one queue's cancels and early deliveries in batches. Those of a batch share one script, and so
//! one pass over the order list.

use std::sync::Arc;

use tokio::time::Instant;

use super::batcher::{Batch, Batcher, Dispatcher, Failed};
use crate::Result;
use crate::store::{BATCH_BYTES, BATCH_VALUES, Locator, Removal, Store};

type Call = (Removal, Locator);

pub(crate) struct Canceller {
    store: Arc<Store>,
    batcher: Batcher<Call, bool>,
}

impl Canceller {
    pub(super) fn new(store: Arc<Store>) -> Self {
        Self { store, batcher: Batcher::default() }
    }

    /// Says whether the entry was still pending. The call goes ahead even if this future is dropped.
    pub(crate) async fn remove(&self, removal: Removal, locator: Locator) -> Result<bool> {
        let lifecycle = self.store.lifecycle();
        lifecycle.ensure_open()?;
        let outcome = self.batcher.join((removal, locator), Instant::now(), &|dispatcher| {
            lifecycle.spawn(run(Arc::clone(&self.store), dispatcher));
        });
        outcome.await
    }
}

async fn run(store: Arc<Store>, mut dispatcher: Dispatcher<Call, bool>) {
    let mut remover = store.pending.remover();
    while let Some(mut batch) = next_batch(&mut dispatcher) {
        let (mut since, is_shared) = (dispatcher.start_of(&batch), batch.len() > 1);
        while let Some(((removal, _), _)) = batch.first() {
            let locators: Vec<_> = batch.iter().map(|((_, locator), _)| locator).collect();
            match remover.remove_first(*removal, &locators, since).await {
                Ok(outcomes) => {
                    for ((_, caller), was_pending) in batch.drain(..outcomes.len()).zip(outcomes) {
                        caller.answer(Ok(was_pending));
                    }
                    since = Instant::now();
                }
                Err(error) => {
                    let failed = dispatcher.fail(batch, &error, store.settings().retry_timeout);
                    let answers = failed
                        .into_iter()
                        .map(|Failed { caller, error, .. }| caller.answer(Err(error)));
                    let unheard = answers.filter(|was_heard| !was_heard).count();
                    if unheard > 0 {
                        let queue = store.name();
                        tracing::error!(queue, %error, calls = unheard, "a cancel failed after its caller had left");
                    }
                    break;
                }
            }
        }
        if is_shared {
            // Callers that were just woken can then join the next batch.
            tokio::task::yield_now().await;
        }
    }
}

fn next_batch(dispatcher: &mut Dispatcher<Call, bool>) -> Option<Batch<Call, bool>> {
    let (mut count, mut bytes) = (0, 0);
    dispatcher.next_batch(|(first, _), (removal, locator)| {
        (count, bytes) = (count + 1, bytes + locator.size());
        first == removal && count <= BATCH_VALUES && bytes <= BATCH_BYTES
    })
}

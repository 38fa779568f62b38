//! Lets calls that run at the same time share their reads. A task does the reading, so a caller that
//! leaves, as after a timeout, does not throw away an index that is half built.

use std::sync::Arc;

use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::store::{BATCH_VALUES, Store};
use crate::tasks::batcher::{Batcher, Dispatcher, Failed};
use crate::{Error, Result};

pub(super) trait Read: Send + 'static {
    type Query: Send + Sync;
    type Answer: Send;

    /// An answer for each query, from reads that begin after this call does.
    fn answer(
        &mut self,
        queries: &[&Self::Query],
    ) -> impl Future<Output = Result<Vec<Self::Answer>>> + Send;
}

pub(super) struct SharedRead<R: Read> {
    store: Arc<Store>,
    /// Only the task locks it.
    reader: Arc<Mutex<R>>,
    batcher: Batcher<R::Query, R::Answer>,
}

impl<R: Read> SharedRead<R> {
    pub(super) fn new(store: Arc<Store>, reader: R) -> Self {
        Self { store, reader: Arc::new(Mutex::new(reader)), batcher: Batcher::default() }
    }

    pub(super) async fn ask(&self, query: R::Query) -> Result<R::Answer> {
        let lifecycle = self.store.lifecycle();
        lifecycle.ensure_open()?;
        let answer = self.batcher.join(query, Instant::now(), &|dispatcher| {
            lifecycle.spawn(run(
                Arc::clone(&self.store),
                Arc::clone(&self.reader),
                dispatcher.only_reads(),
            ));
        });
        answer.await.map_err(Error::harmless)
    }
}

async fn run<R: Read>(
    store: Arc<Store>,
    reader: Arc<Mutex<R>>,
    mut dispatcher: Dispatcher<R::Query, R::Answer>,
) {
    let mut reader = reader.lock().await;
    loop {
        let mut count = 0;
        let fits = |_: &R::Query, _: &R::Query| {
            count += 1;
            count <= BATCH_VALUES
        };
        let Some(batch) = dispatcher.next_batch(fits) else { return };
        let queries: Vec<_> = batch.iter().map(|(query, _)| query).collect();
        let outcome = store.lifecycle().closing.run_until_cancelled(reader.answer(&queries)).await;
        match outcome.unwrap_or_else(|| Err(Error::closed())) {
            Ok(answers) => {
                for ((_, caller), answer) in batch.into_iter().zip(answers) {
                    caller.answer(Ok(answer));
                }
            }
            Err(error) => {
                for Failed { caller, error, .. } in
                    dispatcher.fail(batch, &error, store.settings().retry_timeout)
                {
                    caller.answer(Err(error));
                }
            }
        }
    }
}

//! Sends one queue's offers and pushes in batches. Redis keeps a receipt of the last batch, so one
//! that is sent again after a lost reply is still applied only once.

use std::sync::Arc;

use tokio::time::Instant;

use super::write_buffer::{Reservation, WriteBuffer};
use crate::store::{
    BATCH_BYTES, BATCH_VALUES, End, Found, Payloads, Receipt, Store, Write, batches,
};
use crate::tasks::batcher::{Batch, Batcher, Dispatcher, Failed};
use crate::tasks::format::newest_values::{NewestValues, Sample};
use crate::tasks::format::write_guard::WriteGuard;
use crate::tasks::transfer::Transfer;
use crate::telemetry::Counter;
use crate::{Error, Result};

struct Waiting {
    write: Write,
    /// `None` if the write is to be stored as it is.
    guard: Option<Arc<WriteGuard>>,
    _room: Option<Reservation>,
}

pub(crate) struct Writer {
    store: Arc<Store>,
    transfer: Arc<Transfer>,
    newest_values: Arc<NewestValues>,
    buffer: WriteBuffer,
    pub min_replicas: Option<usize>,
    receipt: Receipt,
    batcher: Batcher<Waiting, Found>,
}

impl Writer {
    pub(in crate::tasks) fn new(
        store: Arc<Store>,
        transfer: Arc<Transfer>,
        newest_values: Arc<NewestValues>,
        buffer: WriteBuffer,
        min_replicas: Option<usize>,
    ) -> Self {
        let receipt = store.writes.new_receipt();
        let batcher = Batcher::default();
        Self { store, transfer, newest_values, buffer, min_replicas, receipt, batcher }
    }

    /// Once it has room in the client's write buffer, the write goes ahead even if this future is
    /// dropped. A put-back needs no room, and works on a closed client too.
    pub(crate) async fn write(
        self: &Arc<Self>,
        write: Write,
        guard: Option<Arc<WriteGuard>>,
    ) -> Result<Found> {
        let since = Instant::now();
        let room = if write.is_put_back() { None } else { self.room_for(&write).await? };
        let outcome =
            self.batcher.join(Waiting { write, guard, _room: room }, since, &|dispatcher| {
                self.store.lifecycle().spawn(Arc::clone(self).run(dispatcher));
            });
        outcome.await
    }

    /// Pushes new values in order, and stops at the first batch that fails.
    pub(crate) async fn push(
        self: &Arc<Self>,
        end: End,
        values: Payloads,
        guard: Option<Arc<WriteGuard>>,
    ) -> Result<()> {
        self.write_batches(values, guard, |batch| Write::Push(end, batch)).await
    }

    /// Makes a write of each batch of `values` in turn, and stops at the first that fails.
    pub(in crate::tasks) async fn write_batches(
        self: &Arc<Self>,
        values: Payloads,
        guard: Option<Arc<WriteGuard>>,
        as_write: impl Fn(Payloads) -> Write,
    ) -> Result<()> {
        let mut stored = 0;
        for batch in batches(values, Vec::len) {
            let count = batch.len();
            self.write(as_write(batch), guard.clone())
                .await
                .map_err(|error| error.after_storing(stored, count))?;
            stored += count;
        }
        Ok(())
    }

    /// Checks a value that is to be offered later, and gives it in the form that fits the queue.
    pub(crate) async fn fit(&self, payload: Vec<u8>, guard: &WriteGuard) -> Result<Vec<u8>> {
        let Some(sample) = self.newest_values.read_now(Instant::now()).await else {
            return Ok(payload);
        };
        let mut write = Write::PushIfRoom(payload);
        guard.admit(&mut write, &sample, &self.store)?;
        Ok(write.payloads().concat())
    }

    async fn room_for(&self, write: &Write) -> Result<Option<Reservation>> {
        let lifecycle = self.store.lifecycle();
        let mut room = self.buffer.try_reserve(write);
        // An idle writer goes ahead without room: writes to a master that is away may hold all of
        // it, and must not stop a queue whose master is there.
        if room.is_none() && !self.batcher.is_idle() {
            let waiting = lifecycle.closing.run_until_cancelled(self.buffer.reserve(write));
            room = Box::pin(waiting).await.flatten();
        }
        lifecycle.ensure_open()?;
        Ok(room)
    }

    async fn run(self: Arc<Self>, mut dispatcher: Dispatcher<Waiting, Found>) {
        while let Some(batch) = next_batch(&mut dispatcher) {
            let since = dispatcher.start_of(&batch);
            let batch = self.keep_fitting(batch, since).await;
            if batch.is_empty() {
                continue;
            }
            let writes: Vec<_> = batch.iter().map(|(waiting, _)| &waiting.write).collect();
            let outcome =
                self.store.writes.apply(&writes, &self.receipt, self.min_replicas, since).await;
            if let Some(deadline) = Write::first_deadline(&writes, &self.store.clock) {
                // After an error too: the batch may have been stored.
                self.transfer.expect_deadline(deadline);
            }
            let is_shared = batch.len() > 1;
            match outcome {
                Ok(found) => self.confirm(batch, found),
                Err(error) => {
                    let retry_timeout = self.store.settings().retry_timeout;
                    self.refuse(dispatcher.fail(batch, &error, retry_timeout), &error);
                }
            }
            if is_shared {
                // Callers that were just woken can then join the next batch, which halves the calls.
                tokio::task::yield_now().await;
            }
        }
    }

    /// Refuses the writes that do not fit the queue. That is done here, and not by the callers, so that
    /// writes keep their order and go on when their futures are dropped.
    async fn keep_fitting(
        &self,
        mut batch: Batch<Waiting, Found>,
        since: Instant,
    ) -> Batch<Waiting, Found> {
        if batch.iter().all(|(waiting, _)| waiting.guard.is_none()) {
            return batch;
        }
        let (now, last) = (Instant::now(), self.newest_values.last());
        if let Some(sample) = &last {
            // The last sample can only admit writes. A refusal needs a new one, as the queue may
            // change.
            let passes = |waiting: &mut Waiting| {
                waiting.guard.as_ref().is_none_or(|guard| guard.trusts(sample, now))
                    && self.admit(waiting, sample).is_ok()
            };
            if batch.iter_mut().all(|(waiting, _)| passes(waiting)) {
                self.newest_values.refresh(sample, now);
                return batch;
            }
        }
        let Some(sample) = Box::pin(self.newest_values.read_now(since)).await.or(last) else {
            return batch;
        };
        let mut fitting = Vec::with_capacity(batch.len());
        for (mut call, caller) in batch {
            match self.admit(&mut call, &sample) {
                Ok(()) => fitting.push((call, caller)),
                Err(error) => {
                    self.refuse(vec![Failed { call, caller, error: error.clone() }], &error)
                }
            }
        }
        fitting
    }

    fn admit(&self, waiting: &mut Waiting, sample: &Arc<Sample>) -> Result<()> {
        if let Some(guard) = &waiting.guard
            && guard.admit(&mut waiting.write, sample, &self.store)?
        {
            // The guard has rewritten the payloads, and must not check them as its codec's again.
            waiting.guard = None;
        }
        Ok(())
    }

    fn confirm(&self, batch: Batch<Waiting, Found>, found: Vec<Found>) {
        let mut found = found.into_iter();
        let mut offered = 0;
        for (Waiting { write, .. }, caller) in batch {
            offered += write.entries().len();
            caller.answer(Ok(found.next().flatten()));
        }
        self.store.presence.mark_seen();
        Counter::Offered.add(self.store.name(), offered);
    }

    fn refuse(&self, failed: Vec<Failed<Waiting, Found>>, cause: &Error) {
        let queue = self.store.name();
        let mut unheard = 0;
        for Failed { call: Waiting { write, .. }, caller, error } in failed {
            // Whoever puts values back accounts for them.
            if !write.is_put_back() {
                Counter::WriteFailures.add(queue, write.values());
                self.store.lifecycle().note_unfinished(|unfinished| {
                    if error.may_have_applied() {
                        unfinished.in_doubt += write.values();
                    } else {
                        unfinished.not_stored += write.values();
                    }
                });
            }
            if !caller.answer(Err(error)) {
                unheard += write.values();
            }
        }
        if unheard > 0 {
            tracing::error!(queue, error = %cause, values = unheard, "a write failed after its caller had left");
        }
    }
}

fn next_batch(dispatcher: &mut Dispatcher<Waiting, Found>) -> Option<Batch<Waiting, Found>> {
    let mut values = 0;
    let mut bytes = 0;
    dispatcher.next_batch(|first, Waiting { write, .. }| {
        values += write.weight();
        bytes += write.bytes();
        first.write.shares_script_with(write) && values <= BATCH_VALUES && bytes <= BATCH_BYTES
    })
}

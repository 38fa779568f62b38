//! Applies offers and pushes exactly once.
//!
//! A batch has a number that its script records, so it can be sent again when its reply is lost.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use redis::Value;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;

use super::line::{Batch, Duty, Line};
use super::{Core, IfPending};
use crate::connection::{Fault, GRACE, Request, parse};
use crate::layout::entry::Digest;
use crate::layout::{self, BATCH_BYTES, BATCH_VALUES, End, scripts};
use crate::telemetry::Counter;
use crate::{Error, ErrorKind, Result};

/// A keyed offer costs several binary searches, so it counts as this many values.
const KEYED_WEIGHT: usize = 8;
const REPLICA_WAIT: Duration = Duration::from_secs(1);
/// About what a waiting call, and each of its values, takes in memory beside the encoded bytes.
const CALL_OVERHEAD: usize = 256;
const VALUE_OVERHEAD: usize = 48;

/// At most one batch's worth.
pub(super) enum Write {
    /// Deadlines and entries.
    Offer(Vec<(i64, Vec<u8>)>),
    Keyed {
        digest: Digest,
        deadline: i64,
        entry: Vec<u8>,
        if_pending: IfPending,
    },
    /// `returned` values came out of the list, and must go back even into a full Redis.
    Push {
        end: End,
        returned: bool,
        values: Vec<Vec<u8>>,
    },
}

impl Write {
    fn shares_script_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Push { end, returned, .. }, Self::Push { end: e, returned: r, .. }) => {
                (end, returned) == (e, r)
            }
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    fn is_returned(&self) -> bool {
        matches!(self, Self::Push { returned: true, .. })
    }

    fn values(&self) -> usize {
        if matches!(self, Self::Keyed { .. }) { 1 } else { self.weight().0 }
    }

    /// Values and bytes.
    fn weight(&self) -> (usize, usize) {
        match self {
            Self::Offer(entries) => {
                (entries.len(), entries.iter().map(|(_, entry)| entry.len()).sum())
            }
            Self::Keyed { entry, .. } => (KEYED_WEIGHT, entry.len()),
            Self::Push { values, .. } => (values.len(), values.iter().map(Vec::len).sum()),
        }
    }

    fn first_deadline(&self) -> Option<i64> {
        match self {
            Self::Offer(entries) => entries.iter().map(|(deadline, _)| *deadline).min(),
            Self::Keyed { deadline, .. } => Some(*deadline),
            Self::Push { .. } => None,
        }
    }

    fn append_to(&self, request: Request) -> Request {
        match self {
            Self::Offer(entries) => entries.iter().fold(request, Request::arg),
            Self::Keyed { digest, deadline, entry, if_pending } => {
                let word = if *if_pending == IfPending::Replace { "replace" } else { "keep" };
                request.arg(&digest[..]).arg(deadline).arg(entry).arg(word)
            }
            Self::Push { values, .. } => values.iter().fold(request, Request::arg),
        }
    }
}

struct Waiting {
    write: Write,
    _room: Option<OwnedSemaphorePermit>,
}

/// For a keyed offer, the deadline that was pending under its key.
type Reply = Option<i64>;

pub(super) struct Writer {
    receipt: String,
    line: Line<Waiting, Reply>,
}

impl Writer {
    pub(super) fn new(receipt: String) -> Self {
        Self { receipt, line: Line::default() }
    }
}

fn next_batch(duty: &mut Duty<Waiting, Reply>) -> Option<Batch<Waiting, Reply>> {
    let (mut values, mut bytes) = (0, 0);
    duty.next_batch(|first, Waiting { write, .. }| {
        let (more_values, more_bytes) = write.weight();
        (values, bytes) = (values + more_values, bytes + more_bytes);
        first.write.shares_script_with(write) && values <= BATCH_VALUES && bytes <= BATCH_BYTES
    })
}

impl Core {
    /// Once it has room in the client's write buffer, the write goes ahead even if this future is
    /// dropped.
    pub(super) async fn write(self: &Arc<Self>, write: Write) -> Result<Reply> {
        let since = Instant::now();
        let room = match write.is_returned() {
            true => None,
            false => self.room_for(&write).await?,
        };
        let outcome =
            self.writer_for(&write).line.join(Waiting { write, _room: room }, since, &|duty| {
                self.connection().spawn(Arc::clone(self).run_writer(duty));
            });
        outcome.await
    }

    fn writer_for(&self, write: &Write) -> &Writer {
        if write.is_returned() { &self.returner } else { &self.writer }
    }

    /// The wait needs no limit of its own: the calls that hold the room are older, and end first.
    async fn room_for(&self, write: &Write) -> Result<Option<OwnedSemaphorePermit>> {
        let (context, connection) = (&self.context, self.connection());
        let bytes = write.weight().1 + CALL_OVERHEAD + write.values() * VALUE_OVERHEAD;
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX).min(context.options.write_buffer);
        let room = match Arc::clone(&context.write_room).try_acquire_many_owned(bytes) {
            Ok(room) => Some(room),
            // The room may all be held for a master that is away, and this one may be there.
            Err(_) if self.writer.line.is_idle() => None,
            Err(_) => {
                let waiting = Arc::clone(&context.write_room).acquire_many_owned(bytes);
                Box::pin(connection.closing.run_until_cancelled(waiting)).await.and_then(Result::ok)
            }
        };
        connection.ensure_open().map(|()| room)
    }

    /// Pushes in order, and stops at the first batch that fails.
    pub(super) async fn push(
        self: &Arc<Self>,
        end: End,
        returned: bool,
        values: Vec<Vec<u8>>,
    ) -> Result<()> {
        let mut stored = 0;
        for values in layout::batches(values, Vec::len) {
            let count = values.len();
            self.write(Write::Push { end, returned, values })
                .await
                .map_err(|e| e.after_storing(stored, count))?;
            stored += count;
        }
        Ok(())
    }

    async fn run_writer(self: Arc<Self>, mut duty: Duty<Waiting, Reply>) {
        while let Some(batch) = next_batch(&mut duty) {
            let writes: Vec<_> = batch.iter().map(|(waiting, _)| &waiting.write).collect();
            let first_deadline = writes.iter().filter_map(|write| write.first_deadline()).min();
            let outcome = self.apply(&writes, first_deadline, duty.start_of(&batch)).await;
            let outcome = self.explain(outcome).await;
            if let Some(deadline) = first_deadline {
                // After an error too: the batch may have been stored.
                self.expect_deadline(deadline);
            }
            let is_shared = batch.len() > 1;
            match outcome {
                Ok(receipt) => self.confirm(batch, &receipt),
                Err(error) => self.refuse(&mut duty, batch, &error),
            }
            if is_shared {
                // Callers that were just woken can then join the next batch, which halves the calls.
                tokio::task::yield_now().await;
            }
        }
    }

    fn confirm(&self, batch: Batch<Waiting, Reply>, receipt: &str) {
        // The receipt is the batch's number, then a deadline for each keyed offer.
        let mut earlier = receipt.split(' ').skip(1);
        let mut offered = 0;
        for (Waiting { write, .. }, caller) in batch {
            if !matches!(write, Write::Push { .. }) {
                offered += write.values();
            }
            let deadline = earlier.next().and_then(|word| word.parse().ok()).filter(|at| *at >= 0);
            caller.answer(Ok(deadline));
        }
        Counter::Offered.add(&self.name, offered);
    }

    fn refuse(&self, duty: &mut Duty<Waiting, Reply>, batch: Batch<Waiting, Reply>, error: &Error) {
        let retry_timeout = self.connection().settings().retry_timeout;
        let mut unheard = 0;
        for (Waiting { write, .. }, caller, error) in duty.fail(batch, error, retry_timeout) {
            // Whoever puts values back accounts for them.
            if !write.is_returned() {
                Counter::WriteFailures.add(&self.name, write.values());
                self.context.note_unfinished(|unfinished| match error.may_have_applied() {
                    true => unfinished.in_doubt += write.values(),
                    false => unfinished.not_stored += write.values(),
                });
            }
            if !caller.answer(Err(error)) {
                unheard += write.values();
            }
        }
        if unheard > 0 {
            tracing::error!(queue = self.name, %error, values = unheard, "a write failed after its caller had left");
        }
    }

    async fn apply(
        &self,
        batch: &[&Write],
        first_deadline: Option<i64>,
        since: Instant,
    ) -> Result<String> {
        let (keys, connection) = (&self.keys, self.connection());
        let writer = batch.first().map_or(&self.writer, |write| self.writer_for(write));
        let receipt = &*writer.receipt;
        let lifetime = connection.settings().receipt_lifetime();
        let number = self.context.batches.fetch_add(1, Ordering::Relaxed);
        let numbered =
            |request: Request| request.arg(number).arg(lifetime).repeatable().since(since);

        let mut replicas = self.context.options.min_replicas;
        let request = match batch.first().copied() {
            Some(Write::Keyed { .. }) => {
                numbered(keys.pending_script(&scripts::OFFER_KEYED, &[receipt])).arg(&keys.channel)
            }
            Some(&Write::Push { end, returned, .. }) => {
                replicas = if returned { 0 } else { replicas };
                let request = numbered(keys.script(&scripts::PUSH, &[&keys.ready, receipt]));
                request.arg(end.word()).arg(if returned { "returned" } else { "new" })
            }
            _ => {
                let names = [&*keys.ready, &keys.pending, &keys.order, &keys.mode, receipt];
                numbered(keys.script(&scripts::OFFER, &names))
                    .arg(&keys.channel)
                    .arg(first_deadline)
            }
        };
        let weights = batch.iter().map(|write| write.weight());
        let (values, bytes) = weights.fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        let request = request.reserve(2 * values, bytes + 16 * values);
        let request = batch.iter().fold(request, |request, write| write.append_to(request));
        if replicas == 0 {
            return connection.call(request).await;
        }
        let attempt = |deadline| self.replicate(&request, replicas, deadline);
        parse(Box::pin(connection.retry(&request, attempt)).await?.reply).map_err(Error::uncertain)
    }

    /// `WAIT` blocks its socket, and covers only what was written on it.
    async fn replicate(
        &self,
        request: &Request,
        replicas: usize,
        deadline: Option<Instant>,
    ) -> Result<Value, Fault> {
        let connection = self.connection();
        let link = connection.check_out(self.keys.slot, deadline).await?;
        let reply = connection.exchange(&link, request, deadline).await?;

        let left = deadline.map_or(REPLICA_WAIT, |deadline| deadline - Instant::now());
        let longest = left.clamp(GRACE / 2, REPLICA_WAIT);
        let wait = Request::command("WAIT", self.keys.slot).arg(replicas).arg(longest.as_millis());
        let confirmed = match connection.exchange(&link, &wait.blocking(longest), deadline).await {
            Ok(count) => parse::<usize>(count).unwrap_or(0),
            Err(Fault::Refused(error)) => return Err(Fault::Refused(error.uncertain())),
            Err(fault) => return Err(Fault::Lost(fault.into())),
        };
        connection.check_in(link);
        if confirmed < replicas {
            let message = format_args!(
                "the master has the write, but only {confirmed} of {replicas} replicas"
            );
            return Err(Fault::Lost(Error::new(ErrorKind::NotReplicated, message)));
        }
        Ok(reply)
    }
}

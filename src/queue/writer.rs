//! Applies offers and pushes exactly once.
//!
//! A batch has a number that its script records, so it can be sent again when its reply is lost.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use redis::Value;
use tokio::time::sleep;

use super::line::{Caller, Line};
use super::{Core, IfPending};
use crate::connection::{Fault, Request, parse};
use crate::layout::entry::Digest;
use crate::layout::{self, BATCH_BYTES, BATCH_VALUES, End, scripts};
use crate::telemetry::Counter;
use crate::{Error, ErrorKind, Result};

/// A keyed offer costs several binary searches, so it counts as this many values.
const KEYED_WEIGHT: usize = 8;
const REPLICA_WAIT: Duration = Duration::from_secs(1);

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

/// The reply to a keyed offer is the deadline that was pending under its key.
type Job = (Write, Caller<Option<i64>>);

pub(super) struct Writer {
    receipt: String,
    line: Line<Write, Option<i64>>,
}

impl Writer {
    pub(super) fn new(receipt: String) -> Self {
        Self { receipt, line: Line::default() }
    }

    fn next_batch(&self) -> Option<Vec<Job>> {
        let (mut values, mut bytes) = (0, 0);
        self.line.next_batch(|first, write| {
            let (more_values, more_bytes) = write.weight();
            (values, bytes) = (values + more_values, bytes + more_bytes);
            first.shares_script_with(write) && values <= BATCH_VALUES && bytes <= BATCH_BYTES
        })
    }
}

impl Core {
    /// Once polled, the write goes ahead even if this future is dropped.
    pub(super) async fn write(self: &Arc<Self>, write: Write) -> Result<Option<i64>> {
        if !matches!(write, Write::Push { returned: true, .. }) {
            self.connection().ensure_open()?;
        }
        let outcome = self
            .writer
            .line
            .join(write, &|| drop(self.connection().spawn(Arc::clone(self).run_writer())));
        outcome.await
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

    async fn run_writer(self: Arc<Self>) {
        while let Some(batch) = self.writer.next_batch() {
            let first_deadline = batch.iter().filter_map(|(write, _)| write.first_deadline()).min();
            let outcome = self.explain(self.apply(&batch, first_deadline).await).await;
            if let Some(deadline) = first_deadline {
                // After an error too: the batch may have been stored.
                self.expect_deadline(deadline);
            }
            // The receipt is the batch's number, then a deadline for each keyed offer.
            let mut earlier = outcome.iter().flat_map(|receipt| receipt.split(' ').skip(1));
            let (mut offered, shared) = (0, batch.len() > 1);
            for (write, reply) in batch {
                let deadline =
                    earlier.next().and_then(|word| word.parse().ok()).filter(|at| *at >= 0);
                offered += match write {
                    Write::Offer(entries) => entries.len(),
                    Write::Keyed { .. } => 1,
                    Write::Push { .. } => 0,
                };
                reply.answer(outcome.as_ref().map(|_| deadline).map_err(Error::clone));
            }
            match outcome {
                Ok(_) => Counter::Offered.add(&self.name, offered),
                Err(error) => {
                    self.writer.line.turn_away(&error, self.connection().settings().retry_timeout)
                }
            }
            if shared {
                // Callers that were just woken can then join the next batch, which halves the calls.
                tokio::task::yield_now().await;
            }
        }
    }

    async fn apply(&self, batch: &[Job], first_deadline: Option<i64>) -> Result<String> {
        let (keys, receipt, connection) = (&self.keys, &*self.writer.receipt, self.connection());
        let settings = connection.settings();
        // The receipt must outlast the last attempt by a wide margin.
        let lifetime =
            (3 * (settings.retry_timeout + settings.response_timeout)).max(Duration::from_secs(60));
        let number = self.context.batches.fetch_add(1, Ordering::Relaxed);
        let numbered =
            |request: Request| request.arg(number).arg(lifetime.as_secs() * 1000).repeatable();

        let mut replicas = self.context.options.min_replicas;
        let request = match batch.first().map(|(write, _)| write) {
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
        let weights = batch.iter().map(|(write, _)| write.weight());
        let (values, bytes) = weights.fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        let request = request.reserve(2 * values, bytes + 16 * values);
        let request = batch.iter().fold(request, |request, (write, _)| write.append_to(request));
        if replicas == 0 {
            return connection.call(request).await;
        }
        parse(
            Box::pin(connection.retry(&request, || self.replicate(&request, replicas)))
                .await?
                .reply,
        )
    }

    /// `WAIT` blocks its socket, and covers only what was written on it.
    async fn replicate(&self, request: &Request, replicas: usize) -> Result<Value, Fault> {
        let connection = self.connection();
        let link = connection.check_out(self.keys.slot).await?;
        let patience = connection.patience(request);
        let reply = connection.exchange(&link, request, sleep(patience)).await?;

        let wait = Request::command("WAIT", self.keys.slot)
            .arg(replicas)
            .arg(REPLICA_WAIT.as_secs() * 1000);
        let confirmed =
            match connection.exchange(&link, &wait, sleep(patience + REPLICA_WAIT)).await {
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

//! Applies a batch of offers or pushes exactly once.

use std::sync::Arc;
use std::time::Duration;

use redis::Value;
use tokio::time::Instant;

use super::end::End;
use super::keyspace::Keyspace;
use super::receipt::Receipt;
use super::scripts;
use super::write::{IfPending, Write};
use crate::connection::{Fault, GRACE, Request, parse};
use crate::{Error, ErrorKind, Result};

const REPLICA_WAIT: Duration = Duration::from_secs(1);

pub(crate) struct Writes(pub(super) Arc<Keyspace>);

/// What a batch found.
pub(crate) struct Applied {
    /// For a batch of keyed offers: the deadline that was pending under each one's key.
    pub earlier_deadlines: Vec<Option<i64>>,
}

impl Writes {
    pub(crate) fn new_receipt(&self) -> Receipt {
        Receipt::new(Arc::clone(&self.0.receipts), &self.0.keys, self.0.connection.settings())
    }

    /// Applies writes that [share a script](Write::shares_script_with), and waits until `replicas`
    /// have them. The retry timeout counts from `since`. It works on a closing client too.
    pub(crate) async fn apply(
        &self,
        batch: &[&Write],
        receipt: &Receipt,
        replicas: usize,
        since: Instant,
    ) -> Result<Applied> {
        let request = self.request(batch, receipt).since(since);
        let outcome = match replicas {
            0 => self.0.connection.call::<String>(request).await,
            _ => Box::pin(self.call_and_replicate(&request, replicas)).await,
        };
        let reply = match outcome {
            Ok(reply) => reply,
            Err(error) => return Err(self.0.explain(error).await),
        };
        // The batch's number comes first.
        let deadline = |word: &str| word.parse().ok().filter(|deadline| *deadline >= 0);
        Ok(Applied { earlier_deadlines: reply.split(' ').skip(1).map(deadline).collect() })
    }

    fn request(&self, batch: &[&Write], receipt: &Receipt) -> Request {
        let keys = &self.0.keys;
        let push = |end: &End| {
            let request = self.0.script(&scripts::PUSH, &[&keys.ready, receipt.key()]);
            receipt.stamp(request).arg(end.word())
        };
        let request = match batch.first() {
            Some(Write::Push(end, _)) => push(end).arg("new"),
            Some(Write::PutBack(end, _)) => push(end).arg("returned"),
            Some(Write::Keyed { .. }) => {
                let request = self.0.pending_script(&scripts::OFFER_KEYED, &[receipt.key()]);
                receipt.stamp(request).arg(&keys.channel)
            }
            Some(Write::Offer(_)) | None => {
                let names = [&*keys.ready, &keys.pending, &keys.order, &keys.mode, receipt.key()];
                let request = receipt.stamp(self.0.script(&scripts::OFFER, &names));
                request.arg(&keys.channel).arg(Write::first_deadline(batch))
            }
        };
        let values: usize = batch.iter().map(|write| write.weight()).sum();
        let bytes: usize = batch.iter().map(|write| write.bytes()).sum();
        batch.iter().copied().fold(request.reserve(2 * values, bytes + 16 * values), append)
    }

    async fn call_and_replicate(&self, request: &Request, replicas: usize) -> Result<String> {
        let attempt = |deadline| self.replicate_once(request, replicas, deadline);
        parse(self.0.connection.retry(request, attempt).await?.reply).map_err(Error::uncertain)
    }

    /// `WAIT` blocks its socket, and covers only what was written on it.
    async fn replicate_once(
        &self,
        request: &Request,
        replicas: usize,
        deadline: Option<Instant>,
    ) -> Result<Value, Fault> {
        let connection = &self.0.connection;
        let link = connection.sockets.check_out(self.0.keys.slot, deadline).await?;
        let reply = connection.attempt_on(&link, request, deadline).await?;

        let left = deadline.map_or(REPLICA_WAIT, |deadline| deadline - Instant::now());
        let longest = left.clamp(GRACE / 2, REPLICA_WAIT);
        let wait =
            Request::command("WAIT", self.0.keys.slot).arg(replicas).arg(longest.as_millis());
        let confirmed = match connection.attempt_on(&link, &wait.blocking(longest), deadline).await
        {
            Ok(count) => parse::<usize>(count).unwrap_or(0),
            Err(Fault::Refused(error)) => return Err(Fault::Refused(error.uncertain())),
            Err(fault) => return Err(Fault::Lost(fault.into())),
        };
        connection.sockets.check_in(link);
        if confirmed < replicas {
            let message = format_args!(
                "the master has the write, but only {confirmed} of {replicas} replicas"
            );
            return Err(Fault::Lost(Error::new(ErrorKind::NotReplicated, message)));
        }
        Ok(reply)
    }
}

fn append(request: Request, write: &Write) -> Request {
    match write {
        Write::Offer(entries) => {
            entries.iter().fold(request, |request, it| request.arg(it.deadline).arg(&it.member))
        }
        Write::Keyed { digest, entry, if_pending } => {
            let word = if *if_pending == IfPending::Replace { "replace" } else { "keep" };
            request.arg(&digest[..]).arg(entry.deadline).arg(&entry.member).arg(word)
        }
        Write::Push(_, payloads) | Write::PutBack(_, payloads) => {
            payloads.iter().fold(request, Request::arg)
        }
    }
}

//! Applies a batch of offers or pushes exactly once.

use std::sync::Arc;

use tokio::time::Instant;

use super::kinds::Write;
use super::receipt::Receipt;
use crate::connection::{Request, parse};
use crate::host;
use crate::store::context::Context;
use crate::store::ready::end::End;
use crate::store::redis_clock::RedisClock;
use crate::{Error, Result};

script! {
    Offer<'a> runs offer.lua
    shared [receipt]
    keys [ready, pending, order, drop_mode]
    given_keys [receipt]
    args { batch: u64, lifetime: u64, channel: &'a str, first_deadline: i64 }
    last_args entries
}

script! {
    OfferKeyed<'a> runs offer_keyed.lua
    shared [history, preflight, receipt, read_batch, pending, binary_search, locate, remove_positions, remove_from_order_list, entry]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes, controls, history]
    given_keys [ready, receipt]
    args { host: &'a str, batch: u64, lifetime: u64, channel: &'a str }
    last_args offers
}

script! {
    Push<'a> runs push.lua
    shared [history, receipt, room]
    local ["../ready/notes/ready_notes"]
    keys [ready, controls, history, ready_notes]
    given_keys [receipt]
    last_keys counters
    args { host: &'a str, now: i64, batch: u64, lifetime: u64, side: &'a str, origin: &'a str }
    last_args values
}

script! {
    PushIfRoom<'a> runs push_if_room.lua
    shared [history, receipt, room]
    local ["../ready/notes/ready_notes"]
    keys [ready, controls, history, ready_notes]
    given_keys [receipt]
    last_keys counters
    args { host: &'a str, now: i64, batch: u64, lifetime: u64 }
    last_args values
}

pub(crate) struct Writes(pub(in crate::store) Arc<Context>);

/// What one write found. For a keyed offer, the deadline that was pending under its key. For a push
/// into a bounded queue, the room that it left, or `None` if it found none.
pub(crate) type Found = Option<i64>;

impl Writes {
    pub(crate) fn new_receipt(&self) -> Receipt {
        Receipt::new(Arc::clone(&self.0.receipts), &self.0.keys, self.0.connection.settings())
    }

    /// Applies writes that [share a script](Write::shares_script_with), and waits for `replicas` as
    /// [`replicate`](crate::connection::Connection::replicate) does. The retry timeout counts from
    /// `since`. It works on a closing client too.
    pub(crate) async fn apply(
        &self,
        batch: &[&Write],
        receipt: &Receipt,
        replicas: Option<usize>,
        since: Instant,
    ) -> Result<Vec<Found>> {
        let clock = RedisClock(Arc::clone(&self.0));
        if batch.iter().flat_map(|write| write.entries()).any(|it| it.deadline.is_provisional()) {
            clock.ensure_read(since).await?;
        }
        if batch.iter().any(|write| write.entries().is_empty()) {
            self.0.find_counters(since).await?;
        }
        let mut found = self.apply_once(batch, receipt, replicas, since).await?;
        // Keyed offers read the entries that they meet, so their script ends early at large ones.
        while matches!(batch.get(found.len()), Some(Write::Keyed { .. })) && !found.is_empty() {
            let more = self.apply_once(&batch[found.len()..], receipt, replicas, since).await;
            found.extend(more.map_err(Error::uncertain)?);
        }
        Ok(found)
    }

    async fn apply_once(
        &self,
        batch: &[&Write],
        receipt: &Receipt,
        replicas: Option<usize>,
        since: Instant,
    ) -> Result<Vec<Found>> {
        let request = self.request(batch, receipt, &RedisClock(Arc::clone(&self.0))).since(since);
        let reply: String = match self.0.connection.replicate(&request, replicas).await {
            Ok(answer) => parse(answer.reply).map_err(Error::uncertain)?,
            Err(error) => return Err(self.0.explain(error).await),
        };
        // The batch's number comes first.
        let found = |word: &str| word.parse().ok().filter(|number| *number >= 0);
        Ok(reply.split(' ').skip(1).map(found).collect())
    }

    fn request(&self, writes: &[&Write], receipt: &Receipt, clock: &RedisClock) -> Request {
        let (keys, channel) = (&self.0.keys, &self.0.keys.channel);
        let (receipt, batch, lifetime) = receipt.next_batch();
        let push = |end: &End, origin| {
            let counters = self.0.counters();
            Push {
                host: host::name(),
                now: crate::clock::now(),
                receipt,
                counters,
                batch,
                lifetime,
                side: end.word(),
                origin,
            }
            .request(keys)
        };
        let request = match writes.first() {
            Some(Write::Push(end, _)) => push(end, "new"),
            Some(Write::PutBack(end, _)) => push(end, "returned"),
            Some(Write::PushIfRoom(_)) => PushIfRoom {
                host: host::name(),
                now: crate::clock::now(),
                receipt,
                counters: self.0.counters(),
                batch,
                lifetime,
            }
            .request(keys),
            Some(Write::Keyed { .. }) => {
                let ready = self.0.destination();
                OfferKeyed { host: host::name(), ready, receipt, batch, lifetime, channel }
                    .request(keys)
            }
            Some(Write::Offer(_)) | None => {
                let first_deadline = Write::first_deadline(writes, clock).unwrap_or(0);
                Offer { receipt, batch, lifetime, channel, first_deadline }.request(keys)
            }
        };
        let values: usize = writes.iter().map(|write| write.weight()).sum();
        let bytes: usize = writes.iter().map(|write| write.bytes()).sum();
        let request = request.repeatable().reserve(2 * values, bytes + 16 * values);
        writes.iter().fold(request, |request, write| append(request, write, clock))
    }
}

fn append(request: Request, write: &Write, clock: &RedisClock) -> Request {
    match write {
        Write::Offer(entries) => entries
            .iter()
            .fold(request, |request, it| request.arg(clock.score(it.deadline)).arg(&it.member)),
        Write::Keyed { digest, entry, if_pending } => {
            let request = request.arg(&digest[..]).arg(clock.score(entry.deadline));
            request.arg(&entry.member).arg(if_pending.word())
        }
        Write::PushIfRoom(payload) => request.arg(payload),
        Write::Push(_, payloads) | Write::PutBack(_, payloads) => {
            payloads.iter().fold(request, Request::arg)
        }
    }
}

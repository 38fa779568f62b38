//! Whether a queue is there, and which of many queues have something for a worker.
//!
//! Redis deletes a list or a set when it empties, so an idle queue has no key of Redisson's. A client
//! that meets a value therefore marks its queue as *seen*, for a scan to find.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::future::{BoxFuture, try_join_all};

use crate::connection::{Connection, Request, parse};
use crate::store::context::Context;
use crate::store::keys::Keys;
use crate::{Error, Result, clock};

/// A queue stays seen for this long after its last value.
const SEEN_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
/// A client marks a queue again after so many milliseconds.
const MARK_INTERVAL: i64 = 24 * 3600 * 1000;
/// The most queues that one `EXISTS` asks about.
const QUEUES_AT_ONCE: usize = 512;
/// Queues of which some have a key are asked about again in so many parts.
const PARTS: usize = 8;

pub(crate) struct Presence(pub(in crate::store) Arc<Context>);

/// What to look for in many queues.
#[derive(Clone, Copy)]
pub(crate) enum Sought {
    ReadyValues,
    /// Also a value that a `BLMOVE` has moved, whose reply may still be on its way.
    ReadyValuesOrInbox,
    ReadyOrPendingValues,
    /// Values that some worker has claimed or is about to.
    Jobs,
    JobsOrDeadLetters,
}

impl Sought {
    fn keys(self, keys: &Keys) -> impl Iterator<Item = &String> {
        let Keys { ready, pending, inbox, due, dead, .. } = keys;
        let sought = match self {
            Self::ReadyValues => [Some(ready), None, None],
            Self::ReadyValuesOrInbox => [Some(ready), Some(inbox), None],
            Self::ReadyOrPendingValues => [Some(ready), Some(pending), None],
            Self::Jobs => [Some(inbox), Some(due), None],
            Self::JobsOrDeadLetters => [Some(inbox), Some(due), Some(dead)],
        };
        sought.into_iter().flatten()
    }
}

impl Presence {
    /// Marks the queue as seen, in the background. Nearly always this only reads the clock.
    pub(crate) fn mark_seen(&self) {
        let (now, marked_at) = (clock::now(), &self.0.marked_at);
        let is_fresh = |time: i64| now.saturating_sub(time) < MARK_INTERVAL;
        if is_fresh(marked_at.load(Ordering::Relaxed))
            || is_fresh(marked_at.swap(now, Ordering::Relaxed))
        {
            return;
        }
        let queue = Arc::clone(&self.0);
        self.0.connection.lifecycle.spawn_note(async move {
            let request = queue.command("SET", &queue.keys.seen).arg("");
            let outcome =
                queue.connection.attempt(&request.arg("EX").arg(SEEN_FOR.as_secs())).await;
            // A user who may not write the key must not try for every value.
            if outcome.map_err(Error::from).is_err_and(|error| error.is_outage()) {
                queue.marked_at.store(0, Ordering::Relaxed);
            }
        });
    }

    /// Whether the queue has any key, or has been seen.
    pub(crate) async fn exists(&self) -> Result<bool> {
        let keys = &self.0.keys;
        let request = self.0.query("EXISTS", &keys.seen).arg(&keys.capacity);
        let request = keys.types().into_iter().fold(request, |request, (key, _)| request.arg(key));
        Ok(self.0.call::<usize>(request).await? > 0)
    }

    /// The queues that one command can ask about, as lists of positions in `queues`.
    pub(crate) fn batches(queues: &[&Self]) -> Vec<Vec<usize>> {
        let is_cluster = queues.first().is_some_and(|it| it.0.connection.topology.is_cluster());
        let slot = |at: &usize| if is_cluster { queues[*at].0.keys.slot } else { 0 };
        let mut positions: Vec<_> = (0..queues.len()).collect();
        positions.sort_by_key(slot);
        let of_one_slot = positions.chunk_by(|one, other| slot(one) == slot(other));
        of_one_slot.flat_map(|it| it.chunks(QUEUES_AT_ONCE)).map(<[usize]>::to_vec).collect()
    }

    /// The positions, counted from `offset`, of those that have what is `sought`, among the queues of
    /// one of the [`batches`](Self::batches). While none has, this costs one `EXISTS`. A queue that Redis
    /// refuses to tell of is among them, so that the caller's next call on it learns why. It fails only
    /// in an outage.
    pub(crate) fn which_have<'a>(
        queues: &'a [&'a Self],
        offset: usize,
        sought: Sought,
    ) -> BoxFuture<'a, Result<Vec<usize>>> {
        Box::pin(async move {
            let Some(Self(first)) = queues.first() else { return Ok(Vec::new()) };
            let keys = queues.iter().flat_map(|queue| sought.keys(&queue.0.keys));
            let request = keys.fold(Request::command("EXISTS", first.keys.slot), Request::arg);
            match count(&first.connection, &request).await {
                Ok(0) => Ok(Vec::new()),
                Err(error) if error.is_outage() => Err(error),
                _ if queues.len() == 1 => Ok(vec![offset]),
                _ => {
                    let size = queues.len().div_ceil(PARTS);
                    let ask = |(at, part)| Self::which_have(part, offset + at * size, sought);
                    Ok(try_join_all(queues.chunks(size).enumerate().map(ask)).await?.concat())
                }
            }
        })
    }
}

async fn count(connection: &Connection, request: &Request) -> Result<usize> {
    parse(connection.attempt(request).await?)
}

//! One call of [`ByKey`](super::ByKey) on one queue. It goes through the states in the order in which a
//! value does, so that a value which moves forward meanwhile is not missed.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;

use futures::TryStreamExt;
use futures::future::join_all;

use super::{Changed, Matches};
use crate::Result;
use crate::codec::CodecError;
use crate::job_id::JobId;
use crate::queue::DelayedQueue;
use crate::queue::undecoded::Undecoded;
use crate::store::{BATCH_VALUES, Change, Delivered, Removal, Whereabouts, change_retries, entry};
use crate::tasks::{Candidate, DeliveredSearch, Digester, Index, Query};

pub(crate) type KeyOf<T, K> = Arc<dyn Fn(&T) -> K + Send + Sync>;

/// A queue, and what finds its values by key.
pub(super) struct KeyedQueue<T, K> {
    pub delayed: DelayedQueue<T>,
    key_of: KeyOf<T, K>,
    index: Index,
    delivered: DeliveredSearch,
}

impl<T: 'static, K: Hash + 'static> KeyedQueue<T, K> {
    pub fn new(delayed: &DelayedQueue<T>, key_of: &KeyOf<T, K>, hasher: &RandomState) -> Self {
        let (codec, key_of_value, hasher) =
            (delayed.ready.shared_codec(), Arc::clone(key_of), hasher.clone());
        let digester: Digester = Arc::new(move |payload, digests| {
            let digest =
                || codec.decode(payload).ok().map(|value| hasher.hash_one(key_of_value(&value)));
            let digest = catch_unwind(AssertUnwindSafe(digest)).ok().flatten();
            digests.extend(digest);
            digest.is_some()
        });
        let store = &delayed.tasks().store;
        Self {
            delayed: delayed.clone(),
            key_of: Arc::clone(key_of),
            index: Index::new(store, Arc::clone(&digester)),
            delivered: DeliveredSearch::new(store, digester),
        }
    }
}

pub(super) struct Search<'s, T, K, Q: ?Sized> {
    pub queue: &'s KeyedQueue<T, K>,
    pub key: &'s Q,
    pub digest: u64,
    pub undecoded: &'s Undecoded,
}

impl<T: 'static, K: Borrow<Q>, Q: Eq + ?Sized> Search<'_, T, K, Q> {
    pub async fn find(&self, matches: &mut Matches<T>) -> Result<()> {
        let delayed = &self.queue.delayed;
        let locators: Vec<_> = self.pending().await?.iter().map(Candidate::locator).collect();
        for row in delayed.store().pending.look_up_all(&locators).await? {
            matches.pending.extend(row.and_then(|row| delayed.decode_row(&row)).transpose()?);
        }
        for Delivered { payload, whereabouts } in self.delivered().await? {
            let list = match whereabouts {
                Whereabouts::Ready | Whereabouts::InLine(_) => &mut matches.ready,
                Whereabouts::Retrying(_) => &mut matches.retrying,
                Whereabouts::Running => &mut matches.running,
            };
            list.push(delayed.ready.decode(payload)?);
        }
        Ok(())
    }

    /// Adds to `changed` as it goes, so that the counts are right after an error too.
    pub async fn change(&self, change: Change, changed: &mut Changed) -> Result<()> {
        // An early delivery goes the other way. Otherwise a worker could start on a value that this call has
        // made ready, and the call would count it as too late.
        if change == Change::Deliver {
            self.change_delivered(change, changed).await?;
            return self.change_pending(change, changed).await;
        }
        self.change_pending(change, changed).await?;
        self.change_delivered(change, changed).await
    }

    async fn change_pending(&self, change: Change, changed: &mut Changed) -> Result<()> {
        let mut tried = HashSet::new();
        loop {
            let mut found = self.pending().await?;
            found.retain(|entry| tried.insert(entry.member.clone()));
            let mut has_missed = false;
            for batch in found.chunks(BATCH_VALUES) {
                let outcomes =
                    join_all(batch.iter().map(|entry| self.change_entry(change, entry))).await;
                changed.pending += outcomes.iter().filter(|it| matches!(it, Ok(true))).count();
                for outcome in outcomes {
                    has_missed |= !outcome?;
                }
            }
            // An entry that has gone meanwhile may have been replaced by a keyed offer.
            if !has_missed {
                return Ok(());
            }
        }
    }

    /// Says whether the entry was still pending.
    async fn change_entry(&self, change: Change, entry: &Candidate) -> Result<bool> {
        let delayed = &self.queue.delayed;
        let removal = match change {
            Change::Cancel => Removal::Cancel,
            Change::Deliver => Removal::Deliver,
            Change::Reschedule(deadline) => {
                return delayed.set_deadline(entry.locator(), deadline).await;
            }
        };
        let was_pending = delayed.tasks().canceller.remove(removal, entry.locator()).await?;
        if was_pending {
            self.queue.index.note_removed(entry);
        }
        Ok(was_pending)
    }

    async fn change_delivered(&self, change: Change, changed: &mut Changed) -> Result<()> {
        let ready = &self.queue.delayed.store().ready;
        let mut found = self.delivered().await?;
        // A cancel gives the next job with its order key its turn, so those go from last to first.
        if change == Change::Cancel {
            let ready_ones =
                found.iter().take_while(|it| it.whereabouts == Whereabouts::Ready).count();
            found[ready_ones..].reverse();
        }
        for Delivered { payload, whereabouts } in found {
            match (whereabouts, change) {
                (Whereabouts::Ready | Whereabouts::InLine(_), Change::Deliver) => {}
                (Whereabouts::InLine(id), Change::Cancel)
                    if self.change_retry(change, &id).await? =>
                {
                    changed.ready += 1
                }
                (Whereabouts::Ready, Change::Cancel) if ready.remove(&payload).await? => {
                    changed.ready += 1
                }
                (Whereabouts::Retrying(id), _) if self.change_retry(change, &id).await? => {
                    changed.retrying += 1
                }
                _ => changed.too_late += 1,
            }
        }
        Ok(())
    }

    /// Says whether the job was still waiting for its retry.
    async fn change_retry(&self, change: Change, id: &[u8]) -> Result<bool> {
        let mut count = 0;
        change_retries(self.queue.delayed.store(), &[JobId(id.to_vec())], change, &mut count)
            .await?;
        Ok(count > 0)
    }

    /// All pending entries that have the key.
    async fn pending(&self) -> Result<Vec<Candidate>> {
        let query = Query { digests: vec![self.digest], most: BATCH_VALUES, needs_all: true };
        let mut answer = self.queue.index.look_up(query).await?;
        let has_key =
            |member: &[u8]| entry::unpack(member).is_some_and(|(_, payload)| self.has_key(payload));
        if answer.is_complete {
            answer.candidates.retain(|entry| has_key(&entry.member));
            return Ok(answer.candidates);
        }
        self.queue.index.note_scan(false);
        let mut found = Vec::new();
        let mut steps = pin!(self.queue.delayed.store().pending.scan(None));
        while let Some(rows) = steps.try_next().await? {
            found.extend(
                rows.into_iter()
                    .map(|row| row.member)
                    .filter(|it| has_key(it))
                    .map(Candidate::scanned),
            );
        }
        // The scan meets an entry twice if it is rescheduled meanwhile.
        let mut met = HashSet::new();
        found.retain(|entry| met.insert(entry.member.clone()));
        Ok(found)
    }

    async fn delivered(&self) -> Result<Vec<Delivered>> {
        let mut found = self.queue.delivered.find(self.digest).await?;
        found.retain(|value| self.has_key(&value.payload));
        Ok(found)
    }

    /// A payload for which that cannot be told is noted, and makes the call fail in the end.
    fn has_key(&self, payload: &[u8]) -> bool {
        let outcome = self.queue.delayed.ready.try_decode(payload).and_then(|value| {
            let has_key = || (self.queue.key_of)(&value).borrow() == self.key;
            catch_unwind(AssertUnwindSafe(has_key))
                .map_err(|_| CodecError::new("the key function panicked"))
        });
        outcome.inspect_err(|cause| self.undecoded.add(cause, payload)).unwrap_or(false)
    }
}

//! Tells which values of a file a queue still has.
//!
//! A value loses its id when it becomes ready, so then only its bytes are left to go by.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use futures::TryStreamExt;

use super::scan;
use crate::Result;
use crate::store::{PackedKind, PackedValue, Store, entry};

/// The lowest bit of a hash. It is set once a value of the file has been matched with that hash.
const MATCHED: u64 = 1;

/// Hashes of the queue's values: one of eight bytes for each, and two for a job or a keyed value.
#[derive(Default)]
pub(super) struct ExistingValues {
    hasher: RandomState,
    /// Sorted.
    hashes: Vec<u64>,
    /// By the hash of each job's payload, the file's values that have been matched with a job by
    /// their bytes alone. A file lists its jobs last, so a later line may turn out to be that job.
    /// The queue then lacks the earlier value after all.
    matched_with_jobs: HashMap<u64, VecDeque<PackedValue>>,
}

/// How a value of the file was found in the queue.
pub(super) enum Match {
    /// By its id. A keyed value has an id that comes from its key.
    Same,
    /// By its id, as a job. That job had been matched by its bytes with this earlier value of the
    /// file, which the queue therefore lacks.
    SameInPlaceOf(PackedValue),
    /// By its bytes alone, so it may be another value.
    Equal,
    /// Its key has another value.
    Conflict,
}

impl ExistingValues {
    pub(super) async fn read(store: &Arc<Store>) -> Result<Self> {
        let mut existing = Self::default();
        let mut steps = scan::packed_values(store);
        while let Some(values) = steps.try_next().await? {
            for value in values {
                // No value becomes pending again, so a pending one is known by its id or not at all.
                let bytes = existing.by_bytes(&value).filter(|_| value.kind != PackedKind::Pending);
                let hashes = [existing.by_id(&value), existing.by_key(&value), bytes];
                existing.hashes.extend(hashes.into_iter().flatten());
                if let Some(bytes) = bytes.filter(|_| value.kind != PackedKind::Ready) {
                    existing.matched_with_jobs.entry(bytes).or_default();
                }
            }
        }
        existing.hashes.sort_unstable();
        Ok(existing)
    }

    /// Looks for a value of the file in the queue. Each of the queue's values is matched only once.
    pub(super) fn find(&mut self, value: &PackedValue) -> Option<Match> {
        if self.hashes.is_empty() {
            return None;
        }
        let bytes = self.by_bytes(value);
        if self.mark_matched(self.by_id(value)) {
            let is_free = value.kind == PackedKind::Pending || self.mark_matched(bytes);
            let earlier =
                bytes.filter(|_| !is_free).and_then(|it| self.matched_with_jobs.get_mut(&it));
            return Some(
                earlier.and_then(VecDeque::pop_front).map_or(Match::Same, Match::SameInPlaceOf),
            );
        }
        if self.mark_matched(self.by_key(value)) {
            return Some(Match::Conflict);
        }
        if !self.mark_matched(bytes) {
            return None;
        }
        if let Some(matched) = bytes.and_then(|bytes| self.matched_with_jobs.get_mut(&bytes)) {
            matched.push_back(value.clone());
        }
        Some(Match::Equal)
    }

    /// Marks one unmatched copy of `hash` as matched. Returns false if there is none.
    fn mark_matched(&mut self, hash: Option<u64>) -> bool {
        let Some(hash) = hash else { return false };
        // The last of several equal ones, so that marking it keeps the order.
        let last = self.hashes.partition_point(|other| *other <= hash).checked_sub(1);
        let found = last.map(|at| &mut self.hashes[at]).filter(|other| **other == hash);
        found.map(|other| *other |= MATCHED).is_some()
    }

    fn by_id(&self, value: &PackedValue) -> Option<u64> {
        match value.kind {
            PackedKind::Ready => None,
            PackedKind::Retry | PackedKind::Dead => Some(self.hash(&value.name, &[])),
            _ => Some(self.hash(&entry::lasting_id(&value.body), value.payload())),
        }
    }

    fn by_key(&self, value: &PackedValue) -> Option<u64> {
        let is_keyed = value.kind == PackedKind::Pending && !value.name.is_empty();
        is_keyed.then(|| self.hash(&value.name, &[]))
    }

    fn by_bytes(&self, value: &PackedValue) -> Option<u64> {
        (value.kind != PackedKind::Junk).then(|| self.hash(&[], value.payload()))
    }

    fn hash(&self, id: &[u8], payload: &[u8]) -> u64 {
        self.hasher.hash_one((id, payload)) & !MATCHED
    }
}

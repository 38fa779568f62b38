//! Tells which values of a file a queue still has.
//!
//! A value loses its id when it becomes ready, so then only its bytes are left to go by.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use futures::TryStreamExt;

use super::scan;
use crate::Result;
use crate::store::entry;
use crate::store::{PackedKind, PackedValue, Store};

/// The lowest bit of a hash, which is set once a value of the file has been taken for it.
const MATCHED: u64 = 1;

/// The queue's values, at eight bytes each, and more for a job or a keyed value.
#[derive(Default)]
pub(super) struct Present {
    hasher: RandomState,
    /// Sorted.
    hashes: Vec<u64>,
    /// For the bytes of each job, the file's values that have been matched by those bytes. The file
    /// has its jobs last, and one of them may turn out to be that job.
    matched_with_jobs: HashMap<u64, VecDeque<PackedValue>>,
}

/// How a value of the file was found in the queue.
pub(super) enum Match {
    /// By its id or its key.
    Same,
    /// By its id, as a job that had been taken for this earlier value, which the queue so lacks.
    SameInPlaceOf(PackedValue),
    /// By its bytes alone, so it may be another value.
    Equal,
    /// Its key has another value.
    Conflict,
}

impl Present {
    pub(super) async fn read(store: &Arc<Store>) -> Result<Self> {
        let mut present = Self::default();
        let mut steps = scan::parcels(store);
        while let Some(parcels) = steps.try_next().await? {
            for parcel in parcels {
                // No value becomes pending again, so a pending one is known by its id or not at all.
                let bytes =
                    present.by_bytes(&parcel).filter(|_| parcel.kind != PackedKind::Pending);
                let hashes = [present.by_id(&parcel), present.by_key(&parcel), bytes];
                present.hashes.extend(hashes.into_iter().flatten());
                if let Some(bytes) = bytes.filter(|_| parcel.kind != PackedKind::Ready) {
                    present.matched_with_jobs.entry(bytes).or_default();
                }
            }
        }
        present.hashes.sort_unstable();
        Ok(present)
    }

    /// Each of the queue's values answers for one parcel only.
    pub(super) fn find(&mut self, parcel: &PackedValue) -> Option<Match> {
        if self.hashes.is_empty() {
            return None;
        }
        let bytes = self.by_bytes(parcel);
        if self.take(self.by_id(parcel)) {
            let is_free = parcel.kind == PackedKind::Pending || self.take(bytes);
            let earlier =
                bytes.filter(|_| !is_free).and_then(|it| self.matched_with_jobs.get_mut(&it));
            return Some(
                earlier.and_then(VecDeque::pop_front).map_or(Match::Same, Match::SameInPlaceOf),
            );
        }
        if self.take(self.by_key(parcel)) {
            return Some(Match::Conflict);
        }
        if !self.take(bytes) {
            return None;
        }
        if let Some(matched) = bytes.and_then(|bytes| self.matched_with_jobs.get_mut(&bytes)) {
            matched.push_back(parcel.clone());
        }
        Some(Match::Equal)
    }

    fn take(&mut self, hash: Option<u64>) -> bool {
        let Some(hash) = hash else { return false };
        // The last of several equal ones, so that marking it keeps the order.
        let last = self.hashes.partition_point(|other| *other <= hash).checked_sub(1);
        let found = last.map(|at| &mut self.hashes[at]).filter(|other| **other == hash);
        found.map(|other| *other |= MATCHED).is_some()
    }

    fn by_id(&self, parcel: &PackedValue) -> Option<u64> {
        match parcel.kind {
            PackedKind::Ready => None,
            PackedKind::Retry | PackedKind::Dead => Some(self.hash(&parcel.name, &[])),
            _ => Some(self.hash(&entry::lasting_id(&parcel.body), parcel.payload())),
        }
    }

    fn by_key(&self, parcel: &PackedValue) -> Option<u64> {
        let is_keyed = parcel.kind == PackedKind::Pending && !parcel.name.is_empty();
        is_keyed.then(|| self.hash(&parcel.name, &[]))
    }

    fn by_bytes(&self, parcel: &PackedValue) -> Option<u64> {
        (parcel.kind != PackedKind::Junk).then(|| self.hash(&[], parcel.payload()))
    }

    fn hash(&self, id: &[u8], payload: &[u8]) -> u64 {
        self.hasher.hash_one((id, payload)) & !MATCHED
    }
}

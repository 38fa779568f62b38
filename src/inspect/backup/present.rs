//! Tells which values of a file a queue still has.
//!
//! A value loses its id when it becomes ready, so then only its bytes are left to go by.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use futures::TryStreamExt;

use super::walk;
use crate::Result;
use crate::store::{Parcel, ParcelKind, Store, entry};

/// The lowest bit of a hash, which is set once a value of the file has been taken for it.
const MATCHED: u64 = 1;

/// The queue's values, at eight bytes each, and sixteen for a job.
#[derive(Default)]
pub(super) struct Present {
    hasher: RandomState,
    /// Sorted.
    hashes: Vec<u64>,
}

/// How a value of the file was found in the queue.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Match {
    /// By its id or its key.
    Same,
    /// By its bytes alone, so it may be another value.
    Equal,
}

impl Present {
    pub(super) async fn read(store: &Arc<Store>) -> Result<Self> {
        let mut present = Self::default();
        let mut steps = walk::parcels(store);
        while let Some(parcels) = steps.try_next().await? {
            for parcel in parcels {
                // No value becomes pending again, so a pending one is known by its id or not at all.
                let bytes =
                    present.by_bytes(&parcel).filter(|_| parcel.kind != ParcelKind::Pending);
                present.hashes.extend(present.by_id(&parcel).into_iter().chain(bytes));
            }
        }
        present.hashes.sort_unstable();
        Ok(present)
    }

    /// Each of the queue's values answers for one parcel only.
    pub(super) fn find(&mut self, parcel: &Parcel) -> Option<Match> {
        if self.hashes.is_empty() {
            return None;
        }
        if self.take(self.by_id(parcel)) {
            if parcel.kind != ParcelKind::Pending {
                self.take(self.by_bytes(parcel));
            }
            return Some(Match::Same);
        }
        self.take(self.by_bytes(parcel)).then_some(Match::Equal)
    }

    fn take(&mut self, hash: Option<u64>) -> bool {
        let Some(hash) = hash else { return false };
        // The last of several equal ones, so that marking it keeps the order.
        let last = self.hashes.partition_point(|other| *other <= hash).checked_sub(1);
        let found = last.map(|at| &mut self.hashes[at]).filter(|other| **other == hash);
        found.map(|other| *other |= MATCHED).is_some()
    }

    fn by_id(&self, parcel: &Parcel) -> Option<u64> {
        match parcel.kind {
            ParcelKind::Ready => None,
            _ if !parcel.name.is_empty() => Some(self.hash(&parcel.name, &[])),
            _ => Some(self.hash(&entry::lasting_id(&parcel.body), parcel.payload())),
        }
    }

    fn by_bytes(&self, parcel: &Parcel) -> Option<u64> {
        (parcel.kind != ParcelKind::Junk).then(|| self.hash(&[], parcel.payload()))
    }

    fn hash(&self, id: &[u8], payload: &[u8]) -> u64 {
        self.hasher.hash_one((id, payload)) & !MATCHED
    }
}

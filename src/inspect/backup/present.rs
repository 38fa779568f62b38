//! Tells which values of a file a queue still has, where no id can tell it.
//!
//! A value gets or loses its id as it moves on from pending, so only its bytes are left to go by.

use std::hash::{BuildHasher, RandomState};

use futures::TryStreamExt;

use crate::inspect::inspector::Inspector;
use crate::inspect::list::State;
use crate::store::{Parcel, ParcelKind};
use crate::{Result, clock};

/// The lowest bit of a hash, which is set once a value of the file has been taken for it.
const MATCHED: u64 = 1;

/// The queue's values that are no longer pending, at eight bytes each.
#[derive(Default)]
pub(super) struct Present {
    hasher: RandomState,
    /// Sorted.
    hashes: Vec<u64>,
}

impl Present {
    pub(super) async fn read(inspector: &Inspector, queue: &str) -> Result<Self> {
        let mut present = Self::default();
        for state in [State::Ready, State::InFlight, State::Dead] {
            let mut listing = inspector.list(queue, state)?;
            while let Some(item) = listing.try_next().await? {
                present.hashes.push(present.hash(&item.payload));
            }
        }
        present.hashes.sort_unstable();
        Ok(present)
    }

    /// Whether the queue has `parcel`. Each of its values answers for one parcel only.
    pub(super) fn matches(&mut self, parcel: &Parcel) -> bool {
        let may_have_moved_on = match parcel.kind {
            _ if self.hashes.is_empty() => false,
            ParcelKind::Pending => {
                parcel.score.parse().is_ok_and(|due: f64| due <= clock::now() as f64)
            }
            ParcelKind::Ready | ParcelKind::Retry | ParcelKind::Dead => true,
            ParcelKind::Junk | ParcelKind::Omitted => false,
        };
        if !may_have_moved_on {
            return false;
        }
        let hash = self.hash(parcel.payload());
        // The last of several equal ones, so that marking it keeps the order.
        let last = self.hashes.partition_point(|other| *other <= hash).checked_sub(1);
        let found = last.map(|at| &mut self.hashes[at]).filter(|other| **other == hash);
        found.map(|other| *other |= MATCHED).is_some()
    }

    fn hash(&self, payload: &[u8]) -> u64 {
        self.hasher.hash_one(payload) & !MATCHED
    }
}

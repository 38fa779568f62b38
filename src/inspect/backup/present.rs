//! Tells which values of a file a queue still has.
//!
//! A value loses its id when it is no longer pending, so then only its bytes are left to go by.

use std::hash::{BuildHasher, RandomState};

use futures::TryStreamExt;

use crate::inspect::inspector::Inspector;
use crate::inspect::list::State;
use crate::store::{Parcel, ParcelKind, entry};
use crate::{Result, Ticket, clock};

/// The lowest bit of a hash, which is set once a value of the file has been taken for it.
const MATCHED: u64 = 1;

/// The queue's values, at eight bytes each.
#[derive(Default)]
pub(super) struct Present {
    hasher: RandomState,
    /// Sorted.
    hashes: Vec<u64>,
}

impl Present {
    pub(super) async fn read(inspector: &Inspector, queue: &str) -> Result<Self> {
        let mut present = Self::default();
        for state in [State::Pending, State::Ready, State::InFlight, State::Dead] {
            let mut listing = inspector.list(queue, state)?;
            while let Some(item) = listing.try_next().await? {
                let id = item.ticket.as_ref().map_or(&[][..], Ticket::id);
                present.hashes.push(present.hash(id, &item.payload));
            }
        }
        present.hashes.sort_unstable();
        Ok(present)
    }

    /// Whether `parcel` is a pending entry that the queue had, with the same id.
    pub(super) fn has_entry(&mut self, parcel: &Parcel) -> bool {
        let entry = entry::unpack(&parcel.body).filter(|_| parcel.kind == ParcelKind::Pending);
        !self.hashes.is_empty()
            && entry.is_some_and(|(id, payload)| self.take(self.hash(id, payload)))
    }

    /// Whether the queue has a value with the bytes of `parcel` that is no longer pending.
    pub(super) fn has_equal(&mut self, parcel: &Parcel) -> bool {
        let may_have_moved_on = match parcel.kind {
            _ if self.hashes.is_empty() => false,
            ParcelKind::Pending => {
                parcel.score.parse().is_ok_and(|due: f64| due <= clock::now() as f64)
            }
            ParcelKind::Ready | ParcelKind::Retry | ParcelKind::Dead => true,
            ParcelKind::Junk | ParcelKind::Omitted => false,
        };
        may_have_moved_on && self.take(self.hash(&[], parcel.payload()))
    }

    /// Each of the queue's values answers for one parcel only.
    fn take(&mut self, hash: u64) -> bool {
        // The last of several equal ones, so that marking it keeps the order.
        let last = self.hashes.partition_point(|other| *other <= hash).checked_sub(1);
        let found = last.map(|at| &mut self.hashes[at]).filter(|other| **other == hash);
        found.map(|other| *other |= MATCHED).is_some()
    }

    fn hash(&self, id: &[u8], payload: &[u8]) -> u64 {
        self.hasher.hash_one((id, payload)) & !MATCHED
    }
}

//! Finds the first pending entry of a value: by the index, or where that cannot tell, by a scan.

use super::DelayedQueue;
use crate::Result;
use crate::queue::value_index::IndexOfValues;
use crate::queue::wanted_values::WantedValues;
use crate::store::ValueFilter;
use crate::store::entry::{self, Row};
use crate::tasks::{Answer, Candidate, Query};

/// How many entries the index is asked for. Most values have one.
const CANDIDATES: usize = 16;

/// When to check that an entry which the index has found is in the pending set too.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Check {
    Now,
    /// The caller's next script does that anyway.
    Later,
}

impl<T: 'static> DelayedQueue<T> {
    /// The first in offer order or, where the order list cannot tell, in deadline order; in Drop mode,
    /// among those that the index knows. `None` is a proof
    /// that there is no such entry. With [`Check::Later`], the entry is only known to be in the order list.
    pub(super) async fn find(
        &self,
        wanted: &WantedValues<'_, T>,
        index: &IndexOfValues,
        check: Check,
    ) -> Result<Option<Candidate>> {
        let query =
            Query { digests: wanted.digests(index.depth), most: CANDIDATES, needs_all: false };
        let Answer { mut candidates, has_more, is_complete, is_in_offer_order } =
            index.look_up(query).await?;
        candidates.retain(|it| {
            entry::unpack(&it.member).is_some_and(|(_, payload)| wanted.matches(payload))
        });
        if is_complete && candidates.is_empty() {
            // As after a scan, the values at the queue's ends have to show that the codec fits.
            wanted.needs_full_search(&self.store().samples.pending_ends().await?);
            return wanted.check_complete(0).map(|()| None);
        }
        let knows_first =
            (is_in_offer_order && !candidates.is_empty()) || (candidates.len() == 1 && !has_more);
        if check == Check::Later && knows_first {
            return Ok(candidates.into_iter().next());
        }
        if (is_in_offer_order || !has_more)
            && let Some(first) = self.first_pending(candidates, is_in_offer_order).await?
        {
            return Ok(Some(first));
        }
        let found = self.scan_for(wanted).await?;
        index.note_scan(found.is_some() && !has_more);
        Ok(found.map(|row| Candidate::scanned(row.member)))
    }

    /// The first of `candidates` that is in the pending set: as they stand, or else by deadline.
    async fn first_pending(
        &self,
        candidates: Vec<Candidate>,
        keeps_order: bool,
    ) -> Result<Option<Candidate>> {
        let locators: Vec<_> = candidates.iter().map(Candidate::locator).collect();
        let rows = self.store().pending.look_up_all(&locators).await?;
        let mut pending = rows.into_iter().zip(candidates).filter_map(|(row, it)| Some((row?, it)));
        let first = if keeps_order {
            pending.next()
        } else {
            pending.min_by_key(|(row, _)| (row.deadline(), row.member.clone()))
        };
        Ok(first.map(|(_, candidate)| candidate))
    }

    pub(super) async fn scan_for(&self, wanted: &WantedValues<'_, T>) -> Result<Option<Row>> {
        let store = self.store();
        let is_wanted = |payload: &[u8]| wanted.matches(payload);
        for filter in wanted.filters() {
            if let Some(row) = store.pending.search(&filter, is_wanted).await? {
                return Ok(Some(row));
            }
        }
        if wanted.needs_full_search(&store.samples.pending_ends().await?)
            && let Some(row) =
                store.pending.search(&ValueFilter::Containing(Vec::new()), is_wanted).await?
        {
            return Ok(Some(row));
        }
        wanted.check_complete(0).map(|()| None)
    }
}

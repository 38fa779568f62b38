//! Finds pending entries: by ticket or key, by value, or by walking the pending set (`scan`).

mod scan;
pub(in crate::store) mod value_filter;

use std::borrow::Borrow;
use std::sync::Arc;

use futures::{Stream, TryStreamExt, stream};

use self::value_filter::ValueFilter;
use super::entry::Row;
use super::{Locator, Pending};
use crate::Result;
use crate::store::read::set_scan::{SetScan, lowest_score};
use crate::store::{BATCH_VALUES, StepSize, batches};

script! {
    LookUp runs look_up.lua
    shared [entry, read_batch, binary_search, locate]
    local ["locate_any"]
    keys [pending, key_index]
    last_args locators
}

script! {
    ReadLastDue runs read_last_due.lua
    shared [read_batch]
    keys [pending]
    args { passed: usize, most: usize }
}

script! {
    Oldest runs oldest.lua
    shared [entry, pending]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes]
}

script! {
    Search runs search.lua
    shared [entry, read_batch, pending, value_filter]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes]
    args { from: u64, last_read: Vec<u8> }
    last_args filter
    returns struct SearchStep {
        verdict: String,
        /// The position to go on from, and the member that stands just before it.
        next: u64,
        last_read: Vec<u8>,
        /// The members that pass the filter.
        rows: Vec<Row>,
    }
}

impl Pending {
    pub(crate) async fn look_up(&self, locator: Locator) -> Result<Option<Row>> {
        Ok(self.look_up_all(&[locator]).await?.pop().flatten())
    }

    /// For each of `locators`, its entry if that is pending.
    pub(crate) async fn look_up_all(
        &self,
        locators: &[impl Borrow<Locator>],
    ) -> Result<Vec<Option<Row>>> {
        let mut rows = Vec::with_capacity(locators.len());
        while let Some(batch) =
            batches(locators[rows.len()..].iter().map(Borrow::borrow), |it: &&Locator| it.size())
                .next()
        {
            let request = LookUp {}.request(&self.0.keys).repeatable();
            let request = batch.iter().fold(request, |all, it| all.arg(&it.score).arg(&it.id));
            let mut step: Vec<Option<Row>> = self.0.call(request).await?;
            step.resize(step.len().clamp(1, batch.len()), None);
            rows.extend(step);
        }
        Ok(rows)
    }

    /// Up to `most` entries, from the last deadline backward, behind the `passed` last ones.
    pub(crate) async fn last_due(&self, passed: usize, most: usize) -> Result<Vec<Row>> {
        self.0.call(ReadLastDue { passed, most }.request(&self.0.keys).repeatable()).await
    }

    /// The entry that was offered first or, where the order list cannot tell, is due first.
    pub(crate) async fn oldest(&self) -> Result<Option<Row>> {
        self.0.call(Oldest {}.request(&self.0.keys).repeatable()).await
    }

    /// The entries a step at a time, in deadline order: all of them, or from the deadline `from` on.
    pub(crate) fn scan(
        &self,
        from: Option<i64>,
    ) -> impl Stream<Item = Result<Vec<Row>>> + Send + use<> {
        scan::start(Arc::clone(&self.0), from, None)
    }

    /// The junk that has been set aside, a step at a time.
    pub(crate) fn junk(&self) -> impl Stream<Item = Result<Vec<Row>>> + Send + use<> {
        let walk = SetScan::new(&self.0.keys.junk, lowest_score(None));
        let start = (Arc::clone(&self.0), walk, StepSize::new(BATCH_VALUES));
        stream::try_unfold(start, async |(queue, mut walk, mut step_size)| {
            let rows = walk.step(&queue, step_size.count()).await?;
            step_size.record(rows.iter().map(|row| row.member.len()));
            Ok((!rows.is_empty()).then_some((rows, (queue, walk, step_size))))
        })
    }

    /// The first entry that passes `filter` and whose payload `is_wanted`: in offer order as far as the
    /// order list can tell, and otherwise in deadline order.
    pub(crate) async fn search(
        &self,
        filter: &ValueFilter,
        is_wanted: impl Fn(&[u8]) -> bool,
    ) -> Result<Option<Row>> {
        let is_match = |row: &Row| row.payload().is_some_and(&is_wanted);
        let mut search = Search { from: 0, last_read: Vec::new() };
        let mut list_is_complete = true;
        loop {
            let request = filter.append_to(search.request(&self.0.keys)).repeatable();
            let SearchStep { verdict, next, last_read, rows } = self.0.call(request).await?;
            if let Some(row) = rows.into_iter().find(is_match) {
                return Ok(Some(row));
            }
            match verdict.as_str() {
                "more" => {}
                "more, but unsure" => list_is_complete = false,
                "end" if list_is_complete => return Ok(None),
                _ => break,
            }
            search = Search { from: next, last_read };
        }
        let mut steps =
            std::pin::pin!(scan::start(Arc::clone(&self.0), None, Some(filter.clone())));
        while let Some(rows) = steps.try_next().await? {
            if let Some(row) = rows.into_iter().find(is_match) {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }
}

//! Mends what is safe to mend.

use std::pin::pin;

use futures::TryStreamExt;

use super::inspector::Inspector;
use crate::store::entry::{self, Row};
use crate::store::{OrderList, Store};
use crate::{Error, ErrorKind, Result};

/// What [`Inspector::repair`] changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repairs {
    /// Entries put in the layout that every Redisson reads.
    pub rewritten: usize,
    /// Entries in neither layout, moved to the junk set.
    pub junk_set_aside: usize,
    /// Scores rounded up to a whole millisecond or, if negative or huge, set to the far future.
    pub rescored: usize,
    /// Pending entries added to the order list.
    pub listed: usize,
    /// Entries that were not pending or stood there twice, dropped from the order list.
    pub unlisted: usize,
    /// [Stranded](super::Problem::Stranded) values that the next worker can claim again.
    pub recovered: usize,
    /// Leases, retries and dead letters that were dropped because their value was gone.
    pub rows_dropped: usize,
}

impl Inspector {
    /// Mends a live queue, keeping every value and deadline, and wakes its transfer tasks. It is safe
    /// to interrupt and to repeat. Tickets that were listed for Java's entries stop working.
    ///
    /// A stranded value keeps its count of attempts, and is due at once. If it was a dead letter, it
    /// is tried again. A key of the wrong type is never changed.
    pub async fn repair(&self, queue: &str) -> Result<Repairs> {
        let store = self.catalog.open(queue)?;
        let mode = store.order.mode().await?;
        let repairs = mend_all(&store, mode).await.map_err(Error::uncertain)?;
        tracing::info!(queue, ?repairs, "repaired");
        Ok(repairs)
    }
}

async fn mend_all(store: &Store, mode: OrderList) -> Result<Repairs> {
    let mut repairs = Repairs::default();
    mend_entries(store, mode, &mut repairs).await?;
    // Entries that the first round adds to the list are rewritten by a second.
    for _ in 0..2 {
        let rebuilt = store.order.rebuild_and_rewrite().await?;
        repairs.rewritten += rebuilt.rewritten;
        repairs.listed += rebuilt.added;
        repairs.unlisted += rebuilt.removed;
        if rebuilt.added == 0 {
            break;
        }
    }
    // This wakes the transfer tasks.
    store.pending.mend(Vec::new()).await?;
    match mend_jobs(store, &mut repairs).await {
        // The pending entries are mended all the same, and a diagnosis names the key.
        Err(error) if error.kind() == ErrorKind::WrongType => {
            tracing::warn!(queue = store.name(), %error, "cannot repair what workers hold");
        }
        outcome => outcome?,
    }
    Ok(repairs)
}

async fn mend_entries(store: &Store, mode: OrderList, repairs: &mut Repairs) -> Result<()> {
    // With an order list, an entry is rewritten later, where it stands in that list.
    let may_stay = |id: &[u8]| mode != OrderList::Drop || entry::is_universal(id);
    let is_sound = |row: &Row| {
        row.has_sound_score() && entry::unpack(&row.member).is_some_and(|(id, _)| may_stay(id))
    };
    let mut steps = pin!(store.pending.scan(None));
    while let Some(rows) = steps.try_next().await? {
        let members: Vec<_> =
            rows.into_iter().filter(|row| !is_sound(row)).map(|row| row.member).collect();
        if !members.is_empty() {
            let mended = store.pending.mend(members).await?;
            repairs.junk_set_aside += mended.junk;
            repairs.rescored += mended.rescored;
            repairs.rewritten += mended.rewritten;
        }
    }
    Ok(())
}

async fn mend_jobs(store: &Store, repairs: &mut Repairs) -> Result<()> {
    // Rows without a record would hide stranded values from the comparison of counts.
    repairs.rows_dropped = store.records.drop_rows_without_record().await?;
    let counts = store.census.count().await?;
    if counts.job_records > counts.job_rows() {
        repairs.recovered = store.records.recover_stranded().await?;
    }
    Ok(())
}

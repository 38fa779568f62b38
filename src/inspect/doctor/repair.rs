//! Repairs the faults that can be repaired on a live queue without losing a value.

use std::pin::pin;

use futures::TryStreamExt;

use crate::inspect::inspector::Inspector;
use crate::store::entry::{self, Row};
use crate::store::{OrderList, Store};
use crate::{Error, ErrorKind, Result};

/// What [`Inspector::repair`] changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repairs {
    /// Pending entries that were rewritten in the byte layout that every Redisson version reads.
    pub rewritten: usize,
    /// Members of the pending set that no Redisson version could parse. They were moved to a sorted
    /// set of their own, where they block nothing and are never delivered.
    pub junk_set_aside: usize,
    /// Pending entries whose score was rounded up to a whole millisecond or, if negative or over
    /// 2^53, set to the far future.
    pub rescored: usize,
    /// Pending entries that were missing from the [order list](OrderList), and were added to it.
    pub listed: usize,
    /// Entries that were dropped from the [order list](OrderList), because they were not pending or
    /// stood there twice.
    pub unlisted: usize,
    /// [Stranded](crate::inspect::Problem::Stranded) values, which no worker could find, that the next
    /// worker can now claim.
    pub recovered: usize,
    /// Leases, retries and dead letters that were dropped because their value had been deleted or
    /// evicted.
    pub rows_dropped: usize,
}

impl Inspector {
    /// Repairs the faults in a live queue that can be fixed without losing a value, and wakes the
    /// queue's transfer tasks. [`Repairs`] lists the kinds of change. Every value and every valid
    /// deadline is kept, and it is safe to repeat the call.
    ///
    /// - Entries that Java offered are rewritten, so tickets that a listing gave for them stop
    ///   working.
    /// - A [stranded](crate::inspect::Problem::Stranded) value keeps its count of attempts, and is due at
    ///   once. If it was a dead letter, it is tried again.
    /// - A key of the wrong type is never changed.
    ///
    /// # Errors
    /// - [`WrongType`](crate::ErrorKind::WrongType) if a key that the pending entries need has the
    ///   wrong type. For a key that only workers use, the call logs a warning and leaves the
    ///   workers' values as they are.
    /// - [`Server`](crate::ErrorKind::Server) if the [order list](OrderList) falls out of step with
    ///   the pending set as fast as it is rebuilt. [`diagnose`](Self::diagnose) names the cause.
    /// - The other [usual errors](Inspector#usual-errors).
    ///
    /// [`Error::may_have_applied`] is true if some repairs may have been made before the error.
    ///
    /// # Cancel safety
    /// If the future is dropped, the repairs made so far stay, and no value is lost. Call again to
    /// finish, which may wait up to 30 s for the dropped call's lock to expire.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.delayed().offer(&7, std::time::Duration::from_secs(60)).await?;
    /// // Lose the list that Java's `remove` and `size` read.
    /// let mut redis = redis::Client::open(server.url())?;
    /// redis::cmd("DEL").arg("redisson_delay_queue:{orders}").exec(&mut redis)?;
    ///
    /// assert_eq!(client.inspector().repair("orders").await?.listed, 1);
    /// assert_eq!(client.inspector().repair("orders").await?, Default::default());
    /// # Ok(()) }
    /// ```
    pub async fn repair(&self, queue: &str) -> Result<Repairs> {
        let store = self.catalog.open(queue)?;
        let mode = store.order.mode().await?;
        let repairs = repair_all(&store, mode).await.map_err(Error::uncertain)?;
        tracing::info!(queue, ?repairs, "repaired");
        Ok(repairs)
    }
}

async fn repair_all(store: &Store, mode: OrderList) -> Result<Repairs> {
    let mut repairs = Repairs::default();
    repair_entries(store, mode, &mut repairs).await?;
    // Entries that the first rebuild adds to the list are rewritten by a second.
    for _ in 0..2 {
        let rebuilt = store.order.rebuild_and_rewrite().await?;
        repairs.rewritten += rebuilt.rewritten;
        repairs.listed += rebuilt.added;
        repairs.unlisted += rebuilt.removed;
        if rebuilt.added == 0 {
            break;
        }
    }
    // With no members, this only wakes the transfer tasks.
    store.pending.repair(Vec::new()).await?;
    match repair_jobs(store, &mut repairs).await {
        // The pending entries have been repaired all the same, and a diagnosis names the key.
        Err(error) if error.kind() == ErrorKind::WrongType => {
            tracing::warn!(queue = store.name(), %error, "cannot repair what workers hold");
        }
        outcome => outcome?,
    }
    Ok(repairs)
}

async fn repair_entries(store: &Store, mode: OrderList, repairs: &mut Repairs) -> Result<()> {
    // If the queue has an order list, the rebuild of that list rewrites Java's entries, so that
    // each keeps its place there.
    let may_stay = |id: &[u8]| mode != OrderList::Drop || entry::is_universal(id);
    let is_sound = |row: &Row| {
        row.has_sound_score() && entry::unpack(&row.member).is_some_and(|(id, _)| may_stay(id))
    };
    let mut steps = pin!(store.pending.scan(None));
    while let Some(rows) = steps.try_next().await? {
        let members: Vec<_> =
            rows.into_iter().filter(|row| !is_sound(row)).map(|row| row.member).collect();
        if !members.is_empty() {
            let repaired = store.pending.repair(members).await?;
            repairs.junk_set_aside += repaired.junk;
            repairs.rescored += repaired.rescored;
            repairs.rewritten += repaired.rewritten;
        }
    }
    Ok(())
}

async fn repair_jobs(store: &Store, repairs: &mut Repairs) -> Result<()> {
    // Drop these first. A lease, retry or dead letter without a record would cancel out a stranded
    // record in the comparison below.
    repairs.rows_dropped = store.records.drop_rows_without_record().await?;
    let counts = store.stats.count().await?;
    if counts.job_records > counts.job_rows() {
        repairs.recovered = store.records.recover_stranded().await?;
    }
    Ok(())
}

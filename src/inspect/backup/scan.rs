//! Reads all values of a queue, in short steps.

use std::future::ready;
use std::sync::Arc;

use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt, TryStreamExt};

use crate::store::entry::Row;
use crate::store::{BATCH_VALUES, Counts, JobRow, JobSet, PackedKind, PackedValue, Store};
use crate::{Error, ErrorKind, Result};

pub(super) type Steps = BoxStream<'static, Result<Vec<PackedValue>>>;

/// Counts the queue's values. Fails if a move has some in its outbox, where a scan would miss them.
pub(super) async fn count(store: &Store) -> Result<Counts> {
    let counts = store.stats.count().await?;
    if counts.moving > 0 {
        let message = "a move of this queue holds some of its values; let the move finish first";
        return Err(Error::new(ErrorKind::Server, message));
    }
    Ok(counts)
}

/// Scans the states in the order in which a value passes through them, so that a value which moves
/// on meanwhile is not missed.
pub(super) fn packed_values(store: &Arc<Store>) -> Steps {
    let of_row =
        |kind, Row { member, score }, name| PackedValue { kind, score, name, body: member };
    let indexed = Arc::clone(store);
    let pending = store.pending.scan(None).and_then(move |rows| {
        let store = Arc::clone(&indexed);
        async move {
            let digests = store.backup.key_digests(&rows).await?;
            let keyed = rows.into_iter().zip(digests);
            Ok(keyed.map(|(row, digest)| of_row(PackedKind::Pending, row, digest)).collect())
        }
    });
    let plain = |payloads: Vec<_>| payloads.into_iter().map(PackedValue::ready).collect();
    let jobs = |set, kind| {
        let pack = move |JobRow { row, record }| {
            Some(PackedValue { kind, score: row.score, name: row.member, body: record? })
        };
        let steps = store.records.walk(set, None, BATCH_VALUES);
        steps.map_ok(move |jobs| jobs.into_iter().filter_map(pack).collect())
    };
    let junk = store.pending.junk().map_ok(move |rows| {
        rows.into_iter().map(|row| of_row(PackedKind::Junk, row, Vec::new())).collect()
    });
    let unclaimed = stream::iter([
        limit_scan(store, |it| it.pending, pending),
        limit_scan(store, |it| it.ready, store.ready.pages(BATCH_VALUES).map_ok(plain)),
        store.held.pages().map_ok(plain).boxed(),
        limit_scan(store, |it| it.inbox, store.jobs.inbox_pages(BATCH_VALUES).map_ok(plain)),
    ])
    .flatten();
    let due = limit_scan(store, |it| it.due, jobs(JobSet::Due, PackedKind::Retry));
    let rest = limit_scan(store, |it| it.dead, jobs(JobSet::Dead, PackedKind::Dead)).chain(junk);
    let store = Arc::clone(store);
    let in_order = async move {
        // Jobs that have a key must reach the target of an import before the later values with that key.
        let live = match store.records.has_lines().await? {
            true => due.chain(unclaimed).boxed(),
            false => unclaimed.chain(due).boxed(),
        };
        Ok::<_, Error>(live.chain(rest))
    };
    stream::once(in_order).try_flatten().fuse().boxed()
}

/// Keeps the scan of one state from going on for ever while clients add values faster than they are
/// read. The scan ends once it has given twice as many values as the state had at its start. Unlike
/// a listing it does not fail then, since an export checks its own result.
fn limit_scan(
    store: &Arc<Store>,
    size: fn(&Counts) -> usize,
    steps: impl Stream<Item = Result<Vec<PackedValue>>> + Send + 'static,
) -> Steps {
    let store = Arc::clone(store);
    let start = async move {
        let mut left = 2 * size(&store.stats.count().await?);
        Ok::<_, Error>(steps.try_take_while(move |values| {
            let goes_on = left > 0;
            left = left.saturating_sub(values.len());
            ready(Ok(goes_on))
        }))
    };
    stream::once(start).try_flatten().boxed()
}

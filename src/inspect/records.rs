//! Reads the records of claimed values, and finds and mends those that are out of step with their rows.
//!
//! Each record in the `jobs` hash has one row: in the due set or in the dead set. The scripts keep it
//! so, but a key can be evicted or deleted.

use std::pin::pin;
use std::sync::Arc;

use futures::future::try_join_all;
use futures::{Stream, TryStreamExt, stream};

use super::stats;
use crate::Result;
use crate::layout::entry::Row;
use crate::layout::{self, BATCH_VALUES, Pace, scripts};
use crate::queue::{Core, SetWalk};

/// A row, whose member is a job's id, and that job's record if it has one.
pub(super) type RowAndRecord = (Row, Option<Vec<u8>>);

/// The due or the dead set from the score `from` on, in steps of at most `most` rows.
pub(super) fn walk(
    core: &Arc<Core>,
    set: &str,
    from: String,
    most: usize,
) -> impl Stream<Item = Result<Vec<RowAndRecord>>> + Send + use<> {
    let start = (Arc::clone(core), SetWalk::new(set, from), Pace::new(most));
    stream::try_unfold(start, async |(core, mut walk, mut pace)| {
        let rows = walk.step(&core, pace.count()).await?;
        if rows.is_empty() {
            return Ok(None);
        }
        let request = core.keys.command("HMGET", &core.keys.jobs).repeatable();
        let request = rows.iter().fold(request, |request, row| request.arg(&row.member));
        let records: Vec<Option<Vec<u8>>> = core.call(request).await?;
        pace.record(records.iter().flatten().map(Vec::len));
        Ok(Some((rows.into_iter().zip(records).collect(), (core, walk, pace))))
    })
}

/// The ids in the due and dead sets that have no record.
pub(super) async fn rows_without_record(core: &Arc<Core>) -> Result<Vec<Vec<u8>>> {
    let mut found = Vec::new();
    for set in [&core.keys.due, &core.keys.dead] {
        let size: usize = core.call(core.keys.command("ZCARD", set).repeatable()).await?;
        // Busy workers add rows for ever. A lease that is renewed may be met twice, hence the margin.
        let mut left = 2 * size;
        let mut steps = pin!(walk(core, set, "-inf".into(), BATCH_VALUES));
        while left > 0 {
            let Some(step) = steps.try_next().await? else { break };
            left = left.saturating_sub(step.len());
            let suspects = step.into_iter().filter(|(_, record)| record.is_none());
            // A job that was settled between the two reads has lost its row as well.
            let confirm = async |(row, _): RowAndRecord| -> Result<_> {
                let request = core.keys.command("ZSCORE", set).arg(&row.member).repeatable();
                Ok(core.call::<Option<String>>(request).await?.map(|_| row.member))
            };
            found.extend(try_join_all(suspects.map(confirm)).await?.into_iter().flatten());
        }
    }
    Ok(found)
}

/// Drops the rows that have no record, and counts them.
pub(super) async fn drop_rows_without_record(core: &Arc<Core>) -> Result<usize> {
    mend(core, "drop", rows_without_record(core).await?).await
}

/// Makes the records that have no row due now, and counts them.
pub(super) async fn recover_stranded(core: &Core) -> Result<usize> {
    let census = stats::census(core, 0, 0).await?;
    if census.job_records <= census.job_rows {
        return Ok(0);
    }
    let (mut cursor, mut pace, mut recovered) = ("0".to_owned(), Pace::new(BATCH_VALUES), 0);
    loop {
        let request = core.keys.command("HSCAN", &core.keys.jobs).arg(cursor).repeatable();
        let jobs: Vec<(Vec<u8>, Vec<u8>)>;
        (cursor, jobs) = core.call(request.arg("COUNT").arg(pace.count())).await?;
        pace.record(jobs.iter().map(|(_, record)| record.len()));
        recovered += mend(core, "recover", jobs.into_iter().map(|(id, _)| id).collect()).await?;
        if cursor == "0" {
            return Ok(recovered);
        }
    }
}

async fn mend(core: &Core, verb: &str, ids: Vec<Vec<u8>>) -> Result<usize> {
    let mut mended = 0;
    for batch in layout::batches(ids, Vec::len) {
        let request = core.keys.job_script(&scripts::MEND_JOBS).arg(verb).arg(batch);
        mended += core.call::<usize>(request.repeatable()).await?;
    }
    Ok(mended)
}

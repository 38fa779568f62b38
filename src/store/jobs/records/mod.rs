//! Reads the records of claimed values, and finds and mends those that are out of step with their rows.
//!
//! Each record in the `jobs` hash has one row: in the due set or in the dead set. The scripts keep it
//! so, but a key can be evicted or deleted.

pub(crate) mod record;

use std::pin::pin;
use std::sync::Arc;

use futures::future::try_join_all;
use futures::{Stream, TryStreamExt, stream};

use crate::connection::Request;
use crate::store::batch_size::{BATCH_VALUES, batches};
use crate::store::context::Context;
use crate::store::pending::entry::Row;
use crate::store::read::reader::Reader;
use crate::store::read::set_scan::{SetScan, lowest_score};
use crate::store::read::step_size::{PLAIN_VALUES, StepSize};
use crate::{Result, clock};

script! {
    ReadRecords runs read_records.lua
    shared [read_batch]
    keys [jobs]
    last_args ids
}

script! {
    RepairJobs<'a> runs repair_jobs.lua
    shared [preflight, clock]
    local ["job_record", "../job", "../lines/line"]
    keys [ready, inbox, jobs, due, dead, clock, lines]
    args { sent_at: i64, verb: &'a str }
    last_args ids
}

pub(crate) struct Records(pub(in crate::store) Arc<Context>);

/// One of the two sorted sets of job ids.
#[derive(Clone, Copy)]
pub(crate) enum JobSet {
    /// By the end of a lease, or the time of a retry.
    Due,
    /// By the time of death.
    Dead,
}

pub(crate) struct JobRow {
    /// Its member is the job's id.
    pub row: Row,
    /// For [`JobRecord::unpack`](crate::store::JobRecord::unpack). `None` if it is gone.
    pub record: Option<Vec<u8>>,
}

impl JobRow {
    /// Reads the records of these rows.
    pub(in crate::store) async fn fetch(queue: &Context, rows: Vec<Row>) -> Result<Vec<Self>> {
        let mut unread = Unread { rows, reader: Reader::default() };
        let mut jobs = Vec::new();
        while !unread.rows.is_empty() {
            jobs.extend(unread.step(queue).await?);
        }
        Ok(jobs)
    }
}

/// Rows whose records are yet to be read.
struct Unread {
    rows: Vec<Row>,
    reader: Reader,
}

impl Unread {
    /// Takes the first rows, of which there has to be one, and fewer if their records are large.
    async fn step(&mut self, queue: &Context) -> Result<Vec<JobRow>> {
        let with_ids = |request: Request, most| {
            self.rows.iter().take(most).fold(request, |request, row| request.arg(&row.member))
        };
        let script = with_ids(ReadRecords {}.request(&queue.keys), BATCH_VALUES);
        let by_commands =
            || queue.call(with_ids(queue.query("HMGET", &queue.keys.jobs), PLAIN_VALUES));
        let records: Vec<Option<Vec<u8>>> = self.reader.read(queue, script, by_commands).await?;
        let rows = self.rows.drain(..records.len().clamp(1, self.rows.len()));
        Ok(rows.zip(records).map(|(row, record)| JobRow { row, record }).collect())
    }
}

impl Records {
    /// The rows of a set in steps of at most `most`: all of them, or from the time `from` on.
    pub(crate) fn walk(
        &self,
        set: JobSet,
        from: Option<i64>,
        most: usize,
    ) -> impl Stream<Item = Result<Vec<JobRow>>> + Send + use<> {
        let walk = SetScan::new(self.key(set), lowest_score(from));
        let unread = Unread { rows: Vec::new(), reader: Reader::default() };
        let start = (Arc::clone(&self.0), walk, StepSize::for_script(most), unread);
        stream::try_unfold(start, async |(queue, mut walk, mut step_size, mut unread)| {
            if unread.rows.is_empty() {
                unread.rows = walk.step(&queue, step_size.count()).await?;
            }
            if unread.rows.is_empty() {
                return Ok(None);
            }
            let jobs = unread.step(&queue).await?;
            step_size.record(jobs.iter().filter_map(|job| job.record.as_ref()).map(Vec::len));
            Ok(Some((jobs, (queue, walk, step_size, unread))))
        })
    }

    /// Whether some job has a key. Such a job moves from the end of the due set to its start when it gets
    /// its turn, and so can escape a walk.
    pub(crate) async fn has_lines(&self) -> Result<bool> {
        Ok(self.0.call::<usize>(self.0.query("ZCARD", &self.0.keys.lines)).await? > 0)
    }

    /// The ids in the due and dead sets that have no record.
    pub(crate) async fn rows_without_record(&self) -> Result<Vec<Vec<u8>>> {
        let mut found = Vec::new();
        for set in [JobSet::Due, JobSet::Dead] {
            let size: usize = self.0.call(self.0.query("ZCARD", self.key(set))).await?;
            // Busy workers add rows for ever. A lease that is renewed may be met twice, hence the margin.
            let mut left = 2 * size;
            let mut steps = pin!(self.walk(set, None, BATCH_VALUES));
            while left > 0 {
                let Some(step) = steps.try_next().await? else { break };
                left = left.saturating_sub(step.len());
                let suspects = step.into_iter().filter(|job| job.record.is_none());
                // A job that was settled between the two reads has lost its row as well.
                let confirmed = suspects.map(|job| self.if_in(set, job.row.member));
                found.extend(try_join_all(confirmed).await?.into_iter().flatten());
            }
        }
        Ok(found)
    }

    /// Drops the rows that have no record, and counts them.
    pub(crate) async fn drop_rows_without_record(&self) -> Result<usize> {
        self.repair("drop", self.rows_without_record().await?).await
    }

    /// Makes the records that have no row due now, and counts them.
    pub(crate) async fn recover_stranded(&self) -> Result<usize> {
        let mut cursor = "0".to_owned();
        let mut step_size = StepSize::new(BATCH_VALUES);
        let mut recovered = 0;
        loop {
            let request = self.0.query("HSCAN", &self.0.keys.jobs).arg(cursor);
            let jobs: Vec<(Vec<u8>, Vec<u8>)>;
            (cursor, jobs) = self.0.call(request.arg("COUNT").arg(step_size.count())).await?;
            step_size.record(jobs.iter().map(|(_, record)| record.len()));
            recovered +=
                self.repair("recover", jobs.into_iter().map(|(id, _)| id).collect()).await?;
            if cursor == "0" {
                return Ok(recovered);
            }
        }
    }

    async fn if_in(&self, set: JobSet, id: Vec<u8>) -> Result<Option<Vec<u8>>> {
        let score: Option<String> =
            self.0.call(self.0.query("ZSCORE", self.key(set)).arg(&id)).await?;
        Ok(score.map(|_| id))
    }

    async fn repair(&self, verb: &str, ids: Vec<Vec<u8>>) -> Result<usize> {
        let mut repaired = 0;
        for batch in batches(ids, Vec::len) {
            let request =
                RepairJobs { sent_at: clock::now(), verb }.request(&self.0.keys).arg(batch);
            repaired += self.0.call::<usize>(request.repeatable()).await?;
        }
        Ok(repaired)
    }

    fn key(&self, set: JobSet) -> &str {
        match set {
            JobSet::Due => &self.0.keys.due,
            JobSet::Dead => &self.0.keys.dead,
        }
    }
}

//! Reads a few values by their place, in O(log n) wherever they stand in a sorted set.

use std::sync::Arc;

use super::batches::BATCH_BYTES;
use super::entry::Row;
use super::keyspace::Keyspace;
use super::pace::Pace;
use super::records::JobRow;
use crate::Result;

/// A window ends with the step that passes this size.
const WINDOW_BYTES: usize = 4 * BATCH_BYTES;

pub(crate) struct Windows(pub(super) Arc<Keyspace>);

/// Where a queue keeps values.
#[derive(Clone, Copy)]
pub(crate) enum Shelf {
    Pending,
    Ready,
    Inbox,
    Due,
    Dead,
}

/// A value as its shelf has it.
pub(crate) enum Shelved {
    Entry(Row),
    Payload(Vec<u8>),
    Job(JobRow),
}

impl Shelved {
    fn size(&self) -> usize {
        match self {
            Self::Entry(row) => row.member.len(),
            Self::Payload(payload) => payload.len(),
            Self::Job(job) => job.record.as_ref().map_or(0, Vec::len),
        }
    }
}

impl Windows {
    /// Up to `most` values from the place `from` on, and fewer if they are large.
    pub(crate) async fn read(
        &self,
        shelf: Shelf,
        from: usize,
        most: usize,
    ) -> Result<Vec<Shelved>> {
        let mut values = Vec::new();
        let mut pace = Pace::new(most);
        let mut bytes = 0;
        while values.len() < most && bytes < WINDOW_BYTES {
            let count = pace.count().min(most - values.len());
            let step = self.step(shelf, from.saturating_add(values.len()), count).await?;
            pace.record(step.iter().map(Shelved::size));
            bytes += step.iter().map(Shelved::size).sum::<usize>();
            let is_last = step.len() < count;
            values.extend(step);
            if is_last {
                break;
            }
        }
        Ok(values)
    }

    pub(crate) async fn inbox_len(&self) -> Result<usize> {
        self.0.call(self.0.query("LLEN", &self.0.keys.inbox)).await
    }

    /// The job with this id, and whether it is on the shelf `Due` or `Dead`.
    pub(crate) async fn job(&self, id: &[u8]) -> Result<Option<(Shelf, JobRow)>> {
        let keys = &self.0.keys;
        // A job only ever goes from the first to the second.
        for (shelf, key) in [(Shelf::Due, &keys.due), (Shelf::Dead, &keys.dead)] {
            if let Some(score) = self.0.call(self.0.query("ZSCORE", key).arg(id)).await? {
                let record = self.0.call(self.0.query("HGET", &keys.jobs).arg(id)).await?;
                return Ok(Some((
                    shelf,
                    JobRow { row: Row { member: id.to_vec(), score }, record },
                )));
            }
        }
        Ok(None)
    }

    async fn step(&self, shelf: Shelf, from: usize, count: usize) -> Result<Vec<Shelved>> {
        let keys = &self.0.keys;
        // Redis takes places as signed numbers.
        let from = from.min(1 << 48);
        let range = |command, key| self.0.query(command, key).arg(from).arg(from + count - 1);
        let set = match shelf {
            Shelf::Ready | Shelf::Inbox => {
                let list = if matches!(shelf, Shelf::Ready) { &keys.ready } else { &keys.inbox };
                let payloads: Vec<Vec<u8>> = self.0.call(range("LRANGE", list)).await?;
                return Ok(payloads.into_iter().map(Shelved::Payload).collect());
            }
            Shelf::Pending => &keys.pending,
            Shelf::Due => &keys.due,
            Shelf::Dead => &keys.dead,
        };
        let pairs: Vec<(Vec<u8>, String)> =
            self.0.call(range("ZRANGE", set).arg("WITHSCORES")).await?;
        let rows = pairs.into_iter().map(Row::from);
        Ok(match shelf {
            Shelf::Pending => rows.map(Shelved::Entry).collect(),
            _ => JobRow::fetch(&self.0, rows.collect())
                .await?
                .into_iter()
                .map(Shelved::Job)
                .collect(),
        })
    }
}

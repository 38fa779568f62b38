//! Reads one page of values with plain commands, in O(log n) wherever it stands in a sorted set.

use std::sync::Arc;

use super::place::{Neighbours, Place, Stretch};
use super::step_size::{PLAIN_VALUES, StepSize};
use crate::store::batch_size::BATCH_VALUES;
use crate::store::context::Context;
use crate::store::jobs::records::JobRow;
use crate::store::pending::entry::Row;
use crate::{Error, ErrorKind, Result};

/// How many reads a page may take, as it grows and as its place moves away.
const MOST_TRIES: usize = 80;
/// Redis takes positions as signed numbers.
const LAST_POSITION: usize = 1 << 48;

pub(crate) struct Pages(pub(in crate::store) Arc<Context>);

/// Where a queue keeps values.
#[derive(Clone, Copy)]
pub(crate) enum Collection {
    Pending,
    Ready,
    Inbox,
    Due,
    Dead,
}

impl Collection {
    fn is_list(self) -> bool {
        matches!(self, Self::Ready | Self::Inbox)
    }
}

/// A value as its collection has it.
pub(crate) enum StoredValue {
    Entry(Row),
    Payload(Vec<u8>),
    Job(JobRow),
}

impl StoredValue {
    pub(in crate::store) fn bytes(&self) -> &[u8] {
        match self {
            Self::Entry(row) => &row.member,
            Self::Payload(payload) => payload,
            Self::Job(job) => job.record.as_deref().unwrap_or_default(),
        }
    }

    /// `None` for a value of a list.
    pub(in crate::store) fn row(&self) -> Option<&Row> {
        match self {
            Self::Entry(row) | Self::Job(JobRow { row, .. }) => Some(row),
            Self::Payload(_) => None,
        }
    }
}

/// Neighbouring values, as they stood at one instant.
pub(crate) struct Page {
    /// The position of the first value.
    pub first: usize,
    pub values: Vec<StoredValue>,
    /// The place that was asked for, or the head if that place is gone.
    pub place: Place,
}

impl Pages {
    /// Up to `most` values beside `place`, and fewer if they are large.
    ///
    /// The values come from one read, which also shows the place. So nothing between them is skipped,
    /// however the collection moves. The reads before it learn how many values fit.
    pub(crate) async fn read(
        &self,
        collection: Collection,
        mut place: Place,
        most: usize,
    ) -> Result<Page> {
        let mut step_size = StepSize::for_script(BATCH_VALUES.min(most + PLAIN_VALUES));
        let mut position = self.estimate(collection, &place).await?;
        let (mut distance, mut tries) = (0, 0);
        while tries < MOST_TRIES {
            // A plain command cannot stop at a large value, so each read has few that are new.
            distance = step_size.count().min(distance + PLAIN_VALUES);
            let back =
                if matches!(place, Place::Position(_)) { 0 } else { distance + place.margin() };
            let from = position.saturating_sub(back);
            let count = position - from + distance + place.margin();
            let values = self.step(collection, from, count).await?;
            step_size.record(values.iter().map(|value| value.bytes().len()));
            let can_grow = step_size.count() > distance;
            let mut stretch = Stretch { from, is_last: values.len() < count, values };

            let Some(before) = place.find_in(&stretch) else {
                match place.neighbours() {
                    Some(Neighbours::Run { .. }) if can_grow && distance < most => {}
                    // Takes have moved the place toward the head, or have taken all before it.
                    Some(Neighbours::Run { .. }) if from > 0 => position = from,
                    Some(Neighbours::Run { .. }) => (place, position) = (Place::Position(0), 0),
                    _ => (position, tries) = (self.estimate(collection, &place).await?, tries + 1),
                }
                continue;
            };
            let (range, is_at_edge) = match place.starts_a_page() {
                true => (before..stretch.values.len().min(before + most), stretch.is_last),
                false => (before.saturating_sub(most)..before, from == 0),
            };
            if range.is_empty() && is_at_edge && !place.starts_a_page() {
                (place, position) = (Place::Position(0), 0);
            } else if range.len() == most || is_at_edge || !(can_grow || range.is_empty()) {
                let first = from + range.start;
                let values = stretch.values.drain(range).collect();
                return Ok(Page { first, values, place: place.found_at(from + before) });
            } else {
                (position, tries) = (from + before, tries + 1);
            }
        }
        Err(Error::new(ErrorKind::Server, "the queue changes faster than this page can be read"))
    }

    pub(crate) async fn len(&self, collection: Collection) -> Result<usize> {
        let command = if collection.is_list() { "LLEN" } else { "ZCARD" };
        self.0.call(self.0.query(command, self.key(collection))).await
    }

    /// Of a sorted set.
    pub(crate) async fn size_and_last_time(
        &self,
        collection: Collection,
    ) -> Result<(usize, Option<i64>)> {
        let request =
            self.0.query("ZRANGE", self.key(collection)).arg(-1).arg(-1).arg("WITHSCORES");
        let (size, last): (usize, Vec<Row>) =
            futures::future::try_join(self.len(collection), self.0.call(request)).await?;
        Ok((size, last.first().map(Row::deadline)))
    }

    /// The job with this id, and whether it is on the collection `Due` or `Dead`.
    pub(crate) async fn job(&self, id: &[u8]) -> Result<Option<(Collection, JobRow)>> {
        let keys = &self.0.keys;
        // A job only ever goes from the first to the second.
        for (collection, key) in [(Collection::Due, &keys.due), (Collection::Dead, &keys.dead)] {
            if let Some(score) = self.0.call(self.0.query("ZSCORE", key).arg(id)).await? {
                let record = self.0.call(self.0.query("HGET", &keys.jobs).arg(id)).await?;
                let row = Row { member: id.to_vec(), score };
                return Ok(Some((collection, JobRow { row, record })));
            }
        }
        Ok(None)
    }

    /// About where `place` is now.
    async fn estimate(&self, collection: Collection, place: &Place) -> Result<usize> {
        let score = match (place, place.neighbours()) {
            (Place::Position(position), _) => return Ok(LAST_POSITION.min(*position)),
            (_, None) => return self.len(collection).await,
            (_, Some(Neighbours::Run { position, .. })) if collection.is_list() => {
                return Ok(self.len(collection).await?.min(*position));
            }
            (_, Some(Neighbours::Member { score, .. })) if !collection.is_list() => score,
            _ => return Err(Error::invalid("this is not a place among the values in this state")),
        };
        let count =
            |end| self.0.call(self.0.query("ZCOUNT", self.key(collection)).arg("-inf").arg(end));
        let (mut low, mut high): (usize, usize) =
            (count(format!("({score}")).await?, count(score.clone()).await?);
        while low < high {
            let middle = low.midpoint(high);
            match self.rows(collection, middle, 1).await?.first() {
                Some(row) if place.has_passed(row) => low = middle + 1,
                _ => high = middle,
            }
        }
        Ok(low)
    }

    async fn step(
        &self,
        collection: Collection,
        from: usize,
        count: usize,
    ) -> Result<Vec<StoredValue>> {
        if collection.is_list() {
            let request =
                self.0.query("LRANGE", self.key(collection)).arg(from).arg(from + count - 1);
            let payloads: Vec<Vec<u8>> = self.0.call(request).await?;
            return Ok(payloads.into_iter().map(StoredValue::Payload).collect());
        }
        let rows = self.rows(collection, from, count).await?;
        Ok(match collection {
            Collection::Pending => rows.into_iter().map(StoredValue::Entry).collect(),
            _ => JobRow::fetch(&self.0, rows).await?.into_iter().map(StoredValue::Job).collect(),
        })
    }

    async fn rows(&self, collection: Collection, from: usize, count: usize) -> Result<Vec<Row>> {
        let request = self.0.query("ZRANGE", self.key(collection)).arg(from).arg(from + count - 1);
        self.0.call(request.arg("WITHSCORES")).await
    }

    fn key(&self, collection: Collection) -> &str {
        let keys = &self.0.keys;
        match collection {
            Collection::Pending => &keys.pending,
            Collection::Ready => &keys.ready,
            Collection::Inbox => &keys.inbox,
            Collection::Due => &keys.due,
            Collection::Dead => &keys.dead,
        }
    }
}

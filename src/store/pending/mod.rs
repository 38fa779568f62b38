//! Finds, moves and removes the entries of the pending set, as bytes and in short steps.

pub(crate) mod adopt;
pub(crate) mod entry;
pub(crate) mod find;
pub(crate) mod transfer;

use std::sync::Arc;

use futures::{Stream, TryStreamExt, stream};

use self::entry::Row;
use self::find::scan;
use self::find::value_filter::ValueFilter;
use super::batch_size::{BATCH_VALUES, batches};
use super::read::set_scan::{SetScan, lowest_score};
use super::read::step_size::StepSize;
use super::requests::Requests;
use super::script;
use crate::connection::Request;
use crate::{Result, Ticket};

pub(crate) struct Pending(pub(super) Arc<Requests>);

/// Names one pending entry, as `locate` in the scripts takes it. One made from a [`Row`] is only for
/// removals, and follows its entry through a repair.
pub(crate) struct Locator {
    score: String,
    id: Vec<u8>,
}

impl Locator {
    pub(crate) fn key(key: &str) -> Self {
        Self { score: String::new(), id: entry::digest(key).into() }
    }

    /// Only while the entry has this score and these very bytes.
    pub(crate) fn exactly(row: Row) -> Self {
        Self { score: row.score, id: row.member }
    }

    fn append_to(&self, request: Request) -> Request {
        request.arg(&self.score).arg(&self.id)
    }
}

impl From<&Ticket> for Locator {
    fn from(ticket: &Ticket) -> Self {
        Self { score: ticket.score().to_string(), id: ticket.id().to_vec() }
    }
}

impl From<Row> for Locator {
    fn from(row: Row) -> Self {
        Self { score: "member".into(), id: row.member }
    }
}

/// What [`Pending::mend`] changed.
pub(crate) struct Mended {
    pub junk: usize,
    pub rescored: usize,
    pub rewritten: usize,
}

/// What one script of a removal did.
struct RemovalStep {
    /// How many entries were still pending.
    count: usize,
    /// How many locators it has come to.
    handled: usize,
}

impl Pending {
    pub(crate) async fn len(&self) -> Result<usize> {
        self.0.call(self.0.query("ZCARD", &self.0.keys.pending)).await
    }

    /// The members with these ranks by deadline.
    pub(crate) async fn by_rank(&self, ranks: std::ops::Range<usize>) -> Result<Vec<Vec<u8>>> {
        let request = self.0.query("ZRANGE", &self.0.keys.pending);
        self.0.call(request.arg(ranks.start).arg(ranks.end - 1)).await
    }

    /// All members at one instant, in deadline order.
    pub(crate) async fn to_vec(&self) -> Result<Vec<Vec<u8>>> {
        self.0.call(self.0.query("ZRANGE", &self.0.keys.pending).arg(0).arg(-1)).await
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
        type Pair = (Vec<u8>, String);
        let is_match = |row: &Row| row.payload().is_some_and(&is_wanted);
        let mut position = 0;
        let mut anchor = Vec::new();
        let mut list_is_complete = true;
        loop {
            let request = self.0.pending_script(&script::SEARCH, &[]).repeatable();
            let (verdict, next, last_read, rows): (String, u64, Vec<u8>, Vec<Pair>) =
                self.0.call(filter.append_to(request.arg(position).arg(anchor))).await?;
            if let Some(row) = rows.into_iter().map(Row::from).find(is_match) {
                return Ok(Some(row));
            }
            match verdict.as_str() {
                "more" => {}
                "more, but unsure" => list_is_complete = false,
                "end" if list_is_complete => return Ok(None),
                _ => break,
            }
            position = next;
            anchor = last_read;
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

    /// The entry that was offered first or, where the order list cannot tell, is due first.
    pub(crate) async fn oldest(&self) -> Result<Option<Row>> {
        self.read_row(self.0.pending_script(&script::OLDEST, &[])).await
    }

    pub(crate) async fn look_up(&self, locator: Locator) -> Result<Option<Row>> {
        self.read_row(locator.append_to(self.0.pending_script(&script::LOOK_UP, &[]))).await
    }

    /// Says whether the entry was still pending.
    pub(crate) async fn cancel(&self, locator: Locator) -> Result<bool> {
        Ok(self.remove("cancel", &[locator]).await?.count > 0)
    }

    /// Counts those that were still pending.
    pub(crate) async fn cancel_all(&self, locators: Vec<Locator>) -> Result<usize> {
        self.remove_all("cancel", locators).await
    }

    /// Counts those that were still pending.
    pub(crate) async fn deliver_all(&self, locators: Vec<Locator>) -> Result<usize> {
        self.remove_all("deliver", locators).await
    }

    async fn remove_all(&self, verb: &str, locators: Vec<Locator>) -> Result<usize> {
        let mut count = 0;
        for batch in batches(locators, |locator| locator.id.len()) {
            let mut rest = &batch[..];
            while !rest.is_empty() {
                let step = self.remove(verb, rest).await;
                let step = step.map_err(|error| error.after_changing(count))?;
                count += step.count;
                rest = &rest[step.handled.clamp(1, rest.len())..];
            }
        }
        Ok(count)
    }

    /// Says whether the entry was still pending.
    pub(crate) async fn deliver_now(&self, locator: Locator) -> Result<bool> {
        Ok(self.remove("deliver", &[locator]).await?.count > 0)
    }

    /// Says whether the entry was still pending. Never repeated: a second reply would say no.
    pub(crate) async fn reschedule(&self, locator: Locator, deadline: i64) -> Result<bool> {
        let request = locator.append_to(self.0.pending_script(&script::RESCHEDULE, &[]));
        self.0.call(request.arg(deadline).arg(&self.0.keys.channel)).await
    }

    /// Never repeated: that could delete what was offered in between.
    pub(crate) async fn clear(&self) -> Result<()> {
        let keys = &self.0.keys;
        let request = self.0.command("UNLINK", &keys.pending).arg(&keys.order).arg(&keys.index);
        self.0.call::<usize>(request).await.map(drop)
    }

    /// Sets junk among `members` aside and corrects their scores. With or without any, it wakes the
    /// queue's transfer tasks.
    pub(crate) async fn mend(&self, members: Vec<Vec<u8>>) -> Result<Mended> {
        let request = self.0.pending_script(&script::MEND, &[&self.0.keys.junk]).repeatable();
        let (junk, rescored, rewritten) =
            self.0.call(request.arg(&self.0.keys.channel).arg(members)).await?;
        Ok(Mended { junk, rescored, rewritten })
    }

    async fn read_row(&self, request: Request) -> Result<Option<Row>> {
        let pair: Option<(Vec<u8>, String)> = self.0.call(request.repeatable()).await?;
        Ok(pair.map(Row::from))
    }

    /// Never repeated: a second reply could not tell a cancelled entry from a delivered one.
    async fn remove(&self, verb: &str, locators: &[Locator]) -> Result<RemovalStep> {
        let request = self.0.pending_script(&script::REMOVE, &[]).arg(verb);
        let request = locators.iter().fold(request, |request, locator| locator.append_to(request));
        let (count, handled) = self.0.call(request).await?;
        Ok(RemovalStep { count, handled })
    }
}

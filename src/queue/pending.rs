//! Finds and removes pending entries as bytes, in short steps.

use std::sync::Arc;

use futures::TryStreamExt;

use super::Core;
use crate::connection::Request;
use crate::layout::entry::{self, Row};
use crate::layout::{self, scripts};
use crate::{Result, Ticket};

type Pair = (Vec<u8>, String);

/// Names one pending entry, as `locate` in the scripts takes it. One made from a [`Row`] is only for
/// removals, and follows its entry through a repair.
pub(super) struct Locator {
    score: String,
    id: Vec<u8>,
}

impl Locator {
    pub(super) fn key(key: &str) -> Self {
        Self { score: String::new(), id: entry::digest(key).into() }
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

impl Core {
    /// The first entry with this payload: in offer order as far as the order list can tell, and
    /// otherwise in deadline order.
    pub(super) async fn search(self: &Arc<Self>, payload: &[u8]) -> Result<Option<Row>> {
        let (mut position, mut anchor) = (0, Vec::new());
        let mut list_is_complete = true;
        loop {
            let request = self.keys.pending_script(&scripts::SEARCH, &[]).repeatable();
            let (verdict, next, member, score): (String, u64, Vec<u8>, String) =
                self.call(request.arg(payload).arg(position).arg(anchor)).await?;
            match verdict.as_str() {
                "more" => {}
                "more, but unsure" => list_is_complete = false,
                "found" => return Ok(Some(Row { member, score })),
                "absent" if list_is_complete => return Ok(None),
                _ => break,
            }
            (position, anchor) = (next, member);
        }
        let mut steps = std::pin::pin!(self.scan("-inf".into(), Some(payload.to_vec())));
        while let Some(rows) = steps.try_next().await? {
            if let Some(row) = rows.into_iter().next() {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    pub(super) async fn oldest(&self) -> Result<Option<Row>> {
        self.row(self.keys.pending_script(&scripts::OLDEST, &[])).await
    }

    pub(super) async fn look_up(&self, locator: Locator) -> Result<Option<Row>> {
        self.row(locator.append_to(self.keys.pending_script(&scripts::LOOK_UP, &[]))).await
    }

    async fn row(&self, request: Request) -> Result<Option<Row>> {
        Ok(self.call::<Option<Pair>>(request.repeatable()).await?.map(Row::from))
    }

    /// Returns how many were still pending.
    pub(super) async fn cancel(&self, locators: Vec<Locator>) -> Result<usize> {
        let mut count = 0;
        for batch in layout::batches(locators, |locator| locator.id.len()) {
            let removed = self.remove("cancel", &batch).await;
            count += removed.map_err(|error| error.after_changing(count))?;
        }
        Ok(count)
    }

    pub(super) async fn cancel_one(&self, locator: Locator) -> Result<bool> {
        Ok(self.remove("cancel", &[locator]).await? > 0)
    }

    pub(super) async fn deliver_now(&self, locator: Locator) -> Result<bool> {
        Ok(self.remove("deliver", &[locator]).await? > 0)
    }

    /// Never repeated: a second reply could not tell a cancelled entry from a delivered one.
    async fn remove(&self, verb: &str, locators: &[Locator]) -> Result<usize> {
        let request = self.keys.pending_script(&scripts::REMOVE, &[]).arg(verb);
        self.call(locators.iter().fold(request, |request, locator| locator.append_to(request)))
            .await
    }

    pub(super) async fn reschedule(
        self: &Arc<Self>,
        locator: Locator,
        moved: Ticket,
    ) -> Result<Option<Ticket>> {
        let request = locator.append_to(self.keys.pending_script(&scripts::RESCHEDULE, &[]));
        let outcome = self.call::<bool>(request.arg(moved.score()).arg(&self.keys.channel)).await;
        self.expect_deadline(moved.score());
        match outcome {
            Ok(found) => Ok(found.then_some(moved)),
            Err(error) => Err(error.if_applied(moved)),
        }
    }
}

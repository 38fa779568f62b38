//! For the dashboard: reads one value by its name, or one page of values.

use futures::TryStreamExt;

use super::cursor::Cursor;
use super::list::{self, Item, State};
use super::selector::Selector;
use crate::inspect::inspector::Inspector;
use crate::store::{BATCH_VALUES, Collection, Place, StoredValue};
use crate::{Error, ErrorKind, Result, Ticket};

/// Neighbouring values in one state, from [`Inspector::browse`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page {
    /// In the order of [`Inspector::list`].
    pub items: Vec<Item>,
    /// How many values stood before the first of them.
    pub skipped: usize,
    /// How many values were in this state just after the page was read.
    pub total: usize,
    /// The cursor with which reading this page again is quickest.
    pub current: Cursor,
    /// `None` on the first page.
    pub previous: Option<Cursor>,
    /// `None` on the last page.
    pub next: Option<Cursor>,
}

#[doc(hidden)]
impl Inspector {
    /// The value that `value` names, and its state. `None` if there is none any more.
    pub async fn look_up(&self, queue: &str, value: &Selector) -> Result<Option<(State, Item)>> {
        let store = self.catalog.open(queue)?;
        if let Some(locator) = value.locator() {
            let item = match (store.pending.look_up(locator).await, value) {
                (Err(error), Selector::Ticket(ticket)) if error.kind() == ErrorKind::Denied => {
                    self.look_up_by_listing(queue, ticket).await?
                }
                (row, _) => row?.map(list::pending_item),
            };
            return Ok(item.map(|item| (State::Pending, item)));
        }
        let Selector::Job(id) = value else { return Ok(None) };
        let Some((collection, job)) = store.pages.job(&id.0).await? else { return Ok(None) };
        let state =
            if matches!(collection, Collection::Dead) { State::Dead } else { State::InFlight };
        Ok(list::job_item(job).map(|item| (state, item)))
    }

    /// Finds a ticket without a script, for a Redis user who may only read.
    async fn look_up_by_listing(&self, queue: &str, ticket: &Ticket) -> Result<Option<Item>> {
        let deadline = ticket.deadline();
        let mut equally_due = self.list(queue, State::Pending)?.since(deadline).until(deadline);
        while let Some(item) = equally_due.try_next().await? {
            if item.ticket.as_ref() == Some(ticket) {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }

    /// Up to `count` values in `state` at `cursor`, with the cursors of the pages on both sides.
    /// `count` is 1,000 at most, and a page ends early once it holds about 1 MiB. Going from page
    /// to page skips and repeats no value that stays where it is, while others come and go.
    ///
    /// Ready values have no id, so their cursor goes by a few neighbouring values. A long run of
    /// equal values can mislead it, and once those neighbours have left the list it gives the first
    /// page. A cursor of the ready list is invalid for any other state, and the other way round.
    pub async fn browse(
        &self,
        queue: &str,
        state: State,
        cursor: &Cursor,
        count: usize,
    ) -> Result<Page> {
        if count > BATCH_VALUES {
            return Err(Error::invalid(format_args!("a page has {BATCH_VALUES} values at most")));
        }
        let store = self.catalog.open(queue)?;
        let pages = &store.pages;
        let collection = match state {
            State::Pending => Collection::Pending,
            State::Ready => Collection::Ready,
            State::InFlight => Collection::Due,
            State::Dead => Collection::Dead,
        };
        // The inbox holds the values that have left the ready list for a worker, and have no lease
        // yet. They are listed before the other values in flight.
        let inbox_len =
            if state == State::InFlight { pages.len(Collection::Inbox).await? } else { 0 };
        let (mut place, mut in_inbox) = (cursor.0.clone(), Vec::new());
        if let Place::Position(skip) = cursor.0 {
            if skip < inbox_len {
                in_inbox = pages.read(Collection::Inbox, place, count).await?.values;
            }
            place = Place::Position(skip.saturating_sub(inbox_len));
        }
        let page = pages.read(collection, place, count - in_inbox.len()).await?;

        let end = inbox_len + page.first + page.values.len();
        let skipped = (inbox_len + page.first).saturating_sub(in_inbox.len());
        let total = inbox_len + pages.len(collection).await?;
        let before = Place::before(&page.values, page.first);
        let after = Place::after(&page.values, page.first);
        let item = |value| match value {
            StoredValue::Entry(row) => Some(list::pending_item(row)),
            StoredValue::Payload(payload) => Some(Item { payload, ..Item::default() }),
            StoredValue::Job(job) => list::job_item(job),
        };
        Ok(Page {
            items: in_inbox.into_iter().chain(page.values).filter_map(item).collect(),
            skipped,
            total,
            current: if inbox_len > 0 { cursor.clone() } else { Cursor(page.place) },
            previous: (skipped > 0).then(|| Cursor(before.unwrap_or(Place::End))),
            next: (end < total).then(|| Cursor(after.unwrap_or(Place::Position(end)))),
        })
    }
}

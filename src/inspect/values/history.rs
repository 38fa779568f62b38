//! Turns a queue's history on or off, and searches it.

use std::collections::HashSet;
use std::fmt;
use std::time::SystemTime;

use super::conditions::{Conditions, FoundIn};
use super::list::Item;
use crate::codec::AnyCodec;
use crate::inspect::inspector::Inspector;
use crate::store::{Event, EventReader, Gap, HistoryLimit};
use crate::{Result, clock};

/// A search of one queue's history, made by [`Inspector::history`]. It reads a step at a time, oldest
/// event first, and changes nothing. Set its options before the first step.
///
/// No event is not proof that nothing happened. **What Java does is not recorded**: neither its
/// transfers, nor its takes and removes. See also [`limit`](Self::limit), [`since`](Self::since) and
/// [`gap`](Self::gap).
#[must_use = "a search does nothing unless its steps are taken"]
pub struct HistorySearch {
    conditions: Conditions,
    reader: EventReader,
    /// The payloads that the text has named by a ticket, key or id, which their later events may lack.
    followed: HashSet<sha1_smol::Digest>,
    searched: usize,
}

impl Inspector {
    /// Has `queue` record what happens to its values, and keep as much of that as `limit` says. `None`
    /// turns the history off, which is the default, and deletes it.
    ///
    /// The setting is stored in Redis, and holds at once for all Rust clients. **A history stores the
    /// values themselves**, up to 64 KiB of each, after they have left the queue. It needs Redis 6.2.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `limit` is zero, or over what
    ///   [`HistoryLimit`] allows.
    /// - The [usual errors](Inspector#usual-errors).
    ///
    /// # Cancel safety
    /// If the future is dropped, the limit may or may not be set. Later changes to the queue delete
    /// the events that are past it.
    pub async fn set_history(&self, queue: &str, limit: Option<HistoryLimit>) -> Result<()> {
        self.catalog.open(queue)?.history.set_limit(limit).await
    }

    /// Starts a search of the history of `queue`, for the events of the values that match `text` as
    /// in [`find`](Self::find). An event in which a whole list was cleared always matches. This takes
    /// time in proportion to the history's size.
    ///
    /// # Errors
    /// The [usual errors](Inspector#usual-errors).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::codec::StringCodec;
    /// use redisson_queue::inspect::{EventKind, HistoryLimit};
    ///
    /// let inspector = client.inspector();
    /// inspector.set_history("orders", Some(HistoryLimit::Count(100_000))).await?;
    /// client.blocking_queue("orders", StringCodec)?.put(&"order-123".to_owned()).await?;
    ///
    /// let mut search = inspector.history("orders", "123").await?;
    /// let mut events = Vec::new();
    /// while let Some(step) = search.next_step().await? {
    ///     events.extend(step);
    /// }
    /// assert_eq!(events[0].kind, EventKind::Ready);
    /// # Ok(()) });
    /// ```
    pub async fn history(&self, queue: &str, text: &str) -> Result<HistorySearch> {
        let reader = self.catalog.open(queue)?.history.reader().await?;
        let conditions = Conditions::new(text);
        Ok(HistorySearch { conditions, reader, followed: HashSet::new(), searched: 0 })
    }
}

impl HistorySearch {
    /// Sets how values are decoded. Default: each value's codec is detected, with no schema.
    pub fn codec(mut self, codec: AnyCodec) -> Self {
        self.conditions.codec = codec;
        self
    }

    /// Finds only values whose field `name` is all of `value`, as [`Search::field`](super::Search::field) does.
    pub fn field(mut self, name: &str, value: &str) -> Self {
        self.conditions.add_field(name, value);
        self
    }

    /// Searches some more events, and returns those that match, which may be none. Returns `None`
    /// once it has searched all events that the history had at the start.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// This method is cancel safe: if the future is dropped, no event is skipped.
    pub async fn next_step(&mut self) -> Result<Option<Vec<Event>>> {
        let Some(mut events) = self.reader.step().await? else { return Ok(None) };
        self.searched += events.len();
        events.retain(|event| event.kind.is_clearing() || self.matches(event));
        Ok(Some(events))
    }

    fn matches(&mut self, event: &Event) -> bool {
        let digest = || sha1_smol::Sha1::from(&event.payload).digest();
        if !self.followed.is_empty() && self.followed.contains(&digest()) {
            return true;
        }
        let item = Item {
            payload: event.payload.clone(),
            ticket: self.conditions.ticket_for(&event.entry_id),
            id: event.id.clone(),
            last_error: event.error.clone(),
            ..Item::default()
        };
        let undecoded = self.conditions.undecoded;
        let found_in = self.conditions.test(&item).map(|(found_in, _)| found_in);
        // The start of a text decodes, and yet the rest was not searched.
        self.conditions.undecoded =
            self.conditions.undecoded.max(undecoded + usize::from(event.is_cut));
        if found_in == Some(FoundIn::Name) {
            self.followed.insert(digest());
        }
        found_in.is_some()
    }

    /// How much the queue keeps. `None` if its history is off, in which case nothing is found.
    pub fn limit(&self) -> Option<HistoryLimit> {
        self.reader.limit
    }

    /// The time from which on the search has seen every stored event. Earlier events are gone, or were
    /// never recorded. `None` if there is no such event.
    pub fn since(&self) -> Option<SystemTime> {
        self.reader.since.map(clock::time)
    }

    /// The last time that the history lost events other than by its limit, if it ever has.
    pub fn gap(&self) -> Option<Gap> {
        self.reader.gap
    }

    /// How many events have been searched so far.
    pub fn searched(&self) -> usize {
        self.searched
    }

    /// How many of those have a value that did not decode or was cut short, and so may have been missed.
    pub fn undecoded(&self) -> usize {
        self.conditions.undecoded
    }

    /// The names of fields that were asked for, and that none of the decoded values had.
    pub fn missing_fields(&self) -> impl Iterator<Item = &str> {
        self.conditions.missing_fields()
    }
}

impl fmt::Debug for HistorySearch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HistorySearch").field("searched", &self.searched).finish_non_exhaustive()
    }
}

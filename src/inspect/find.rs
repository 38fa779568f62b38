//! Searches a queue for a text.

use std::collections::VecDeque;
use std::fmt;

use futures::StreamExt;

use super::inspector::Inspector;
use super::list::{Item, Listing, State};
use super::needle::Needle;
use crate::codec::{AnyCodec, Codec, CodecName, JavaValue};
use crate::job_id::JobId;
use crate::store::{BATCH_VALUES, entry};
use crate::{Result, Ticket};

/// In the order in which a value passes through them, so that a search meets one that moves on.
const STATES: [State; 4] = [State::Pending, State::Ready, State::InFlight, State::Dead];

/// A search of one queue, made by [`Inspector::find`]. It reads a step at a time, and changes
/// nothing. Set its options before the first step.
///
/// On a live queue, a value that moves on to a later state can be found twice. One that moves back,
/// as when it is rescheduled or a dead letter is retried, can be missed.
#[must_use = "a search does nothing unless its steps are taken"]
pub struct Search {
    needle: Needle,
    /// The text as a ticket or a job's id, and the id that an offer with the text as its key has.
    names: Names,
    codec: AnyCodec,
    listings: VecDeque<(State, Listing)>,
    searched: usize,
    undecoded: usize,
}

struct Names {
    ticket: Option<Ticket>,
    job: Option<JobId>,
    keyed_id: entry::Id,
}

/// A value that a [`Search`] has found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The state that the value was in.
    pub state: State,
    /// The value, still encoded, with its ticket or id.
    pub item: Item,
    /// Where the text was found.
    pub found_in: FoundIn,
}

/// Where a [`Search`] has found its text. If it is in several of these, the first counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FoundIn {
    /// The text is the value's whole ticket, its id, or the key under which it was offered.
    Name,
    /// In the decoded value, as JSON.
    Value,
    /// In the encoded value. If that does not decode, the text may also stand there as Kryo writes
    /// a string or a number, and for a number under about 8,000 that can be chance. One from -64 to
    /// 63 is not looked for in that way.
    Bytes,
    /// In the error of the value's last attempt.
    Error,
}

impl Inspector {
    /// Makes a search for `text` in all values of `queue`: in the decoded values, their bytes and
    /// their errors. ASCII letters match in either case, and an empty text matches every value. It
    /// needs no schema, and takes time in proportion to the queue's size.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    /// [valid name](Inspector#queue-names). Errors from Redis come from the [`Search`].
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// use redisson_queue::inspect::State;
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put_many([122, 123]).await?;
    ///
    /// let mut search = client.inspector().find("orders", "123")?;
    /// let mut hits = Vec::new();
    /// while let Some(found) = search.next_step().await? {
    ///     hits.extend(found);
    /// }
    /// assert_eq!((hits.len(), hits[0].state, search.searched()), (1, State::Ready, 2));
    /// # Ok(()) }
    /// ```
    pub fn find(&self, queue: &str, text: &str) -> Result<Search> {
        let listing = |state| Ok((state, self.list(queue, state)?));
        Ok(Search {
            needle: Needle::new(text),
            names: Names {
                ticket: text.parse().ok(),
                job: text.parse().ok(),
                keyed_id: entry::keyed_id(&entry::digest(text)),
            },
            codec: AnyCodec::new(CodecName::AUTO),
            listings: STATES.into_iter().map(listing).collect::<Result<_>>()?,
            searched: 0,
            undecoded: 0,
        })
    }
}

impl Search {
    /// Sets how values are decoded. Default: each value's codec is detected, with no schema.
    pub fn codec(mut self, codec: AnyCodec) -> Self {
        self.codec = codec;
        self
    }

    /// Searches only the values in `state`. Default: all states.
    pub fn only(mut self, state: State) -> Self {
        self.listings.retain(|(listed, _)| *listed == state);
        self
    }

    /// Searches up to 1,000 more values, and returns the hits among them, which may be none.
    /// Returns `None` once all values have been searched. See [`Inspector::find`] for an example.
    ///
    /// # Errors
    /// The [errors that any call can give](crate::Error#errors-that-any-call-can-give). The search is
    /// then over, and incomplete.
    ///
    /// # Cancel safety
    /// This method is cancel safe: if the future is dropped, no value is skipped.
    pub async fn next_step(&mut self) -> Result<Option<Vec<Hit>>> {
        while let Some((state, listing)) = self.listings.front_mut() {
            let state = *state;
            let Some(step) = listing.ready_chunks(BATCH_VALUES).next().await else {
                self.listings.pop_front();
                continue;
            };
            let items: Result<Vec<_>> = step.into_iter().collect();
            let items = items.inspect_err(|_| self.listings.clear())?;
            self.searched += items.len();
            let hit = |item| Some(Hit { state, found_in: self.examine(&item)?, item });
            return Ok(Some(items.into_iter().filter_map(hit).collect()));
        }
        Ok(None)
    }

    /// How many values have been searched so far.
    pub fn searched(&self) -> usize {
        self.searched
    }

    /// How many of those did not decode, and so were searched only as bytes.
    pub fn undecoded(&self) -> usize {
        self.undecoded
    }

    fn examine(&mut self, item: &Item) -> Option<FoundIn> {
        if self.needle.is_empty() {
            return Some(FoundIn::Bytes);
        }
        let value: Option<JavaValue> = self.codec.decode(&item.payload).ok();
        self.undecoded += usize::from(value.is_none());
        let is_in_bytes = || {
            let plain = self.codec.decompress(&item.payload);
            self.needle.is_in(&plain) || (value.is_none() && self.needle.may_be_in_kryo(&plain))
        };
        if self.names.include(item) {
            Some(FoundIn::Name)
        } else if value.as_ref().is_some_and(|value| self.is_in_value(value)) {
            Some(FoundIn::Value)
        } else if is_in_bytes() {
            Some(FoundIn::Bytes)
        } else {
            let error = item.last_error.as_ref()?;
            self.needle.is_in(error.as_bytes()).then_some(FoundIn::Error)
        }
    }

    fn is_in_value(&self, value: &JavaValue) -> bool {
        match value.as_str() {
            // As JSON, its quotes and backslashes would be escaped.
            Some(text) => self.needle.is_in(text.as_bytes()),
            None => self.needle.is_in(value.to_string().as_bytes()),
        }
    }
}

impl Names {
    fn include(&self, item: &Item) -> bool {
        let is_ours =
            |ticket: &Ticket| Some(ticket) == self.ticket.as_ref() || ticket.id() == self.keyed_id;
        item.ticket.as_ref().is_some_and(is_ours) || (item.id.is_some() && item.id == self.job)
    }
}

impl fmt::Debug for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search").field("searched", &self.searched).finish_non_exhaustive()
    }
}

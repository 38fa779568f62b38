//! Searches a queue for a text.

use std::collections::VecDeque;
use std::fmt;

use futures::StreamExt;

use super::conditions::{Conditions, FoundIn, MatchDetails};
use super::dead_filter::DeadFilter;
use super::list::{Item, Listing, State};
use super::text_match::Pattern;
use crate::Result;
use crate::codec::AnyCodec;
use crate::inspect::inspector::Inspector;
use crate::store::BATCH_VALUES;

/// In the order in which a value passes through them, so that a value which moves on during a
/// search is still found.
const STATES: [State; 4] = [State::Pending, State::Ready, State::InFlight, State::Dead];

/// A search of one queue, made by [`Inspector::find`]. It reads a step at a time, and changes
/// nothing. Set its options before the first step.
///
/// On a live queue, a value that moves on to a later state can be found twice. One that moves back,
/// as when it is rescheduled or a dead letter is retried, can be missed.
#[must_use = "a search does nothing unless its steps are taken"]
pub struct Search {
    conditions: Conditions,
    listings: VecDeque<(State, Listing)>,
    searched: usize,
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
    /// The dotted names of the fields that matched, up to eight.
    pub fields: Vec<String>,
    /// Whether the text was only a part of each of those fields, as `cust-12` is of `cust-12-7`.
    pub is_partial: bool,
}

impl Inspector {
    /// Makes a search for `text` in all values of `queue` and their errors. It needs no schema, and
    /// takes time in proportion to the queue's size.
    ///
    /// - The text matches a whole number, or whole words, with ASCII letters in either case. So `12`
    ///   matches `order-12`, and neither `order-120` nor `12.5`.
    /// - A `*` stands for any characters, and an empty text matches every value.
    /// - In a value that has the field, `FIELD=VALUE` matches as for [`Search::field`].
    /// - A whole ticket, id or key matches its value.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    /// [valid name](Inspector#queue-names). Errors from Redis come from the [`Search`].
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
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
    /// # Ok(()) });
    /// ```
    pub fn find(&self, queue: &str, text: &str) -> Result<Search> {
        let mut listings = VecDeque::new();
        for state in STATES {
            if state == State::InFlight {
                // A listing of this state has only the values of workers, and not those of takes.
                listings.push_back((state, self.list(queue, state)?.of_held_lists()));
            }
            listings.push_back((state, self.list(queue, state)?));
        }
        Ok(Search { conditions: Conditions::new(text), listings, searched: 0 })
    }
}

impl Search {
    /// Sets how values are decoded. Default: each value's codec is detected, with no schema.
    pub fn codec(mut self, codec: AnyCodec) -> Self {
        self.conditions.codec = codec;
        self
    }

    /// Finds only values whose field `name` is all of `value`, in which a `*` stands for any
    /// characters. Call it again to add a further condition.
    ///
    /// A nested field's name has dots, as in `customer.id`, and `@class` is an object's class. Any item
    /// of a list may match. JSON text inside a string has fields too. The letter case counts in a
    /// string, but not in `name` or in an enum's constant. A value that does not decode never matches.
    pub fn field(mut self, name: &str, value: &str) -> Self {
        self.conditions.add_field(name, value);
        self
    }

    /// Searches only the dead letters that pass `filter`.
    pub fn dead_letters(mut self, filter: &DeadFilter) -> Self {
        let narrow = |(state, listing)| (state, filter.by_time(listing));
        self.conditions.error = filter.error.as_deref().map(Pattern::new);
        let dead = self.only(State::Dead);
        Self { listings: dead.listings.into_iter().map(narrow).collect(), ..dead }
    }

    /// Searches only the values in `state`. Default: all states.
    pub fn only(mut self, state: State) -> Self {
        self.listings.retain(|(listed, _)| *listed == state);
        self
    }

    /// Leaves out the values in `state`.
    pub fn without(mut self, state: State) -> Self {
        self.listings.retain(|(listed, _)| *listed != state);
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
            let hit = |item| {
                let (found_in, MatchDetails { fields, is_partial, .. }) =
                    self.conditions.test(&item)?;
                Some(Hit { state, item, found_in, fields, is_partial })
            };
            return Ok(Some(items.into_iter().filter_map(hit).collect()));
        }
        Ok(None)
    }

    /// How many values have been searched so far.
    pub fn searched(&self) -> usize {
        self.searched
    }

    /// How many of the searched values did not decode, and so were searched only as bytes. If a
    /// field was asked for, this also counts values in which that field may be inside JSON text
    /// that cannot be read.
    pub fn undecoded(&self) -> usize {
        self.conditions.undecoded
    }

    /// The names of fields that were asked for, and that none of the decoded values had.
    pub fn missing_fields(&self) -> impl Iterator<Item = &str> {
        self.conditions.missing_fields()
    }
}

impl fmt::Debug for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search").field("searched", &self.searched).finish_non_exhaustive()
    }
}

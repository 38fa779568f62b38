//! Moves due entries to the ready list, and hears of new deadlines.

use std::sync::Arc;

use tokio::time::Instant;

use crate::Result;
use crate::connection::{Listener, Subscription};
use crate::host;
use crate::store::context::Context;
use crate::store::order_list::numbering::finder::{Guess, PositionFinder, Search};
use crate::store::order_list::sort::search_limit::SearchLimit;

/// A transfer reads this many bytes for each entry that it may move.
const BYTES_PER_ENTRY: usize = 2048;

pub(crate) struct Transfers(pub(in crate::store) Arc<Context>);

#[derive(Clone, Copy)]
pub(crate) struct TransferTerms {
    /// The most entries to move.
    pub most: usize,
    /// This client means to be on time for the next deadlines too, so others may yield to it.
    pub is_on_duty: bool,
    /// Only counts in Sort mode.
    pub search_limit: SearchLimit,
    /// An entry has to be due by Redis's clock too. Only tests, which skip ahead, go without.
    pub checks_redis_clock: bool,
}

script! {
    Transfer<'a> runs transfer.lua
    shared [history, preflight, clock, entry, read_batch, pending, remove_positions, remove_from_order_list]
    local ["../ready/notes/ready_notes", "../order_list/sort/find_near_ends"]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes, junk, on_duty, clock, schedule_times, controls, history, ready_notes, workers]
    given_keys [ready]
    args {
        host: &'a str,
        now: i64, most: usize, most_bytes: usize, channel: &'a str, caller: &'a str, limit: &'a str,
        checks_redis_clock: bool, is_bounded: bool
    }
    last_args guesses
    returns pub(crate) struct Transferred {
        /// The time that it went by: the caller's, or Redis's if that is earlier.
        pub now: i64,
        pub moved: usize,
        /// A member that Java has offered and that was moved, or nothing.
        pub sample: Vec<u8>,
        /// How many entries that no Redisson can parse were set aside.
        pub junk: usize,
        /// The deadline of the first entry that was due.
        pub first: Option<i64>,
        /// The earliest deadline that is still pending.
        pub next: Option<i64>,
        /// The first run of the queue's schedules.
        pub next_run: Option<i64>,
        /// `None` unless it has searched the order list as in Keep mode.
        search: Option<SearchReport>,
        /// Nothing was due, and another client that is on duty has just moved entries on time.
        pub has_punctual_peer: bool,
        /// `None` unless the queue is in Sort mode.
        pub sort: Option<SortReport>,
    }
    returns struct SearchReport {
        /// How many entries are still due.
        left: usize,
        /// This and the next are as in [`Search`].
        cost: u64,
        whole_reading: u64,
    }
    returns pub(crate) struct SortReport {
        pub pending: usize,
        /// Due entries were left, because they were hard to find.
        pub is_cut_short: bool,
        pub is_resorting: bool,
    }
}

script! {
    ReadDue runs read_due.lua
    shared [read_batch]
    keys [pending]
    args { now: i64, most: usize }
}

impl Transferred {
    /// Whether finding the entries in the order list took much longer than moving them.
    pub(crate) fn was_costly(&self) -> bool {
        self.search.as_ref().is_some_and(|search| search.whole_reading > 0)
    }
}

impl Transfers {
    /// Moves entries that are due at `now`. Give every call of a loop the same `finder`.
    pub(crate) async fn transfer(
        &self,
        now: i64,
        terms: TransferTerms,
        finder: &mut PositionFinder,
    ) -> Result<Transferred> {
        let guesses = Box::pin(self.guess_positions(now, terms.most, finder)).await?;
        let transfer = Transfer {
            host: host::name(),
            ready: self.0.destination(),
            now,
            most: terms.most,
            most_bytes: terms.most * BYTES_PER_ENTRY,
            channel: &self.0.keys.channel,
            caller: if terms.is_on_duty { &self.0.client_id } else { "" },
            limit: terms.search_limit.word(),
            checks_redis_clock: terms.checks_redis_clock,
            is_bounded: finder.can_help(),
        };
        let request =
            guesses.iter().fold(transfer.request(&self.0.keys), |request, (member, guess)| {
                request.arg(&member[..member.len().min(16)]).arg(guess.position)
            });
        let started = Instant::now();
        let found: Transferred = self.0.call(request.repeatable()).await?;

        let handled = found.moved + found.junk;
        finder.note_removed(guesses.iter().take(handled).map(|(_, guess)| guess));
        if let Some(SearchReport { left, cost, whole_reading }) = found.search {
            finder.note_search(Search { handled, left, cost, whole_reading }, started.elapsed());
        } else if found.sort.is_some() {
            finder.stop();
        }
        Ok(found)
    }

    /// How many entries are due at `time`.
    pub(crate) async fn count_due(&self, time: i64) -> Result<usize> {
        self.0.call(self.0.query("ZCOUNT", &self.0.keys.pending).arg(0).arg(time)).await
    }

    /// The first members that are due, each with its place in the order list. Empty unless `finder` is in use.
    async fn guess_positions(
        &self,
        now: i64,
        most: usize,
        finder: &mut PositionFinder,
    ) -> Result<Vec<(Vec<u8>, Guess)>> {
        if !finder.is_in_use() {
            return Ok(Vec::new());
        }
        let request = ReadDue { now, most }.request(&self.0.keys).repeatable();
        let due: Vec<Vec<u8>> = self.0.call(request).await?;
        let guesses = finder.guess(due.iter().map(Vec::as_slice)).await?;
        Ok(due.into_iter().zip(guesses).filter_map(|(member, it)| Some((member, it?))).collect())
    }

    /// Passes on the deadlines that are published for this queue, until the result is dropped.
    pub(crate) fn listen(&self, listener: Arc<dyn Listener>) -> Subscription {
        self.0.connection.subscriber.listen(&self.0.keys.channel, listener)
    }
}

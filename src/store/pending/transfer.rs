//! Moves due entries to the ready list, and hears of new deadlines.

use std::sync::Arc;

use crate::Result;
use crate::connection::{Listener, Subscription};
use crate::store::context::Context;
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
    shared [preflight, clock, entry, read_batch, pending, remove_positions, remove_from_order_list]
    local ["../order_list/sort/find_near_ends"]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes, junk, on_duty, clock]
    given_keys [ready]
    args {
        now: i64, most: usize, most_bytes: usize, channel: &'a str, caller: &'a str, limit: &'a str,
        checks_redis_clock: bool
    }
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
        /// How many elements of the order list were read in vain.
        pub wasted_reads: usize,
        /// Nothing was due, and another client that is on duty has just moved entries on time.
        pub has_punctual_peer: bool,
        /// `None` unless the queue is in Sort mode.
        pub sort: Option<SortReport>,
    }
    returns pub(crate) struct SortReport {
        pub pending: usize,
        /// Due entries were left, because they were hard to find.
        pub is_cut_short: bool,
        pub is_resorting: bool,
    }
}

impl Transfers {
    /// Moves entries that are due at `now`.
    pub(crate) async fn transfer(&self, now: i64, terms: TransferTerms) -> Result<Transferred> {
        let transfer = Transfer {
            ready: self.0.destination(),
            now,
            most: terms.most,
            most_bytes: terms.most * BYTES_PER_ENTRY,
            channel: &self.0.keys.channel,
            caller: if terms.is_on_duty { &self.0.client_id } else { "" },
            limit: terms.search_limit.word(),
            checks_redis_clock: terms.checks_redis_clock,
        };
        self.0.call(transfer.request(&self.0.keys).repeatable()).await
    }

    /// Passes on the deadlines that are published for this queue, until the result is dropped.
    pub(crate) fn listen(&self, listener: Arc<dyn Listener>) -> Subscription {
        self.0.connection.subscriber.listen(&self.0.keys.channel, listener)
    }
}

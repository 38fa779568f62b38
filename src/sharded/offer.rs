//! Offers values to the shards in turn.

use std::borrow::Borrow;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use super::ShardedQueue;
use crate::Ticket;
use crate::queue::{DelayedQueue, forward};

impl<T: 'static> ShardedQueue<T> {
    forward! {
        to DelayedQueue by next_shard;

        /// Stores a value that becomes ready after `delay`, in the shard whose turn it is. Returns the
        /// value's ticket.
        fn offer(value: &T, delay: Duration) -> Ticket;
        /// Stores a value that becomes ready at `deadline`, in the shard whose turn it is. Returns the
        /// value's ticket.
        fn offer_at(value: &T, deadline: SystemTime) -> Ticket;
        /// Stores several values, each with its own delay, and returns their tickets in the same order.
        /// All values of one call go to one shard.
        fn offer_many(values: impl IntoIterator<Item = (impl Borrow<T>, Duration)>) -> Vec<Ticket>;
    }

    fn next_shard(&self) -> &DelayedQueue<T> {
        &self.0.all[self.0.next_offer.fetch_add(1, Ordering::Relaxed) % self.0.all.len()]
    }
}

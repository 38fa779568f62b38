//! What a client could not finish when it closed.

use std::fmt;

/// The work that [`Client::close_timeout`](crate::Client::close_timeout) could not finish. The log
/// also has the size of each value that was not put back, each pop without a reply, and each failed
/// write whose caller was no longer waiting.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unfinished {
    /// How many offered or put values were certainly not stored.
    pub not_stored: usize,
    /// How many offered or put values may or may not have been stored.
    pub in_doubt: usize,
    /// The values that were popped from a ready list, reached no caller, and could not be put back.
    /// Keep their bytes. Only a take that [holds nothing in Redis](crate::ClientBuilder::at_most_once)
    /// leaves any, and a failed [`restore`](crate::BlockingQueue::restore).
    pub not_put_back: Vec<PoppedValue>,
    /// How many pops that held nothing in Redis got no reply. Any values that they popped are lost.
    pub unanswered_pops: usize,
    /// How many acks, retries, releases and hand-overs Redis did not confirm. Those values stay in
    /// Redis, and may come again when their leases end.
    pub unsettled: usize,
    /// How many background tasks were still running. The other fields may not count what those
    /// tasks left undone.
    pub running_tasks: usize,
}

/// A value that was popped from its ready list and reached no caller. See
/// [`Unfinished::not_put_back`].
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoppedValue {
    /// The queue's name, without the client's prefix.
    pub queue: String,
    /// The encoded value.
    pub bytes: Vec<u8>,
    /// True if the client sent the value back to Redis and got no reply, so that it may be in the
    /// list again. If false, [`bytes`](Self::bytes) is the only copy.
    pub may_be_back: bool,
}

impl fmt::Debug for PoppedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PoppedValue")
            .field("queue", &self.queue)
            .field("size", &self.bytes.len())
            .field("may_be_back", &self.may_be_back)
            .finish()
    }
}

impl fmt::Display for Unfinished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.not_stored, "values not stored"),
            (self.in_doubt, "values that may not be stored"),
            (self.not_put_back.len(), "popped values not put back"),
            (self.unanswered_pops, "pops without a reply"),
            (self.unsettled, "leases not settled"),
            (self.running_tasks, "tasks still running"),
        ];
        let parts = counts.iter().filter(|(count, _)| *count > 0);
        let parts: Vec<_> = parts.map(|(count, what)| format!("{what}: {count}")).collect();
        write!(f, "the client closed with work unfinished ({})", parts.join(", "))
    }
}

impl std::error::Error for Unfinished {}

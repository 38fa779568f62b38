//! What a receiver knows of one queue without asking Redis. A *call* is one run of the claim script.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::receiver_state::ReceiverState;
use crate::connection::Listener;
use crate::store::RETRY_MOVED;

#[derive(Clone, Copy)]
pub(crate) struct Snapshot {
    /// When to ask Redis again, if no news comes before.
    pub next_call: Instant,
    /// The queue had a value to claim when we last heard, and no call has been sent since.
    pub has_values: bool,
    /// The queue's pause or rate limit let no job start when we last heard.
    pub is_held_back: bool,
    pub decoding: Decoding,
    /// How many calls are under way.
    pub unanswered: usize,
    /// How many values have been claimed since the queue was last seen empty.
    pub claimed_in_a_row: usize,
    /// How long the last call that worked took.
    pub round_trip: Duration,
    /// Our `BLMOVE` may have moved a value to the inbox, and no claim of ours has been after it yet.
    inbox_is_unclaimed: bool,
}

/// Whether values that do not decode keep the receiver from claiming.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Decoding {
    Fine,
    /// Some have been claimed, and it is being decided whether to bury them.
    Deciding,
    /// The ready list started with a run of them when it was scanned at this time.
    Stopped(Instant),
}

pub(crate) struct QueueState {
    shared: Arc<ReceiverState>,
    state: Mutex<Snapshot>,
}

impl QueueState {
    pub(crate) fn new(shared: Arc<ReceiverState>) -> Self {
        let snapshot = Snapshot {
            next_call: Instant::now(),
            has_values: false,
            is_held_back: false,
            decoding: Decoding::Fine,
            unanswered: 0,
            claimed_in_a_row: 0,
            round_trip: Duration::ZERO,
            inbox_is_unclaimed: false,
        };
        Self { shared, state: Mutex::new(snapshot) }
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        *self.state.lock()
    }

    /// Has the next call made within `wait`. This never postpones it.
    pub(crate) fn call_in(&self, wait: Duration) {
        if let Some(at) = Instant::now().checked_add(wait) {
            let mut state = self.state.lock();
            state.next_call = state.next_call.min(at);
        }
        self.shared.changed.notify_waiters();
    }

    /// A call for up to `most` values is being sent. Without news, the next follows after `idle`.
    pub(crate) fn note_call(&self, most: usize, idle: Duration) {
        let mut state = self.state.lock();
        state.next_call = Instant::now() + idle;
        state.has_values = false;
        state.unanswered += 1;
        state.inbox_is_unclaimed &= most == 0;
    }

    /// Redis has said how soon there is something to claim.
    pub(crate) fn note_next(&self, wait: Duration) {
        self.state.lock().has_values |= wait.is_zero();
        self.call_in(wait);
    }

    pub(crate) fn set_decoding(&self, decoding: Decoding) {
        self.state.lock().decoding = decoding;
        self.call_in(Duration::ZERO);
    }

    pub(crate) fn note_controls(&self, is_held_back: bool) {
        self.state.lock().is_held_back = is_held_back;
    }

    pub(crate) fn note_answer(&self, claimed: usize, round_trip: Duration) {
        let mut state = self.state.lock();
        state.unanswered -= 1;
        state.round_trip = round_trip;
        state.claimed_in_a_row =
            if state.has_values { state.claimed_in_a_row.saturating_add(claimed) } else { 0 };
    }

    pub(crate) fn note_failed_call(&self) {
        self.state.lock().unanswered -= 1;
    }

    /// A `BLMOVE` has moved a value to the inbox or, unless `is_certain`, may have.
    pub(crate) fn note_move(&self, is_certain: bool) {
        let mut state = self.state.lock();
        state.next_call = Instant::now();
        state.has_values |= is_certain;
        state.inbox_is_unclaimed = true;
    }

    /// Whether a value in the inbox still waits for a claim of ours. This is true only once for each.
    pub(crate) fn take_unclaimed(&self) -> bool {
        std::mem::take(&mut self.state.lock().inbox_is_unclaimed)
    }
}

impl Listener for QueueState {
    fn subscribed(&self) {
        self.call_in(Duration::ZERO);
    }

    fn message(&self, payload: &[u8]) {
        if payload == RETRY_MOVED {
            self.call_in(Duration::ZERO);
        }
    }
}

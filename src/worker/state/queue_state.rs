//! What a receiver knows of one queue without asking Redis. A *call* is one run of the claim script.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::receiver_state::ReceiverState;
use crate::connection::Listener;
use crate::store::{JOB_CANCELLED, RETRY_MOVED};
use crate::tasks::ReadyListener;

#[derive(Clone, Copy)]
pub(crate) struct Snapshot {
    /// When to ask Redis again, if no news comes before. `None` leaves the queue to the poller.
    pub next_call: Option<Instant>,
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
    /// The last call failed.
    pub is_failing: bool,
    /// A `BLMOVE` or the poller is waiting for Redis to say that a value is ready.
    pub is_watched: bool,
    /// Grows with each value that is claimed, the less the higher the queue's weight. The queue with
    /// the lowest goes next.
    pub turn: u128,
    /// Our `BLMOVE` may have moved a value to the inbox, and no claim of ours has been after it yet.
    inbox_is_unclaimed: bool,
}

impl Snapshot {
    /// Nothing is in sight, so the picker need not look at this queue until that changes.
    pub(crate) fn is_asleep(&self) -> bool {
        self.next_call.is_none() && self.unanswered == 0 && !self.has_values
    }

    /// Nothing but a new ready value would be a reason to call now.
    pub(crate) fn is_idle(&self) -> bool {
        !self.has_values && self.unanswered == 0 && !self.is_stopped()
    }

    /// A ready value would not be claimed now.
    pub(crate) fn is_stopped(&self) -> bool {
        self.is_held_back || self.is_failing || self.decoding != Decoding::Fine
    }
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
            next_call: Some(Instant::now()),
            is_failing: false,
            is_watched: false,
            turn: 0,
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

    fn change(&self, edit: impl FnOnce(&mut Snapshot)) {
        let mut state = self.state.lock();
        let was_asleep = state.is_asleep();
        edit(&mut state);
        if was_asleep && !state.is_asleep() {
            self.shared.wake_ups.fetch_add(1, Ordering::SeqCst);
        }
    }

    /// Has the next call made within `wait`. This never postpones it.
    pub(crate) fn call_in(&self, wait: Duration) {
        let at = Instant::now().checked_add(wait);
        self.change(|state| state.next_call = state.next_call.into_iter().chain(at).min());
        self.shared.changed.notify_waiters();
    }

    /// A call for up to `most` values is being sent. Without news, the next follows after `idle`.
    pub(crate) fn note_call(&self, most: usize, idle: Option<Duration>) {
        self.change(|state| {
            state.next_call = idle.map(|idle| Instant::now() + idle);
            state.has_values = false;
            state.unanswered += 1;
            state.inbox_is_unclaimed &= most == 0;
        });
    }

    /// Redis has said how soon there is something to claim.
    pub(crate) fn note_next(&self, wait: Duration) {
        self.change(|state| state.has_values |= wait.is_zero());
        self.call_in(wait);
    }

    pub(crate) fn set_watched(&self, is_watched: bool) {
        self.state.lock().is_watched = is_watched;
    }

    /// A queue that has been idle starts from `current`, so that it has saved up no turns.
    pub(crate) fn use_turn(&self, current: u128, cost: u128) {
        let mut state = self.state.lock();
        state.turn = state.turn.max(current) + cost;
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
        state.is_failing = false;
        state.round_trip = round_trip;
        state.claimed_in_a_row =
            if state.has_values { state.claimed_in_a_row.saturating_add(claimed) } else { 0 };
    }

    pub(crate) fn note_failed_call(&self) {
        let mut state = self.state.lock();
        state.unanswered -= 1;
        state.is_failing = true;
    }

    /// A `BLMOVE` has moved a value to the inbox or, unless `is_certain`, may have.
    pub(crate) fn note_move(&self, is_certain: bool) {
        let mut state = self.state.lock();
        state.next_call = Some(Instant::now());
        state.has_values |= is_certain;
        state.inbox_is_unclaimed = true;
    }

    /// Whether a value in the inbox still waits for a claim of ours. This is true only once for each.
    pub(crate) fn take_unclaimed(&self) -> bool {
        std::mem::take(&mut self.state.lock().inbox_is_unclaimed)
    }
}

impl ReadyListener for QueueState {
    fn values_are_ready(&self) {
        let snapshot = self.snapshot();
        // A queue that is held back or failing is asked again soon anyway.
        if !snapshot.is_held_back && !snapshot.is_failing {
            self.note_next(Duration::ZERO);
        }
    }
}

impl Listener for QueueState {
    fn subscribed(&self) {
        self.call_in(Duration::ZERO);
        self.shared.lease_doubts.send_replace(());
    }

    fn message(&self, payload: &[u8]) {
        if payload == RETRY_MOVED {
            self.call_in(Duration::ZERO);
        } else if payload == JOB_CANCELLED {
            self.shared.lease_doubts.send_replace(());
        }
    }
}

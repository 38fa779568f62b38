//! What a receiver knows of one queue without asking Redis.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::receiver_state::Hub;
use crate::connection::Listener;
use crate::store::RETRY_MOVED;

#[derive(Clone, Copy)]
pub(crate) struct Outlook {
    pub next_look: Instant,
    /// It had a value to claim when we last heard, and no look has been sent since.
    pub stocked: bool,
    /// The queue's pause or rate limit let no job start when we last heard.
    pub is_held_back: bool,
    pub gate: Gate,
    /// How many looks are under way.
    pub unanswered: usize,
    /// How many values were claimed since it was last seen empty.
    pub streak: usize,
    /// How long the last look that worked took.
    pub round_trip: Duration,
}

/// Whether values that do not decode keep the receiver from claiming.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Gate {
    Open,
    /// Some have been claimed, and their fate is being decided.
    Judging,
    /// The queue started with a run of them at this time.
    Stopped(Instant),
}

pub(crate) struct Lookout {
    hub: Arc<Hub>,
    state: Mutex<State>,
}

struct State {
    outlook: Outlook,
    /// Our `BLMOVE` may have moved a value to the inbox, and no claim of ours has been after it yet.
    inbox_is_unclaimed: bool,
}

impl Lookout {
    pub(crate) fn new(hub: Arc<Hub>) -> Self {
        let outlook = Outlook {
            next_look: Instant::now(),
            stocked: false,
            is_held_back: false,
            gate: Gate::Open,
            unanswered: 0,
            streak: 0,
            round_trip: Duration::ZERO,
        };
        Self { hub, state: Mutex::new(State { outlook, inbox_is_unclaimed: false }) }
    }

    pub(crate) fn outlook(&self) -> Outlook {
        self.state.lock().outlook
    }

    /// Brings the next look forward, never back.
    pub(crate) fn look_in(&self, wait: Duration) {
        if let Some(at) = Instant::now().checked_add(wait) {
            let outlook = &mut self.state.lock().outlook;
            outlook.next_look = outlook.next_look.min(at);
        }
        self.hub.changed.notify_waiters();
    }

    /// A look for up to `most` values is being sent. Without news, the next follows after `idle`.
    pub(crate) fn note_look(&self, most: usize, idle: Duration) {
        let mut state = self.state.lock();
        state.outlook.next_look = Instant::now() + idle;
        state.outlook.stocked = false;
        state.outlook.unanswered += 1;
        state.inbox_is_unclaimed &= most == 0;
    }

    /// Redis has said how soon there is something to claim.
    pub(crate) fn note_next(&self, wait: Duration) {
        self.state.lock().outlook.stocked |= wait.is_zero();
        self.look_in(wait);
    }

    pub(crate) fn set_gate(&self, gate: Gate) {
        self.state.lock().outlook.gate = gate;
        self.look_in(Duration::ZERO);
    }

    pub(crate) fn note_controls(&self, is_held_back: bool) {
        self.state.lock().outlook.is_held_back = is_held_back;
    }

    pub(crate) fn note_answer(&self, claimed: usize, round_trip: Duration) {
        let outlook = &mut self.state.lock().outlook;
        outlook.unanswered -= 1;
        outlook.round_trip = round_trip;
        outlook.streak = if outlook.stocked { outlook.streak.saturating_add(claimed) } else { 0 };
    }

    pub(crate) fn note_failed_look(&self) {
        self.state.lock().outlook.unanswered -= 1;
    }

    /// A `BLMOVE` has moved a value to the inbox or, unless `is_certain`, may have.
    pub(crate) fn note_move(&self, is_certain: bool) {
        let mut state = self.state.lock();
        state.outlook.next_look = Instant::now();
        state.outlook.stocked |= is_certain;
        state.inbox_is_unclaimed = true;
    }

    /// Whether a moved value still waits for a claim of ours. It says so only once.
    pub(crate) fn take_unclaimed(&self) -> bool {
        std::mem::take(&mut self.state.lock().inbox_is_unclaimed)
    }
}

impl Listener for Lookout {
    fn subscribed(&self) {
        self.look_in(Duration::ZERO);
    }

    fn message(&self, payload: &[u8]) {
        if payload == RETRY_MOVED {
            self.look_in(Duration::ZERO);
        }
    }
}

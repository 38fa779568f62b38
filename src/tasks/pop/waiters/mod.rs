//! The calls that wait at one end of a ready list, and the values on their way to them.
//!
//! A popped value stays here until its caller is polled and takes it out. So a dropped future and
//! `close` can both still reach it, and put it back.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::store::BATCH_VALUES;
use crate::{Error, ErrorKind, Result};

/// How long a queue counts as stalled after a pop has failed.
const AFTER_FAILURE: Duration = Duration::from_secs(1);
/// No pop counts as late sooner than this, however fast its queue usually is.
pub(super) const LATE_AT_LEAST: Duration = Duration::from_millis(100);

/// The error of a call whose time is up. Its pop may yet run, and the values are then put back.
pub(super) fn unanswered() -> Error {
    Error::new(ErrorKind::Unavailable, "Redis did not answer within the call's timeout").uncertain()
}

struct Waiter<V> {
    most: usize,
    deadline: Option<Instant>,
    got: Vec<V>,
    /// Wakes the caller by being dropped.
    _done: oneshot::Sender<()>,
}

/// Waiters get rising ids, so "each waiter up to an id" is all who came before some moment. `V` is
/// a popped value.
pub(super) struct Waiters<V> {
    last_id: u64,
    /// The list has been seen empty since each waiter up to this id arrived.
    seen_empty_up_to: u64,
    /// The last waiter with a timeout. For such a waiter the loop pops once before it blocks. The
    /// waiter can then answer "none" when its time is up, even if Redis is stalled by then.
    last_timed: u64,
    /// A reply with the only copy of its values was lost while each waiter up to this id waited.
    in_doubt: u64,
    /// When the pop that is under way began, unless it is a blocking one.
    popping_since: Option<Instant>,
    /// How long the last such pop that worked took.
    round_trip: Duration,
    /// When and why the last pop failed, if it did.
    failure: Option<(Instant, Error)>,
    waiting: BTreeMap<u64, Waiter<V>>,
    /// Those of `waiting` whose time is up.
    expired: BTreeSet<u64>,
    /// The outcomes that their callers have not collected yet.
    served: BTreeMap<u64, Result<Vec<V>>>,
    /// Popped, and wanted by nobody yet. The value nearest the list's end comes first.
    returned: VecDeque<V>,
    /// Callers who wait for `returned` to be empty.
    flushes: Vec<oneshot::Sender<Error>>,
}

/// What the pop loop is to do next.
#[derive(Debug, PartialEq)]
pub(super) enum Step<V> {
    /// Pop up to this many without blocking.
    Pop(usize),
    /// Block for one value.
    Block,
    PutBack(Vec<V>),
    Exit,
}

/// What the waiters need of a pop loop that blocks.
#[derive(PartialEq)]
pub(super) enum Need {
    Nothing,
    /// The time of a waiter is up, so it has to know whether the list is empty.
    CheckEmpty,
    /// Nobody waits any more.
    Nobody,
    /// Values have to go back, and the blocking pop would take them again.
    PutBack,
}

impl<V> Default for Waiters<V> {
    fn default() -> Self {
        Self {
            last_id: 0,
            seen_empty_up_to: 0,
            last_timed: 0,
            in_doubt: 0,
            popping_since: None,
            round_trip: Duration::ZERO,
            failure: None,
            waiting: BTreeMap::new(),
            expired: BTreeSet::new(),
            served: BTreeMap::new(),
            returned: VecDeque::new(),
            flushes: Vec::new(),
        }
    }
}

impl<V> Waiters<V> {
    pub(super) fn join(
        &mut self,
        most: usize,
        deadline: Option<Instant>,
    ) -> (u64, oneshot::Receiver<()>) {
        let (done, woken) = oneshot::channel();
        self.last_id += 1;
        if deadline.is_some() {
            self.last_timed = self.last_id;
        }
        self.waiting.insert(self.last_id, Waiter { most, deadline, got: Vec::new(), _done: done });
        (self.last_id, woken)
    }

    pub(super) fn last_id(&self) -> u64 {
        self.last_id
    }

    pub(super) fn is_waiting(&self, id: u64) -> bool {
        self.waiting.contains_key(&id)
    }

    pub(super) fn expire(&mut self, id: u64) {
        if self.waiting.contains_key(&id) {
            self.expired.insert(id);
        }
    }

    /// Ends a wait whose time is up, although Redis has not answered. The outcome is "none" only if
    /// the list has been seen empty since the waiter came, or a reply `is_arriving`; otherwise an
    /// error.
    pub(super) fn overrun(&mut self, id: u64, is_arriving: bool) {
        let error = match &self.failure {
            Some((_, error)) if !is_arriving => Some(error.clone()),
            _ if is_arriving || id <= self.seen_empty_up_to => None,
            _ => Some(unanswered()),
        };
        self.serve(id, error.as_ref());
    }

    pub(super) fn has_just_failed(&self) -> bool {
        self.failure.as_ref().is_some_and(|(when, _)| when.elapsed() < AFTER_FAILURE)
    }

    /// How long a pop that does not block may take before it is late, by what this queue usually needs.
    pub(super) fn late_after(&self) -> Duration {
        (2 * self.round_trip).max(LATE_AT_LEAST)
    }

    /// Whether a pop has just failed, or is late.
    pub(super) fn is_stalled(&self) -> bool {
        self.popping_since.is_some_and(|since| since.elapsed() > self.late_after())
            || self.has_just_failed()
    }

    pub(super) fn note_failure(&mut self, error: &Error, reply_is_lost: bool) {
        self.failure = Some((Instant::now(), error.clone()));
        if reply_is_lost {
            self.in_doubt = self.last_id;
        }
    }

    /// Waits until all values that were given back are in the ready list or with a waiter. The
    /// channel closes then, and brings an error if they could not be put back.
    pub(super) fn flush(&mut self) -> oneshot::Receiver<Error> {
        let (failed, outcome) = oneshot::channel();
        self.flushes.push(failed);
        outcome
    }

    pub(super) fn fail_flushes(&mut self, error: &Error) {
        for flush in self.flushes.drain(..) {
            let _ = flush.send(error.clone());
        }
    }

    /// Ends every wait, since no pop loop can run any more. Gives the values that nobody has.
    pub(super) fn abandon(&mut self) -> Vec<V> {
        self.fail_all(&Error::closed());
        self.fail_flushes(&Error::closed());
        std::mem::take(&mut self.returned).into()
    }

    pub(super) fn collect(&mut self, id: u64) -> Result<Vec<V>> {
        self.served.remove(&id).unwrap_or_else(|| Err(Error::closed()))
    }

    /// Removes a waiter, and passes on the values that it has not collected.
    pub(super) fn leave(&mut self, id: u64) {
        self.serve(id, None);
        if let Some(Ok(values)) = self.served.remove(&id) {
            self.give_back(values);
        }
    }

    pub(super) fn end_all(&mut self) {
        self.fail_all(&Error::closed());
        for values in std::mem::take(&mut self.served).into_values().rev().flatten() {
            self.give_back(values);
        }
    }

    pub(super) fn give_back(&mut self, values: Vec<V>) {
        for value in values.into_iter().rev() {
            self.returned.push_front(value);
        }
    }

    /// Takes values that could not be put back. What was given back since goes before them.
    pub(super) fn keep(&mut self, values: Vec<V>) {
        self.returned.extend(values);
    }

    /// Shares out what a pop brought. If that pop left the list empty, `emptied` is the id of the
    /// last waiter who came before it was sent.
    pub(super) fn deliver(&mut self, values: Vec<V>, emptied: Option<u64>) {
        self.failure = None;
        if let Some(since) = self.popping_since.take() {
            self.round_trip = since.elapsed();
        }
        self.returned.extend(values);
        self.share_out();
        if let Some(last_id) = emptied {
            self.seen_empty_up_to = last_id;
            if let Some(id) = self.partly_served() {
                self.serve(id, None);
            }
        }
    }

    pub(super) fn fail_all(&mut self, error: &Error) {
        while let Some(&id) = self.waiting.keys().next() {
            self.serve(id, Some(error));
        }
    }

    /// Ends the waits that cannot go on while Redis is away.
    pub(super) fn fail_expired(&mut self, error: &Error) {
        for id in self.partly_served().into_iter().chain(self.expired.clone()) {
            self.serve(id, Some(error));
        }
    }

    pub(super) fn has_work(&self) -> bool {
        !self.waiting.is_empty() || !self.returned.is_empty()
    }

    /// Whether the loop has more to do than to go on blocking.
    pub(super) fn wants_wake_up(&self) -> bool {
        self.waiting.is_empty() || !self.expired.is_empty() || !self.returned.is_empty()
    }

    /// Serves whom it can, and says what the loop is to do. `seen_empty` is true if the last pop
    /// left the list empty.
    pub(super) fn next_step(&mut self, seen_empty: bool, now: Instant) -> Step<V> {
        self.share_out();
        if self.returned.is_empty() {
            self.flushes.clear();
        }
        self.popping_since = None;
        let partial = self.partly_served().is_some();
        self.serve_expired();
        let mut demand = 0usize;
        for waiter in self.waiting.values() {
            demand = demand.saturating_add(waiter.most - waiter.got.len());
            if demand >= BATCH_VALUES {
                break;
            }
        }
        let must_check_empty = !self.expired.is_empty()
            || (self.last_timed > self.seen_empty_up_to && self.is_waiting(self.last_timed));
        if demand == 0 && self.returned.is_empty() {
            Step::Exit
        } else if demand == 0 {
            Step::PutBack(std::mem::take(&mut self.returned).into())
        } else if partial || must_check_empty || (demand > 1 && !seen_empty) {
            self.popping_since = Some(now);
            Step::Pop(demand.min(BATCH_VALUES))
        } else {
            Step::Block
        }
    }

    /// Serves the waiters that can be served while a blocking pop is under way.
    pub(super) fn need_while_blocked(&mut self) -> Need {
        self.share_out();
        if let Some(id) = self.partly_served() {
            self.serve(id, None);
        }
        if !self.returned.is_empty() {
            return Need::PutBack;
        }
        self.flushes.clear();
        match (self.waiting.is_empty(), self.expired.is_empty()) {
            (true, _) => Need::Nobody,
            (false, true) => Need::Nothing,
            (false, false) => Need::CheckEmpty,
        }
    }

    /// Says "none" to those whose time is up, and who have seen the list empty.
    pub(super) fn serve_expired(&mut self) {
        while let Some(&id) = self.expired.first().filter(|id| **id <= self.seen_empty_up_to) {
            self.serve(id, None);
        }
    }

    /// When the time of the only waiter is up.
    pub(super) fn lone_deadline(&self) -> Option<Instant> {
        self.waiting.values().next().filter(|_| self.waiting.len() == 1)?.deadline
    }

    /// The waiter that has some values, but fewer than it asked for.
    fn partly_served(&self) -> Option<u64> {
        let (id, first) = self.waiting.first_key_value()?;
        (!first.got.is_empty()).then_some(*id)
    }

    /// First come, first served. Only the first waiter can be left with less than it asked for.
    fn share_out(&mut self) {
        while let Some(mut first) = self.waiting.first_entry() {
            let id = *first.key();
            let waiter = first.get_mut();
            let count = self.returned.len().min(waiter.most - waiter.got.len());
            waiter.got.extend(self.returned.drain(..count));
            if waiter.got.len() < waiter.most {
                return;
            }
            self.serve(id, None);
        }
    }

    fn serve(&mut self, id: u64, error: Option<&Error>) {
        self.expired.remove(&id);
        if let Some(waiter) = self.waiting.remove(&id) {
            let outcome = match error.filter(|_| waiter.got.is_empty()).cloned() {
                Some(error) if id <= self.in_doubt => Err(error.uncertain()),
                Some(error) => Err(error),
                None => Ok(waiter.got),
            };
            self.served.insert(id, outcome);
        }
    }
}

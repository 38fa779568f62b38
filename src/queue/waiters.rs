//! The calls that wait at one end of a ready list, and the values on their way to them.
//!
//! A popped value stays here until its caller is polled and takes it out. So a dropped future and
//! `close` can both still reach it, and put it back.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use tokio::sync::oneshot;

use super::place::Runner;
use crate::layout::BATCH_VALUES;
use crate::{Error, Result};

pub(super) type Payloads = Vec<Vec<u8>>;

struct Waiter {
    most: usize,
    got: Payloads,
    /// Wakes the caller by being dropped.
    _done: oneshot::Sender<()>,
}

#[derive(Default)]
pub(super) struct Waiters {
    last_id: u64,
    /// The list has been seen empty since each waiter up to this id arrived.
    looked: u64,
    waiting: BTreeMap<u64, Waiter>,
    expired: BTreeSet<u64>,
    served: BTreeMap<u64, Result<Payloads>>,
    /// Popped, and wanted by nobody yet. The value nearest the list's end comes first.
    returned: VecDeque<Vec<u8>>,
    pub runner: Runner,
}

pub(super) enum Step {
    /// Pop up to this many without blocking.
    Pop(usize),
    Park,
    PutBack(Payloads),
    Exit,
}

impl Waiters {
    pub(super) fn join(&mut self, most: usize) -> (u64, oneshot::Receiver<()>) {
        let (done, woken) = oneshot::channel();
        self.last_id += 1;
        self.waiting.insert(self.last_id, Waiter { most, got: Vec::new(), _done: done });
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

    pub(super) fn collect(&mut self, id: u64) -> Result<Payloads> {
        self.served.remove(&id).unwrap_or_else(|| Err(Error::closed()))
    }

    pub(super) fn leave(&mut self, id: u64) {
        self.serve(id, None);
        if let Some(Ok(values)) = self.served.remove(&id) {
            self.give_back(values);
        }
    }

    pub(super) fn dismiss_all(&mut self) {
        self.fail_all(&Error::closed());
        for values in std::mem::take(&mut self.served).into_values().rev().flatten() {
            self.give_back(values);
        }
    }

    pub(super) fn give_back(&mut self, values: Payloads) {
        values.into_iter().rev().for_each(|value| self.returned.push_front(value));
    }

    /// Takes in what a pop brought. `emptied` is the last id from before that pop, if it found the
    /// end of the list.
    pub(super) fn deliver(&mut self, values: Payloads, emptied: Option<u64>) {
        self.returned.extend(values);
        self.share_out();
        if let Some(last_id) = emptied {
            self.looked = last_id;
            if let Some((&id, _)) =
                self.waiting.first_key_value().filter(|(_, w)| !w.got.is_empty())
            {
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
        let partial = self.waiting.first_key_value().filter(|(_, waiter)| !waiter.got.is_empty());
        for id in partial.map(|(id, _)| *id).into_iter().chain(self.expired.clone()) {
            self.serve(id, Some(error));
        }
    }

    pub(super) fn has_work(&self) -> bool {
        !self.waiting.is_empty() || !self.returned.is_empty()
    }

    pub(super) fn wants_wake_up(&self) -> bool {
        self.waiting.is_empty() || !self.expired.is_empty() || !self.returned.is_empty()
    }

    pub(super) fn next_step(&mut self, seen_empty: bool) -> Step {
        self.share_out();
        let partial = self.waiting.values().next().is_some_and(|waiter| !waiter.got.is_empty());
        while let Some(&id) = self.expired.first().filter(|id| **id <= self.looked) {
            self.serve(id, None);
        }
        let mut demand = 0usize;
        for waiter in self.waiting.values() {
            demand = demand.saturating_add(waiter.most - waiter.got.len());
            if demand >= BATCH_VALUES {
                break;
            }
        }
        if demand == 0 && self.returned.is_empty() {
            self.runner = Runner::Nobody;
            Step::Exit
        } else if demand == 0 {
            Step::PutBack(std::mem::take(&mut self.returned).into())
        } else if partial || !self.expired.is_empty() || (demand > 1 && !seen_empty) {
            Step::Pop(demand.min(BATCH_VALUES))
        } else {
            Step::Park
        }
    }

    /// First come, first served. Only the first waiter can be left with less than it asked for.
    fn share_out(&mut self) {
        while let Some(mut first) = self.waiting.first_entry() {
            let (id, waiter) = (*first.key(), first.get_mut());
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
            let error = error.filter(|_| waiter.got.is_empty());
            self.served.insert(id, error.cloned().map_or(Ok(waiter.got), Err));
        }
    }
}

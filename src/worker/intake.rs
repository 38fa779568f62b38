//! What the clones of one receiver share: its queues, whose turn it is, and the decoding of claims.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::brake::{self, Allowance, Brake};
use super::claimer::{Claimer, Held};
use super::delivery::Delivery;
use super::hub::Hub;
use super::lease::Lease;
use super::terms::Terms;
use crate::lifecycle::Lifecycle;
use crate::queue::BlockingQueue;
use crate::rotation::rotation;
use crate::store::Verdict;
use crate::{Error, Result};

pub(super) struct Intake<T> {
    pub hub: Arc<Hub>,
    /// One for each of `queues`.
    pub claimers: Vec<Arc<Claimer>>,
    queues: Vec<BlockingQueue<T>>,
    turn: AtomicUsize,
    brake: Mutex<Brake>,
}

impl<T: 'static> Intake<T> {
    pub(super) fn new(queues: Vec<BlockingQueue<T>>) -> Self {
        let hub = Arc::default();
        let claimers =
            queues.iter().map(|queue| Arc::new(Claimer::new(&queue.tasks, &hub))).collect();
        Self { hub, claimers, queues, turn: AtomicUsize::new(0), brake: Mutex::default() }
    }

    /// Of the client that all queues belong to.
    pub(super) fn lifecycle(&self) -> Result<&Lifecycle> {
        let first = self.queues.first().map(|queue| queue.store().lifecycle());
        first.ok_or_else(|| Error::invalid("no queue was given to receive from"))
    }

    /// The positions of the queues, from the one whose turn it is.
    pub(super) fn in_turn(&self) -> impl Iterator<Item = usize> + use<T> {
        rotation(self.queues.len(), self.turn.load(Ordering::Relaxed))
    }

    pub(super) fn allowance(&self, terms: &Terms) -> Allowance {
        if terms.bury_at_full_speed { Allowance::Any } else { self.brake.lock().allowance() }
    }

    /// Decodes what was claimed from the queue at position `at`, and buries what does not decode.
    pub(super) fn deliver(&self, at: usize, claimed: Vec<Held>, terms: &Terms) -> Vec<Delivery<T>> {
        let queue = &self.queues[at];
        if !claimed.is_empty() {
            self.turn.store(at + 1, Ordering::Relaxed);
        }
        let mut deliveries = Vec::with_capacity(claimed.len());
        for Held { lease, payload, last_error } in claimed {
            if matches!(self.allowance(terms), Allowance::NoneFor(_)) {
                // Dropping the rest releases them.
                break;
            }
            match queue.decode(payload) {
                Ok(value) => {
                    self.brake.lock().reset();
                    let max_attempts = terms.max_attempts;
                    deliveries.push(Delivery { value, lease, max_attempts, last_error });
                }
                Err(error) => {
                    self.note_burial(&lease, &error, terms);
                    drop(lease.settle(Verdict::Bury { error: error.to_string() }));
                }
            }
        }
        deliveries
    }

    fn note_burial(&self, lease: &Lease, error: &Error, terms: &Terms) {
        let queue = lease.queue();
        tracing::error!(queue, id = %lease.id, %error, "burying a value that does not decode");
        let mut brake = self.brake.lock();
        brake.note_burial();
        if brake.is_engaged() && !terms.bury_at_full_speed {
            tracing::error!(
                queue,
                "{} or more values in a row do not decode, so the codec or schema is probably \
                 wrong; slowing to one a second until one decodes",
                brake::TOLERATED
            );
        }
    }
}

impl<T> Drop for Intake<T> {
    fn drop(&mut self) {
        self.hub.stop.cancel();
    }
}

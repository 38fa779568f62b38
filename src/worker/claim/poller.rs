//! Finds out which of a group's idle queues have something to claim, with one `EXISTS` for hundreds.
//!
//! Redis cannot block on many lists and keep the value safe: `BLMOVE` takes one list, and so a socket for
//! each. Delayed values do not wait for a poll, since the transfer task tells of them.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::future::join_all;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use super::claimer::Claimer;
use crate::connection::Connection;
use crate::store::{Presence, Sought};
use crate::tasks::ReadyListener;
use crate::worker::lease_terms::LeaseTerms;
use crate::worker::state::receiver_state::ReceiverState;

const SHORTEST_REST: Duration = Duration::from_millis(20);
/// With these, the rest between two polls grows so that they take about 1% of Redis's time.
const REST_FOR_EACH_QUEUE: Duration = Duration::from_micros(25);
const REST_FOR_EACH_COMMAND: Duration = Duration::from_micros(150);
/// Once all queues have given no job for this long, each counts four times.
const QUIET_AFTER: Duration = Duration::from_secs(1);

pub(super) struct Poller {
    connection: Arc<Connection>,
    shared: Arc<ReceiverState>,
    /// The queues get no regular calls, and so have to be checked for other workers' jobs too.
    looks_for_jobs: bool,
    claimers: Mutex<Vec<Arc<Claimer>>>,
    /// Of the newest picker. `None` until there has been one.
    terms: Mutex<Option<LeaseTerms>>,
    /// Each [`Polling`] holds a clone.
    pickers: Arc<()>,
    wanted: Notify,
}

/// The poller works while one of these exists, and polls at least once for each.
pub(super) struct Polling {
    _counted: Arc<()>,
}

impl Poller {
    pub(super) fn new(
        connection: Arc<Connection>,
        shared: Arc<ReceiverState>,
        looks_for_jobs: bool,
    ) -> Self {
        let (claimers, terms, pickers, wanted) = Default::default();
        Self { connection, shared, looks_for_jobs, claimers, terms, pickers, wanted }
    }

    pub(super) fn set_queues(&self, claimers: Vec<Arc<Claimer>>) {
        *self.claimers.lock() = claimers;
    }

    pub(super) fn start(self: &Arc<Self>, terms: LeaseTerms) -> Polling {
        if self.terms.lock().replace(terms).is_none() {
            let task = self.shared.stop.clone().run_until_cancelled_owned(Arc::clone(self).run());
            self.connection.lifecycle.spawn_until_closing(async { task.await.unwrap_or_default() });
        }
        self.wanted.notify_one();
        Polling { _counted: Arc::clone(&self.pickers) }
    }

    async fn run(self: Arc<Self>) {
        let mut rest = SHORTEST_REST;
        let (mut looked_for_jobs, mut last_job) = (Instant::now(), Instant::now());
        loop {
            sleep(rest).await;
            if Arc::strong_count(&self.pickers) == 1 {
                self.wanted.notified().await;
            }
            if self.shared.has_claimed.swap(false, Ordering::Relaxed) {
                last_job = Instant::now();
            }
            rest = self.poll_ready_lists(last_job.elapsed() > QUIET_AFTER).max(SHORTEST_REST);

            let Some(terms) = (*self.terms.lock()).filter(|_| self.looks_for_jobs) else {
                continue;
            };
            if looked_for_jobs.elapsed() >= terms.longest_unasked(self.connection.settings()) {
                looked_for_jobs = Instant::now();
                self.shared.has_worked.store(true, Ordering::Relaxed);
                self.poll_jobs(terms);
            }
        }
    }

    /// Each batch has a task of its own, so that a master that is frozen holds up no other. Says how long
    /// to rest.
    fn poll_ready_lists(&self, is_quiet: bool) -> Duration {
        let mut idle = self.claimers.lock().clone();
        let knows_of_outage = idle.iter().any(|claimer| claimer.snapshot().is_failing);
        idle.retain(|claimer| is_worth_a_poll(claimer));
        let batches = in_batches(&idle);
        let rest = REST_FOR_EACH_QUEUE * idle.len() as u32 * if is_quiet { 4 } else { 1 }
            + REST_FOR_EACH_COMMAND * batches.len() as u32;
        for batch in batches {
            batch.iter().for_each(|claimer| claimer.queue_state.set_watched(true));
            self.connection.lifecycle.spawn_until_closing(async move {
                // One queue whose calls fail is enough to tell callers and the client's health.
                if !look(&batch, Sought::ReadyValues).await && !knows_of_outage {
                    batch[0].queue_state.call_in(Duration::ZERO);
                }
                batch.iter().for_each(|claimer| claimer.queue_state.set_watched(false));
            });
        }
        rest
    }

    fn poll_jobs(&self, terms: LeaseTerms) {
        let forgets_dead = terms.dead_retention.is_some();
        let sought = if forgets_dead { Sought::JobsOrDeadLetters } else { Sought::Jobs };
        let mut idle = self.claimers.lock().clone();
        idle.retain(|claimer| claimer.snapshot().is_idle());
        for batch in in_batches(&idle) {
            self.connection.lifecycle.spawn_until_closing(async move {
                look(&batch, sought).await;
            });
        }
    }
}

/// Looks for ready values in these queues now.
pub(super) async fn poll_now(claimers: Vec<Arc<Claimer>>) {
    let batches = in_batches(&claimers);
    join_all(batches.iter().map(|batch| look(batch, Sought::ReadyValuesOrInbox))).await;
}

fn is_worth_a_poll(claimer: &Claimer) -> bool {
    let snapshot = claimer.snapshot();
    snapshot.is_idle() && !snapshot.is_watched
}

fn presences(claimers: &[Arc<Claimer>]) -> Vec<&Presence> {
    claimers.iter().map(|claimer| &claimer.store.presence).collect()
}

fn in_batches(claimers: &[Arc<Claimer>]) -> Vec<Vec<Arc<Claimer>>> {
    let members =
        |batch: Vec<usize>| batch.into_iter().map(|at| Arc::clone(&claimers[at])).collect();
    Presence::batches(&presences(claimers)).into_iter().map(members).collect()
}

/// Has a call made on each queue of `batch` that has what is `sought`. Says whether Redis has answered.
async fn look(batch: &[Arc<Claimer>], sought: Sought) -> bool {
    let Ok(found) = Presence::which_have(&presences(batch), 0, sought).await else { return false };
    for at in found {
        match sought {
            Sought::ReadyValues | Sought::ReadyValuesOrInbox => {
                batch[at].queue_state.values_are_ready()
            }
            _ => batch[at].queue_state.call_in(Duration::ZERO),
        }
    }
    true
}

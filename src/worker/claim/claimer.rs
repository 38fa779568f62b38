//! Claims jobs from one queue for one receiver.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::future::join_all;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::idle_wait::{Blocker, PAUSE};
use crate::connection::Subscription;
use crate::job_id::JobId;
use crate::lifecycle::Trouble;
use crate::store::{Claim, ClaimedJob, Store, Verdict};
use crate::tasks::{QueueTasks, Transfer};
use crate::telemetry::Counter;
use crate::worker::settle::lease::Lease;
use crate::worker::settle::settler::Settler;
use crate::worker::state::queue_state::{Lookout, Outlook};
use crate::worker::state::receiver_state::Hub;
use crate::worker::terms::Terms;
use crate::{Error, ErrorKind, Result};

/// A claimed value, not yet decoded.
pub(super) struct Held {
    pub lease: Lease,
    pub payload: Vec<u8>,
    pub last_error: Option<String>,
}

pub(crate) struct Claimer {
    pub store: Arc<Store>,
    pub blocker: Arc<Blocker>,
    transfer: Arc<Transfer>,
    hub: Arc<Hub>,
    pub lookout: Arc<Lookout>,
    settler: Arc<Settler>,
    /// Why the last look failed, if it did.
    trouble: Mutex<Option<Trouble>>,
    /// Tells the lookout of retries that are given another time.
    subscription: OnceLock<Subscription>,
}

impl Claimer {
    pub(super) fn new(queue: &QueueTasks, hub: &Arc<Hub>) -> Self {
        let store = &queue.store;
        let lookout = Arc::new(Lookout::new(Arc::clone(hub)));
        let blocker = Blocker::new(Arc::clone(store), Arc::clone(hub), Arc::clone(&lookout));
        let settler = Settler::new(queue, Arc::clone(hub), Arc::clone(&lookout));
        Self {
            store: Arc::clone(store),
            blocker: Arc::new(blocker),
            transfer: Arc::clone(&queue.transfer),
            hub: Arc::clone(hub),
            lookout,
            settler: Arc::new(settler),
            trouble: Mutex::default(),
            subscription: OnceLock::new(),
        }
    }

    pub(super) fn outlook(&self) -> Outlook {
        self.lookout.outlook()
    }

    /// Claims up to `most` values. With zero, it only learns whether there are any. The hub is
    /// notified of the answer.
    ///
    /// Runs in a task, so that what it claims for a caller who has left is released.
    pub(super) fn look(
        self: &Arc<Self>,
        most: usize,
        terms: Terms,
    ) -> oneshot::Receiver<Result<Vec<Held>>> {
        self.transfer.start();
        // The transfer task is subscribed to that channel in any case.
        if self.transfer.is_enabled {
            self.subscription.get_or_init(|| self.store.transfers.listen(self.lookout.clone()));
        }
        // Nothing tells us of other workers' leases, so we look about once a lease.
        self.lookout.note_look(most, self.store.settings().fallback_interval.min(terms.lease));
        let this = Arc::clone(self);
        let (reply, answer) = oneshot::channel();
        self.hub.spawn(&self.store, async move {
            let _ = reply.send(this.claim(most, terms).await);
            this.hub.changed.notify_waiters();
        });
        answer
    }

    async fn claim(self: &Arc<Self>, most: usize, terms: Terms) -> Result<Vec<Held>> {
        let sent = Instant::now();
        let this = Arc::clone(self);
        // What a late reply brings is dropped, and so released.
        let on_late = move |claim| drop(this.hold(claim));
        let outcome = self.store.jobs.claim(most, terms.for_claim(), on_late).await;
        let mut held = self.hold(outcome.inspect_err(|error| self.note_failure(error))?);
        if sent.elapsed() > terms.lease / 3 {
            held = renew(held, terms).await;
        }
        *self.trouble.lock() = None;
        self.lookout.note_answer(held.len(), sent.elapsed());
        Ok(held)
    }

    fn note_failure(&self, error: &Error) {
        let queue = self.store.name();
        let trouble =
            self.store.lifecycle().report(format_args!("cannot claim from {queue:?}: {error}"));
        let was_failing = self.trouble.lock().replace(trouble.fading()).is_some();
        if error.is_outage() && !was_failing {
            tracing::warn!(queue, %error, "cannot claim; trying again");
        }
        self.lookout.note_failed_look();
        self.lookout.look_in(PAUSE);
    }

    fn hold(&self, Claim { jobs, buried, forgotten, next_in, is_held_back }: Claim) -> Vec<Held> {
        self.lookout.note_controls(is_held_back);
        if let Some(millis) = next_in {
            self.lookout.note_next(Duration::from_millis(millis));
        }
        if buried > 0 {
            tracing::error!(queue = self.store.name(), buried, "the last lease ran out; buried");
            Counter::Buried.add(self.store.name(), buried);
        }
        if forgotten > 0 {
            let queue = self.store.name();
            tracing::warn!(
                queue,
                count = forgotten,
                "deleted dead letters whose retention has ended"
            );
        }
        self.hub.proven.fetch_or(is_held_back || !jobs.is_empty(), Ordering::Relaxed);
        let hold = |ClaimedJob { id, fence, attempt, payload, last_error }| {
            let settler = Arc::clone(&self.settler);
            let id = JobId(id);
            let size = payload.len();
            let lease = Lease { settler, id, fence, attempt, size, release_on_drop: true };
            Held { lease, payload, last_error }
        };
        jobs.into_iter().map(hold).collect()
    }
}

/// Leases run from when Redis granted them, so a slow reply uses them up on its way. Unless they are
/// renewed before the next claim, that one would take the same values again, and so for ever.
async fn renew(claimed: Vec<Held>, terms: Terms) -> Vec<Held> {
    let millis = terms.lease_millis();
    let renewals = claimed.iter().map(|held| held.lease.submit(Verdict::Extend { millis }));
    let outcomes = join_all(renewals).await;
    let mut still_held = Vec::new();
    for (mut held, outcome) in claimed.into_iter().zip(outcomes) {
        if outcome.is_err_and(|error| error.kind() == ErrorKind::LeaseLost) {
            held.lease.release_on_drop = false;
        } else {
            still_held.push(held);
        }
    }
    still_held
}

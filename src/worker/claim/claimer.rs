//! Claims jobs from one queue for one receiver.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::future::join_all;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::idle_wait::{IdleWait, PAUSE};
use crate::connection::Subscription;
use crate::job_id::JobId;
use crate::lifecycle::Trouble;
use crate::store::{Claim, ClaimedJob, KeyHash, KnownKeys, Store, Verdict};
use crate::tasks::{QueueTasks, Transfer};
use crate::telemetry::Counter;
use crate::worker::lease_terms::LeaseTerms;
use crate::worker::settle::lease::Lease;
use crate::worker::settle::settler::Settler;
use crate::worker::state::queue_state::{QueueState, Snapshot};
use crate::worker::state::receiver_state::ReceiverState;
use crate::{Error, ErrorKind, Result};

/// How often a claim is made again at once if it only lacked the keys of the next values.
const TRIES_FOR_KEYS: usize = 8;
/// The pause after a refusal where that does not end the worker, and so may last.
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(2);

/// Works out a payload's key, for order per key.
pub(super) type KeyOfPayload = Box<dyn Fn(&[u8]) -> Option<KeyHash> + Send + Sync>;

/// How a receiver treats each of its queues.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    /// An idle queue gets a `BLMOVE` and regular calls. Otherwise only the poller looks after it.
    pub blocks: bool,
    /// A queue that Redis refuses is only reported, and gives the caller no error.
    pub outlasts_refusals: bool,
}

/// What one call brought.
pub(super) struct Answer {
    pub claimed: Vec<Claimed>,
    /// How many values it left waiting for their key.
    pub lined_up: usize,
}

/// A claimed value, not yet decoded.
pub(super) struct Claimed {
    pub lease: Lease,
    pub payload: Vec<u8>,
    pub last_error: Option<String>,
    pub deadline: Option<i64>,
}

pub(crate) struct Claimer {
    pub store: Arc<Store>,
    pub(super) idle_wait: Arc<IdleWait>,
    transfer: Arc<Transfer>,
    pub shared: Arc<ReceiverState>,
    pub queue_state: Arc<QueueState>,
    settler: Arc<Settler>,
    /// The report to `Client::health`, if the last call failed.
    trouble: Mutex<Option<Trouble>>,
    /// Tells `queue_state` when someone has changed the time of a retry, or has cancelled a running job.
    subscription: OnceLock<Subscription>,
    known_keys: Mutex<KnownKeys>,
    mode: Mode,
}

impl Claimer {
    pub(super) fn new(queue: &QueueTasks, shared: &Arc<ReceiverState>, mode: Mode) -> Self {
        let store = &queue.store;
        let queue_state = Arc::new(QueueState::new(Arc::clone(shared)));
        let idle_wait =
            IdleWait::new(Arc::clone(store), Arc::clone(shared), Arc::clone(&queue_state));
        let settler = Settler::new(queue, Arc::clone(shared), Arc::clone(&queue_state));
        if !mode.blocks {
            queue.transfer.add_ready_listener(Arc::<QueueState>::downgrade(&queue_state));
        }
        Self {
            store: Arc::clone(store),
            idle_wait: Arc::new(idle_wait),
            transfer: Arc::clone(&queue.transfer),
            shared: Arc::clone(shared),
            queue_state,
            settler: Arc::new(settler),
            trouble: Mutex::default(),
            subscription: OnceLock::new(),
            known_keys: Mutex::default(),
            mode,
        }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        self.queue_state.snapshot()
    }

    /// Calls the claim script for up to `most` values. With zero, this only learns whether there
    /// are any. [`ReceiverState::changed`] is notified of the answer.
    ///
    /// The call runs in a task, so that what it claims for a caller who has left is released.
    pub(super) fn call(
        self: &Arc<Self>,
        most: usize,
        terms: LeaseTerms,
        key_of: Option<KeyOfPayload>,
    ) -> oneshot::Receiver<Result<Answer>> {
        self.transfer.start();
        // Listening is free only where the transfer task is subscribed to that channel anyway.
        if self.transfer.is_enabled {
            self.subscription.get_or_init(|| self.store.transfers.listen(self.queue_state.clone()));
        }
        let idle = terms.longest_unasked(self.store.settings());
        self.queue_state.note_call(most, self.mode.blocks.then_some(idle));
        let this = Arc::clone(self);
        let (reply, answer) = oneshot::channel();
        self.shared.spawn(&self.store, async move {
            let _ = reply.send(this.claim(most, terms, key_of).await);
            this.shared.changed.notify_waiters();
        });
        answer
    }

    async fn claim(
        self: &Arc<Self>,
        most: usize,
        terms: LeaseTerms,
        key_of: Option<KeyOfPayload>,
    ) -> Result<Answer> {
        let sent = Instant::now();
        let outcome = match key_of.filter(|_| most > 0) {
            None => self.send(most, terms, None).await,
            Some(key_of) => Box::pin(self.send_in_order(most, terms, key_of)).await,
        };
        let claim = outcome.inspect_err(|error| self.note_failure(error))?;
        let lined_up = claim.lined_up;
        let mut claimed = self.accept(claim);
        if sent.elapsed() > terms.lease / 3 {
            claimed = renew(claimed, terms).await;
        }
        *self.trouble.lock() = None;
        self.queue_state.note_answer(claimed.len(), sent.elapsed());
        Ok(Answer { claimed, lined_up })
    }

    async fn send(
        self: &Arc<Self>,
        most: usize,
        terms: LeaseTerms,
        known_keys: Option<&KnownKeys>,
    ) -> Result<Claim> {
        let this = Arc::clone(self);
        // What a late reply brings is dropped, and so released.
        let on_late = move |claim| drop(this.accept(claim));
        self.store.jobs.claim(most, terms.for_claim(), known_keys, on_late).await
    }

    /// A claim takes only values whose keys it is given, and shows the next ones.
    async fn send_in_order(
        self: &Arc<Self>,
        most: usize,
        terms: LeaseTerms,
        key_of: KeyOfPayload,
    ) -> Result<Claim> {
        let mut known = std::mem::take(&mut *self.known_keys.lock());
        let mut tries = 0;
        loop {
            let claim = self.send(most, terms, Some(&known)).await?;
            let has_done = claim.jobs.len() + claim.lined_up + claim.buried + claim.forgotten > 0;
            let lacked_keys = !has_done && !claim.upcoming.is_empty();
            known.learn(&claim.upcoming, (most, claim.jobs.len()), &key_of);
            tries += 1;
            if !lacked_keys || tries == TRIES_FOR_KEYS {
                *self.known_keys.lock() = known;
                return Ok(claim);
            }
        }
    }

    fn note_failure(&self, error: &Error) {
        let queue = self.store.name();
        let trouble =
            self.store.lifecycle().report(format_args!("cannot claim from {queue:?}: {error}"));
        let was_failing = self.trouble.lock().replace(trouble.fading()).is_some();
        let is_lasting_refusal = !error.is_outage() && self.mode.outlasts_refusals;
        if (error.is_outage() || is_lasting_refusal) && !was_failing {
            tracing::warn!(queue, %error, "cannot claim; trying again");
        }
        self.queue_state.call_in(if is_lasting_refusal { PAUSE_AFTER_REFUSAL } else { PAUSE });
        self.queue_state.note_failed_call();
    }

    /// Notes what a reply says of the queue, and gives each job a [`Lease`] that releases it if
    /// dropped.
    fn accept(
        &self,
        Claim { jobs, buried, forgotten, next_in, is_held_back, .. }: Claim,
    ) -> Vec<Claimed> {
        self.queue_state.note_controls(is_held_back);
        if let Some(millis) = next_in {
            self.queue_state.note_next(Duration::from_millis(millis));
        }
        let queue = self.store.name();
        if buried > 0 {
            tracing::error!(queue, buried, "the last lease ran out; buried");
            Counter::Buried.add(queue, buried);
        }
        if forgotten > 0 {
            let count = forgotten;
            tracing::warn!(queue, count, "deleted dead letters whose retention has ended");
        }
        self.shared.has_worked.fetch_or(is_held_back || !jobs.is_empty(), Ordering::Relaxed);
        self.shared.has_claimed.fetch_or(!jobs.is_empty(), Ordering::Relaxed);
        let with_lease = |ClaimedJob { id, fence, attempt, payload, last_error, deadline }| {
            let settler = Arc::clone(&self.settler);
            let id = JobId(id);
            let size = payload.len();
            let lease = Lease { settler, id, fence, attempt, size, release_on_drop: true };
            Claimed { lease, payload, last_error, deadline }
        };
        jobs.into_iter().map(with_lease).collect()
    }
}

/// Renews the leases of a slow claim, and drops the jobs that have lost theirs. Leases run from
/// when Redis granted them, so a slow reply uses them up. The next claim would then take the same
/// values again, and so for ever.
async fn renew(claimed: Vec<Claimed>, terms: LeaseTerms) -> Vec<Claimed> {
    let millis = terms.lease_millis();
    let renewals = claimed.iter().map(|job| job.lease.submit(Verdict::Extend { millis }));
    let outcomes = join_all(renewals).await;
    let mut still_leased = Vec::new();
    for (mut job, outcome) in claimed.into_iter().zip(outcomes) {
        if outcome.is_err_and(|error| error.kind() == ErrorKind::LeaseLost) {
            job.lease.release_on_drop = false;
        } else {
            still_leased.push(job);
        }
    }
    still_leased
}

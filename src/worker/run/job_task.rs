//! Sees one delivery through: waits for its handler, renews its lease, and settles it.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::FusedFuture;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::handler::Outcome;
use super::retry::RetryPlan;
use crate::ErrorKind;
use crate::store::Verdict;
use crate::tasks::WatchedLease;
use crate::worker::lease_terms::LeaseTerms;
use crate::worker::settle::lease::Lease;
use crate::worker::{Cancellation, Failure, FailureKind};

/// How long a worker that is shutting down waits for Redis to store its last verdicts.
pub(super) const RELEASE_GRACE: Duration = Duration::from_secs(1);
/// Where queues span masters, a verdict that waits this long for Redis stops taking up a handler's slot.
const STALLED_AFTER: Duration = Duration::from_millis(500);

/// A worker's settings for its handlers.
#[derive(Clone)]
pub(crate) struct HandlerSettings {
    pub retry_plan: RetryPlan,
    pub handler_timeout: Option<Duration>,
    pub cancel_grace: Duration,
}

/// What the running jobs of one worker share.
pub(super) struct JobTasks {
    terms: LeaseTerms,
    handlers: HandlerSettings,
    /// False for blocking handlers, which can only be asked to stop.
    can_drop_handlers: bool,
    /// Cancels every handler, at the end of a shutdown.
    pub cancel_all: CancellationToken,
    /// When a handler asked for a pause in claiming, and its length.
    pause: Mutex<Option<(Instant, Duration)>>,
    /// Counts the handlers that still run without their lease: each holds a clone.
    without_lease: Arc<()>,
    /// Counts the verdicts that have waited for [`STALLED_AFTER`]: each holds a clone.
    stalled: Arc<()>,
    /// Notified whenever one more verdict has stalled.
    pub stalling: Notify,
}

/// A handler that has been started.
pub(super) struct Launched {
    pub task: AbortOnDropHandle<Outcome>,
    pub cancellation: Cancellation,
    pub lease: Lease,
    pub watched: WatchedLease,
    /// Changes when the lease may have been taken away.
    pub lease_doubts: watch::Receiver<()>,
}

/// The name of a queue in which a value's verdict could not be stored.
pub(super) struct Unsettled(pub String);

/// Why a handler is cancelled.
#[derive(Clone, Copy)]
enum Interruption {
    Timeout(Duration),
    Shutdown,
    LeaseLost,
    /// No renewal was confirmed for a whole lease, so another worker may have the value.
    CutOff,
}

impl JobTasks {
    pub(super) fn new(
        terms: LeaseTerms,
        handlers: HandlerSettings,
        can_drop_handlers: bool,
    ) -> Self {
        Self {
            terms,
            handlers,
            can_drop_handlers,
            cancel_all: CancellationToken::new(),
            pause: Mutex::default(),
            without_lease: Arc::default(),
            stalled: Arc::default(),
            stalling: Notify::new(),
        }
    }

    pub(super) fn pause_left(&self) -> Duration {
        self.pause
            .lock()
            .map_or(Duration::ZERO, |(since, span)| span.saturating_sub(since.elapsed()))
    }

    /// Whether the worker may claim. It may not during a pause, nor while a handler runs without
    /// its lease: a claim could then bring the very value that this handler is working on.
    pub(super) fn admits_more(&self) -> bool {
        self.pause_left().is_zero() && Arc::strong_count(&self.without_lease) == 1
    }

    /// How many deliveries only wait for a master that is slow to store their verdict.
    pub(super) fn stalled(&self) -> usize {
        Arc::strong_count(&self.stalled) - 1
    }

    /// Renews the job's lease until its handler has ended or has been cancelled, and then settles it.
    pub(super) async fn run(
        &self,
        launched: Launched,
        spans_masters: bool,
    ) -> Result<(), Unsettled> {
        let Launched { mut task, cancellation, mut lease, watched, lease_doubts } = launched;
        let (interruption, outcome) = 'run: {
            let mut renewing = pin!(self.renew(&lease, &watched, lease_doubts).fuse());
            let interruption = tokio::select! {
                biased;
                ended = &mut task => {
                    break 'run (None, Some(ended.unwrap_or_else(|panic| Err(Failure::retry(panic)))));
                }
                loss = &mut renewing => loss,
                () = self.cancel_all.cancelled() => Interruption::Shutdown,
                timeout = self.time_out() => timeout,
            };
            cancellation.cancel();
            let mut stopping = pin!(self.stop(task, interruption));
            if !renewing.is_terminated() {
                tokio::select! {
                    outcome = &mut stopping => break 'run (Some(interruption), outcome),
                    _ = renewing => {}
                }
            }
            watched.give_up();
            let _without_lease = Arc::clone(&self.without_lease);
            (Some(interruption), stopping.await)
        };

        let Some(outcome) = outcome else {
            // Given back now, the value would be handled twice at once.
            lease.release_on_drop = false;
            tracing::warn!(queue = lease.queue(), id = %lease.id, "a blocking handler is still running");
            return Err(Unsettled(lease.queue().to_owned()));
        };
        let verdict = match (outcome, interruption) {
            (Ok(()), _) => Verdict::Ack,
            (Err(failure), None) => self.verdict_after(failure, &lease),
            (Err(_), Some(Interruption::Timeout(limit))) => {
                let message = format_args!("the handler timed out after {limit:?}");
                self.verdict_after(Failure::retry(message), &lease)
            }
            (Err(_), Some(Interruption::Shutdown)) => Verdict::Release,
            (Err(_), Some(loss)) => {
                // If we were only cut off, the lease may still be ours. Its release is not waited for.
                lease.release_on_drop = matches!(loss, Interruption::CutOff);
                return Ok(());
            }
        };
        self.settle(lease, verdict, spans_masters).await
    }

    async fn time_out(&self) -> Interruption {
        let Some(limit) = self.handlers.handler_timeout else {
            return std::future::pending().await;
        };
        sleep(limit).await;
        Interruption::Timeout(limit)
    }

    /// Keeps renewing the lease. Ends only when the lease is lost, or has to be taken for lost.
    async fn renew(
        &self,
        lease: &Lease,
        watched: &WatchedLease,
        mut doubts: watch::Receiver<()>,
    ) -> Interruption {
        let span = self.terms.lease;
        let millis = self.terms.lease_millis();
        let queue = lease.queue();
        let attempt = lease.attempt;
        let id = &lease.id;
        while !watched.time_left().is_zero() {
            let _ = timeout(span / 3, doubts.changed()).await;
            // A process that was itself held up still gets to ask whether it has the lease.
            let limit = watched.time_left().max(span / 3);
            match timeout(limit, lease.submit(Verdict::Extend { millis })).await {
                Ok(Ok(())) => watched.confirm(Instant::now()),
                Ok(Err(error)) if error.kind() == ErrorKind::LeaseLost => {
                    tracing::warn!(queue, %id, attempt, "a lease was lost; cancelling its handler");
                    return Interruption::LeaseLost;
                }
                Ok(Err(_)) | Err(_) => {}
            }
        }
        tracing::warn!(queue, %id, attempt, "a lease could not be renewed; cancelling its handler");
        Interruption::CutOff
    }

    /// Gives a handler that was told to stop its grace, and then drops it. Gives `None` for a blocking
    /// handler that outlasts the worker.
    async fn stop(
        &self,
        mut task: AbortOnDropHandle<Outcome>,
        why: Interruption,
    ) -> Option<Outcome> {
        let mut ended = None;
        if !self.handlers.cancel_grace.is_zero() {
            ended = timeout(self.handlers.cancel_grace, &mut task).await.ok();
        }
        if ended.is_none() && !self.can_drop_handlers {
            // This only keeps a handler from starting that still waits for a thread.
            task.abort();
            let last_chance = async {
                self.cancel_all.cancelled().await;
                sleep(RELEASE_GRACE / 2).await;
            };
            tokio::select! {
                outcome = task => ended = Some(outcome),
                () = last_chance => return None,
            }
        } else if ended.is_none() && matches!(why, Interruption::Timeout(_)) {
            // Blocking code runs on until its next await, and its retry must not run beside it.
            task.abort();
            ended = self.cancel_all.run_until_cancelled(task).await;
        }
        Some(ended.and_then(Result::ok).unwrap_or_else(|| Err(Failure::retry("cancelled"))))
    }

    async fn settle(
        &self,
        lease: Lease,
        verdict: Verdict,
        spans_masters: bool,
    ) -> Result<(), Unsettled> {
        let settler = Arc::clone(&lease.settler);
        let queue = settler.queue();
        let attempt = lease.attempt;
        let id = lease.id.clone();
        let error = tokio::select! {
            biased;
            settled = lease.settle(verdict) => match settled {
                Ok(()) => return Ok(()),
                Err(error) => error,
            },
            () = async { self.cancel_all.cancelled().await; sleep(RELEASE_GRACE).await } => {
                return Err(Unsettled(queue.to_owned()));
            }
            never = self.stall(), if spans_masters => match never {},
        };
        tracing::warn!(queue, %id, attempt, %error, "cannot settle a value; it may be handled again");
        if error.kind() == ErrorKind::LeaseLost { Ok(()) } else { Err(Unsettled(queue.to_owned())) }
    }

    /// Counts a verdict as stalled after a while, which frees its slot. Otherwise one frozen master
    /// would fill every slot with values that are already handled.
    async fn stall(&self) -> Infallible {
        sleep(STALLED_AFTER).await;
        let _stalled = Arc::clone(&self.stalled);
        self.stalling.notify_one();
        std::future::pending().await
    }

    /// The verdict on a failed job. This also starts the pause that a [`Failure::release`] asks for.
    fn verdict_after(&self, failure: Failure, lease: &Lease) -> Verdict {
        if let FailureKind::Release(pause) = failure.kind {
            let longer = pause.max(self.pause_left());
            *self.pause.lock() = Some((Instant::now(), longer));
        }
        self.handlers.retry_plan.verdict(failure, lease, self.terms.max_attempts)
    }
}

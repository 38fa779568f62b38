//! A worker's loop: claims jobs for its free slots, starts their handlers, and shuts down.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::future::poll_immediate;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::sync::mpsc;
use tokio::task::unconstrained;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::announcing;
use super::handler::{Call, Handler};
use super::job_task::{JobTasks, Launched, RELEASE_GRACE, Unsettled};
use crate::worker::claim::queue_picker::Purpose;
use crate::worker::{Cancellation, Delivery, Job, Worker};
use crate::{Error, ErrorKind, Result};

/// A lasting refusal is logged no more often than this.
const REFUSAL_LOG_INTERVAL: Duration = Duration::from_secs(1);
/// [`launch`] waits for the handlers of a claim only if there are at least this many.
const WORTH_A_WAIT: usize = 8;
/// The longest that it waits, since a handler that computes can take any time to its first await.
const LONGEST_WAIT: Duration = Duration::from_millis(1);

pub(crate) async fn run<T: Send + 'static>(
    worker: Worker<T>,
    shutdown: impl Future,
    handler: impl Handler<T>,
) -> Result<()> {
    let worker = worker.checked()?;
    let queues = Arc::clone(&worker.receiver.queues);
    let lifecycle = queues.lifecycle();
    lifecycle.ensure_open()?;
    let abort = lifecycle.closing.child_token();
    let stop = abort.child_token();
    let _abort_on_drop = abort.clone().drop_guard();
    // A task, so that leases are renewed and `close` can finish whether or not this is polled.
    let mut driver = lifecycle.spawn(drive(worker, Arc::new(handler), stop.clone(), abort));
    tokio::select! {
        outcome = &mut driver => return outcome.unwrap_or_else(|_| Err(Error::closed())),
        () = shutdown.map(drop) => stop.cancel(),
    }
    driver.await.unwrap_or_else(|_| Err(Error::closed()))
}

async fn drive<T: Send + 'static, H: Handler<T>>(
    worker: Worker<T>,
    handler: Arc<H>,
    stop: CancellationToken,
    abort: CancellationToken,
) -> Result<()> {
    let queues = &worker.receiver.queues;
    let job_tasks =
        JobTasks::new(worker.receiver.terms, worker.handlers.clone(), H::CAN_BE_DROPPED);
    let mut running = FuturesUnordered::new();
    let mut picker = worker.receiver.picker(Purpose::Work)?;
    let mut stopped = pin!(stop.cancelled());
    let shared = &queues.shared;
    shared.is_worker.store(true, Ordering::Relaxed);
    let announcing = announcing::run(queues.group.members.clone(), shared.stop.clone());
    queues.lifecycle().spawn(shared.tasks.track_future(announcing));
    let mut has_launched = false;
    let mut refusal_logged: Option<Instant> = None;
    let outcome = loop {
        // Count every slot that is free by now, so that claims come in batches. `unconstrained`,
        // because Tokio would otherwise make us yield in the middle of a batch of acks.
        while let Some(Some(_)) = unconstrained(poll_immediate(running.next())).await {}
        if std::mem::take(&mut has_launched) {
            shared.ack_pipeline.note_launch();
        }
        // A client that connects lazily learns only later that it is on a Cluster.
        let spans_masters = queues.spans_masters();
        shared.ack_pipeline.set(!spans_masters);
        let pause = job_tasks.pause_left();
        // Jobs that only wait for Redis to store their outcome take up no slot.
        let handled =
            if spans_masters { job_tasks.stalled() } else { shared.ack_pipeline.acks_under_way() };
        let busy = running.len().saturating_sub(handled);
        let free =
            if job_tasks.admits_more() { worker.concurrency.saturating_sub(busy) } else { 0 };
        let claimed = tokio::select! {
            biased;
            () = &mut stopped => break Ok(()),
            claimed = picker.next(free) => claimed,
            Some(_) = running.next() => continue,
            () = job_tasks.stalling.notified(), if spans_masters => continue,
            () = shared.ack_pipeline.acks_sent(), if !spans_masters => continue,
            () = sleep(pause), if !pause.is_zero() => continue,
        };
        match claimed {
            Ok(deliveries) if job_tasks.admits_more() => {
                let launched = launch(deliveries, &handler, &worker).await;
                running.extend(launched.into_iter().map(|it| job_tasks.run(it, spans_masters)));
                has_launched = true;
            }
            // Dropping them releases them.
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::Closed => break Ok(()),
            Err(error) if error.kind() == ErrorKind::Decode && worker.stops_if_undecodable => {
                break Err(error);
            }
            // It has been logged, and shows in the client's health.
            Err(error) if error.kind() == ErrorKind::Decode => {}
            Err(error) if !shared.has_worked.load(Ordering::Relaxed) => break Err(error),
            Err(error) => {
                if refusal_logged.is_none_or(|at| at.elapsed() >= REFUSAL_LOG_INTERVAL) {
                    tracing::error!(%error, "Redis refuses the worker; trying again");
                    refusal_logged = Some(Instant::now());
                }
            }
        }
    };
    drop(picker);
    shut_down(&worker, &job_tasks, running, &abort).await;
    outcome
}

/// Starts a handler for each delivery, and waits a moment until all have ended or reached an await.
/// Quick ones are then acked in one batch, and so free their slots for one claim. Without the wait,
/// batches would split, and cost Redis twice the scripts.
async fn launch<T>(
    deliveries: Vec<Delivery<T>>,
    handler: &Arc<impl Handler<T>>,
    worker: &Worker<T>,
) -> Vec<Launched> {
    let (starting, mut all_started) = mpsc::channel(1);
    let mut launched = Vec::with_capacity(deliveries.len());
    for Delivery { value, lease, last_error, deadline, .. } in deliveries {
        let cancellation = Cancellation::default();
        let job = Job {
            value,
            attempt: lease.attempt,
            cancellation: cancellation.clone(),
            id: lease.id.clone(),
            queue: lease.queue().to_owned(),
            last_error,
            deadline,
        };
        let hook = worker.span_hook.clone();
        let call = Call { job, size: lease.size, hook, starting: starting.clone() };
        // The watchdog has to know of the lease before the handler can block the runtime.
        let watched = lease.watch(&worker.receiver.terms);
        let lease_doubts = worker.receiver.queues.shared.lease_doubts.subscribe();
        let task = AbortOnDropHandle::new(Arc::clone(handler).start(call));
        launched.push(Launched { task, cancellation, lease, watched, lease_doubts });
    }
    drop(starting);
    if launched.len() >= WORTH_A_WAIT {
        let _ = timeout(LONGEST_WAIT, all_started.recv()).await;
    }
    launched
}

async fn shut_down<T>(
    worker: &Worker<T>,
    job_tasks: &JobTasks,
    mut running: FuturesUnordered<impl Future<Output = Result<(), Unsettled>>>,
    abort: &CancellationToken,
) {
    let shared = &worker.receiver.queues.shared;
    shared.stop.cancel();
    let mut unsettled = BTreeMap::<String, usize>::new();
    let finishing = timeout(worker.shutdown_timeout, drain(&mut running, &mut unsettled));
    abort.run_until_cancelled(finishing).await;
    if !running.is_empty() {
        tracing::warn!(handlers = running.len(), "cancelling handlers and releasing their values");
    }
    let cancelled_at = Instant::now();
    job_tasks.cancel_all.cancel();
    drain(&mut running, &mut unsettled).await;

    // The tasks that are left release claims that came too late, and empty the inbox.
    shared.tasks.close();
    let grace = worker.handlers.cancel_grace.saturating_add(RELEASE_GRACE);
    let left = grace.saturating_sub(cancelled_at.elapsed()).min(RELEASE_GRACE);
    if unsettled.is_empty() && timeout(left, shared.tasks.wait()).await.is_err() {
        tracing::warn!("the worker stops with calls to Redis still unanswered");
    }
    for (queue, count) in unsettled {
        tracing::error!(
            queue,
            count,
            "values are not settled at shutdown; they may come again when their lease runs out"
        );
    }
}

/// Waits for all of `running`, and counts the values that stay unsettled by their queue.
async fn drain(
    running: &mut FuturesUnordered<impl Future<Output = Result<(), Unsettled>>>,
    unsettled: &mut BTreeMap<String, usize>,
) {
    while let Some(outcome) = running.next().await {
        if let Err(Unsettled(queue)) = outcome {
            *unsettled.entry(queue).or_default() += 1;
        }
    }
}

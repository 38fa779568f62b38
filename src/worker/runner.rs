//! Runs a handler on deliveries, and settles them.

use std::collections::BTreeMap;
use std::fmt;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::attendant::{Attendant, RELEASE_GRACE, Rules, Unsettled};
use super::failure::Failure;
use super::job::Job;
use super::receiver::Receiver;
use super::search::Purpose;
use crate::queue::BlockingQueue;
use crate::{Error, ErrorKind, Result};

/// A lasting refusal is logged no more often than this.
const REFUSAL_LOG_INTERVAL: Duration = Duration::from_secs(1);

/// Runs an async function on each value **at least once**, from [`BlockingQueue::worker`].
///
/// `Ok` acks. A [`Failure`], a panic or a timeout is a failed attempt. The lease is renewed while
/// the handler runs. The handler is cancelled if the lease is lost all the same, and also if Redis
/// confirms no renewal for a whole lease, since another worker may have the value by then.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = redisson_queue::testing::RedisServer::start()?;
/// # let client = redisson_queue::Client::connect(server.url()).await?;
/// # let shutdown = tokio::time::sleep(std::time::Duration::from_millis(10));
/// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
/// let worker = orders.worker().concurrency(8).max_attempts(5);
/// worker.run_until(shutdown, async |job| {
///     println!("order {}, attempt {}", job.value, job.attempt);
///     Ok(())
/// }).await?;
/// # Ok(()) }
/// ```
#[must_use = "a worker does nothing until it is run"]
pub struct Worker<T> {
    receiver: Receiver<T>,
    concurrency: usize,
    rules: Rules,
    shutdown_timeout: Duration,
}

impl<T: 'static> BlockingQueue<T> {
    /// Runs a handler on each value, at least once, with retries and dead letters.
    pub fn worker(&self) -> Worker<T> {
        Worker::new(vec![self.clone()])
    }
}

impl<T: 'static> Worker<T> {
    pub(crate) fn new(queues: Vec<BlockingQueue<T>>) -> Self {
        Self {
            receiver: Receiver::new(queues),
            concurrency: 16,
            rules: Rules {
                first_backoff: Duration::from_secs(1),
                longest_backoff: Duration::from_secs(600),
                handler_timeout: None,
                cancel_grace: Duration::ZERO,
            },
            shutdown_timeout: Duration::from_secs(25),
        }
    }

    /// How many handlers may run at once. No more values than this are held, apart from handled
    /// ones whose shard is slow to store the outcome. Default: 16.
    pub fn concurrency(mut self, handlers: usize) -> Self {
        self.concurrency = handlers;
        self
    }

    /// How soon the values of a worker that died are delivered again. Default: 30 s.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.receiver.terms.lease = lease;
        self
    }

    /// How many failed attempts and expired leases make a dead letter. Default: 10.
    pub fn max_attempts(mut self, attempts: u32) -> Self {
        self.receiver.terms.max_attempts = attempts;
        self
    }

    /// How old a dead letter must be for this worker to delete it. Default: 30 days.
    pub fn dead_retention(mut self, retention: Duration) -> Self {
        self.receiver.terms.dead_retention = retention;
        self
    }

    /// The wait before the second attempt, which then doubles up to `longest`. Up to a quarter is
    /// added at random. Default: 1 s and 10 min.
    pub fn backoff(mut self, first: Duration, longest: Duration) -> Self {
        self.rules.first_backoff = first;
        self.rules.longest_backoff = longest.max(first);
        self
    }

    /// Cancels a handler that runs longer than this. Default: none.
    pub fn handler_timeout(mut self, timeout: Duration) -> Self {
        self.rules.handler_timeout = Some(timeout);
        self
    }

    /// How long a handler gets to return by itself after its job's [`Cancellation`](super::Cancellation) has told it to
    /// stop. Then its future is dropped. The lease is renewed meanwhile; if it is lost, the worker
    /// claims nothing until the handler has ended. Default: zero.
    pub fn cancel_grace(mut self, grace: Duration) -> Self {
        self.rules.cancel_grace = grace;
        self
    }

    /// Whether to go on at full speed however many values in a row do not decode. By default the
    /// worker slows to one a second after 10, as [`Receiver::bury_at_full_speed`] describes.
    pub fn bury_at_full_speed(mut self, full_speed: bool) -> Self {
        self.receiver.terms.bury_at_full_speed = full_speed;
        self
    }

    /// How long running handlers get to finish at shutdown. Default: 25 s.
    pub fn shutdown_timeout(mut self, timeout: Duration) -> Self {
        self.shutdown_timeout = timeout;
        self
    }
}

impl<T: Send + 'static> Worker<T> {
    /// Works until the client is closed or this future is dropped. Either cancels the running
    /// handlers, and releases their values without using up an attempt.
    ///
    /// # Errors
    /// For a bad setting, or if Redis refuses the worker from the start. Later errors are logged
    /// and outlasted.
    pub async fn run<H, F>(self, handler: H) -> Result<()>
    where
        H: Fn(Job<T>) -> F + Send + Sync + 'static,
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        self.run_until(std::future::pending::<()>(), handler).await
    }

    /// Like [`run`](Self::run), but when `shutdown` ends it stops claiming, gives the running
    /// handlers the shutdown timeout to finish, and cancels and releases the rest.
    ///
    /// Whether or not Redis answers, it returns within the shutdown timeout, plus the
    /// [`cancel_grace`](Self::cancel_grace), plus 1 s for releasing. It logs how many values of each
    /// queue are not settled by then. The client goes on trying to settle those until it is closed;
    /// failing that, they come again when their lease has run out.
    pub async fn run_until<H, F>(self, shutdown: impl Future, handler: H) -> Result<()>
    where
        H: Fn(Job<T>) -> F + Send + Sync + 'static,
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        if self.concurrency == 0 {
            return Err(Error::invalid("a worker's concurrency must be above zero"));
        }
        let intake = Arc::clone(&self.receiver.intake);
        let lifecycle = intake.lifecycle()?;
        lifecycle.ensure_open()?;
        let abort = lifecycle.closing.child_token();
        let stop = abort.child_token();
        let _abort_on_drop = abort.clone().drop_guard();
        // A task, so that leases are renewed and `close` can finish whether or not this is polled.
        let mut driver = lifecycle.spawn(self.drive(Arc::new(handler), stop.clone(), abort));
        tokio::select! {
            outcome = &mut driver => return outcome.unwrap_or_else(|_| Err(Error::closed())),
            () = shutdown.map(drop) => stop.cancel(),
        }
        driver.await.unwrap_or_else(|_| Err(Error::closed()))
    }

    async fn drive<H, F>(
        self,
        handler: Arc<H>,
        stop: CancellationToken,
        abort: CancellationToken,
    ) -> Result<()>
    where
        H: Fn(Job<T>) -> F + Send + Sync + 'static,
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        let sharded = self.receiver.intake.claimers.len() > 1;
        let attendant = Attendant::new(self.receiver.terms, self.rules, sharded);
        let mut running = FuturesUnordered::new();
        let mut search = self.receiver.search(Purpose::Work)?;
        let mut stopped = pin!(stop.cancelled());
        let mut refusal_logged: Option<Instant> = None;
        let outcome = loop {
            // Count every slot that is free by now, so that claims come in batches.
            while let Some(Some(_)) = futures::future::poll_immediate(running.next()).await {}
            let pause = attendant.pause_left();
            let busy = running.len() - attendant.stalled();
            let free = if attendant.admits_more() { self.concurrency - busy } else { 0 };
            let claimed = tokio::select! {
                biased;
                () = &mut stopped => break Ok(()),
                claimed = search.next(free) => claimed,
                Some(_) = running.next() => continue,
                () = attendant.stalling.notified(), if sharded => continue,
                () = sleep(pause), if !pause.is_zero() => continue,
            };
            match claimed {
                Ok(deliveries) if attendant.admits_more() => {
                    running.extend(deliveries.into_iter().map(|it| attendant.attend(it, &handler)));
                }
                // Dropping them releases them.
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::Closed => break Ok(()),
                Err(error) if !self.receiver.intake.hub.proven.load(Ordering::Relaxed) => {
                    break Err(error);
                }
                Err(error) => {
                    if refusal_logged.is_none_or(|at| at.elapsed() >= REFUSAL_LOG_INTERVAL) {
                        tracing::error!(%error, "Redis refuses the worker; trying again");
                        refusal_logged = Some(Instant::now());
                    }
                }
            }
        };
        drop(search);
        self.shut_down(&attendant, running, &abort).await;
        outcome
    }

    async fn shut_down(
        &self,
        attendant: &Attendant,
        mut running: FuturesUnordered<impl Future<Output = Result<(), Unsettled>>>,
        abort: &CancellationToken,
    ) {
        let hub = &self.receiver.intake.hub;
        hub.stop.cancel();
        let mut unsettled = BTreeMap::<String, usize>::new();
        let finishing = timeout(self.shutdown_timeout, drain(&mut running, &mut unsettled));
        abort.run_until_cancelled(finishing).await;
        if !running.is_empty() {
            tracing::warn!(
                handlers = running.len(),
                "cancelling handlers and releasing their values"
            );
        }
        let dismissed = Instant::now();
        attendant.dismissed.cancel();
        drain(&mut running, &mut unsettled).await;

        // What is left are claims that came too late, and the inbox.
        hub.tasks.close();
        let grace = self.rules.cancel_grace.saturating_add(RELEASE_GRACE);
        let left = grace.saturating_sub(dismissed.elapsed()).min(RELEASE_GRACE);
        if unsettled.is_empty() && timeout(left, hub.tasks.wait()).await.is_err() {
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

impl<T> fmt::Debug for Worker<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Worker")
            .field("receiver", &self.receiver)
            .field("concurrency", &self.concurrency)
            .finish_non_exhaustive()
    }
}

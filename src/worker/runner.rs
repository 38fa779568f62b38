//! Runs a handler on deliveries, and settles them.

use std::collections::BTreeMap;
use std::fmt;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::future::poll_immediate;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::task::unconstrained;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::attendant::{Attendant, RELEASE_GRACE, Rules, Unsettled};
use super::failure::Failure;
use super::job::Job;
use super::launch::launch;
use super::receiver::Receiver;
use super::search::Purpose;
use crate::queue::BlockingQueue;
use crate::{Error, ErrorKind, Result};

/// A lasting refusal is logged no more often than this.
const REFUSAL_LOG_INTERVAL: Duration = Duration::from_secs(1);

/// Runs an async function, the *handler*, on each value **at least once**. Made by
/// [`BlockingQueue::worker`].
///
/// If the handler returns `Ok`, the worker acks the value, which deletes it. If the handler returns
/// a [`Failure`], panics or times out, the attempt has failed: the value is tried again later or,
/// after its last attempt, becomes a dead letter.
///
/// The worker renews the value's lease while the handler runs. The handler is cancelled if the
/// lease is lost all the same, and also if Redis confirms no renewal for a whole lease, since
/// another worker may have the value by then.
///
/// # Examples
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = redisson_queue::testing::RedisServer::start()?;
/// # let client = redisson_queue::Client::connect(server.url()).await?;
/// use std::time::Duration;
/// static DONE: tokio::sync::Notify = tokio::sync::Notify::const_new();
///
/// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
/// orders.put(&7).await?;
/// let worker = orders
///     .worker()
///     .concurrency(8)
///     .lease(Duration::from_secs(60))
///     .max_attempts(3)
///     .backoff(Duration::from_millis(1), Duration::from_secs(1))
///     .handler_timeout(Duration::from_secs(20))
///     .cancel_grace(Duration::from_secs(1))
///     .shutdown_timeout(Duration::from_secs(10))
///     .dead_retention(Duration::from_secs(7 * 24 * 3600))
///     .bury_at_full_speed(true);
///
/// worker.run_until(DONE.notified(), async |job| {
///     if job.attempt == 3 {
///         DONE.notify_one();
///     }
///     Err("the shop is down".into())
/// }).await?;
/// assert_eq!(client.inspector().stats("orders").await?.dead, 1);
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
    /// Makes a [`Worker`], which runs a handler on each of this queue's values at least once, with
    /// retries and dead letters. This sends nothing to Redis. See [`Worker`] for an example.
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

    /// Sets how many handlers may run at once. It must be above zero. Default: 16.
    ///
    /// The worker holds no more values than this, with one exception: on a sharded queue, a handled
    /// value stops counting once its shard has taken 0.5 s to store the outcome.
    pub fn concurrency(mut self, handlers: usize) -> Self {
        self.concurrency = handlers;
        self
    }

    /// Sets how long a claimed value belongs to this worker without a renewal, and so how soon the
    /// values of a worker that died are delivered again. A handler may run for longer: the worker
    /// renews the lease each time a third has passed. It must be above zero. Default: 30 s.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.receiver.terms.lease = lease;
        self
    }

    /// Sets how many attempts a value gets before it becomes a dead letter. Each failure, panic,
    /// timeout and lease that runs out uses one. It must be above zero. Default: 10.
    pub fn max_attempts(mut self, attempts: u32) -> Self {
        self.receiver.terms.max_attempts = attempts;
        self
    }

    /// Sets how long dead letters are kept. This worker deletes older ones, whoever made them, so
    /// give all workers of a queue the same value. Default: 30 days.
    pub fn dead_retention(mut self, retention: Duration) -> Self {
        self.receiver.terms.dead_retention = retention;
        self
    }

    /// Sets how long a failed value waits for its next attempt: `first` after the first failure,
    /// then twice as long each time, up to `longest` or `first`, whichever is greater. Up to a
    /// quarter is added at random. Default: 1 s and 10 min.
    pub fn backoff(mut self, first: Duration, longest: Duration) -> Self {
        self.rules.first_backoff = first;
        self.rules.longest_backoff = longest.max(first);
        self
    }

    /// Sets how long a handler may run. A handler that runs longer is cancelled, and the attempt
    /// has failed unless the handler returns `Ok` within the [`cancel_grace`](Self::cancel_grace).
    /// Default: no limit.
    pub fn handler_timeout(mut self, timeout: Duration) -> Self {
        self.rules.handler_timeout = Some(timeout);
        self
    }

    /// Sets how long a handler gets to return by itself after [`Job::cancellation`] has told it to
    /// stop. Then the handler's future is dropped. Default: zero.
    ///
    /// The lease is renewed meanwhile. If the lease is lost, the worker claims nothing until that
    /// handler has ended.
    pub fn cancel_grace(mut self, grace: Duration) -> Self {
        self.rules.cancel_grace = grace;
        self
    }

    /// Sets whether to go on at full speed however many values in a row do not decode, each of
    /// which becomes a dead letter. Default: false, which slows the worker to one value a second
    /// after 10 in a row, as [`Receiver::bury_at_full_speed`] describes.
    pub fn bury_at_full_speed(mut self, full_speed: bool) -> Self {
        self.receiver.terms.bury_at_full_speed = full_speed;
        self
    }

    /// Sets how long running handlers get to finish once the `shutdown` future of
    /// [`run_until`](Self::run_until) has completed. The rest are then cancelled. Default: 25 s.
    pub fn shutdown_timeout(mut self, timeout: Duration) -> Self {
        self.shutdown_timeout = timeout;
        self
    }
}

impl<T: Send + 'static> Worker<T> {
    /// Runs `handler` on each value, in a Tokio task of its own, until the client is closed.
    ///
    /// Closing the client cancels the running handlers and gives their values back with no attempt
    /// used, and this call then returns `Ok`. To let the handlers finish first, use
    /// [`run_until`](Self::run_until).
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if the [`concurrency`](Self::concurrency),
    ///   [`lease`](Self::lease) or [`max_attempts`](Self::max_attempts) is zero, or the lease is
    ///   over 2^53 ms.
    /// - [`ErrorKind::Closed`] if the client was closed before the call.
    /// - [`ErrorKind::Denied`], [`ErrorKind::WrongType`] or [`ErrorKind::Server`] if Redis refuses
    ///   the worker from the start: see the [errors that any call can give][any]. A Redis older
    ///   than 6.2 gives `Server`.
    ///
    /// Once the worker has claimed a value, or has completed one blocking wait for a value, it logs
    /// such refusals and keeps trying. It always keeps trying while Redis is unreachable.
    ///
    /// # Cancel safety
    /// Dropping the future loses no value, but cancels the running handlers wherever they are.
    /// Their values are given back in the background, with no attempt used.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// let (sender, mut handled) = tokio::sync::mpsc::unbounded_channel();
    /// let worker = tokio::spawn(orders.worker().run(move |job| {
    ///     let sender = sender.clone();
    ///     async move { Ok(sender.send(job.value)?) }
    /// }));
    ///
    /// orders.put(&7).await?;
    /// assert_eq!(handled.recv().await, Some(7));
    /// client.close().await;
    /// assert!(worker.await?.is_ok());
    /// # Ok(()) }
    /// ```
    ///
    /// [any]: crate::Error#errors-that-any-call-can-give
    pub async fn run<H, F>(self, handler: H) -> Result<()>
    where
        H: Fn(Job<T>) -> F + Send + Sync + 'static,
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        self.run_until(std::future::pending::<()>(), handler).await
    }

    /// Like [`run`](Self::run), but also stops when `shutdown` completes. The worker then claims no
    /// more values, and gives the running handlers the [`shutdown_timeout`](Self::shutdown_timeout)
    /// to finish. It cancels the rest, and gives their values back with no attempt used.
    ///
    /// Whether or not Redis answers, the call returns within the shutdown timeout, plus the
    /// [`cancel_grace`](Self::cancel_grace), plus 1 s for giving values back. The worker logs, for
    /// each queue, how many outcomes Redis has not stored by then. The client goes on sending those
    /// until it is closed; failing that, their values come again when the lease has run out.
    ///
    /// # Errors
    /// As for [`run`](Self::run): [`ErrorKind::InvalidInput`] for a bad setting,
    /// [`ErrorKind::Closed`] if the client was closed before the call, and [`ErrorKind::Denied`],
    /// [`ErrorKind::WrongType`] or [`ErrorKind::Server`] if Redis [refuses][any] the worker from
    /// the start.
    ///
    /// # Cancel safety
    /// As for [`run`](Self::run). Dropping the future cancels the handlers at once, without the
    /// shutdown timeout.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// // A service would pass `tokio::signal::ctrl_c()` instead.
    /// static SHUTDOWN: tokio::sync::Notify = tokio::sync::Notify::const_new();
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.worker().run_until(SHUTDOWN.notified(), async |_| {
    ///     SHUTDOWN.notify_one();
    ///     Ok(())
    /// }).await?;
    ///
    /// // The running handler finished, and its value was acked.
    /// let stats = client.inspector().stats("orders").await?;
    /// assert_eq!((stats.ready, stats.in_flight), (0, 0));
    /// # Ok(()) }
    /// ```
    ///
    /// [any]: crate::Error#errors-that-any-call-can-give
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
        let hub = &self.receiver.intake.hub;
        if !sharded {
            hub.cadence.turn_on();
        }
        let mut has_launched = false;
        let mut refusal_logged: Option<Instant> = None;
        let outcome = loop {
            // Count every slot that is free by now, so that claims come in batches. Tokio's budget
            // would split a batch of acks in the middle.
            while let Some(Some(_)) = unconstrained(poll_immediate(running.next())).await {}
            if std::mem::take(&mut has_launched) {
                hub.cadence.note_launch();
            }
            let pause = attendant.pause_left();
            let handled = if sharded { attendant.stalled() } else { hub.cadence.acks_under_way() };
            let busy = running.len().saturating_sub(handled);
            let free =
                if attendant.admits_more() { self.concurrency.saturating_sub(busy) } else { 0 };
            let claimed = tokio::select! {
                biased;
                () = &mut stopped => break Ok(()),
                claimed = search.next(free) => claimed,
                Some(_) = running.next() => continue,
                () = attendant.stalling.notified(), if sharded => continue,
                () = hub.cadence.acks_sent(), if !sharded => continue,
                () = sleep(pause), if !pause.is_zero() => continue,
            };
            match claimed {
                Ok(deliveries) if attendant.admits_more() => {
                    let launched = launch(deliveries, &handler).await;
                    running.extend(launched.into_iter().map(|it| attendant.attend(it)));
                    has_launched = true;
                }
                // Dropping them releases them.
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::Closed => break Ok(()),
                Err(error) if !hub.proven.load(Ordering::Relaxed) => {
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

//! Runs a handler on deliveries, and settles them.

use std::fmt;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::future::{Fuse, FusedFuture};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::failure::Next;
use super::settler::{Lease, Verdict};
use super::{Delivery, Failure, Receiver};
use crate::{BlockingQueue, Error, ErrorKind, Result, clock};

const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

/// What a handler is given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Job<T> {
    /// The decoded value.
    pub value: T,
    /// 1 the first time that this value is delivered.
    pub attempt: u32,
}

impl<T> Job<T> {
    /// Makes one, for testing a handler.
    pub fn new(value: T, attempt: u32) -> Self {
        Self { value, attempt }
    }
}

/// Runs an async function on each value **at least once**, from [`BlockingQueue::worker`].
///
/// `Ok` acks. A [`Failure`], a panic or a timeout is a failed attempt. The lease is renewed while
/// the handler runs; if it is lost all the same, the handler is cancelled.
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
    backoff: (Duration, Duration),
    handler_timeout: Duration,
    shutdown_timeout: Duration,
}

impl<T: 'static> Worker<T> {
    pub(crate) fn new(queues: Vec<BlockingQueue<T>>) -> Self {
        Self {
            receiver: Receiver::new(queues),
            concurrency: 16,
            backoff: (Duration::from_secs(1), Duration::from_secs(600)),
            handler_timeout: Duration::MAX,
            shutdown_timeout: Duration::from_secs(25),
        }
    }

    /// How many handlers may run at once. No more values than this are held. Default: 16.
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
        self.backoff = (first, longest.max(first));
        self
    }

    /// Cancels a handler that runs longer than this. Default: none.
    pub fn handler_timeout(mut self, timeout: Duration) -> Self {
        self.handler_timeout = timeout;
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
    /// handlers the shutdown timeout to finish, and releases the rest.
    pub async fn run_until<H, F>(self, shutdown: impl Future, handler: H) -> Result<()>
    where
        H: Fn(Job<T>) -> F + Send + Sync + 'static,
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        if self.concurrency == 0 {
            return Err(Error::invalid("a worker's concurrency must be above zero"));
        }
        let source = self.receiver.first_source()?;
        let connection = source.core.connection();
        connection.ensure_open()?;
        let abort = connection.closing.child_token();
        let (stop, _abort_on_drop) = (abort.child_token(), abort.clone().drop_guard());
        // A task, so that leases are renewed and `close` can finish whether or not this is polled.
        let mut driver = connection.spawn(self.drive(Arc::new(handler), stop.clone(), abort));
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
        let mut running = FuturesUnordered::new();
        let outcome = {
            let (mut claiming, mut stopped) = (pin!(Fuse::terminated()), pin!(stop.cancelled()));
            loop {
                // Count every slot that is free by now, so that claims come in batches.
                while let Some(Some(())) = futures::future::poll_immediate(running.next()).await {}
                if claiming.is_terminated() && running.len() < self.concurrency {
                    claiming.set(self.claim(self.concurrency - running.len()).fuse());
                }
                tokio::select! {
                    biased;
                    () = &mut stopped => break Ok(()),
                    claimed = &mut claiming => match claimed {
                        Ok(deliveries) => running.extend(deliveries.into_iter().map(|one| self.attend(one, &handler))),
                        Err(error) if error.kind() == ErrorKind::Closed => break Ok(()),
                        Err(error) => break Err(error),
                    },
                    Some(()) = running.next() => {}
                }
            }
        };

        let hub = self.receiver.hub();
        hub.stop.cancel();
        let finish =
            timeout(self.shutdown_timeout, async { while running.next().await.is_some() {} });
        abort.run_until_cancelled(finish).await;
        if !running.is_empty() {
            tracing::warn!(
                handlers = running.len(),
                "cancelling handlers and releasing their values"
            );
        }
        drop(running);
        hub.tasks.close();
        hub.tasks.wait().await;
        outcome
    }

    async fn claim(&self, most: usize) -> Result<Vec<Delivery<T>>> {
        loop {
            let error = match self.receiver.claim(most, None).await {
                Ok(deliveries) => return Ok(deliveries),
                Err(error) => error,
            };
            if error.kind() == ErrorKind::Closed
                || !self.receiver.hub().proven.load(Ordering::Relaxed)
            {
                return Err(error);
            }
            tracing::error!(%error, "Redis refuses the worker; trying again");
            sleep(PAUSE_AFTER_ERROR).await;
        }
    }

    /// The handler gets a task of its own, so that its panic or its blocking stops nothing else.
    async fn attend<H, F>(&self, delivery: Delivery<T>, handler: &Arc<H>)
    where
        H: Fn(Job<T>) -> F + Send + Sync + 'static,
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        let Delivery { value, lease, .. } = delivery;
        let (handler, attempt, limit) = (Arc::clone(handler), lease.attempt, self.handler_timeout);
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            let outcome = timeout(limit, handler(Job { value, attempt })).await;
            outcome.unwrap_or_else(|_| {
                Err(Failure::retry(format_args!("the handler timed out after {limit:?}")))
            })
        }));
        let source = Arc::clone(&lease.source);
        let queue = &*source.core.name;
        let outcome = tokio::select! {
            biased;
            outcome = task => outcome.unwrap_or_else(|error| Err(Failure::retry(error))),
            () = self.renew(&lease) => {
                tracing::warn!(queue, attempt, "a lease was lost; cancelling its handler");
                return;
            }
        };
        let verdict =
            outcome.map_or_else(|failure| self.judge(failure, queue, attempt), |()| Verdict::Ack);
        if let Err(error) = lease.settle(verdict).await {
            tracing::warn!(queue, attempt, %error, "cannot settle a value; it may be handled again");
        }
    }

    /// Ends only when the lease is lost.
    async fn renew(&self, lease: &Lease) {
        let span = self.receiver.terms.lease;
        let millis = clock::millis(span).unwrap_or(clock::MAX_DEADLINE);
        loop {
            sleep(span / 3).await;
            if lease
                .submit(Verdict::Extend(millis))
                .await
                .is_err_and(|e| e.kind() == ErrorKind::LeaseLost)
            {
                return;
            }
        }
    }

    fn judge(&self, Failure { message, next }: Failure, queue: &str, attempt: u32) -> Verdict {
        let delay = match next {
            _ if attempt >= self.receiver.terms.max_attempts => None,
            Next::Never => None,
            Next::After(delay) => Some(delay),
            Next::Backoff => {
                let (first, longest) = self.backoff;
                let delay = first
                    .saturating_mul(2u32.saturating_pow(attempt.saturating_sub(1)))
                    .min(longest);
                Some(delay.saturating_add((delay / 4).mul_f64(fastrand::f64())))
            }
        };
        let Some(delay) = delay else {
            tracing::error!(queue, attempt, error = message, "a value failed for good; burying it");
            return Verdict::Bury(message);
        };
        tracing::warn!(
            queue,
            attempt,
            error = message,
            ?delay,
            "a value failed; it will be retried"
        );
        Verdict::Retry(clock::millis(delay).unwrap_or(clock::MAX_DEADLINE), message)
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

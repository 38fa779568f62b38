//! A worker, and its settings.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tracing::Span;

use super::receiver::Receiver;
use super::run::handler::SpanHook;
use super::run::job_task::HandlerSettings;
use super::run::retry::RetryPlan;
use crate::group::QueueGroup;
use crate::queue::{BlockingQueue, BoundedQueue};
use crate::{Error, Result};

/// Runs an async function, the *handler*, on each value **at least once**. Made by
/// [`BlockingQueue::worker`], and started by [`serve`](Self::serve),
/// [`serve_blocking`](Self::serve_blocking), [`run`](Self::run) or [`run_until`](Self::run_until).
///
/// If the handler returns `Ok`, the worker acks the value, which deletes it. If the handler returns
/// a [`Failure`](super::Failure), panics or times out, the attempt has failed: the value is tried
/// again later or, after its last attempt, becomes a dead letter.
///
/// The worker renews the value's lease while the handler runs, even if handlers block every thread
/// of the runtime. The handler is cancelled if the lease is lost all the same, and also if Redis
/// confirms no renewal for a whole lease, since another worker may have the value by then.
///
/// # Examples
/// ```
/// # test_support::example(async |client| {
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
///     .dead_retention(Duration::from_secs(7 * 24 * 3600));
///
/// worker.run_until(DONE.notified(), async |job| {
///     if job.attempt == 3 {
///         DONE.notify_one();
///     }
///     Err("the shop is down".into())
/// }).await?;
/// assert_eq!(client.inspector().stats("orders").await?.dead, 1);
/// # Ok(()) });
/// ```
#[must_use = "a worker does nothing until it is run"]
pub struct Worker<T> {
    pub(super) receiver: Receiver<T>,
    pub(super) concurrency: usize,
    pub(super) handlers: HandlerSettings,
    pub(super) shutdown_timeout: Duration,
    pub(super) stops_if_undecodable: bool,
    pub(super) span_hook: Option<SpanHook<T>>,
    /// `None` leaves the number to the retry plan.
    max_attempts: Option<u32>,
}

impl<T: 'static> BlockingQueue<T> {
    /// Makes a [`Worker`], which runs a handler on each of this queue's values at least once, with
    /// retries and dead letters. This sends nothing to Redis. See [`Worker`] for an example.
    pub fn worker(&self) -> Worker<T> {
        QueueGroup::lone(self).worker()
    }
}

impl<T: 'static> BoundedQueue<T> {
    /// Like [`BlockingQueue::worker`]. A value's room is given back when the worker claims it.
    pub fn worker(&self) -> Worker<T> {
        self.list.worker()
    }
}

impl<T: 'static> QueueGroup<T> {
    /// Like [`BlockingQueue::worker`], for the values of all queues of the group. Its
    /// [concurrency](Worker::concurrency) is for all of them together, and [`Job::queue`](super::Job::queue)
    /// says which one a value is from.
    pub fn worker(&self) -> Worker<T> {
        Worker {
            receiver: self.receiver(),
            concurrency: 16,
            handlers: HandlerSettings {
                retry_plan: RetryPlan::Backoff {
                    first: Duration::from_secs(1),
                    longest: Duration::from_secs(600),
                },
                handler_timeout: None,
                cancel_grace: Duration::ZERO,
            },
            shutdown_timeout: Duration::from_secs(25),
            stops_if_undecodable: false,
            span_hook: None,
            max_attempts: None,
        }
    }
}

impl<T: 'static> Worker<T> {
    /// Checks the settings, and works out those that depend on others.
    pub(super) fn checked(mut self) -> Result<Self> {
        if self.concurrency == 0 {
            return Err(Error::invalid("a worker's concurrency must be above zero"));
        }
        let terms = &mut self.receiver.terms;
        if let RetryPlan::Ladder(steps) = &self.handlers.retry_plan {
            if steps.is_empty() {
                return Err(Error::invalid("a retry ladder needs at least one step"));
            }
            terms.max_attempts = u32::try_from(steps.len() + 1).unwrap_or(u32::MAX);
        }
        terms.max_attempts = self.max_attempts.unwrap_or(terms.max_attempts);
        Ok(self)
    }

    /// Sets how many handlers may run at once. It must be above zero. Default: 16.
    ///
    /// The worker holds no more values than this, apart from handled ones whose ack is on its way. On
    /// a Cluster, such a value of a group stops counting once its master has taken 0.5 s to store the ack.
    pub fn concurrency(mut self, handlers: usize) -> Self {
        self.concurrency = handlers;
        self
    }

    /// Handles the values that have the same key one at a time, and in the order in which they became
    /// ready. Values with other keys run beside them. `key_of` gives a value's key, which is compared as text,
    /// within each queue.
    ///
    /// This holds over all processes, if **every consumer of the queue** is a worker or receiver that has
    /// the same key function. A value that fails keeps its key until it succeeds or becomes a dead letter.
    /// The values behind it wait in Redis, and use no slot and no attempt.
    ///
    /// A value on which `key_of` panics is treated as one that
    /// [does not decode](BlockingQueue#values-that-do-not-decode). The
    /// [manual](crate::manual::many_queues#order-per-key) has the details.
    ///
    /// ```
    /// # test_support::example(async |client| {
    /// let events = client.blocking_queue("events", redisson_queue::codec::StringCodec)?;
    /// // The values look like "A-17 paid".
    /// let worker = events.worker().order_by(|event: &String| event.split(' ').next().unwrap_or("").to_owned());
    /// # Ok(()) });
    /// ```
    pub fn order_by<K: fmt::Display>(
        mut self,
        key_of: impl Fn(&T) -> K + Send + Sync + 'static,
    ) -> Self {
        self.receiver = self.receiver.order_by(key_of);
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
    /// timeout and lease that runs out uses one. It must be above zero. Default: 10, or one more
    /// than the steps of a [`retry_ladder`](Self::retry_ladder).
    pub fn max_attempts(mut self, attempts: u32) -> Self {
        self.max_attempts = Some(attempts);
        self
    }

    /// Has this worker delete the dead letters that are older than `retention`, whoever made them,
    /// and log how many. By default they are kept until they are purged.
    pub fn dead_retention(mut self, retention: Duration) -> Self {
        self.receiver.terms.dead_retention = Some(retention);
        self
    }

    /// Sets how long a failed value waits for its next attempt: `first` after the first failure,
    /// then twice as long each time, up to `longest` or `first`, whichever is greater. Up to a
    /// quarter is added at random. Default: 1 s and 10 min.
    pub fn backoff(mut self, first: Duration, longest: Duration) -> Self {
        self.handlers.retry_plan = RetryPlan::Backoff { first, longest: longest.max(first) };
        self
    }

    /// Sets the exact wait after each failure in turn, in place of the [`backoff`](Self::backoff).
    /// A value that fails after the last step becomes a dead letter. If
    /// [`max_attempts`](Self::max_attempts) is set too, that number holds, and the last step is
    /// repeated as needed.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let calls = client.blocking_queue("calls", redisson_queue::codec::LongCodec)?;
    /// let worker = calls.worker().retry_ladder([15, 15, 30, 180].map(std::time::Duration::from_secs));
    /// # Ok(()) });
    /// ```
    pub fn retry_ladder(mut self, steps: impl IntoIterator<Item = Duration>) -> Self {
        self.handlers.retry_plan = RetryPlan::Ladder(steps.into_iter().collect());
        self
    }

    /// Sets a function that is given each value and its handler's `tracing` span, before the span
    /// is entered. Use it to make a trace context that the producer has put in the value the span's
    /// parent, as with `tracing_opentelemetry`'s `span.set_parent(..)`.
    ///
    /// Each handler runs in a span named `process`, at the level `INFO`, with OpenTelemetry's
    /// attributes for messaging. A hook that panics fails the attempt.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let calls = client.blocking_queue("calls", redisson_queue::codec::StringCodec)?;
    /// let worker = calls.worker().on_span(|value: &String, span| {
    ///     if let Some((traceparent, _)) = value.split_once(' ') {
    ///         set_parent(span, traceparent);
    ///     }
    /// });
    /// # fn set_parent(_: &tracing::Span, _: &str) {}
    /// # Ok(()) });
    /// ```
    pub fn on_span(mut self, hook: impl Fn(&T, &Span) + Send + Sync + 'static) -> Self {
        self.span_hook = Some(Arc::new(hook));
        self
    }

    /// Sets how long a handler may run. A handler that runs longer is cancelled, and the attempt
    /// has failed unless the handler returns `Ok` within the [`cancel_grace`](Self::cancel_grace).
    /// Default: no limit.
    pub fn handler_timeout(mut self, timeout: Duration) -> Self {
        self.handlers.handler_timeout = Some(timeout);
        self
    }

    /// Sets how long a handler gets to return by itself after [`Job::cancellation`](super::Job::cancellation)
    /// has told it to stop. Then the handler's future is dropped. Default: zero.
    ///
    /// The lease is renewed meanwhile. If the lease is lost, the worker claims nothing until that
    /// handler has ended.
    pub fn cancel_grace(mut self, grace: Duration) -> Self {
        self.handlers.cancel_grace = grace;
        self
    }

    /// Sets whether the worker ends, with [`Decode`](crate::ErrorKind::Decode), when
    /// [several values in a row do not decode](BlockingQueue#values-that-do-not-decode). Default:
    /// false, with which it waits for another consumer to take them, and the client's
    /// [health](crate::Client::health) names the cause. Either way they stay in the ready list.
    /// A worker over a list of queues ends only if all are so, and one over a pattern never does.
    pub fn stop_if_undecodable(mut self, stop: bool) -> Self {
        self.stops_if_undecodable = stop;
        self
    }

    /// Sets how long running handlers get to finish once the `shutdown` future of
    /// [`run_until`](Self::run_until) has completed. The rest are then cancelled. Default: 25 s.
    pub fn shutdown_timeout(mut self, timeout: Duration) -> Self {
        self.shutdown_timeout = timeout;
        self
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

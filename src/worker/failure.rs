//! How a handler says that it failed.

use std::fmt;
use std::time::Duration;

/// Ends a chain of causes that runs in a circle.
const MAX_CAUSES: usize = 100;

/// The error of a [`Worker`](super::Worker)'s handler: why the attempt failed, and what should
/// happen to the value next.
///
/// Any error converts into a [`Failure::retry`], so `?` works in a handler. The conversion keeps
/// the error's whole chain of causes. The constructors here see only what an error displays, so
/// convert first to keep the causes of a plain [`std::error::Error`]:
/// `Failure::permanent(Failure::from(error))`.
///
/// # Examples
/// ```
/// use std::time::Duration;
/// use redisson_queue::worker::Failure;
///
/// fn check(status: &str) -> Result<(), Failure> {
///     match status.parse::<u16>()? {
///         429 => Err(Failure::retry_after(Duration::from_secs(60), "rate limited")),
///         404 => Err(Failure::permanent("no such order")),
///         _ => Ok(()),
///     }
/// }
/// assert_eq!(check("404").unwrap_err().to_string(), "no such order");
/// assert_eq!(check("OK").unwrap_err().to_string(), "invalid digit found in string");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub(super) message: String,
    pub(super) kind: FailureKind,
}

/// What a [`Failure`] asks the worker to do with the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FailureKind {
    /// Try again after the worker's usual wait: [`Failure::retry`].
    Retry,
    /// Try again after this delay: [`Failure::retry_after`].
    RetryAfter(Duration),
    /// Make it a dead letter: [`Failure::permanent`].
    Permanent,
    /// Give it back, and claim nothing for this long: [`Failure::release`].
    Release(Duration),
}

impl Failure {
    /// Has the value tried again after the worker's [`backoff`](super::Worker::backoff) or
    /// [`retry_ladder`](super::Worker::retry_ladder). If this was the last attempt, the value
    /// becomes a dead letter instead.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::worker::Failure;
    /// static DONE: tokio::sync::Notify = tokio::sync::Notify::const_new();
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.worker().run_until(DONE.notified(), async |job| {
    ///     if job.attempt == 1 {
    ///         return Err(Failure::retry("the shop is busy"));
    ///     }
    ///     DONE.notify_one(); // the second attempt, a second later
    ///     Ok(())
    /// }).await?;
    /// assert_eq!(client.inspector().stats("orders").await?.in_flight, 0);
    /// # Ok(()) });
    /// ```
    pub fn retry(error: impl fmt::Display) -> Self {
        Self { message: format!("{error:#}"), kind: FailureKind::Retry }
    }

    /// Has the value tried again after `delay`, in place of the worker's backoff. This still uses
    /// up an attempt, so after the last one the value becomes a dead letter.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    /// use redisson_queue::worker::Failure;
    /// static DONE: tokio::sync::Notify = tokio::sync::Notify::const_new();
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.worker().run_until(DONE.notified(), async |_| {
    ///     DONE.notify_one();
    ///     Err(Failure::retry_after(Duration::from_secs(60), "rate limited"))
    /// }).await?;
    /// // The value waits for its retry outside the ready list.
    /// let stats = client.inspector().stats("orders").await?;
    /// assert_eq!((stats.ready, stats.in_flight), (0, 1));
    /// # Ok(()) });
    /// ```
    pub fn retry_after(delay: Duration, error: impl fmt::Display) -> Self {
        Self { kind: FailureKind::RetryAfter(delay), ..Self::retry(error) }
    }

    /// Makes the value a dead letter at once, however many attempts it has left.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::worker::Failure;
    /// static DONE: tokio::sync::Notify = tokio::sync::Notify::const_new();
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.worker().run_until(DONE.notified(), async |_| {
    ///     DONE.notify_one();
    ///     Err(Failure::permanent("no such order"))
    /// }).await?;
    /// assert_eq!(client.inspector().stats("orders").await?.dead, 1);
    /// # Ok(()) });
    /// ```
    pub fn permanent(error: impl fmt::Display) -> Self {
        Self { kind: FailureKind::Permanent, ..Self::retry(error) }
    }

    /// Gives the value back at once without using up an attempt, as
    /// [`Delivery::release`](super::Delivery::release) does, and makes this worker claim nothing
    /// for `pause`. Use it when the fault is the worker's and not the value's, as with a full disk.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::time::Duration;
    /// use redisson_queue::worker::Failure;
    /// static DONE: tokio::sync::Notify = tokio::sync::Notify::const_new();
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.worker().run_until(DONE.notified(), async |_| {
    ///     DONE.notify_one();
    ///     Err(Failure::release(Duration::from_secs(60), "the disk is full"))
    /// }).await?;
    /// assert_eq!(orders.receiver().receive().await?.attempt(), 1);
    /// # Ok(()) });
    /// ```
    pub fn release(pause: Duration, error: impl fmt::Display) -> Self {
        Self { kind: FailureKind::Release(pause), ..Self::retry(error) }
    }

    /// What should happen to the value, so that a test can check a handler's decision.
    ///
    /// # Examples
    /// ```
    /// use redisson_queue::worker::{Failure, FailureKind};
    ///
    /// let failure = Failure::permanent("no such order");
    /// assert_eq!(failure.kind(), FailureKind::Permanent);
    /// assert_eq!(failure.message(), "no such order");
    /// ```
    pub fn kind(&self) -> FailureKind {
        self.kind
    }

    /// The text that is logged and kept with the value. See [`kind`](Self::kind) for an example.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Makes this an ordinary error, for a handler that returns `anyhow::Result` or a boxed error.
    /// The worker finds the failure's [`kind`](Self::kind) again in the chain of causes, under any
    /// context that has been added.
    ///
    /// # Examples
    /// ```
    /// use anyhow::Context;
    /// use redisson_queue::worker::{Failure, FailureKind};
    ///
    /// fn cancel(order: i64) -> anyhow::Result<()> {
    ///     Err(Failure::permanent("no such order").into_error()).context(format!("order {order}"))
    /// }
    /// let failure = Failure::from(cancel(7).unwrap_err());
    /// assert_eq!(failure.kind(), FailureKind::Permanent);
    /// assert_eq!(failure.message(), "order 7: no such order");
    /// ```
    pub fn into_error(self) -> impl std::error::Error + Send + Sync + 'static {
        FailureError { message: self.message, cause: KindCause(self.kind) }
    }
}

/// A [`Failure`] as an ordinary error. Its kind is its cause, where the worker can find it again:
/// `anyhow` hides the type of the outermost error in a box.
#[derive(Debug)]
struct FailureError {
    message: String,
    cause: KindCause,
}

#[derive(Debug)]
struct KindCause(FailureKind);

impl fmt::Display for FailureError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for FailureError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.cause)
    }
}

impl fmt::Display for KindCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "to the worker: {:?}", self.0)
    }
}

impl std::error::Error for KindCause {}

impl<E: Into<Box<dyn std::error::Error + Send + Sync>>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let mut failure = Self::retry(&error);
        for cause in std::iter::successors(error.source(), |it| it.source()).take(MAX_CAUSES) {
            if let Some(KindCause(kind)) = cause.downcast_ref() {
                failure.kind = *kind;
                break;
            }
            let cause = cause.to_string();
            // Many errors display their cause themselves.
            if !failure.message.contains(&cause) {
                failure.message = format!("{}: {cause}", failure.message);
            }
        }
        failure
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

//! How a handler learns that it has to stop.

use tokio_util::sync::CancellationToken;

/// Tells a handler that the worker wants it to stop: its timeout or the shutdown timeout has
/// passed, or its lease is lost, as when an operator cancels the job. The handler then has the worker's
/// [`cancel_grace`](super::Worker::cancel_grace) to return, before its future is dropped.
///
/// If it returns `Ok` in that time, the value is acked, so return an error for unfinished work.
///
/// ```
/// use redisson_queue::worker::{Failure, Job};
///
/// async fn export(job: Job<i64>) -> Result<(), Failure> {
///     tokio::select! {
///         () = upload(job.value) => Ok(()),
///         () = job.cancellation.cancelled() => {
///             delete_partial_upload(job.value).await;
///             Err("cancelled".into())
///         }
///     }
/// }
/// # async fn upload(_: i64) { std::future::pending().await }
/// # async fn delete_partial_upload(_: i64) {}
///
/// # #[tokio::main] async fn main() {
/// let job = Job::new(7, 1);
/// job.cancellation.cancel();
/// assert!(export(job).await.is_err());
/// # }
/// ```
///
/// Clones share their state. All cancellations are equal.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(CancellationToken);

impl Cancellation {
    /// Waits until the handler is told to stop. If that never happens, this never returns.
    ///
    /// # Cancel safety
    /// This method is cancel safe: once the handler is told to stop, every call returns at once.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() {
    /// let job = redisson_queue::worker::Job::new(7, 1);
    /// job.cancellation.cancel();
    /// let finished = tokio::select! {
    ///     () = std::future::pending() => true, // work that never ends
    ///     () = job.cancellation.cancelled() => false,
    /// };
    /// assert!(!finished);
    /// # }
    /// ```
    pub async fn cancelled(&self) {
        self.0.cancelled().await;
    }

    /// Whether the handler has been told to stop. Check this between the steps of blocking code,
    /// which the worker cannot stop by dropping a future.
    ///
    /// # Examples
    /// ```
    /// let job = redisson_queue::worker::Job::new(7, 1);
    /// assert!(!job.cancellation.is_cancelled());
    /// job.cancellation.cancel();
    /// assert!(job.cancellation.is_cancelled());
    /// ```
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Tells the handler to stop, so that a test can see how the handler reacts. A worker takes no
    /// notice of this call: it neither drops the handler nor gives the value back.
    ///
    /// # Examples
    /// ```
    /// let job = redisson_queue::worker::Job::new(7, 1);
    /// let kept_by_the_test = job.cancellation.clone();
    /// kept_by_the_test.cancel();
    /// assert!(job.cancellation.is_cancelled());
    /// ```
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

impl PartialEq for Cancellation {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Cancellation {}

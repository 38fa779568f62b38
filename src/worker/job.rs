//! A handler's argument.

use super::cancellation::Cancellation;

/// The argument of a [`Worker`](super::Worker)'s handler: one attempt at one value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Job<T> {
    /// The decoded value.
    pub value: T,
    /// Which attempt at the value this is: 1 on the first delivery, 2 on the first retry.
    pub attempt: u32,
    /// Tells the handler when to stop: at its timeout, at shutdown, or when the lease is lost.
    pub cancellation: Cancellation,
}

impl<T> Job<T> {
    /// Makes a job that is not cancelled, so that a test can call a handler without Redis.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() {
    /// use redisson_queue::worker::{Failure, Job};
    ///
    /// async fn handle(job: Job<i64>) -> Result<(), Failure> {
    ///     if job.value < 0 { Err(Failure::permanent("not an order id")) } else { Ok(()) }
    /// }
    /// assert!(handle(Job::new(7, 1)).await.is_ok());
    /// assert!(handle(Job::new(-7, 1)).await.is_err());
    /// # }
    /// ```
    pub fn new(value: T, attempt: u32) -> Self {
        Self { value, attempt, cancellation: Cancellation::default() }
    }
}

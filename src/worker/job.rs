//! A handler's argument.

use std::time::SystemTime;

use super::handler_cancellation::Cancellation;
use crate::job_id::JobId;

/// The argument of a [`Worker`](super::Worker)'s handler: one attempt at one value.
///
/// Two jobs are equal if their values and attempts are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job<T> {
    /// The decoded value.
    pub value: T,
    /// Which attempt at the value this is: 1 on the first delivery, 2 on the first retry.
    pub attempt: u32,
    /// Tells the handler when to stop: at its timeout, at shutdown, or when the lease is lost.
    pub cancellation: Cancellation,
    /// The value's id, which is the same through all its retries; see [`JobId`] for when it
    /// changes. The worker's log lines and the handler's span carry it too.
    pub id: JobId,
    /// The name of the queue or shard, without the client's prefix.
    pub queue: String,
    /// Why the attempt before this one failed. `None` on the first.
    pub last_error: Option<String>,
    /// When the value was due, which its retries keep. It is known if a Rust transfer task made the
    /// value ready. It is `None` after Java's transfer, a put, or the retry of a dead letter, and can be
    /// if ready values were removed or given back, or the queue had no worker while a backlog was moved. Of ready values
    /// with equal bytes, one may get the deadline of another.
    pub deadline: Option<SystemTime>,
}

impl<T> Job<T> {
    /// Makes a job that is not cancelled, so that a test can call a handler without Redis. It has a
    /// random id, an empty queue name, no last error and no deadline; assign to those fields for others.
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
        Self {
            value,
            attempt,
            cancellation: Cancellation::default(),
            id: JobId(uuid::Uuid::new_v4().into_bytes().into()),
            queue: String::new(),
            last_error: None,
            deadline: None,
        }
    }
}

impl<T: PartialEq> PartialEq for Job<T> {
    fn eq(&self, other: &Job<T>) -> bool {
        self.value == other.value && self.attempt == other.attempt
    }
}

impl<T: Eq> Eq for Job<T> {}

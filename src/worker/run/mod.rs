//! Runs a worker's handler on each job.
//!
//! `runner` is the worker's loop: it claims jobs for the free slots, and starts a `handler` for
//! each, in its own `span`. `job_task` then renews the job's lease, cancels the handler if it must,
//! and settles the job. After a failure, `retry` decides whether and when the job is tried again.

pub(crate) mod handler;
pub(crate) mod job_task;
pub(crate) mod retry;
pub(crate) mod runner;
mod span;

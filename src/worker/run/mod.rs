//! Runs a worker's handler on each job.
//!
//! `runner` is the worker's loop: it claims jobs for the free slots, and starts a `handler` for
//! each, in its own `span`. `job_task` then renews the job's lease, cancels the handler if it must,
//! and settles the job. After a failure, `retry` decides whether and when the job is tried again.
//! `announcing` lets operators see the worker.

mod announcing;
pub(super) mod handler;
pub(super) mod job_task;
pub(super) mod retry;
pub(super) mod runner;
mod span;

//! Runs a worker's handler on each job, and decides on a retry when the handler fails.

pub(crate) mod handler;
pub(crate) mod job_task;
pub(crate) mod retry;
pub(crate) mod runner;
mod span;

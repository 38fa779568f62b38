//! At-least-once consumers: leases, retries and dead letters on the same ready list that Java uses.
//!
//! These consumers do not pop a value, but *claim* it: the value stays in Redis, and belongs to one
//! consumer for a limited time, the *lease*. The consumer then *acks* the value, which deletes it,
//! or has it retried. If the lease runs out first, as when the process dies, the value is delivered
//! again. Each delivery is one *attempt*. A value that fails its last attempt becomes a *dead
//! letter*: it is kept in Redis with its last error, and is no longer delivered.
//!
//! - [`Worker`] runs a handler on each value, renews the lease and reports the outcome to Redis.
//! - [`Receiver`] hands out each value as a [`Delivery`], and leaves those steps to you.
//! - [`Inspector`](crate::inspect::Inspector) lists, retries and purges dead letters, and returns
//!   the values that workers hold to the ready list.
//!
//! Workers and receivers need Redis 6.2 or later.

// A job passes through `claim/`, `run/` (for a worker only) and `settle/`, which share `state/`.
// `settings` and `start` make up `Worker`, and `lease_terms` and `order_key` are the settings that it
// shares with `Receiver`.
mod claim;
mod delivery;
mod failure;
mod handler_cancellation;
mod job;
mod lease_terms;
mod order_key;
mod receiver;
mod run;
mod settings;
mod settle;
mod start;
mod state;

pub use self::delivery::Delivery;
pub use self::failure::{Failure, FailureKind};
pub use self::handler_cancellation::Cancellation;
pub use self::job::Job;
pub use self::receiver::Receiver;
pub use self::settings::Worker;

//! Gets jobs from a receiver's queues.
//!
//! `queue_picker` chooses which `member` of the `receiver_queues` to ask, among its `candidates`. That queue's
//! `claimer` calls the claim script. While a queue has nothing to claim, its `idle_wait` blocks until a value
//! comes, or else the `poller` asks about it together with all others.

mod candidates;
mod claimer;
mod idle_wait;
mod member;
mod poller;
pub(super) mod queue_picker;
pub(super) mod receiver_queues;

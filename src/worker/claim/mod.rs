//! Gets jobs from a receiver's queues.
//!
//! `queue_picker` chooses which of the `receiver_queues` to ask, and that queue's `claimer` calls
//! the claim script. While a queue has nothing to claim, its `idle_wait` blocks until a value comes.

mod claimer;
mod idle_wait;
pub(super) mod queue_picker;
pub(super) mod receiver_queues;

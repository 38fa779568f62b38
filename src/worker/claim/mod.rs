//! Gets jobs from a receiver's queues: chooses a queue, claims from it, and waits while all are empty.

mod claimer;
mod idle_wait;
pub(crate) mod queue_picker;
pub(crate) mod receiver_queues;

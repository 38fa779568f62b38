//! What claiming and settling both have to know, kept in memory: for each queue (`queue_state`),
//! for all queues of a receiver (`receiver_state`), and of the acks that are on their way
//! (`ack_pipeline`).

pub(super) mod ack_pipeline;
pub(super) mod queue_state;
pub(super) mod receiver_state;

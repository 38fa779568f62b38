//! What claiming and settling both have to know, kept in memory.

pub(crate) mod ack_pipeline;
pub(crate) mod queue_state;
pub(crate) mod receiver_state;

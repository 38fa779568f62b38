//! Sends a queue's offers and pushes in batches, and bounds the memory of those that wait.

pub(crate) mod write_buffer;
pub(crate) mod writer;

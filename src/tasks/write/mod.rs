//! Sends a queue's offers and pushes in batches (`writer`), and bounds the memory of those that
//! wait for their batch (`write_buffer`).

pub(super) mod write_buffer;
pub(super) mod writer;

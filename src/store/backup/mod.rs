//! Takes values of any state out of a queue and into another, for exports, imports and moves. A value travels
//! as a `packed_value`. `batch` stores those in the queue that receives them, and `outbox` takes them out of
//! the source of a move.

pub(crate) mod batch;
pub(crate) mod outbox;
pub(crate) mod packed_value;

//! Takes values of any state out of a queue and into another, for exports, imports and moves.

pub(crate) mod batch;
pub(crate) mod outbox;
pub(crate) mod packed_value;

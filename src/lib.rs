//! Delayed and blocking queues on Redis, wire-compatible with Redisson.

pub mod codec;

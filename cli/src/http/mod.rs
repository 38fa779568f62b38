//! What the commands that listen on a port share, and the port for metrics and probes.

pub mod listen;
pub mod metrics;

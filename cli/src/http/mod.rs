//! `listen` parses the address of a command that listens on a port, and `metrics` serves Prometheus
//! metrics and probes.

pub mod listen;
pub mod metrics;

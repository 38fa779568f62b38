//! Diagnoses queues.

mod capacity;
pub(crate) mod finding;
pub(crate) mod layouts;
mod near_names;
mod queue;
pub(crate) mod repair;
mod server;

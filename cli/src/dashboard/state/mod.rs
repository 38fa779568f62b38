//! What the dashboard knows, which all viewers share.

pub mod app;
mod cache;
pub mod health;
pub mod notices;
pub mod poller;
pub mod searches;
pub mod snapshot;

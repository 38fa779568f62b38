//! One kind of fault at a time: of a server, a link or the runtime. `soak` mixes them.

mod blocked_runtime;
pub mod failover;
mod lost_pops;
pub mod server;
mod slow_links;

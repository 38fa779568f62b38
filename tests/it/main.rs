//! Tests against real Redis and real Redisson.

mod backlog;
mod bad_input;
mod blocking;
mod closing;
mod codecs;
mod config;
mod credentials;
mod delayed;
mod delivery;
mod failover;
mod faults;
mod finding_the_master;
mod health;
mod inspect;
mod interop;
mod keyed;
mod order_list;
mod repair;
mod sharded;
mod slow_links;
mod soak;
mod stored;
mod support;
mod timeouts;
mod topologies;
mod worker;

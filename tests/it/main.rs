//! Tests against real Redis and real Redisson.

mod backlog;
mod bad_input;
mod blocking;
mod codecs;
mod config;
mod delayed;
mod delivery;
mod failover;
mod faults;
mod inspect;
mod interop;
mod keyed;
mod order_list;
mod repair;
mod sharded;
mod soak;
mod stored;
mod support;
mod topologies;
mod worker;
mod worker_faults;

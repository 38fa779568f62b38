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
mod large_values;
mod order_list;
mod repair;
mod restricted;
mod scans;
mod sharded;
mod soak;
mod stored;
mod support;
mod tls;
mod topologies;
mod worker;

//! Tests against real Redis and real Redisson.

mod backup;
mod cancelling;
mod codecs;
mod config;
mod connection;
mod faults;
mod inspect;
mod lock;
mod many_queues;
mod order_list;
mod queue;
mod soak;
mod stored;
mod worker;

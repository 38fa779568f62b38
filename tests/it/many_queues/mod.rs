//! Groups of queues, order per key, and schedules.

mod groups;
pub mod order_per_key;
mod schedules;

//! The commands that change a queue's settings, which Redis stores for all clients.

pub mod capacity;
pub mod limit;
pub mod order_list;
pub mod pause;
pub mod schedule;

//! Redisson's order list, in each of its three modes.

mod keep_and_drop;
mod sort;

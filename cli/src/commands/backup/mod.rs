//! The commands that take a whole queue elsewhere, or bring one in.

pub mod adopt;
pub mod export;
pub mod import;
pub mod move_queue;

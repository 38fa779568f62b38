//! The commands that take a whole queue elsewhere, or bring one in.

pub mod adopt;
pub mod export_import;
pub mod move_queue;

//! Exporting, importing and moving queues.

pub mod export_import;
mod faults;
mod moving;

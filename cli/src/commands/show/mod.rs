//! The commands that look at queues. Only `doctor --repair` changes anything.

pub mod check;
pub mod doctor;
pub mod find;
pub mod list;
pub mod schedules;
pub mod stats;

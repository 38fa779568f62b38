//! The inspector: counting, searching, diagnosing and repairing.

mod counts;
pub mod history;
mod lateness;
mod repair;
mod searching;

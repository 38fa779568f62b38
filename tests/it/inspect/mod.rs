//! The inspector: counting, searching, diagnosing and repairing.

mod counts;
mod repair;
mod searching;

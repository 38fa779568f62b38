//! The JDK's value classes that Rust sees as text.

pub mod decimal;
pub mod time;

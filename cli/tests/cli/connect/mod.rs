//! How the command finds Redis, and keeps its passwords to itself.

#[cfg(target_os = "linux")]
mod arguments;
mod config;
mod options;

//! `work`: its jobs, its child processes, and how it stops.

mod chaos;
pub mod jobs;
#[cfg(target_os = "linux")]
mod service_stop;
mod supervisor;

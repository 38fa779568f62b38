//! The command line, run as a process against real Redis and real Redisson.

mod alerts;
#[cfg(target_os = "linux")]
mod arguments;
mod backup;
mod chaos;
mod clocks;
mod config;
mod connecting;
mod dashboard;
mod finding;
mod formats;
mod migration;
mod operating;
mod production;
mod published;
mod published_dump;
mod queues;
mod run;
mod schema;
mod schema_check;
mod schema_formats;
mod schema_support;
#[cfg(target_os = "linux")]
mod service_stop;
mod shop;
mod sorting;
mod supervisor;
mod taking;
mod terminal;
mod work;

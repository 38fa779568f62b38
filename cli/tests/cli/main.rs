//! The command line, run as a process against real Redis and real Redisson.

mod alerts;
mod backup;
mod chaos;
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
mod shop;
mod sorting;
mod supervisor;
#[path = "../../../tests/it/support/mod.rs"]
mod support;
mod terminal;
mod work;

//! The command line, run as a process against real Redis and real Redisson.

mod chaos;
mod migration;
mod operating;
mod queues;
mod run;
#[path = "../../../tests/it/support/mod.rs"]
mod support;
mod work;

//! The command line, run as a process against real Redis and real Redisson.

mod connect;
mod dashboard;
mod operating;
mod queues;
mod run;
mod schema;
mod shop;
mod work;

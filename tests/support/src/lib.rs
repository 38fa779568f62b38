//! What the tests of the library and of the command share.
//!
//! `use test_support::*` brings what many tests need. The public modules have the rest.
#![allow(
    missing_docs,
    missing_debug_implementations,
    clippy::missing_errors_doc,
    clippy::new_without_default,
    reason = "these items are public only so that tests can reach them"
)]

pub mod checkout;
pub mod deployments;
mod folder;
pub mod http;
pub mod java;
mod load;
mod log;
mod raw;
mod relay;
mod site;
mod tasks;
mod time;
pub mod tls;
mod values;

pub use redisson_queue::codec::StringCodec;
pub use redisson_queue::testing::RedisServer;
pub use redisson_queue::{Client, ClientBuilder, ErrorKind};

pub use self::deployments::{Cluster, Sentinel};
pub use self::folder::Folder;
pub use self::java::{LATEST, OLD_LAYOUT, Peer, VERSIONS};
pub use self::load::{Load, Takers, Tally};
pub use self::log::Log;
pub use self::raw::*;
pub use self::relay::{Direction, Relay};
pub use self::site::*;
pub use self::tasks::*;
pub use self::time::*;
pub use self::values::*;

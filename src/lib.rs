#![cfg_attr(doctest, doc = include_str!("../README.md"))]
#![cfg_attr(not(doctest), doc = include_str!(concat!(env!("OUT_DIR"), "/README.md")))]
//!
//! # A map of the crate
//!
//! | Start at | For |
//! |---|---|
//! | [`Client`], [`ClientBuilder`] | connecting |
//! | [`DelayedQueue`] | offering, cancelling and rescheduling |
//! | [`BlockingQueue`] | taking |
//! | [`BoundedQueue`] | a ready list with a capacity |
//! | [`worker`] | handling, at least once |
//! | [`QueueGroup`] | one worker for many queues, with priorities |
//! | [`Schedule`] | values that recur |
//! | [`ShardedQueue`] | several queues as one |
//! | [`codec`] | the bytes that Java reads and writes |
//! | [`inspect`] | counts, searches, pausing, backups, diagnosis and repair |
//! | [`Monitor`] | probes and gauges |
//! | `lock` | Redisson's `RLock`, with the feature `lock` |

#![cfg_attr(docsrs, feature(doc_cfg))]

mod client;
mod clock;
#[cfg(feature = "config")]
pub mod config;
mod connection;
mod error;
mod group;
mod host;
pub mod inspect;
mod job_id;
mod lifecycle;
#[cfg(feature = "lock")]
pub mod lock;
#[cfg(any(doc, doctest))]
#[cfg_attr(docsrs, doc(auto_cfg = false))]
pub mod manual;
mod queue;
mod rate;
mod schedule;
mod sharded;
mod store;
mod tasks;
mod telemetry;
#[cfg(feature = "testing")]
pub mod testing;
mod ticket;
pub mod worker;

#[doc(inline)]
pub use redisson_queue_codec as codec;

pub use self::client::{Client, ClientBuilder, Health, Monitor};
pub use self::connection::Credentials;
#[cfg(feature = "tls")]
pub use self::connection::{Tls, TlsVerification};
pub use self::error::{Error, ErrorKind, Result};
pub use self::group::QueueGroup;
pub use self::lifecycle::{PoppedValue, Unfinished};
pub use self::queue::{
    BlockingQueue, BoundedQueue, ByKey, Changed, DelayedQueue, Entries, Entry, HeldValues,
    KeyedOffer, Matches, Removed, Values,
};
pub use self::rate::Rate;
pub use self::schedule::Schedule;
pub use self::sharded::ShardedQueue;
pub use self::store::{IfPending, OrderList};
pub use self::ticket::Ticket;
pub use crate::store::entry::MAX_VALUE_BYTES;

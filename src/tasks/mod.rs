//! The background work of a queue. Each task is a type with its own state, and is given a
//! [`Store`](crate::store::Store). `registry` makes them, once for all handles of a queue.
//!
//! | In | Task | Runs while |
//! |---|---|---|
//! | `write/` | sends offers and puts in batches, after `format/` has checked them | writes wait |
//! | `canceller` | sends cancels and early deliveries in batches | such calls wait |
//! | `index/` | finds pending entries by their value or key | a look-up waits |
//! | `transfer/` | moves due entries to the ready list, and offers the runs of schedules | a handle is open, or entries or runs are pending |
//! | `sort/` | promotes entries in the order list, and re-sorts it | the transfer task does |
//! | `pop/` | pops for `take` and `poll` | a call waits, or a value has to go back |
//! | `watchdog` | renews leases, on its own thread, while the runtime is blocked | a job or a lock is held |
//!
//! The other files are parts that several users share:
//!
//! - `alarm`: the sleep of the transfer task and of the sorter.
//! - `batcher`: the line in which writes, cancels, look-ups and a worker's acks wait for their batch.
//! - `channel_wait`: waiting for a lock, or for room in a bounded queue.
//! - `undecodable`: what takes and workers do with a value that does not decode.

mod alarm;
mod batcher;
mod canceller;
mod channel_wait;
mod format;
mod index;
mod pop;
mod registry;
mod sort;
mod transfer;
mod undecodable;
mod watchdog;
mod write;

pub(crate) use self::batcher::{Batch, Batcher, Dispatcher, Failed};
pub(crate) use self::channel_wait::{ChannelWaits, Try};
pub(crate) use self::format::write_guard::WriteGuard;
pub(crate) use self::index::delivered::DeliveredSearch;
pub(crate) use self::index::digests::Digester;
pub(crate) use self::index::{Answer, Candidate, Index, Query};
pub(crate) use self::pop::any_queue::{AnyQueuePop, Hit};
pub(crate) use self::pop::held_lists::Taken;
pub(crate) use self::pop::popper::Popper;
pub(crate) use self::registry::{QueueTasks, Registry, TaskOptions};
pub(crate) use self::transfer::name_check::prove_name_after_push;
#[cfg(feature = "testing")]
pub(crate) use self::transfer::scheduled_runs::offer_due_runs;
pub(crate) use self::transfer::{ReadyListener, Transfer};
pub(crate) use self::undecodable::{SCAN_INTERVAL, UndecodableOutcome};
pub(crate) use self::watchdog::{Watchdog, WatchedLease};

//! The background work of a queue. Each task is a type with its own state, and is given a
//! [`Store`](crate::store::Store).
//!
//! | Task | Does | Runs while |
//! |---|---|---|
//! | [`Writer`](writer::Writer) | sends offers and puts in batches | writes wait |
//! | [`Transfer`] | moves due entries to the ready list | a handle is open, or entries are pending |
//! | [`Sorter`](sorter::Sorter) | keeps what is due next at the head of the order list | the transfer task does |
//! | [`Popper`] | pops for the calls that wait at one end | a call waits, or a value has to go back |
//! | [`HeldLists`](held_lists::HeldLists) | renews and closes the lists that hold popped values | a pop has used one lately |
//! | [`Watchdog`] | renews leases, on its own thread, while the runtime is blocked | a job or a lock is held |

mod alarm;
mod batcher;
mod channel_wait;
mod format;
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
pub(crate) use self::pop::any_queue::{AnyQueuePop, Hit};
pub(crate) use self::pop::held_lists::Taken;
pub(crate) use self::pop::popper::Popper;
pub(crate) use self::registry::{QueueTasks, Registry, TaskOptions};
pub(crate) use self::transfer::Transfer;
pub(crate) use self::transfer::name_check::prove_name_after_push;
pub(crate) use self::undecodable::{LOOK_INTERVAL, UndecodableOutcome};
pub(crate) use self::watchdog::{Watchdog, Watched};

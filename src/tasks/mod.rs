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
mod blocked_pop;
mod format_notes;
mod held_lists;
mod looks;
mod name_check;
mod pop_loop;
mod pop_state;
mod popper;
mod race;
mod reclaimer;
mod registry;
mod resort;
mod returner;
mod sort_ledger;
mod sorter;
mod standby;
mod transfer;
mod undecodable;
mod waiters;
mod waiting_room;
mod wake_ups;
mod watchdog;
mod write_buffer;
mod write_guard;
mod writer;

pub(crate) use self::batcher::{Batch, Batcher, Dispatcher, Failed};
pub(crate) use self::held_lists::Taken;
pub(crate) use self::name_check::prove_name_after_push;
pub(crate) use self::popper::Popper;
pub(crate) use self::race::{Hit, Race};
pub(crate) use self::registry::{QueueTasks, Registry, TaskOptions};
pub(crate) use self::transfer::Transfer;
pub(crate) use self::undecodable::{Fate, LOOK_INTERVAL};
pub(crate) use self::waiting_room::{Try, WaitingRooms};
pub(crate) use self::watchdog::{Watchdog, Watched};
pub(crate) use self::write_guard::WriteGuard;

//! The two queues, and the background tasks that serve them.

mod any;
mod blocking;
mod core;
mod delayed;
mod keyed;
mod line;
mod order_list;
mod pending;
mod place;
mod popper;
mod race;
mod read_only;
mod scan;
mod stream;
mod transfer;
mod unfinished;
mod waiters;
mod writer;

pub use self::blocking::BlockingQueue;
pub(crate) use self::core::{Context, Core, Options};
pub use self::delayed::{DelayedQueue, Entry};
pub use self::keyed::{IfPending, KeyedOffer};
pub(crate) use self::line::{Batch, Duty, Line};
pub use self::order_list::OrderList;
pub(crate) use self::read_only::SetWalk;
pub use self::stream::{Entries, Values};
pub use self::unfinished::{PoppedValue, Unfinished};

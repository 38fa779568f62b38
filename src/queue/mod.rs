//! The public handles of a queue. They encode, decode and check arguments; the
//! [store](crate::store) and the [tasks](crate::tasks) do the rest.

// In the order in which the reference is to list their methods.
mod blocking;

mod take;

mod held;

mod any;

mod ready_values;

mod delayed;

mod offer;

mod by_ticket;

mod keyed;

mod pending_values;

mod removal;

mod sought;

mod undecoded;

mod stream;

mod bounded;

pub use self::blocking::BlockingQueue;
pub use self::bounded::BoundedQueue;
pub use self::delayed::{DelayedQueue, Entry};
pub use self::held::HeldValues;
pub use self::keyed::KeyedOffer;
pub use self::removal::Removed;
pub use self::stream::{Entries, Values};

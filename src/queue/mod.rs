//! The public handles of a queue. They encode, decode and check arguments; the
//! [store](crate::store) and the [tasks](crate::tasks) do the rest.

mod blocking;
mod bounded;
mod delayed;
mod stream;
mod undecoded;
mod wanted_values;

pub use self::blocking::BlockingQueue;
pub use self::blocking::held::HeldValues;
pub use self::bounded::BoundedQueue;
pub use self::delayed::cancel_by_value::Removed;
pub use self::delayed::offer_keyed::KeyedOffer;
pub use self::delayed::{DelayedQueue, Entry};
pub use self::stream::{Entries, Values};

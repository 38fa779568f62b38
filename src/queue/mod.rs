//! The public handles of a queue. They encode, decode and check arguments; the
//! [store](crate::store) and the [tasks](crate::tasks) do the rest.
//!
//! | Module | Holds |
//! |---|---|
//! | `delayed` | `DelayedQueue`: offers, cancels and reschedules pending values |
//! | `blocking` | `BlockingQueue`: puts, takes and removes ready values |
//! | `bounded` | `BoundedQueue`: a ready list with a capacity |
//! | `by_key` | `ByKey`: finds and changes values by a key that they contain |
//! | `stream` | ready and pending values as streams |
//! | `wanted_values` | decides whether a payload holds a value that a search is for |
//! | `value_index` | the digests by which the index finds such payloads |
//! | `undecoded` | makes a search fail if it has met a payload that does not decode |
//! | `forward` | the macro by which a bounded or sharded queue passes a call on to a plain queue |

mod blocking;
mod bounded;
mod by_key;
mod delayed;
mod forward;
mod stream;
mod undecoded;
mod value_index;
mod wanted_values;

pub use self::blocking::BlockingQueue;
pub use self::blocking::held::HeldValues;
pub use self::bounded::BoundedQueue;
pub use self::by_key::{ByKey, Changed, Matches};
pub use self::delayed::cancel_by_value::Removed;
pub use self::delayed::offer_keyed::KeyedOffer;
pub use self::delayed::{DelayedQueue, Entry};
pub(crate) use self::forward::forward;
pub use self::stream::{Entries, Values};
